"""Start Taichi, choose the hardware, and compile the kernel: all on first use."""

from __future__ import annotations

import atexit
import contextlib
import functools
import hashlib
import importlib.util
import io
import os
import shutil
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from simulator.brains import Brain
from simulator.errors import InputError, UnavailableError
from simulator.records import Layout

CPU_LANES = 16
GPU_TEAM = 32  # one warp
CPU_ARCHS = ("x64", "arm64")
GPU_ARCHS = ("cuda", "vulkan")

Kinds = tuple[type[Brain], ...]


@dataclass
class Backend:
    """Where this process simulates."""

    arch: str
    layout: Layout
    threads: int
    _kernels: dict[Kinds, Callable[..., None]] = field(default_factory=dict, repr=False)

    def launch(self, kinds: Kinds, *arguments: Any) -> None:
        """Run the kernel for these kinds of brain; the last argument is the number of steps."""
        if _owner is not self:
            self._init()
        _check_caller()
        if kinds not in self._kernels:
            self._prepare(kinds, arguments)
            self._kernels[kinds] = self._compile(kinds, arguments)
        self._kernels[kinds](*arguments)

    def _prepare(self, kinds: Kinds, arguments: tuple[Any, ...]) -> None:
        """Put the kernel into the cache, unless it is there or there is no cache to write to."""
        names = " ".join(f"{kind.__module__}.{kind.__qualname__}" for kind in kinds)
        stamp = self._cache() / f"{hashlib.sha256(names.encode()).hexdigest()[:16]}.compiled"
        if not _writable(stamp.parent):
            print(f"Compiling the simulator, as {stamp.parent} is read-only...", file=sys.stderr)
        elif not _intact(stamp):
            print("Compiling the simulator, once for this machine...", file=sys.stderr)
            if stamp.exists():  # Taichi passes over a damaged kernel, but never replaces it.
                shutil.rmtree(stamp.parent, ignore_errors=True)
                self._init()
            self._compile(kinds, arguments)
            # Taichi saves its cache only when it stops, which a killed worker never does.
            self._init()
            with contextlib.suppress(OSError):
                draft = stamp.with_suffix(f".{os.getpid()}")
                draft.write_text(str(_kernel_bytes(stamp.parent)))
                draft.replace(stamp)

    def _compile(self, kinds: Kinds, arguments: tuple[Any, ...]) -> Callable[..., None]:
        """Return the kernel, after an empty launch has made Taichi compile or load it."""
        from simulator.kernels.episode import build

        kernel = build(self.layout, [kind.kernel for kind in kinds])
        with warnings.catch_warnings():
            # The kernels call plain Python on purpose, to build their expressions.
            warnings.filterwarnings("ignore", ".*Calling non-taichi function", SyntaxWarning)
            kernel(*arguments[:-1], -1)
        return kernel

    def _cache(self) -> Path:
        """A folder of the user's cache, named by all that the compiled code depends on."""
        digest = hashlib.sha256(repr((self, _taichi().__version__)).encode())
        for source in sorted(Path(__file__).parent.rglob("*.py")):
            digest.update(source.read_bytes())
        return platformdirs.user_cache_path("mlpie") / "kernels" / digest.hexdigest()[:16]

    def _init(self) -> None:
        global _owner, _caller
        ti = _taichi()
        _check_caller()
        self._kernels.clear()
        cache = self._cache()
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                ti.init(
                    arch=getattr(ti, self.arch),
                    enable_fallback=False,
                    log_level=ti.ERROR,
                    offline_cache_file_path=str(cache if _writable(cache) else _scratch().name),
                    cpu_max_num_threads=self.threads,
                    # One pack is one task for the threads, however few packs there are.
                    cpu_block_dim_adaptive=False,
                    make_cpu_multithreading_loop=False,
                    # Lanes reach LLVM as whole vectors. Split up, they are put together again
                    # only four wide on any processor newer than Taichi's LLVM.
                    real_matrix_scalarize=self.layout.lanes == 1,
                    # Exact IEEE arithmetic, which Kahan's summation needs; it is no slower.
                    fast_math=False,
                    # These keep memory in registers, knowing nothing of a team's barriers.
                    cfg_optimization=False,
                    cache_loop_invariant_global_vars=False,
                )
        except RuntimeError as error:
            raise UnavailableError(f"Taichi cannot start on {self.arch}: {error}") from error
        _owner, _caller = self, (os.getpid(), threading.get_ident())


