"""How kernels are compiled and cached.

Compiled code allocates nothing: callers pass in all its scratch arrays. That lets numba drop
reference counting, which would cost more than the arithmetic on a few hundred rows.
"""

import hashlib
import inspect
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryFile
from types import ModuleType, SimpleNamespace
from typing import Any, TypeVar

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable
from platformdirs import user_cache_path

from mlpie.formula import operators

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_LOCK = threading.Lock()
_PATIENCE_SECONDS = 120  # For another process that is compiling.
_KERNEL_MODULES: set[str] = set()


class _Part(JITCodeLibrary):
    """The code of a kernel, which is optimised and made machine code only with the whole.

    Numba would do both for each function, and again for each of its callers and theirs.
    """

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _PartCompiler(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Part(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def kernel(function: Function) -> Function:
    """Let compiled code call ``function``. From Python, it stays a plain function."""
    _KERNEL_MODULES.add(function.__module__)
    return register_jitable(fastmath=False, pipeline_class=_PartCompiler, **_OPTIONS)(function)


def summing(function: Function) -> Function:
    """A ``kernel`` whose sums may be taken in any order, so that they use vector instructions."""
    _KERNEL_MODULES.add(function.__module__)
    reordered = {"reassoc", "contract"}
    return register_jitable(fastmath=reordered, pipeline_class=_PartCompiler, **_OPTIONS)(function)


class _ExpendableCache(FunctionCache):
    """A cache that is written anew if it is damaged, and done without if it cannot be written."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, result)


@cache
def compiled(function: Function) -> Function:
    """Return ``function`` as machine code that releases the GIL, cached in the user's folder."""
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    folder = user_cache_path("mlpie") / "numba" / _digest(function)
    with _LOCK, suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()  # Else numba would choose a folder without the digest.
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            dispatcher._cache = _ExpendableCache(function)  # What cache=True does.
        finally:
            numba.config.CACHE_DIR = usual
        lock = FileLock(folder / f"{function.__name__}.lock", _PATIENCE_SECONDS)
        dispatcher.compile = partial(_compile_alone, lock, dispatcher.compile)
    return dispatcher


def _compile_alone(lock: FileLock, compile_or_load: Callable[[Any], Any], signature: Any) -> Any:
    """Of processes that start together, as workers do, one compiles and the others load."""
    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):  # It timed out, or the folder has no locks.
            stack.enter_context(lock)
        return compile_or_load(signature)


def _digest(function: Callable[..., Any]) -> str:
    """Of all the source that the function may call: numba notices edits only to its own file."""
    modules: list[Any] = [inspect.getmodule(function), operators]
    for module in modules:  # The list grows as it is read.
        for used in list(vars(module).values()):
            if isinstance(used, ModuleType) or inspect.isfunction(used):
                home = inspect.getmodule(used)
                if home and home.__name__ in _KERNEL_MODULES and home not in modules:
                    modules.append(home)
    sources = sorted(Path(file).read_bytes() for file in {__file__, *map(inspect.getfile, modules)})
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]
