"""What every controller provides."""

import textwrap
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import simulator
from mlpie.formula import Shown
from mlpie.search.genomes.base import FunctionGenome, Genes


class Controller(ABC):
    """A function from a task's inputs to its outputs, which lie in [-1, 1]."""

    formulas: Shown = ()  # Each output is the tanh of one of these. A network has none.

    @property
    @abstractmethod
    def size(self) -> int:
        """The nodes of its formulas, or else its number of parameters."""

    @property
    @abstractmethod
    def reads(self) -> tuple[str, ...]:
        """The inputs that it depends on."""

    @abstractmethod
    def simulated(self, architecture: simulator.Architecture, period: int) -> simulator.Brain:
        """The same function, for the voxel simulator's kernel."""

    @abstractmethod
    def python(self) -> str:
        """The same function as the source of ``think(inputs, context)``, which may use ``np``.

        It serves many units at once. ``inputs`` maps each name in ``reads`` to an array of shape
        (units,), and the result lists such an array for each output. ``context`` lasts for an
        episode, so a state can live in it. It holds "time" in seconds, and "cells", the rows and
        the columns of the units.
        """


class OpaqueBrain(FunctionGenome):
    """A brain that is not made of formulas."""

    @abstractmethod
    def controller(self, genes: Genes) -> Controller: ...

    def controller_in(self, genes: Genes, body: Any) -> Controller:
        """The controller of one body, for brains that take something from theirs."""
        return self.controller(genes)


def array_source(name: str, values: ArrayLike) -> str:
    """A statement that makes an array with exactly these single-precision values."""
    array = np.asarray(values, np.float32)
    numbers = textwrap.fill(
        ", ".join(map(str, array.ravel())), 100, initial_indent=" " * 4, subsequent_indent=" " * 4
    )
    return f"{name} = np.float32([\n{numbers}\n]).reshape({array.shape})"
