"""Fit the <const> numbers of a grammar's formulas."""

from collections.abc import Collection, Sequence

from mlpie.formula import Formula
from mlpie.regression.fitting.fitter import Fitter
from mlpie.regression.fitting.sample import Sample
from mlpie.regression.found import Found
from mlpie.regression.model import numbers_of, with_numbers
from mlpie.search.grammar.language import Language


class FormFitter:
    """A formula's linear numbers start from zero, as any other start can be 1e300 times too large.

    The first step of fitting then solves for them alone.
    """

    def __init__(self, sample: Sample, language: Language) -> None:
        self.sample, self.language = sample, language
        self._fitter = Fitter(sample)

    def fit(self, formulas: Sequence[Formula], steps: int) -> list[Found]:
        language, models, free = self.language, [], []
        for formula in formulas:
            sites = language.sites(language.starts[0], formula)
            places = {site.place for site in sites if language.is_free(site)}
            linear = _linear_places(formula, places)
            constants = [k for k, node in enumerate(formula.walk()) if node.op == "const"]
            numbers = zip(constants, numbers_of(formula), strict=True)
            start = with_numbers(formula, (0.0 if k in linear else x for k, x in numbers))
            models.append(self.sample.model(start, tuple(language.numbers)))
            free.append([order for order, k in enumerate(constants) if k in places])
        return [fit.found for fit in self._fitter.fit(models, free, steps)]


def _linear_places(formula: Formula, free: Collection[int], place: int = 0) -> list[int]:
    """Of the places of ``free`` numbers, some in which the formula is linear, all at once."""
    if not formula.args:
        return [place] * (place in free)
    first, last = formula.args[0], formula.args[-1]
    if formula.op not in ("add", "sub", "mul", "div"):
        return []
    left = _linear_places(first, free, place + 1)
    right = _linear_places(last, free, place + 1 + first.size) if formula.op != "div" else []
    return max(left, right, key=len) if formula.op == "mul" else left + right
