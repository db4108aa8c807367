"""Start Taichi, choose the hardware, and compile the kernel: all on first use."""

from __future__ import annotations

import atexit
import contextlib
import functools
import hashlib
import importlib.util
import io
import os
import platform
import shutil
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simulator.brains import Brain
from simulator.cache import cache_path, writable
from simulator.devices.names import device_name
from simulator.devices.verdict import Verdict, verdict_on
from simulator.errors import InputError, UnavailableError
from simulator.records import Layout

CPU_LANES = 16
GPU_TEAM = 32  # one warp
CPU_ARCHS = ("x64", "arm64")
GPU_ARCHS = ("cuda", "vulkan")
CPU = "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "x64"
GPU = "cuda"  # the only kind that is taken without being named
LEAST_GPU_BATCH = 32

Kinds = tuple[type[Brain], ...]


@dataclass
class Backend:
    """A place to simulate. Taichi is set up for one at a time, at its first launch."""

    arch: str
    layout: Layout
    threads: int
    device: str = ""  # a GPU's name and driver
    _kernels: dict[Kinds, Callable[..., None]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, arch: str, threads: int, layout: Layout | None = None) -> Backend:
        """Raises UnavailableError if there is no such device. It has not been checked."""
        if arch not in CPU_ARCHS + GPU_ARCHS:
            raise UnavailableError(f"TI_ARCH is {arch!r}; use {', '.join(CPU_ARCHS + GPU_ARCHS)}")
        on_cpu = arch in CPU_ARCHS
        layout = layout or (Layout(CPU_LANES, team=1) if on_cpu else Layout(1, team=GPU_TEAM))
        if not (layout.lanes in (1, 4, 8, 16) and (layout.team if on_cpu else layout.lanes) == 1):
            raise InputError("a CPU takes 1, 4, 8 or 16 lanes and no team; a GPU takes one lane")
        device = "" if on_cpu else device_name(arch)
        if not (on_cpu or device):
            raise UnavailableError(f"Taichi cannot start on {arch}: no such device was found")
        return cls(arch, layout, threads, device)

    @property
    def label(self) -> str:
        return f"{self.device} ({self.arch})" if self.device else f"CPU ({self.arch})"

    @functools.cached_property
    def verdict(self) -> Verdict:
        """On a GPU. The first on a machine takes a check."""
        return verdict_on(self.device, self.arch, self.threads)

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
        if not writable(stamp.parent):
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
        return cache_path("kernels", self, _taichi().__version__)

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
                    offline_cache_file_path=str(cache if writable(cache) else _scratch().name),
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


_current: Backend | None = None  # for new batches, unless the GPU is faster
_may_choose = False  # whether a GPU may be taken in its place
_held: int | None = None  # the size of batch for which that is decided, if not each one's own
_owner: Backend | None = None  # the one that Taichi is now set up for
_caller: tuple[int, int] | None = None  # the process and thread in which Taichi runs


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
    """Say where later simulations may run. The first one does this by itself.

    They take the CPU, or a CUDA GPU for the batches on which it has proved right and faster. The
    variable TI_ARCH names one back end for all; a GPU that fails its check raises UnavailableError.
    `threads` is for the CPU, and is by default the number of cores that the process may use.
    """
    global _may_choose
    _taichi()
    arch = os.environ.get("TI_ARCH")
    backend = Backend.of(CPU if arch is None else arch, usable_threads(threads), layout)
    if backend.device and backend.verdict.fault:
        raise UnavailableError(
            f"TI_ARCH names {backend.label}, but {backend.verdict.fault}. Unset it to use the CPU; "
            f"`mlpie gpu --arch {arch}` checks again."
        )
    use(backend)
    _may_choose = arch is None and layout is None
    return backend


def usable_threads(threads: int | None) -> int:
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    return threads


def use(backend: Backend) -> None:
    """Run all later batches there, unchecked."""
    global _current, _may_choose, _held
    _current, _may_choose, _held = backend, False, None


def current() -> Backend:
    """For work step by step, which would copy all state to a GPU and back at each step."""
    return _current or start()


def for_batch(robots: int) -> Backend:
    """Where whole episodes of so many robots run."""
    usual, robots = current(), _held or robots
    gpu = _may_choose and robots >= LEAST_GPU_BATCH and _gpu(usual.threads)
    return gpu if gpu and gpu.verdict.favours_gpu(robots) else usual


def hold(robots: int) -> Backend:
    """Until the next `start`, run every batch where one of so many robots would run.

    Back ends round differently, so a search holds one to get the same episode in any batch.
    """
    global _held
    current()
    _held = robots
    return for_batch(robots)


@functools.cache
def _gpu(threads: int) -> Backend | None:
    """The GPU, if there is one that agrees with the CPU and starts."""
    if not device_name(GPU):
        return None
    gpu = Backend.of(GPU, threads)
    try:
        if not (fault := gpu.verdict.fault):
            gpu._init()
            return gpu
    except UnavailableError as error:  # Its memory may be taken today.
        fault = str(error)
    print(f"Not using {gpu.label}: {fault}. `mlpie gpu` checks again.", file=sys.stderr)
    return None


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
