"""Give a model its final numbers and spelling, and check it on all the training rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import Formula, const
from mlpie.formula.compiled.proofs import stays_within
from mlpie.formula.node import as_fraction
from mlpie.formula.operators import Array
from mlpie.formula.rewrite.neaten import neaten, tidy
from mlpie.formula.rewrite.simplify import simplify
from mlpie.regression.data import Data
from mlpie.regression.fitting.fitter import Fit, Fitter, free_places
from mlpie.regression.fitting.lengths import LEAST_EXPONENT
from mlpie.regression.found import Found
from mlpie.regression.loss import EXACT
from mlpie.regression.model import Model, require_finite
from mlpie.regression.nearby import ranges_of
from mlpie.regression.promises import Bounds, limits_of
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import SearchSettings, sources_of
from mlpie.regression.snapping import snapped

_SNAP_NATS = 6.0  # What all of a model's snapping and pooling may cost, at the most, for each.


class Polisher:
    """No change is made that the settings would rule out, or that would break a promise."""

    def __init__(
        self, train: Data, settings: SearchSettings, ranges: Mapping[str, tuple[float, float]]
    ) -> None:
        self.train, self.settings, self.ranges = train, settings, ranges
        self._space = SearchSpace(self.settings, sources_of(train.variables))
        self._limits = limits_of(settings, train)
        for term in self._space.kept_terms():
            require_finite(term, train)
        self.keeps_promises = cache(self._keeps_promises)

    def _keeps_promises(self, model: Model) -> bool:
        return proved(model, self._limits, self.ranges)

    def allows(self, model: Model) -> bool:
        return self._space.allows(model.formula) and self.keeps_promises(model)

    def shown(self, found: Found) -> Found:
        """A whole model as the settings show it: itself, or as a + b · f."""
        model = found.model
        if not self.settings.scaled or (model.intercept, model.slope) != (0, 1):
            return found
        intercept, slope, formula = _without_scaling(model.formula)
        negated, neat = neaten(formula, self.settings.operators)
        slope = -slope if negated else slope
        return found._replace(model=replace(model, formula=neat, intercept=intercept, slope=slope))

    def typed(self, formula: Formula, fitter: Fitter) -> Found:
        """A person's formula with its numbers fitted, and a weight and an intercept if they help.

        Raises InputError if it is not finite on a row.
        """
        settings, sample = self.settings, fitter.sample
        require_finite(formula, self.train)
        if settings.grammar:
            fixed, forms = self._space.language().numbers, [formula]
        else:
            powers = [node.args[1].value for node in formula.walk() if node.op == "pow"]
            fixed = [p for p in powers if p % 1 == 0 or as_fraction(p)]
            forms = self._scalings(formula, sample.rows)
        fits = _refitted(fitter, [sample.model(form, tuple(fixed)) for form in forms])
        if settings.scaled:
            whole = fits[-1].found
            inner = whole.model.formula.args[1].args[1] if whole.score < math.inf else formula
            return self.checked(whole._replace(model=Model(inner)))
        best = min((fit.found for fit in fits), key=lambda found: found.score)
        if not settings.grammar:
            neat = replace(best.model, formula=tidy(best.model.formula, settings.operators))
            best = best._replace(model=neat) if self.allows(neat) else best
        return self.checked(best)

    def _scalings(self, formula: Formula, rows: Data) -> list[Formula]:
        """f, b · f, a + f and a + b · f, as far as they are within the limits."""
        line = Model.fit(formula, replace(rows, y=rows.outcome.link((rows.y + rows.y.mean()) / 2)))
        line = Model.fit(formula, rows) if rows.outcome.kind == "number" else line
        a, weighted = const(line.intercept), Formula("mul", (const(line.slope or 1.0), formula))
        forms = [formula, weighted, Formula("add", (a, formula)), Formula("add", (a, weighted))]
        if self.settings.scaled:
            return forms[-1:]
        return [f for f in forms if f is formula or self._space.allows(tidy(f))]

    def checked(self, found: Found) -> Found:
        """Scored with NumPy, as exports compute. Raises InputError if it is not finite."""
        model, train = found.model, self.train
        if self.settings.scaled:
            model = replace(Model.fit(model.formula, train), fixed=model.fixed)
        require_finite(model.whole, train)
        rows = (
            train.take(np.delete(np.arange(train.rows), model.outliers))
            if model.outliers
            else train
        )
        values = np.broadcast_to(model.whole.evaluate(rows.columns), rows.rows)
        loss = model.loss if model.loss.name != "absolute" else model.loss.plain(rows)
        quality, score = loss.explained(rows, values), found.score
        worse = max(1 - quality, EXACT) / max(1 - found.quality, EXACT)
        if worse > 2 and found.length is not None:  # On rows that the search did not see.
            score += math.log(worse)
        return found._replace(model=model, quality=quality, score=score)

    def polished(self, models: Sequence[Found], fitter: Fitter) -> list[Found]:
        """Fitted thoroughly on the fitter's rows, and with simple numbers."""
        fits = _refitted(fitter, [found.model for found in models])
        rounds = [[fit.found for fit in fits]]
        if not self.settings.grammar:
            simpler = [
                snapped(fit, self.train) if len(fit.errors) else fit.found.model for fit in fits
            ]
            rounds.append([fit.found for fit in fitter.refit(simpler)])
        best, rows = [], fitter.sample.rows.rows
        for old, (fitted, *simple) in zip(models, zip(*rounds, strict=True), strict=True):
            loss, count = max(1 - fitted.quality, EXACT), len(free_places(fitted.model))
            simple = [
                new
                for new in simple
                if rows / 2 * math.log(max(1 - new.quality, EXACT) / loss)
                <= _SNAP_NATS * (count - len(free_places(new.model)))
            ]
            if self.settings.required:  # Pooling may have taken a category away.
                simple = [
                    new for new in simple if new.model.formula.names == old.model.formula.names
                ]
            # Fitting further can drive a number towards a pole, or an exponent towards zero.
            usable = (
                new.model
                for new in (*simple, fitted)
                if new.score < math.inf
                and new.pole <= old.pole
                and not _has_faint_power(new.model.formula)
                and self.keeps_promises(new.model)
            )
            best.append(self.shown(old._replace(model=next(usable, old.model))))
        return best

    def surviving(self, models: Sequence[Found]) -> list[Found]:
        """The models that are allowed and finite on all the training rows, each ``checked``."""
        surviving = []
        for found in models:
            try:
                checked = self.checked(found)
            except InputError:
                continue
            surviving += [checked] * self.allows(checked.model)
        return surviving


