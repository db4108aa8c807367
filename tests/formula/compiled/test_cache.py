"""A damaged or unwritable cache costs a compilation, and nothing else."""

import errno

import pytest
from filelock import FileLock, Timeout
from numba.core.caching import IndexDataCacheFile

from mlpie.formula.compiled import jit, nodes, proofs


def double(number):
    return 2 * number


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "user_cache_path", lambda name: tmp_path / name)
    return tmp_path / "mlpie"


def loads_from_cache():
    """As a new process would."""
    function = jit.compiled.__wrapped__(double)
    assert function(21) == 42
    return bool(function.stats.cache_hits)


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc", "*.nb?"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_truncated_cache_is_rebuilt(folder, files, share):
    assert not loads_from_cache()
    for path in folder.rglob(files):
        path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert [loads_from_cache(), loads_from_cache()] == [False, True]


def test_a_folder_that_cannot_be_made_is_done_without(folder):
    folder.write_text("A file is in the way.")
    assert [loads_from_cache(), loads_from_cache()] == [False, False]


def test_a_full_disk_is_done_without(folder, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert [loads_from_cache(), loads_from_cache()] == [False, False]


def test_a_process_compiles_under_a_lock_but_does_not_wait_for_ever(folder, monkeypatch):
    def save(*_):
        with pytest.raises(Timeout):
            FileLock(next(folder.rglob("double.lock"))).acquire(0)
        locked.append(True)

    locked = []
    with monkeypatch.context() as patch:
        patch.setattr(jit._ExpendableCache, "save_overload", save)
        assert (loads_from_cache(), locked) == (False, [True])
    monkeypatch.setattr(jit, "_PATIENCE_SECONDS", 0)
    with FileLock(next(folder.glob("numba/*")) / "double.lock"):
        assert [loads_from_cache(), loads_from_cache()] == [False, True]


def test_an_edit_to_any_kernel_that_is_called_names_another_cache(tmp_path, monkeypatch):
    before = jit._digest(proofs.proves)
    (tmp_path / "nodes.py").write_text("# Edited")
    monkeypatch.setattr(nodes, "__file__", str(tmp_path / "nodes.py"))
    assert jit._digest(proofs.proves) != before
