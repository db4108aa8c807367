"""Brains: genomes whose genes stand for a controller.

A new one is a subclass of `FormulaGenome` or of `OpaqueBrain`, and its line in BRAINS.
"""

from mlpie.control.brains.body_phases import BodyPhases
from mlpie.control.brains.hebbian import HebbianBrain
from mlpie.control.brains.mlp import Perceptron
from mlpie.control.brains.morphing import MorphingBrain
from mlpie.control.brains.phases import PhasesBrain
from mlpie.control.brains.pruned import PrunedBrain
from mlpie.control.brains.recurrent import RecurrentBrain
from mlpie.control.brains.spiking import SpikingBrain
from mlpie.search.genomes.base import FunctionGenome
from mlpie.search.genomes.cartesian import Cartesian
from mlpie.search.genomes.forest import Forest
from mlpie.search.genomes.grammatical import Grammatical
from mlpie.search.genomes.graphs import Graphs
from mlpie.search.genomes.linear import Linear

BRAINS: dict[str, type[FunctionGenome]] = {
    "trees": Forest,
    "cgp": Cartesian,
    "lgp": Linear,
    "mlp": Perceptron,
    "phases": PhasesBrain,
    "body-phases": BodyPhases,
    "morphing": MorphingBrain,
    "rnn": RecurrentBrain,
    "spiking": SpikingBrain,
    "hebbian": HebbianBrain,
    "pruned": PrunedBrain,
    "graphea": Graphs,
    "grammar": Grammatical,
}