_current: Backend | None = None  # for new batches
_owner: Backend | None = None  # the one that Taichi is now set up for
_caller: tuple[int, int] | None = None  # the process and thread in which Taichi runs


def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return all(os.access(path, os.W_OK) for path in folder.glob("*.tcb"))
    except OSError:
        return False


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """A cache that ends with the process. Taichi crashes without one that it can write to."""
    folder = tempfile.TemporaryDirectory()
    atexit.register(_taichi().reset)  # It saves its kernels then, while the folder is still there.
    return folder


def _kernel_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.glob("*.tic"))


def _intact(stamp: Path) -> bool:
    """A stamp holds the size of the kernels in its folder once its own was among them."""
    try:
        return int(stamp.read_text()) <= _kernel_bytes(stamp.parent)
    except (OSError, ValueError):
        return False


def _check_caller() -> None:
    """Taichi would hang after a fork, and abort in a second thread."""
    if _caller not in (None, (os.getpid(), threading.get_ident())):
        raise UnavailableError(
            "Taichi was started in another thread, or before this process was forked. Simulate in "
            "one thread, and start worker processes before it or with the 'spawn' method."
        )


def available() -> bool:
    """Whether Taichi is installed. This does not import it."""
    return importlib.util.find_spec("taichi") is not None


def start(*, threads: int | None = None, layout: Layout | None = None) -> Backend:
    """Choose where later simulations run. The first one does this by itself.

    It takes a CUDA GPU if there is one, and else the CPU; the variable TI_ARCH overrides that.
    `threads` is for the CPU, and is by default the number of cores that the process may use.
    """
    global _current
    ti = _taichi()
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        threads = len(affinity(0)) if affinity else os.cpu_count() or 1
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    arch = os.environ.get("TI_ARCH")
    if arch is None and layout is None and ti.lang.misc.is_arch_supported(ti.cuda):
        with contextlib.suppress(UnavailableError):  # a driver may be there without a GPU
            _current = _open("cuda", None, threads)
            return _current
    _current = _open(ti.cpu.name if arch is None else arch, layout, threads)
    return _current


def _open(arch: str, layout: Layout | None, threads: int) -> Backend:
    if arch not in CPU_ARCHS + GPU_ARCHS:
        raise UnavailableError(f"TI_ARCH is {arch!r}; use {', '.join(CPU_ARCHS + GPU_ARCHS)}")
    on_cpu = arch in CPU_ARCHS
    layout = layout or (Layout(CPU_LANES, team=1) if on_cpu else Layout(1, team=GPU_TEAM))
    if not (layout.lanes in (1, 4, 8, 16) and (layout.team if on_cpu else layout.lanes) == 1):
        raise InputError("a CPU takes 1, 4, 8 or 16 lanes and no team; a GPU takes one lane")
    backend = Backend(arch, layout, threads)
    if not on_cpu:  # the CPU waits for its first launch, so that a process can still be forked
        backend._init()
    return backend


def current() -> Backend:
    return _current or start()


def _taichi() -> Any:
    if not available():
        raise UnavailableError(
            "Robots need Taichi, which is not installed. It has no build for Linux on Arm or for "
            "Python 3.14; elsewhere, `pip install taichi` adds it."
        )
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"  # else it posts an identifier to its makers daily
    # Taichi greets, informs and warns on standard output, which belongs to the caller.
    os.environ.setdefault("ENABLE_TAICHI_HEADER_PRINT", "False")
    os.environ.setdefault("TI_ENABLE_PYBUF", "0")
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            import taichi
    except ImportError as error:
        raise UnavailableError(
            f"Robots need Taichi, which cannot be loaded: {error}. On Linux it needs the X11 "
            "library, even with no display; on Debian, `apt install libx11-6` adds it."
        ) from error

    taichi.set_logging_level(taichi.ERROR)
    return taichi
