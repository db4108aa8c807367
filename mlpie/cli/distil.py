"""mlpie distil."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from mlpie.cli.flags import add_flags, read_flags
from mlpie.control.imitation.distillation import STAGES, Distillation, DistilSettings
from mlpie.control.imitation.teachers import FILE, read_teacher
from mlpie.control.tasks.gym.environments import trusting
from mlpie.errors import InputError
from mlpie.options import OptionError, Whole
from mlpie.stored import write_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("teacher", type=Path, help="a folder of mlpie evolve, a downloaded zip, or controller.json")
    add_flags(parser, DistilSettings)
    add("--out", type=Path, metavar="FOLDER", help="where the pupil goes (default: beside it)")
    add("--threads", type=int, metavar="N", help="the cores to use (default: all)")
    add("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> None:
    plan = read_flags(args, DistilSettings)
    try:
        threads = None if args.threads is None else Whole(1, 1024).read(args.threads)
    except OptionError as error:
        raise InputError(f"--threads {error.cause}") from error
    folder = args.out or _beside(args.teacher)
    if args.teacher.resolve() in (folder.resolve(), folder.resolve() / FILE):
        raise InputError("--out must be another folder than the teacher's.")
    with trusting(Path()):
        teacher = read_teacher(args.teacher)
        distillation = Distillation(teacher, plan)
        teacher.spec.task.warm_up(threads)
        results = []
        for result in distillation.results():
            print(f"{STAGES[result.stage]}: reward {result.checked:.2f}", file=sys.stderr)
            results.append(result)
            stages = [each.to_json() for each in results]
            write_file(folder, "imitation.json", json.dumps(stages).encode())
        for name, data in results[-1].solution.files().items():
            write_file(folder, name, data)
    report = {"stages": stages, "best": stages[-1], "folder": str(folder)}
    print(json.dumps(report) if args.json else _as_text(report))


def _beside(teacher: Path) -> Path:
    """A new folder, so that no earlier pupil is lost."""
    home = teacher if teacher.is_dir() else teacher.parent
    return next(path for k in range(1, sys.maxsize) if not (path := home / f"pupil-{k}").exists())


def _as_text(report: dict[str, Any]) -> str:
    lines = [f"{'':34}{'reward':>9}{'size':>7}{'error':>8}{'own error':>11}"]
    for each in report["stages"]:
        lines.append(
            f"{STAGES[each['stage']]:34}{each['reward']:9.2f}{each['size']:7}"
            f"{each['error']:8.3f}{each['own_error']:11.3f}"
        )
    best = report["best"]
    formulas = zip(best["outputs"], best["formulas"], strict=True)
    return "\n".join(
        [
            *lines,
            "",
            "Rewards are from fresh episodes. Errors are mean squares against the teacher's",
            "outputs, in the teacher's episodes and in the pupil's own.",
            *(f"  {name} = {text}" for name, text in formulas),
            "",
            f"The policy and the results are in {report['folder']}",
        ]
    )
