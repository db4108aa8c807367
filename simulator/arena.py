"""The flat, aligned arrays that are handed to the kernel."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from simulator import records
from simulator.errors import InputError

ALIGNMENT = 64  # bytes; the kernel loads a vector of lanes with one aligned instruction


class Arena:
    """A flat array that is put together from parts."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        self._parts: list[NDArray[Any]] = []
        self._length = 0

    def add(self, values: ArrayLike) -> int:
        """Append the values and return their offset."""
        with np.errstate(over="ignore"):  # a constant beyond single precision is infinite
            part = np.asarray(values, self._dtype).ravel()
        self._parts.append(part)
        self._length += part.size
        if self._length >= records.MAX_ARRAY_LENGTH:
            raise InputError("the batch is too large for one launch; split it")
        return self._length - part.size

    def array(self) -> NDArray[Any]:
        return np.concatenate(self._parts, out=aligned(self._length, self._dtype))


def aligned(length: int, dtype: np.dtype) -> NDArray[Any]:
    raw = np.empty(length * dtype.itemsize + ALIGNMENT, np.uint8)
    return raw[-raw.ctypes.data % ALIGNMENT :][: length * dtype.itemsize].view(dtype)
