"""How widely CMA-ES begins, and how many samples and episodes a generation gets."""

import math

import numpy as np

from mlpie.control.tuning.state import TuningState
from mlpie.control.tuning.sums import Array
from mlpie.control.tuning.terms import is_small
from mlpie.search.genomes.base import Ports

FULL_SAMPLES = 32  # There are as many samples as terms, up to this.
# The spread of an output in the first start from nothing, with few terms and with many.
FIRST_SPREAD, CAUTIOUS_SPREAD = 0.5, 0.2
SMALL_FACTORS, LARGE_FACTORS = (4, 8, 2), (2, 1, 0.5)  # Of that, in later starts in turn.


def first_step(now: TuningState, ports: Ports, mean: Array) -> float:
    """Of an optimiser that begins at these normalised weights."""
    if mean.any():
        return float(np.sqrt(np.square(mean).mean())) * (0.25 if mean.all() else 0.5)
    spread = CAUTIOUS_SPREAD if now.many else FIRST_SPREAD
    if now.cycle:
        spread *= (SMALL_FACTORS if is_small(ports) else LARGE_FACTORS)[now.cycle // 3 % 3]
    return spread / math.sqrt(len(mean) / len(ports.outputs))


def sample_count(now: TuningState, least: int) -> int:
    """Controllers that soon fall cost little, and get twice as many."""
    count = max(least, len(now.sums)) * (2 if now.falling else 1)
    return max(least, min(count, FULL_SAMPLES))


def heats(now: TuningState, samples: int) -> list[int]:
    """The episodes of each. Among many samples luck averages out, so they get half as many."""
    most = now.episodes * (1 if samples > FULL_SAMPLES // 2 else 2)
    return [each for each in (most - most // 2, most // 2) if each]
