"""What every controller provides."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import simulator
from mlpie.control.download import printed, script
from mlpie.formula import Shown
from mlpie.search.genomes.base import FunctionGenome, Genes

Act = Callable[[Any, Any], Any]  # As the package ``policy`` describes it.
Cells = tuple[Any, ...]  # The rows and the columns of the voxels in which it runs, or nothing.


class Controller(ABC):
    """A function from a task's inputs to its outputs, which lie in [-1, 1]."""

    formulas: Shown = ()  # Each output is the tanh of one of these. A network has none.

    @property
    @abstractmethod
    def size(self) -> int:
        """The nodes of its formulas, or else its number of parameters."""

    @property
    def reads(self) -> tuple[str, ...]:
        """The inputs that it depends on."""
        return ()

    @property
    def remembers(self) -> bool:
        """Whether its outputs depend on earlier inputs."""
        return False

    @abstractmethod
    def simulated(self, architecture: simulator.Architecture, period: int) -> simulator.Brain:
        """The same function, for the voxel simulator's kernel."""

    @abstractmethod
    def act(self, cells: Cells = ()) -> Act:
        """The same function in NumPy. Call it under ``np.errstate(all="ignore")``."""

    @abstractmethod
    def source(self, cells: Cells = ()) -> str:
        """Python that defines that very ``act``, so that a download earns the stated reward."""


class OpaqueController(Controller):
    @abstractmethod
    def policy(self, cells: Cells) -> partial[Act]:
        """A call of a function of the package ``policy``, with arrays of single precision."""

    def act(self, cells: Cells = ()) -> Act:
        return self.policy(cells)()

    def source(self, cells: Cells = ()) -> str:
        call = self.policy(cells)
        return script(sys.modules[call.func.__module__], f"act = {printed(call)}")


class OpaqueBrain(FunctionGenome):
    """A brain that is not made of formulas."""

    @abstractmethod
    def controller(self, genes: Genes) -> Controller: ...

    def controller_in(self, genes: Genes, body: Any) -> Controller:
        """The controller of one body, for brains that take something from theirs."""
        return self.controller(genes)
