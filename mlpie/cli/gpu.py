"""mlpie gpu."""

import argparse
import json
from dataclasses import asdict
from math import isfinite
from statistics import median

import simulator
from mlpie.cli.flags import CORES, check_flags
from mlpie.control.tasks.voxels.task import NO_TAICHI
from mlpie.errors import InputError
from mlpie.progress import waiting
from simulator import backend
from simulator.devices.names import device_name
from simulator.devices.verdict import MEDIAN_GAP, WORST_GAP, Verdict, check, verdict_on


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--arch", choices=backend.GPU_ARCHS, default=backend.GPU, help="the kind of GPU (cuda)")
    add("--threads", type=int, metavar="N", help="the CPU's cores to compare with (default: all)")
    add("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> None:
    check_flags(args, threads=CORES)
    if not simulator.available():
        raise InputError(NO_TAICHI)
    threads = backend.usable_threads(args.threads)
    with waiting("Checking"):
        if device := device_name(args.arch):
            verdict = verdict_on(device, args.arch, threads, again=True)
        else:
            verdict = check("the CPU", backend.CPU, threads)
    if verdict.failure and not device:
        raise InputError(f"The simulator does not run here: {verdict.failure}")
    if args.json:
        about = {"device": device or None, "arch": args.arch, "threads": threads}
        gaps = [gap if isfinite(gap) else None for gap in verdict.gaps]  # JSON has no infinity.
        found = {"gaps": gaps, "agrees": bool(device) and not verdict.fault}
        print(json.dumps(asdict(verdict) | about | found))
        return
    if device:
        print(f"{device} ({args.arch})", *_agreement(verdict, args.arch), sep="\n")
    else:
        print(f"There is no {args.arch} device here, so robots run on the CPU.")
    if verdict.cpu:
        print("", *_speeds(verdict, threads), sep="\n")


def _agreement(verdict: Verdict, arch: str) -> list[str]:
    lines = []
    if gaps := verdict.gaps:
        lines.append(
            f"Distance from the CPU's paths of {len(gaps)} robots, in voxels: median "
            f"{median(gaps):.1e} (allowed {MEDIAN_GAP:g}), worst {max(gaps):.1e} ({WORST_GAP:g})."
        )
    if verdict.fault:
        return [*lines, f"It will not be used: {verdict.fault}."]
    sizes = sorted({robots for robots, _ in [*verdict.cpu, *verdict.gpu]})
    if arch != backend.GPU:
        return [*lines, f"It agrees. It is used only with TI_ARCH={arch}."]
    if faster := [f"{robots:,}" for robots in sizes if verdict.favours_gpu(robots)]:
        return [*lines, f"It agrees, and will be used for batches like these: {'; '.join(faster)}."]
    return [*lines, "It agrees, but will not be used: the CPU is faster."]


def _speeds(verdict: Verdict, threads: int) -> list[str]:
    columns = {f"CPU, {threads} thread{'s' * (threads > 1)}": dict(verdict.cpu)}
    columns |= {"GPU": dict(verdict.gpu)} if verdict.gpu else {}
    lines = ["Control steps a second, of 5×5 robots on Walker-v0:"]
    lines.append(f"{'Robots':>8}" + "".join(f"{name:>18}" for name in columns))
    for robots in sorted({robots for speeds in columns.values() for robots in speeds}):
        cells = (f"{each[robots]:,.0f}" if robots in each else "" for each in columns.values())
        lines.append(f"{robots:8,}" + "".join(f"{cell:>18}" for cell in cells))
    return lines
