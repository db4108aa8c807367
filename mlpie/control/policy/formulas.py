"""The functions in formulas that NumPy lacks. Each takes numbers, or arrays of single precision."""

import math
from typing import Any

import numpy as np


def squash(value: Any) -> Any:
    """tanh, and 0 for what is not a number."""
    if isinstance(value, np.ndarray):
        return np.nan_to_num(np.tanh(value))
    return math.tanh(value) if value == value else 0.0


def pdiv(a: Any, b: Any) -> Any:
    """a / b, with b kept at least 1e-9 away from zero."""
    if isinstance(b, np.ndarray):
        return a / np.copysign(np.maximum(np.abs(b), 1e-9), b + 0.0)
    return (-a if b < 0 else a) / np.float64(max(abs(b), 1e-9))


def plog(u: Any) -> Any:
    return np.log(abs(u) + 1e-9)


def less(a: Any, b: Any) -> Any:
    """1 if a is less than b, and else 0."""
    return np.float32(a < b) if isinstance(a < b, np.ndarray) else np.float64(a < b)
