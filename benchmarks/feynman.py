"""The share of the Feynman equations that the default search suggests as the law itself.

python -m benchmarks.feynman EQUATIONS.csv [--seconds S] [--rows N] [--noise X ...] [--log FILE]

The file has the columns of the Feynman Symbolic Regression Database. No units are given. The
noise is a share of the target's root mean square, as in SRBench.
"""

import argparse

import pandas as pd

from benchmarks import search_runs
from benchmarks.recovery import Law, report


def read_laws(path: str) -> list[Law]:
    laws = []
    for row in pd.read_csv(path).dropna(subset="Formula").to_dict("records"):
        places = [k for k in range(1, 11) if isinstance(row.get(f"v{k}_name"), str)]
        ranges = {row[f"v{k}_name"]: (row[f"v{k}_low"], row[f"v{k}_high"]) for k in places}
        laws.append(Law(row["Filename"], row["Formula"], ranges))
    return laws


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("equations")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--noise", type=float, nargs="+", default=[0.0, 0.01])
    parser.add_argument("--only", nargs="*", default=(), help="the names of some laws")
    parser.add_argument("--early", action="store_true", help="stop at the law, with noise too")
    search_runs.add_arguments(parser, seconds=10.0)
    args = parser.parse_args()
    report(read_laws(args.equations), args, relative=False, early=args.early)


if __name__ == "__main__":
    main()
