import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import simulator
from tests.simulator import mixed_batch

ROOT = Path(__file__).parents[2]
SOFTWARE_VULKAN = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"), None)
SMALL_KERNEL = """
import simulator
backend = simulator.start(threads=1)
import taichi as ti
from simulator.kernels import episode
def build(layout, kinds):
    @ti.kernel
    def small(steps: int) -> int:
        return steps
    return lambda steps: (small(steps), steps > 0 and print(steps))
episode.build = build
backend.launch((), 3)
"""


def python(*arguments, **variables):
    return subprocess.run(
        [sys.executable, *arguments],
        env={key: value for key, value in os.environ.items() if key != "TI_ARCH"} | variables,
        cwd=ROOT,
        capture_output=True,
        text=True,
    )


def paths_from(result):
    assert result.returncode == 0, result.stderr
    return np.array(json.loads(result.stdout))  # so Taichi has printed nothing there


def test_importing_and_describing_robots_leaves_taichi_alone():
    script = (
        "import sys, simulator, simulator.envs\n"
        "simulator.MLP([0] * 28).encode(simulator.Distributed().wire(simulator.Body.of([[3]])))\n"
        "print('taichi' in sys.modules)"
    )
    assert python("-c", script).stdout == "False\n"


def test_without_taichi_the_message_says_so(monkeypatch):
    monkeypatch.setattr("simulator.backend.available", lambda: False)
    with pytest.raises(simulator.UnavailableError, match="Robots need Taichi"):
        simulator.start()


def test_a_taichi_that_cannot_load_names_the_library_to_install(taichi, monkeypatch):
    monkeypatch.setattr("simulator.backend.available", lambda: True)
    monkeypatch.setitem(sys.modules, "taichi", None)
    with pytest.raises(simulator.UnavailableError, match="libx11-6"):
        simulator.start()


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME is Linux's")
def test_a_cache_that_is_read_only_or_damaged_is_done_without_or_rebuilt(taichi, tmp_path):
    """With a small kernel in place of the simulator's, which takes long to compile."""
    (script := tmp_path / "small.py").write_text(SMALL_KERNEL)

    def said(cache):
        result = python(script, XDG_CACHE_HOME=str(cache), PYTHONPATH=str(ROOT))
        assert (result.returncode, result.stdout) == (0, "3\n"), result.stderr
        return result.stderr

    assert "read-only" in said(script / "no folder can be here")
    assert "once for this machine" in said(tmp_path)
    [kernel] = tmp_path.glob("mlpie/kernels/*/*.tic")
    size = kernel.stat().st_size
    os.truncate(kernel, 20)
    assert "once for this machine" in said(tmp_path) and kernel.stat().st_size == size


def test_one_robot_to_a_pack_gives_the_same_bits_and_compiles_once(taichi, tmp_path):
    """The GPU's memory layout, on the CPU."""
    arguments = "-m", mixed_batch.__name__, "1"
    first, second = (python(*arguments, XDG_CACHE_HOME=str(tmp_path)) for _ in range(2))
    assert np.array_equal(paths_from(first), mixed_batch.paths())
    assert (second.stdout, second.stderr) == (first.stdout, "")
    if sys.platform == "linux":
        assert first.stderr.startswith("Compiling the simulator")
        assert list(tmp_path.glob("mlpie/kernels/*/*.tic"))


@pytest.mark.skipif(SOFTWARE_VULKAN is None, reason="needs Debian's mesa-vulkan-drivers")
def test_teams_of_gpu_threads_agree_with_the_cpu(taichi):
    """The device has to pass its own check first."""
    result = python(
        "-m", mixed_batch.__name__, TI_ARCH="vulkan", VK_ICD_FILENAMES=str(SOFTWARE_VULKAN)
    )
    np.testing.assert_allclose(paths_from(result), mixed_batch.paths(), atol=1e-3, rtol=0)


def test_an_unknown_back_end_is_refused(taichi, monkeypatch):
    monkeypatch.setenv("TI_ARCH", "opengl")
    with pytest.raises(simulator.UnavailableError, match="use x64, arm64, cuda, vulkan"):
        simulator.start()


def test_a_second_thread_gets_an_error_instead_of_a_crash(taichi):
    mixed_batch.paths()
    with ThreadPoolExecutor(1) as pool, pytest.raises(simulator.UnavailableError, match="thread"):
        pool.submit(mixed_batch.paths).result()
