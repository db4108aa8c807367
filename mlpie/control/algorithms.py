"""The algorithms on offer. A new one is a subclass of `Algorithm`, and its line in ALGORITHMS."""

from mlpie.control.descriptors import DESCRIPTORS
from mlpie.control.tuning.algorithm import Tuning
from mlpie.options import Choice, Several, option
from mlpie.search.algorithms.age_fitness import AgeFitness
from mlpie.search.algorithms.base import Algorithm
from mlpie.search.algorithms.elites import Elites
from mlpie.search.algorithms.genetic import Genetic
from mlpie.search.algorithms.neat import Neat
from mlpie.search.algorithms.nsga2 import NSGA2
from mlpie.search.algorithms.strategy import Strategy


class MapElites(Elites):
    archives: tuple[str, ...] = option(
        ("brain", "body", "behaviour"),
        "The descriptors, each with an archive.",
        Several(Choice(DESCRIPTORS), least=1),
    )
    sample_from: tuple[str, ...] = option(
        (), "The archives that parents come from; none means all.", Several(Choice(DESCRIPTORS))
    )


ALGORITHMS: dict[str, type[Algorithm]] = {
    "nsga2": NSGA2,
    "ga": Genetic,
    "es": Strategy,
    "map-elites": MapElites,
    "neat": Neat,
    "afpo": AgeFitness,
    "cma": Tuning,
}


def most_held(algorithm: Algorithm) -> int:
    """The most members that it keeps at once, with a generation's offspring."""
    if isinstance(algorithm, MapElites):
        archives = 1 if algorithm.joined else len(algorithm.archives)
        return algorithm.cells * archives + algorithm.offspring
    return getattr(algorithm, "population", algorithm.offspring) + algorithm.offspring
