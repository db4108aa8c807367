"""The command's waits. Each call is a fresh process; a warm one finds what the cold one cached."""

import os
import subprocess
import sys
from functools import partial
from itertools import count
from pathlib import Path

import httpx
import psutil

from benchmarks.waits import sizes
from benchmarks.waits.stopwatch import timed
from mlpie.cli import COMMANDS

FIT = f"fit {sizes.TABLE} --target {sizes.TARGET} --threads 1 --evaluations"


def mlpie(words: str) -> None:
    done = subprocess.run([sys.executable, "-m", "mlpie", *words.split()], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def serve_a_page() -> None:
    command = [sys.executable, "-m", "mlpie", "serve", "--no-browser", "--port=0", "--workers=0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.strip() for line in server.stdout if "http" in line)
            with httpx.Client(follow_redirects=True, timeout=120, trust_env=False) as client:
                client.get(link).raise_for_status()
        finally:
            server.terminate()


def install(scale: int) -> None:
    os.environ["XDG_CACHE_HOME"] = str(Path("cache").resolve())
    timed("`fit`, 1,000 formulas", partial(mlpie, f"{FIT} 1000"))
    robots = "evolve --preset biped --evaluations 64 --threads 1 --out biped --fresh"
    timed("`evolve`, 64 voxel robots", partial(mlpie, robots))
    timed("`serve`, until its first page", serve_a_page)


def usage(scale: int) -> None:
    for words in ("--help", *(f"{name} --help" for name in COMMANDS), "evolve --list"):
        timed(f"`mlpie {words}`", partial(mlpie, words))


def command(scale: int) -> None:
    robots = f"--evaluations {sizes.ROBOT_EVALUATIONS * scale} --threads 1 --fresh --out"
    steps = {
        "`fit`, 20,000 formulas": f"{FIT} 20000 --save model.json",
        "The same with a hold-out and a report": f"{FIT} 20000 --hold-out random --report r.html",
        "`predict`": f"predict model.json {sizes.TABLE} --out predictions.csv",
        "`evolve`, voxel robots": f"evolve --preset biped {robots} biped",
        "`evolve`, cart-pole": f"evolve --preset cart-pole {robots} pole",
        "`distil`, cart-pole": f"distil pole --rounds 1 --evaluations {50 * scale} --threads 1",
    }
    for label, words in steps.items():
        timed(label, partial(mlpie, words), again=scale == 1)
    bots = f"study rehearse --bots {sizes.BOTS * scale} --answers 5 --think 0"
    timed("`study rehearse`, with its server", partial(mlpie, bots), again=False)


def upkeep() -> None:
    """Of the data folder that a part of the pages has filled."""
    numbers = count()
    timed("`backup` of all that", lambda: mlpie(f"backup {next(numbers)}.zip"), again=False)
    timed("`restore`", partial(mlpie, "restore 0.zip --replace"), again=False)
    timed("`account list`", partial(mlpie, "account list"), again=False)
