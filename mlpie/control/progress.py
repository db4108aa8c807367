"""The progress of a search or of distilling, on standard error or in a notebook."""

from collections.abc import Iterator

from mlpie.control.folder import FolderSearch
from mlpie.control.imitation.distillation import STAGES, Distillation, DistilStage
from mlpie.progress import progress_bar, say


def run_shown(
    search: FolderSearch, seconds: float | None, shown: bool = True, fresh: str = "--fresh"
) -> None:
    """``fresh`` is how the user would ask to start again."""
    engine = search.engine

    def so_far() -> str:
        best = engine.best()
        assert best is not None
        return f"{engine.evaluations:,} evaluations; best reward {best.reward:z,.2f}"

    if shown and engine.evaluations:
        say(f"Going on from {so_far()}. Use {fresh} to start again.")
    with progress_bar(shown) as show:
        search.run(seconds, lambda share: show(so_far(), share))


def stages_shown(
    distillation: Distillation, threads: int | None, shown: bool = True
) -> Iterator[DistilStage]:
    with progress_bar(shown) as show:
        show("Starting the simulator", None)
        distillation.spec.task.warm_up(threads)
        for stage in distillation.results(show):
            if shown:
                say(f"{STAGES[stage.stage]}: {stage.fresh}")
            yield stage
