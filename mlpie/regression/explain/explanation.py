"""What a model means: all that follows from the model and its training rows alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from mlpie.formula import Formula
from mlpie.regression.classes import AnyModel
from mlpie.regression.data import Data
from mlpie.regression.explain import findings, sentences
from mlpie.regression.explain.calculator import Calculation, calculate
from mlpie.regression.explain.charts import Chart
from mlpie.regression.explain.curves import curve
from mlpie.regression.explain.effects import Effects
from mlpie.regression.explain.estimates import Estimate, estimates
from mlpie.regression.explain.findings import Finding
from mlpie.regression.explain.fit import ModelOnRows
from mlpie.regression.explain.inputs import Input
from mlpie.regression.explain.linearised import Linearised
from mlpie.regression.explain.sentences import Sentence
from mlpie.regression.explain.terms import Term, terms_of
from mlpie.regression.explain.uncertainty import Uncertainty
from mlpie.regression.portable.cells import listed


@dataclass(frozen=True)
class Equation:
    """One formula of a model. ``label`` is what it gives, and ``named`` has the names of its
    ``estimates`` in place of their values.
    """

    label: str
    formula: Formula
    terms: list[Term]
    named: Formula
    estimates: list[Estimate]
    uncertainty: Uncertainty | None
    findings: list[Finding]

    @staticmethod
    def of(fit: ModelOnRows, label: str) -> "Equation":
        linear, formula = Linearised(fit), fit.only.whole
        uncertainty = Uncertainty.of(linear)
        terms = terms_of(formula, fit.sample.columns)
        named, found = estimates(linear, uncertainty)
        return Equation(
            label, formula, terms, named, found, uncertainty, findings.domination(linear)
        )


class Explanation:
    """Each part is worked out when it is first asked for, from a bounded sample of the rows."""

    def __init__(self, model: AnyModel, train: Data) -> None:
        self.fit = ModelOnRows(model, train)

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.fit)

    @cached_property
    def equations(self) -> list[Equation]:
        return list(map(Equation.of, self.fit.steps, self.fit.labels))

    @property
    def uncertainty(self) -> Uncertainty | None:
        """For predictions. Several classes have none."""
        return None if self.fit.outcome.kind == "class" else self.equations[0].uncertainty

    @cached_property
    def overview(self) -> Sentence | None:
        return sentences.overview(self.effects)

    @cached_property
    def columns(self) -> dict[Input, list[Sentence]]:
        """The sentences about each column that the model uses, the most important first."""
        return sentences.by_column(self.effects)

    @property
    def key(self) -> str:
        """How to read the formula: its value, and those of its names that are not columns."""
        names = {name for equation in self.equations for name in equation.formula.names}
        derived = [v for v in self.fit.sample.variables if v.name in names and v.name != v.column]
        parts = [f"{v.name} counts the days from {v.origin}." for v in derived if v.origin]
        parts += [f"{v.name} is 1 where that holds, and else 0." for v in derived if v.level][:1]
        return " ".join(filter(None, [self.fit.reading, *parts]))

    @property
    def basis(self) -> str:
        """What the sentences and the curves take as given."""
        typical = self.effects.typical
        parts = []
        if any(each.is_trimmed for each in typical):
            parts.append("A range is the middle 80% of the rows.")
        if len(typical) > 1:
            values = [f"{each.label} {each.words(value)}" for each, value in typical.items()]
            parts.append(f"The other columns stay at typical values: {listed(values, 12)}.")
        if typical:
            parts.append("None of this shows what causes what.")
        return " ".join(parts)

    @property
    def assumptions(self) -> str:
        """What the intervals take as given."""
        train = self.fit.train
        text = (
            "These intervals, and those of predictions, take the formula’s form as given. The same "
            "rows chose that form, so the truth is somewhat less certain."
        )
        if train.groups is not None:
            return f"{text} They allow for rows of one group being alike."
        if train.times is not None:
            return f"{text} They allow for neighbours in time being alike."
        return text

    @property
    def unused(self) -> list[str]:
        used = {each.column for each in self.effects.inputs}
        every = dict.fromkeys(variable.column for variable in self.fit.train.variables)
        return [column for column in every if column not in used]

    @cached_property
    def curves(self) -> list[Chart]:
        return [curve(self.effects, each, self.uncertainty) for each in self.effects.inputs]

    @cached_property
    def findings(self) -> list[Finding]:
        own = (finding for equation in self.equations for finding in equation.findings)
        return [*findings.poles(self.fit), *dict.fromkeys(own)]

    def calculate(self, case: Mapping[Input, float] | None = None) -> Calculation:
        """The typical case, or one that differs from it in these columns."""
        terms = [equation.terms for equation in self.equations]
        return calculate(self.effects, terms, self.uncertainty, case or {})
