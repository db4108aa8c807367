"""What the benchmarks of the search for formulas share: CPU budgets, and results that resume."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mlpie.loop.unattended import STEP
from mlpie.regression.data import Data
from mlpie.regression.engine import RegressionEngine
from mlpie.regression.model import Model
from mlpie.regression.settings import SearchSettings
from mlpie.search.readability import by_size

Result = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser, seconds: float) -> None:
    parser.add_argument("--seconds", type=float, default=seconds, help="of CPU, for each search")
    parser.add_argument("--log", type=Path, help="keeps each result, so that a run can go on")


class Log:
    """Results by name, one line of JSON each."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        lines = path.read_text().splitlines() if path and path.exists() else []
        self.results = dict(map(json.loads, lines))

    def result(self, name: str, measure: Callable[..., Result], *arguments: Any) -> Result:
        if name not in self.results:
            self.results[name] = measure(*arguments)
            if self.path:
                with self.path.open("a") as file:
                    print(json.dumps([name, self.results[name]]), file=file)
        return self.results[name]


def search(
    train: Data,
    settings: SearchSettings,
    seconds: float,
    seed: int = 0,
    done: Callable[[Model], bool] | None = None,
) -> tuple[list[Model], Model]:
    """The front and the suggestion after so many CPU seconds, or once that is ``done``."""
    start = time.process_time()
    engine = RegressionEngine(train, settings, seed)
    while time.process_time() < start + seconds:
        engine.advance(STEP, by_size)
        if done and engine.evaluations % (16 * STEP) == 0:
            front = engine.front(by_size)
            if done(Model.of(front[engine.suggest(front)])):
                break
    engine.finish(by_size)
    front = engine.front(by_size)
    return [*map(Model.of, front)], Model.of(front[engine.suggest(front)])
