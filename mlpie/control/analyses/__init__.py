"""What the thesis asks of finished searches. A new one is a `SearchAnalysis`, and its line here."""

from mlpie.control.analyses.base import SearchAnalysis
from mlpie.control.analyses.efficiency import Efficiency
from mlpie.control.analyses.gaits import Gaits
from mlpie.control.analyses.learning import LearntWeights
from mlpie.control.analyses.specialisation import Specialisation
from mlpie.control.analyses.terrain import Terrain

ANALYSES: dict[str, SearchAnalysis] = {
    "efficiency": Efficiency(),
    "terrain": Terrain(),
    "gaits": Gaits(),
    "learning": LearntWeights(),
    "specialisation": Specialisation(),
}
