"""CPU time of the thesis's search on Boston housing, and of one slice of the interactive loop.

python -m benchmarks.thesis_search [--seeds N]
"""

import argparse
import time

import numpy as np
from mlxtend.data import boston_housing_data

from mlpie.loop.fixed_taste import readability_for
from mlpie.regression.data import Data
from mlpie.regression.engine import RegressionEngine, warm_up
from mlpie.regression.measures import r2
from mlpie.regression.model import Model
from mlpie.regression.settings import PRESETS, SearchSettings
from mlpie.stored import pack, unpack

EVALUATIONS = 10_000
SLICE = 1000


def measure(preset: str, taste: str, seed: int) -> list[float]:
    train, test = Data.from_arrays(*boston_housing_data()).split(seed)
    settings, readability = SearchSettings(preset), readability_for(taste)
    start = time.process_time()
    engine = RegressionEngine(train, settings, seed)
    engine.advance(EVALUATIONS, readability)
    state = pack(engine.state())
    engine.finish(readability)
    searched = time.process_time() - start
    best = engine.front(readability)[-1]
    held_out = r2(test.y, Model.of(best).predict(test.columns))

    marks = [time.process_time()]
    engine = RegressionEngine(train, settings, seed, state=unpack(state))
    marks.append(time.process_time())
    engine.advance(SLICE, readability)
    marks.append(time.process_time())
    engine.pool(readability)
    engine.suggest(engine.front(readability))
    state = pack(engine.state())
    rebuilding, advancing, showing = 1000 * np.diff([*marks, time.process_time()])
    return [searched, best.quality, held_out, advancing, rebuilding + showing, len(state) / 1000]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    warm_up()
    print(f"Medians. A search is {EVALUATIONS:,} evaluations, and a slice {SLICE:,} more.\n")
    print("| Preset | Taste | Search | Best R², training / held out | Slice | Its rest | State |")
    print("|---" * 7 + "|")
    row = "{:.2f} s | {:.3f} / {:.3f} | {:.0f} ms | {:.0f} ms | {:.0f} kB |"
    for preset in PRESETS:
        for taste in ("size", "phi"):
            runs = [measure(preset, taste, seed) for seed in range(args.seeds)]
            print(f"| {preset} | {taste} |", row.format(*np.median(runs, axis=0)), flush=True)


if __name__ == "__main__":
    main()
