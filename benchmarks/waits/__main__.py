"""Time every feature at its usual size and at ten times that, cold and warm.

python -m benchmarks.waits [PART ...] [--scales 1 10]

Each part runs for each scale in a fresh process, on a throwaway data folder. The part "install"
empties no cache of yours: it compiles into a folder of its own, which only Linux allows.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.explanation_speed import houses
from benchmarks.waits import sizes
from benchmarks.waits.stopwatch import Wait

PARTS = {
    "install": ("commands", "The first time after installing"),
    "usage": ("commands", "Help"),
    "command": ("commands", "The command"),
    "python": ("library", "Python"),
    "run": ("pages", "The pages of a run"),
    "job": ("pages", "The pages of a job"),
    "study": ("pages", "The pages of a study"),
}


def measure(part: str, scale: int) -> dict[str, Wait]:
    code = f"from benchmarks.waits import {PARTS[part][0]} as parts; parts.{part}({scale})"
    with tempfile.TemporaryDirectory() as folder:
        houses(sizes.ROWS * scale).to_csv(Path(folder, sizes.TABLE), index=False)
        own = {"MLPIE_HOME": f"{folder}/home", "MLPIE_CORES": "1", "PYTHONPATH": str(Path.cwd())}
        own |= dict.fromkeys(("DATABASE_URL", "REDIS_URL", "MLPIE_URL"), "")
        command = [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=folder, env=os.environ | own, stdout=subprocess.PIPE)
    if done.returncode:
        print(f"The part {part} failed at scale {scale}.", file=sys.stderr)
    lines = (line for line in done.stdout.decode().splitlines() if line.startswith('["'))
    return {wait.label: wait for wait in (Wait(*json.loads(line)) for line in lines)}


def _cell(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:.{2 if seconds < 1 else 1}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10])
    args = parser.parse_args()
    for part in args.parts or PARTS:
        scales = args.scales[:1] if part in ("install", "usage") else args.scales
        results = [measure(part, scale) for scale in scales]
        headings = [f"{state}, {scale}×" for scale in scales for state in ("Cold", "Warm")]
        print(f"\n| {PARTS[part][1]} | {' | '.join(headings)} |\n|{'---|' * (1 + len(headings))}")
        for label in dict.fromkeys(label for waits in results for label in waits):
            times = [waits[label][1:] if label in waits else (None, None) for waits in results]
            print(
                f"| {label} | {' | '.join(_cell(s) for pair in times for s in pair)} |", flush=True
            )


if __name__ == "__main__":
    main()
