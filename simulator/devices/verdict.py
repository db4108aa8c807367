"""What the check of a GPU found. It is remembered for that device, driver and simulator."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path

import numpy as np
from filelock import FileLock

from simulator.cache import cache_path, writable

CHECK = [sys.executable, "-m", "simulator.device_check"]
CHECK_SECONDS = 600
# In voxels. Rounding can move a touch to another substep, so a few robots may stray further.
MEDIAN_GAP, WORST_GAP = 1e-3, 0.1

Speeds = list[tuple[int, float]]  # control steps a second, for rising numbers of robots


@dataclass(frozen=True)
class Verdict:
    device: str  # with its driver
    gaps: list[float] = field(default_factory=list)  # each robot's points from the CPU's, at most
    cpu: Speeds = field(default_factory=list)
    gpu: Speeds = field(default_factory=list)
    failure: str = ""  # why the check did not end

    @property
    def fault(self) -> str:
        """Why the device cannot be trusted, or "" if it can."""
        if self.failure:
            return f"its check failed ({self.failure})"
        if np.median(self.gaps) <= MEDIAN_GAP and np.max(self.gaps) <= WORST_GAP:
            return ""
        return f"it disagrees with the CPU by up to {np.max(self.gaps):.2g} voxels"

    def favours_gpu(self, robots: int) -> bool:
        """Whether it agrees, and is the faster for a batch of so many."""
        return not self.fault and _speed(self.gpu, robots) > _speed(self.cpu, robots)


def _speed(speeds: Speeds, robots: int) -> float:
    """Outside the sizes that were timed, it is that of the nearest."""
    return float(np.interp(np.log(robots), *np.log(speeds).T))


def verdict_on(device: str, arch: str, threads: int, *, again: bool = False) -> Verdict:
    """The remembered verdict, or else that of a new check against so many threads of the CPU.

    To check `again` is to forget the device's verdicts for every number of threads.
    """
    folder = cache_path("devices", device, arch, version("taichi"))
    if not writable(folder):
        return check(device, arch, threads)
    path = folder / f"{threads}.json"
    with FileLock(folder.parent / "lock"):  # Two checks at once would spoil each other's times.
        for old in folder.glob("*.json") if again else ():
            old.unlink()
        with suppress(OSError, ValueError, TypeError):
            return Verdict(**json.loads(path.read_text()))
        verdict = check(device, arch, threads)
        with suppress(OSError):
            path.write_text(json.dumps(asdict(verdict)))
        return verdict


def check(device: str, arch: str, threads: int) -> Verdict:
    """In a process of its own, which a bad driver may crash or hang."""
    print(f"Checking and timing {device}...", file=sys.stderr)
    try:
        done = subprocess.run(
            [*CHECK, arch, str(threads)],
            cwd=Path(__file__).parents[2],
            env={name: value for name, value in os.environ.items() if name != "TI_ARCH"},
            capture_output=True,
            text=True,
            timeout=CHECK_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return Verdict(device, failure=f"no answer in {CHECK_SECONDS} seconds")
    answers = [line for line in done.stdout.splitlines() if line.startswith('{"')]
    if done.returncode or not answers:  # A driver may print lines of its own.
        last_words = done.stderr.strip().splitlines()[-1:]
        return Verdict(device, failure=": ".join([f"exit code {done.returncode}", *last_words]))
    return Verdict(device, **json.loads(answers[-1]))
