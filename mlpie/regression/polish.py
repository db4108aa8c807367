"""Give a model its final spelling and constants, and check it on all the training rows."""

from collections.abc import Sequence
from dataclasses import replace

from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.formula.rewrite.neaten import neaten
from mlpie.formula.rewrite.simplify import simplify
from mlpie.preference.rewording import reword
from mlpie.regression.data import Data
from mlpie.regression.found import Found
from mlpie.regression.measures import r2
from mlpie.regression.methods.memetic.breeder import Breeder
from mlpie.regression.settings import SearchSettings, sources_of
from mlpie.search.engine import Readability
from mlpie.search.readability import by_size

_STEPS = 20


class Polisher:
    """No change of spelling is made that the settings would rule out."""

    def __init__(self, train: Data, settings: SearchSettings) -> None:
        self.train = train
        self.settings = settings
        self._sources = sources_of(train.variables)

    def simplified(self, formula: Formula) -> Formula:
        simpler = simplify(formula)
        return simpler if self.settings.allows(simpler, self._sources) else formula

    def neatened(self, found: Found) -> Found:
        model = found.model
        negated, neat = neaten(model.formula, self.settings.operators)
        unscaled = negated and self.settings.grammar  # There is no slope to take the sign.
        if neat is model.formula or unscaled or not self.settings.allows(neat, self._sources):
            return found
        slope = -model.slope if negated else model.slope
        return found._replace(model=replace(model, formula=neat, slope=slope))

    def checked(self, formula: Formula, score: float) -> Found:
        """Scale and score with NumPy, as exports compute. Raises InputError if not finite."""
        train = self.train
        model = self.settings.model(formula, train)
        return Found(model, r2(train.y, model.predict(train.columns), train.weights), score)

    def polished(
        self, models: Sequence[Found], breeder: Breeder, readability: Readability
    ) -> list[Found]:
        """Simplified, fitted thoroughly on the breeder's rows, and in the person's spelling."""
        trees, facts = breeder.fit([self.simplified(f.model.formula) for f in models], _STEPS)
        fitted = breeder.found([breeder.formula(tree) for tree in trees], facts)
        # Fitting further can drive a constant towards a pole, or to where it has no effect.
        before = breeder.facts([found.model.formula for found in models])["score"].tolist()
        pairs = zip(fitted, facts["dead"], models, before, strict=True)
        best = [
            self.neatened(new if new.score <= score and not dead else old._replace(score=score))
            for new, dead, old, score in pairs
        ]
        if readability is by_size:
            return best
        formulas = [found.model.formula for found in best]
        return [
            found._replace(model=replace(found.model, formula=new))
            if self.settings.allows(new, self._sources)
            else found
            for found, new in zip(
                best, reword(formulas, readability, self.settings.operators), strict=True
            )
        ]

    def surviving(self, models: Sequence[Found]) -> list[Found]:
        """The models that are finite on all the training rows, each ``checked``."""
        surviving = []
        for found in models:
            try:
                surviving.append(self.checked(found.model.formula, found.score))
            except InputError:
                continue
        return surviving
