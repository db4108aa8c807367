"""Start Taichi, choose the hardware, and compile the kernel: all on first use."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import io
import os
import sys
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
    """Where this process simulates. Taichi works only in the thread that started it."""

    arch: str
    layout: Layout
    threads: int
    _kernels: dict[Kinds, Callable[..., None]] = field(default_factory=dict, repr=False)

    def launch(self, kinds: Kinds, *arguments: Any) -> None:
        """Run the kernel for these kinds of brain; the last argument is the number of steps."""
        if kinds not in self._kernels:
            names = " ".join(f"{kind.__module__}.{kind.__qualname__}" for kind in kinds)
            stamp = self._cache() / f"{hashlib.sha256(names.encode()).hexdigest()[:16]}.compiled"
            if not stamp.exists():
                print("Compiling the simulator, once for this machine...", file=sys.stderr)
                self._compile(kinds, arguments)
                # Taichi saves its cache only when it stops, which a killed worker never does.
                self._init()
                with contextlib.suppress(OSError):
                    stamp.touch()
            self._kernels[kinds] = self._compile(kinds, arguments)
        self._kernels[kinds](*arguments)

    def _compile(self, kinds: Kinds, arguments: tuple[Any, ...]) -> Callable[..., None]:
        """Return the kernel, after a launch of no steps has made Taichi compile or load it."""
        from simulator.kernels.episode import build

        kernel = build(self.layout, kinds)
        with warnings.catch_warnings():
            # The kernels call plain Python on purpose, to build their expressions.
            warnings.filterwarnings("ignore", ".*Calling non-taichi function", SyntaxWarning)
            kernel(*arguments[:-1], 0)
        return kernel

    def _cache(self) -> Path:
        """A folder of the user's cache, named by all that the compiled code depends on."""
        digest = hashlib.sha256(repr((self, _taichi().__version__)).encode())
        for source in sorted(Path(__file__).parent.rglob("*.py")):
            digest.update(source.read_bytes())
        return platformdirs.user_cache_path("mlpie") / "kernels" / digest.hexdigest()[:16]

    def _init(self) -> None:
        ti = _taichi()
        self._kernels.clear()
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                ti.init(
                    arch=getattr(ti, self.arch),
                    enable_fallback=False,
                    log_level=ti.ERROR,
                    offline_cache_file_path=str(self._cache()),
                    cpu_max_num_threads=self.threads,
                    # One pack is one task for the threads, however few packs there are.
                    cpu_block_dim_adaptive=False,
                    make_cpu_multithreading_loop=False,
                    # Lanes reach LLVM as whole vectors. Split up, they are put together again
                    # only four wide on any processor newer than Taichi's LLVM.
                    real_matrix_scalarize=self.layout.lanes == 1,
                    # Exact IEEE arithmetic: every layout then gives the same bits.
                    fast_math=False,
                    # LLVM does this work faster, and knows what a team's barrier means.
                    cfg_optimization=False,
                    cache_loop_invariant_global_vars=False,
                )
        except RuntimeError as error:
            raise UnavailableError(f"Taichi cannot start on {self.arch}: {error}") from error


_current: Backend | None = None


def available() -> bool:
    """Whether Taichi is installed. This does not import it."""
    return importlib.util.find_spec("taichi") is not None


def start(*, threads: int | None = None, layout: Layout | None = None) -> Backend:
    """Start Taichi, or start it anew. The first simulation does this by itself.

    It takes a CUDA GPU if there is one, and else the CPU; the variable TI_ARCH overrides that.
    `threads` is for the CPU, and is by default the number of cores that the process may use.
    """
    global _current
    ti = _taichi()
    arch = os.environ.get("TI_ARCH")
    if arch is None:
        arch = "cuda" if ti.lang.misc.is_arch_supported(ti.cuda) else ti.cpu.name
    if arch not in CPU_ARCHS + GPU_ARCHS:
        raise UnavailableError(f"TI_ARCH is {arch!r}; use {', '.join(CPU_ARCHS + GPU_ARCHS)}")
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        threads = len(affinity(0)) if affinity else os.cpu_count() or 1
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    on_cpu = arch in CPU_ARCHS
    layout = layout or (Layout(CPU_LANES, team=1) if on_cpu else Layout(1, team=GPU_TEAM))
    if layout.team > 1 if on_cpu else layout.lanes > 1:
        raise InputError("a CPU has no teams of threads, and a GPU has no lanes")
    _current = None
    backend = Backend(arch, layout, threads)
    backend._init()
    _current = backend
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
    import taichi

    taichi.set_logging_level(taichi.ERROR)
    return taichi
