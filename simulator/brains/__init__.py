"""Brains: functions from a unit's inputs to its outputs, which run inside the kernel.

A new brain is a file with a subclass of `Brain`, and its entry in BRAINS or FURTHER_BRAINS.
"""

from simulator.brains.base import Brain, Encoding
from simulator.brains.formulas import Formulas
from simulator.brains.hebbian import Hebbian
from simulator.brains.mlp import MLP
from simulator.brains.morphing import Morphing
from simulator.brains.phases import Phases
from simulator.brains.pruned import Pruned
from simulator.brains.recorded import Recorded
from simulator.brains.recurrent import Recurrent
from simulator.brains.spiking import Spiking

# These are compiled into one kernel. Any other subclass works too, in a kernel of its own.
BRAINS: tuple[type[Brain], ...] = (Recorded, Phases, MLP, Formulas)
# These join them in a second kernel, which takes twice as long to compile and to load.
FURTHER_BRAINS: tuple[type[Brain], ...] = (Recurrent, Spiking, Hebbian, Pruned, Morphing)

__all__ = [
    "BRAINS",
    "FURTHER_BRAINS",
    "MLP",
    "Brain",
    "Encoding",
    "Formulas",
    "Hebbian",
    "Morphing",
    "Phases",
    "Pruned",
    "Recorded",
    "Recurrent",
    "Spiking",
]
