"""How fast a search learns: the generations to 80% of its final reward."""

import math

from mlpie.control.analyses.base import SearchAnalysis, Values
from mlpie.control.engine import ControlEngine
from mlpie.control.spec import Spec

SHARE = 0.8


class Efficiency(SearchAnalysis):
    title = "Time to 80% of the final reward"
    note = "The first generation counts as 1. A reward of 0 or less has no 80%."
    columns = {
        "reward": ("Final reward", ".2f"),
        "generations": ("Generations", ",.0f"),
        "evaluations": ("Controllers tried", ",.0f"),
    }

    def fits(self, spec: Spec) -> bool:
        return True

    def measure(self, engine: ControlEngine) -> Values:
        history = engine.history()
        if (final := history[-1]["best"]) <= 0:
            return {"reward": final, "generations": None, "evaluations": None}
        tried = next(row["evaluations"] for row in history if row["best"] >= SHARE * final)
        later = math.ceil((tried - history[0]["evaluations"]) / engine.spec.generation)
        return {"reward": final, "generations": 1 + later, "evaluations": tried}
