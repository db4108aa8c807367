"""What the thesis asks of finished searches. A new question is an `Analysis`, and its line here.

The web process imports this package, so heavy imports stay inside the methods that need them.
"""

from mlpie.control.analyses.base import Analysis, Entry
from mlpie.control.analyses.efficiency import Efficiency
from mlpie.control.analyses.gaits import Gaits
from mlpie.control.analyses.learning import Learning
from mlpie.control.analyses.specialisation import Specialisation
from mlpie.control.analyses.terrain import Terrain

ANALYSES: dict[str, Analysis] = {
    "efficiency": Efficiency(),
    "terrain": Terrain(),
    "gaits": Gaits(),
    "learning": Learning(),
    "specialisation": Specialisation(),
}

__all__ = ["ANALYSES", "Analysis", "Entry"]
