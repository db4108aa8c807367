"""Hypothesis strategies that several tests share."""

from functools import partial

from hypothesis import strategies as st

# Once Taichi has started in a process, subnormal numbers are zero there.
floats = partial(st.floats, allow_subnormal=False)
