import pytest

import simulator


@pytest.fixture(scope="package")
def taichi():
    """The kernel on one CPU thread, for tests that simulate."""
    if not simulator.available():
        pytest.skip("Taichi has no build for this platform")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("TI_ARCH", raising=False)
        yield simulator.start(threads=1, layout=simulator.Layout(lanes=16, team=1))
