"""What the thesis asks of finished searches. A new question is an `Analysis`, and its line here."""

from mlpie.control.analyses.base import Analysis
from mlpie.control.analyses.efficiency import Efficiency
from mlpie.control.analyses.gaits import Gaits
from mlpie.control.analyses.learning import LearntWeights
from mlpie.control.analyses.specialisation import Specialisation
from mlpie.control.analyses.terrain import Terrain

ANALYSES: dict[str, Analysis] = {
    "efficiency": Efficiency(),
    "terrain": Terrain(),
    "gaits": Gaits(),
    "learning": LearntWeights(),
    "specialisation": Specialisation(),
}