def _has_faint_power(formula: Formula) -> bool:
    return any(n.op == "pow" and abs(n.args[1].value) < LEAST_EXPONENT for n in formula.walk())


def _refitted(fitter: Fitter, models: Sequence[Model]) -> list[Fit]:
    """With their signs where they are, as a grammar needs."""
    models = [fitter.sample.model(model.formula, tuple(model.fixed)) for model in models]
    return fitter.fit(models, [*map(free_places, models)])


def proved(
    model: Model, limits: Sequence[Bounds], ranges: Mapping[str, tuple[float, float]]
) -> bool:
    """Whether interval arithmetic shows that the model keeps the limits all over the ranges."""
    return all(stays_within(model.whole, ranges, low, high, name) for name, low, high in limits)


def keeps_promises(model: Model, train: Data, settings: SearchSettings) -> bool:
    """Whether that is proved over the ranges of these rows."""
    promised = limits_of(settings, train)
    return not promised or proved(model, promised, ranges_of(train))


def rounded(model: Model, settings: SearchSettings, *rows: Data) -> Model:
    """With only the digits that matter, for the scores on ``rows`` and for the promises."""
    short = model.rounded(*rows)
    return short if keeps_promises(short, rows[0], settings) else model


def has_idle_part(formula: Formula, columns: Mapping[str, Array]) -> bool:
    """Whether a column cancels out, or a part is constant or always equals one of its arguments."""

    def values(node: Formula) -> Array | None:
        args = [values(arg) for arg in node.args]
        if any(arg is None for arg in args):
            return None
        own = node.evaluate(columns)
        idle = node.args and (not np.ptp(own) or any(np.array_equal(own, arg) for arg in args))  # type: ignore[arg-type]
        return None if idle else own

    return values(formula) is None or len(simplify(formula).variables) < len(formula.variables)


def _without_scaling(whole: Formula) -> tuple[float, float, Formula]:
    """a, b and f of a model a + b · f, where f has no intercept and its first term no weight."""
    neat, intercept = tidy(whole), 0.0
    if neat.op in ("add", "sub") and "const" in (neat.args[0].op, neat.args[1].op):
        first, last = neat.args
        sign = const(1 if neat.op == "add" else -1)
        intercept = first.value if first.op == "const" else sign.value * last.value
        neat = tidy(Formula("mul", (sign, last))) if first.op == "const" else first
    lead = neat
    while lead.op in ("add", "sub", "mul", "div"):
        lead = lead.args[0]
    slope = lead.value if lead.op == "const" and lead.value else 1.0
    return intercept, slope, tidy(_divided(neat, slope))


def _divided(total: Formula, divisor: float) -> Formula:
    if total.op in ("add", "sub"):
        return total.with_args([_divided(arg, divisor) for arg in total.args])
    return Formula("div", (total, const(divisor)))
