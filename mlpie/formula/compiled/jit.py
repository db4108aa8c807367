"""How kernels are compiled and cached.

Compiled code allocates nothing: callers lend it all the room that it needs. That lets numba drop
reference counting, which would cost more than the arithmetic on a few hundred rows.
"""

import hashlib
import inspect
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable
from platformdirs import user_cache_path

from mlpie.formula import operators

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_LOCK = threading.Lock()


def kernel(function: Function) -> Function:
    """Let compiled code call ``function``. From Python, it stays a plain function."""
    return register_jitable(fastmath=False, **_OPTIONS)(function)


def summing(function: Function) -> Function:
    """A ``kernel`` whose sums may be taken in any order, so that they use vector instructions."""
    return register_jitable(fastmath={"reassoc", "contract"}, **_OPTIONS)(function)


@cache
def compiled(function: Function) -> Function:
    """Return ``function`` as machine code that releases the GIL, cached in the user's folder.

    Numba notices edits only to the function's own file. So the cache is named after all the
    kernels that it may call: those of its own package and of this one, and the operators.
    """
    digest = hashlib.sha256(Path(operators.__file__).read_bytes())
    for folder in (Path(__file__).parent, Path(inspect.getfile(function)).parent):
        sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
        digest.update(b"".join(source for source in sources if b"@kernel" in source))
    with _LOCK:
        usual = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(user_cache_path("mlpie") / "numba" / digest.hexdigest()[:16])
        try:
            return numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
        finally:
            numba.config.CACHE_DIR = usual
