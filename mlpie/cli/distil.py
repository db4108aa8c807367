"""mlpie distil."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from mlpie.cli.flags import CORES, add_flags, check_flags, read_flags
from mlpie.control.imitation.distillation import STAGES, Distillation, DistilSettings
from mlpie.control.imitation.outside import OutsideTeacher, import_teacher
from mlpie.control.imitation.teachers import FILE, read_teacher
from mlpie.control.progress import stages_shown
from mlpie.control.solution import Solution
from mlpie.control.tasks.gym.recipes import look_in, trusting
from mlpie.control.tasks.gym.task import Gym
from mlpie.errors import InputError
from mlpie.stored import write_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    which = parser.add_mutually_exclusive_group(required=True)
    stored = "a folder of mlpie evolve, a downloaded zip, or controller.json"
    which.add_argument("stored", nargs="?", type=Path, metavar="TEACHER", help=stored)
    own = "a function of yours, or a model with predict"
    which.add_argument("--teacher", metavar="MODULE:NAME", help=own)
    add("--environment", metavar="ID", help="the one it acts in; needed if that is your own code")
    add_flags(parser, DistilSettings)
    add("--out", type=Path, metavar="FOLDER", help="where the pupil goes (default: beside it)")
    add("--threads", type=int, metavar="N", help="the cores to use (default: all)")
    add("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> None:
    plan = read_flags(args, DistilSettings)
    check_flags(args, threads=CORES)
    folder = args.out or _beside(args.stored or Path())
    if args.stored and args.stored.resolve() in (folder.resolve(), folder.resolve() / FILE):
        raise InputError("--out must be another folder than the teacher's.")
    with redirect_stdout(sys.stderr):
        distillation, stages = Distillation(_teacher(args), plan), []
    for stage in stages_shown(distillation, args.threads):
        stages.append(stage.to_json())
        write_file(folder, "imitation.json", json.dumps(stages).encode())
    assert stage.solution is not None
    for name, data in stage.solution.files().items():
        write_file(folder, name, data)
    report = {"stages": stages, "best": stages[-1], "folder": str(folder)}
    print(json.dumps(report) if args.json else _as_text(report))


def _teacher(args: argparse.Namespace) -> Solution | OutsideTeacher:
    if args.stored:
        return read_teacher(args.stored, args.environment)
    if not args.environment:
        raise InputError("--teacher needs --environment, the id of the one that it acts in.")
    look_in(str(Path.cwd()))
    teacher = import_teacher(args.teacher)
    with trusting(Path(), args.environment):
        return OutsideTeacher(teacher, Gym(environment=args.environment))


def _beside(teacher: Path) -> Path:
    """A new folder, so that no earlier pupil is lost."""
    home = teacher if teacher.is_dir() else teacher.parent
    return next(path for k in range(1, sys.maxsize) if not (path := home / f"pupil-{k}").exists())


def _as_text(report: dict[str, Any]) -> str:
    lines = [f"{'':34}{'reward':>9}{'spread':>9}{'size':>7}{'error':>8}{'own error':>11}"]
    for each in report["stages"]:
        lines.append(
            f"{STAGES[each['stage']]:34}{each['reward']:9.2f}{each['spread']:9.2f}"
            f"{each['size'] or '':>7}{each['error']:8.3f}{each['own_error']:11.3f}"
        )
    best = report["best"]
    formulas = zip(best["outputs"], best["formulas"], strict=True)
    return "\n".join(
        [
            *lines,
            "",
            "Rewards are means of fresh episodes. Errors are mean squares against the",
            "teacher's outputs, in the teacher's episodes and in the pupil's own.",
            *(f"  {name} = {text}" for name, text in formulas),
            "",
            f"The policy and the results are in {report['folder']}",
        ]
    )
