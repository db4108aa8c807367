"""Reading a stored controller, which may have come from anyone."""

import json
import zipfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from mlpie.control.solution import Solution
from mlpie.control.tasks.gym.recipes import trusting
from mlpie.errors import InputError
from mlpie.formula import OPERATORS

FILE = "controller.json"
MOST_BYTES = 10_000_000


def read_teacher(path: Path, environment: str | None = None) -> Solution:
    """From a folder of results, a downloaded zip or the FILE in either. Raises InputError.

    If its environment is code to import, the user must name that ``environment`` too.
    """
    path = path / FILE if path.is_dir() else path
    try:
        data = _bytes(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (KeyError, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"{path} holds no readable {FILE}.") from error
    if len(data) > MOST_BYTES:
        raise InputError(f"A controller's file may have at most {MOST_BYTES:,} bytes.")
    try:
        with trusting(Path(), environment) if environment else nullcontext():
            teacher = _checked(json.loads(data))
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not a {FILE} of ML-PIE, or it is damaged.") from error
    if environment not in (None, own := getattr(teacher.spec.task, "environment", "another task")):
        raise InputError(f"{path} holds a controller for {own}, not for {environment}.")
    return teacher


def _bytes(path: Path) -> bytes:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive, archive.open(FILE) as packed:
            return packed.read(MOST_BYTES + 1)
    with path.open("rb") as file:
        return file.read(MOST_BYTES + 1)


def _checked(detail: Any) -> Solution:
    """Formulas become source code, so nothing but operators, sensors and numbers may be in them."""
    teacher = Solution.from_detail(detail)
    for node in (node for formula in teacher.formulas for node in formula.walk()):
        leaf = node.op in ("var", "const") and not node.args and np.isfinite(node.value)
        if not leaf and OPERATORS[node.op].arity != len(node.args):
            raise ValueError(node.op)
    return teacher.with_formulas(teacher.formulas) if teacher.formulas else teacher
