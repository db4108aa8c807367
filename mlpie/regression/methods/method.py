"""What the engine needs of a way of searching."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from mlpie.regression.fitting.sample import Sample
from mlpie.regression.found import Found
from mlpie.regression.model import Model
from mlpie.regression.settings import SearchSettings
from mlpie.search.engine import Readability
from mlpie.stored import State


class Method(ABC):
    """A search on a sample, under the sample's loss. ``state`` is what an earlier one gave."""

    def __init__(
        self, sample: Sample, settings: SearchSettings, seed: int, threads: int, state: State | None
    ) -> None:
        self.sample, self.settings, self.seed, self.threads = sample, settings, seed, threads
        self.restore(state)

    @abstractmethod
    def restore(self, state: State | None) -> None:
        """Prepare to search: from nothing, or from where ``state`` left off."""

    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def advance(self, start: int, evaluations: int, readability: Readability) -> None:
        """``start`` is the number of evaluations spent so far."""

    @abstractmethod
    def add(self, models: Sequence[Model]) -> None:
        """Search on from these too."""

    @abstractmethod
    def contenders(self) -> list[Found]:
        """All that it holds on to."""

    def starts(self) -> list[Model]:
        """Plain models by which to choose the loss, before anything is searched."""
        return []

    def rescore(self) -> None:
        """Fit and judge what it holds anew, since that was done on another sample."""
        models = [found.model for found in self.contenders()]
        self.restore(None)
        self.add(models)

    def finalists(self, contenders: Sequence[Found]) -> list[Found]:
        """The contenders, with any thorough work that only this method can do."""
        return list(contenders)
