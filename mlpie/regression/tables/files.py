"""Open a user's file, whatever its kind. That is told from its first bytes, as names mislead."""

import gzip
import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mlpie.errors import InputError
from mlpie.regression.portable.cells import quoted
from mlpie.regression.tables import limits
from mlpie.regression.tables.assembly import grid_of
from mlpie.regression.tables.delimited import Opener, read_delimited
from mlpie.regression.tables.grid import Grid
from mlpie.regression.tables.options import Options
from mlpie.regression.tables.parquet import read_parquet
from mlpie.regression.tables.workbook import read_workbook

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET, _GZIP = b"PAR1", b"\x1f\x8b"
_UTF_16 = (b"\xff\xfe", b"\xfe\xff")  # Excel's "Unicode text" states its encoding with these.
_OTHERS = {
    b"BZh91AY": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"7z\xbc\xaf": "packed with 7-Zip",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    b"$FL2": "SPSS data",
    b"<stata_dta>": "Stata data",
    b"RDX": "R data",
    b"X\n\0\0": "R data",
    b"ARROW1": "Feather data",
    b"\x89HDF": "HDF5 data",
    b"MATLAB ": "MATLAB data",
}
_DEFLATE_RATIO = 1032  # The most by which gzip can shrink anything.


def read_grid(
    path: str | Path, filename: str | None, options: Options, names: Sequence[str] | None = None
) -> Grid:
    """An error names the file by the user's ``filename``. For ``names``, see ``grid_of``."""
    try:
        try:
            return _read(Path(path), options, names)
        except (gzip.BadGzipFile, zlib.error, EOFError):
            raise InputError("The gzip file is damaged or cut short.") from None
        except OSError as error:
            raise InputError(f"The file cannot be opened: {error.strerror}.") from None
    except InputError as error:
        error.args = (f"Cannot read {quoted(filename or Path(path).name)}. {error}",)
        raise


def _read(path: Path, options: Options, names: Sequence[str] | None) -> Grid:
    size = path.stat().st_size
    limits.check_size("The file has", size, limits.MAX_BYTES)
    opener: Opener = lambda: path.open("rb")  # noqa: E731
    start = _start(opener)
    if start.startswith(_PARQUET):
        return read_parquet(path)
    if start.startswith(_WORKBOOKS):
        return grid_of(read_workbook(path, options.sheet), options, names)
    if start.startswith(_GZIP):
        opener = partial(gzip.GzipFile, path, "rb")  # type: ignore[assignment]
        start = _start(opener)
        if start.startswith((*_WORKBOOKS, _PARQUET, _GZIP)):
            raise InputError("Only text can be read from a gzip file. Unpack it first.")
        if size * _DEFLATE_RATIO > limits.MAX_BYTES:
            _check_unpacked(opener)
    for magic, kind in _OTHERS.items():
        if start.startswith(magic):
            raise InputError(f"The file is {kind}. Save it as {limits.FORMATS}.")
    encoding = "utf-16" if start.startswith(_UTF_16) else options.encoding or "utf-8"
    return grid_of(read_delimited(opener, options, encoding, names or ()), options, names)


def _start(opener: Opener) -> bytes:
    with opener() as file:
        return file.read(16)


def _check_unpacked(opener: Opener) -> None:
    """Unpack it once without keeping it, as the size that a gzip file states can be wrong."""
    size = 0
    with opener() as file:
        while chunk := file.read(2**20):
            if (size := size + len(chunk)) > limits.MAX_BYTES:
                most = limits.MAX_BYTES // 10**6
                raise InputError(f"The file unpacks to more than the limit of {most} MB.")
