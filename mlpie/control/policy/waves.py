"""A sine wave in each unit, which reads no sensor."""

from typing import Any

import numpy as np


def waves(phases: Any, frequency: float) -> Any:
    return lambda inputs, memory: [np.sin(2 * np.pi * frequency * memory["time"] + phases)]


def drifting_waves(rests: Any, phases: Any, life: float, frequency: float, amplitude: float) -> Any:
    """Rest sizes and phases go from their first row at birth to their second after ``life``."""

    def act(inputs: np.ndarray, memory: dict) -> list:
        age = min(memory["time"] / life, 1)
        rest, phase = ((1 - age) * birth + age * end for birth, end in (rests, phases))
        return [rest + amplitude * np.sin(2 * np.pi * frequency * memory["time"] + phase)]

    return act
