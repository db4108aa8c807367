"""Brains: functions from a unit's inputs to its outputs, which run inside the kernel.

A new brain is a file with a subclass of `Brain`, and its entry in BRAINS.
"""

from simulator.brains.base import Brain, Encoding
from simulator.brains.formulas import Formulas
from simulator.brains.mlp import MLP
from simulator.brains.phases import Phases
from simulator.brains.recorded import Recorded

# These are compiled into one kernel. Any other subclass works too, in a kernel of its own.
BRAINS: tuple[type[Brain], ...] = (Recorded, Phases, MLP, Formulas)

__all__ = ["BRAINS", "MLP", "Brain", "Encoding", "Formulas", "Phases", "Recorded"]
