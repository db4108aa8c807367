"""What every brain provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator.architectures import Architecture, Distributed, Wiring
from simulator.errors import InputError

if TYPE_CHECKING:
    from simulator.kernels.control import Mind

Think = Callable[["Mind"], None]

SENSELESS = Distributed(sensors=())  # one unit for each actuator, with no inputs


class Encoding(NamedTuple):
    """One robot's brain as flat arrays, which its kernel finds under the same names in `Mind`."""

    code: ArrayLike = ()  # whole numbers
    parameters: ArrayLike = ()
    memory: ArrayLike = ()  # its first state; the kernel's changes last for the episode


@dataclass(frozen=True, eq=False, kw_only=True)
class Brain(ABC):
    """A controller. It thinks every `period` steps, and its actions hold in between."""

    architecture: Architecture = field(default_factory=Distributed)
    period: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.period, int | np.integer) or not 1 <= self.period < 2**31:
            raise InputError(f"period must be a whole number of steps from 1, not {self.period!r}")

    @abstractmethod
    def encode(self, wiring: Wiring) -> Encoding:
        """Return the arrays for one robot. Raises InputError if the brain does not fit it."""

    @staticmethod
    @abstractmethod
    def kernel(ti: Any) -> Think:
        """Given the taichi module, return the function to compile as `think(mind)`.

        It sets every output of the units from `mind.first_unit` up to `mind.end_unit`. Other
        threads may do the other units meanwhile, so a unit writes only its own part of the memory.
        """


@dataclass(frozen=True, eq=False, kw_only=True)
class Blind(Brain):
    """It has a unit in each actuator and reads nothing. Sensors only fill its recordings."""

    architecture: Architecture = SENSELESS

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.architecture, Distributed):
            raise InputError("a brain that reads nothing must have a Distributed architecture")


def finite_array(values: ArrayLike, what: str) -> NDArray[np.float64]:
    """Return a brain's numbers as an array. Raises InputError."""
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an array of numbers") from error
    if not np.isfinite(array).all():
        raise InputError(f"{what} must be finite")
    return array
