"""What a model says, in plain sentences. Each is about the prediction, so none claims a cause."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logit

from mlpie.formula.operators import Array
from mlpie.regression.explain.effects import Effects
from mlpie.regression.explain.inputs import Input
from mlpie.regression.explain.wording import number, with_unit
from mlpie.regression.portable.cells import listed

Kind = Literal["importance", "constant", "change", "turn", "levels", "rate", "shape", "dependence"]

ABOUT_EQUAL = 0.85  # The ratio of importance above which two columns are not ranked.
SLIGHT = 0.05  # A reversal smaller than this share of the whole movement is not called a turn.
BULK, WITHIN = 0.9, 0.6  # To level off is to make this much of the change within this much room.
DEPENDS = 1.5  # The ratio of two changes from which one is said to depend on another column.
_REVERSED = 0.1  # Of the gap between two changes, that the smaller must go the other way.
_NOISE = 1e-9
_POINT = 0.01


@dataclass(frozen=True)
class Sentence:
    kind: Kind
    text: str
    other: Input | None = None  # The column on which a change depends,
    reverses: bool = False  # and whether the direction does.


def overview(effects: Effects) -> Sentence | None:
    """Which columns matter most. A formula of one column needs no such sentence."""
    fit, inputs = effects.fit, effects.inputs
    if not inputs:
        values = effects.predict({})[:, 0]
        output = int(values.argmax())
        return Sentence(
            "constant",
            f"The formula uses no column: {fit.subject(output)} is "
            f"{fit.words(values[output])} for every row.",
        )
    if len(inputs) == 1:
        return None
    most = effects.importance[inputs[0]]
    first = [each.label for each in inputs if effects.importance[each] >= ABOUT_EQUAL * most]
    rest = [each.label for each in inputs[len(first) :]]
    if not rest:
        return Sentence("importance", f"The prediction depends about equally on {listed(first)}.")
    return Sentence(
        "importance", f"The prediction depends most on {listed(first)}, then on {listed(rest, 4)}."
    )


def by_column(effects: Effects) -> dict[Input, list[Sentence]]:
    """How the prediction moves over each column's usual range.

    Of several classes, this tells of the one whose chance moves most. In a product every column
    depends on every other, so each takes part in one sentence on dependence, unless its
    direction is at stake.
    """
    told: dict[Input, list[Sentence]] = {}
    joined: set[Input | None] = set()
    for varied in effects.inputs:
        x = effects.usual(varied)
        predicted = effects.predict({varied: x})
        output = int(np.ptp(predicted, axis=1).argmax())
        profile = _Profile(effects, varied, output, x, predicted[output])
        told[varied] = list(profile.sentences())
        dependence = profile.dependence()
        if dependence and (dependence.reverses or joined.isdisjoint({varied, dependence.other})):
            told[varied].append(dependence)
            joined |= {varied, dependence.other}
    return told


@dataclass(frozen=True)
class _Profile:
    """One output's predictions ``y`` at the values ``x`` of the varied column."""

    effects: Effects
    varied: Input
    output: int
    x: Array
    y: Array

    def sentences(self) -> Iterator[Sentence]:
        if self.varied.levels:
            yield self._levels()
        elif self._turns():
            yield self._turn()
        else:
            yield self._change()
            if len(self.x) > 2 and not self.flat and (more := self._rate() or self._shape()):
                yield more

    @property
    def flat(self) -> bool:
        """As far as a sentence could show."""
        return _is_flat(self.y) or self._says(self.y.min()) == self._says(self.y.max())

    @property
    def _subject(self) -> str:
        return self.effects.fit.subject(self.output)

    def _says(self, value: float, unit: bool = True) -> str:
        return self.effects.fit.words(value, float(np.ptp(self.y)), unit)

    def _opening(self) -> str:
        varied = self.varied
        start, end = varied.words(self.x[0], unit=False), varied.words(self.x[-1])
        return f"As {varied.label} goes from {start} to {end}, {self._subject}"

    def _landmark(self, place: int) -> tuple[str, float]:
        """A value of the column near ``x[place]`` that is short to write, and its prediction."""
        value = self.varied.plain(self.x[place])
        predicted = self.effects.predict({self.varied: value})[self.output, 0]
        return self.varied.words(value), float(predicted)

    def _change(self) -> Sentence:
        start, end = self.y[0], self.y[-1]
        if self.flat:
            return Sentence("change", f"{self._opening()} stays at {self._says(start)}.")
        return Sentence(
            "change",
            f"{self._opening()} {'rises' if end > start else 'falls'} "
            f"from {self._says(start, unit=False)} to {self._says(end)}.",
        )

    def _reversal(self, y: Array, sign: int) -> float:
        """How far ``y`` goes against the direction ``sign``, as a share of the whole movement."""
        return float((np.maximum.accumulate(sign * y) - sign * y).max() / np.ptp(self.y))

    def _turns(self) -> bool:
        return not self.flat and min(self._reversal(self.y, s) for s in (1, -1)) > SLIGHT

    def _turn(self) -> Sentence:
        y = self.y
        for sign, first, top, then in [
            (1, "rises", "peak", "falls"),
            (-1, "falls", "low", "rises"),
        ]:
            at = int((sign * y).argmax())
            if max(self._reversal(y[: at + 1], sign), self._reversal(y[at:], -sign)) <= SLIGHT:
                where, extreme = self._landmark(at)
                return Sentence(
                    "turn",
                    f"{self._opening()} {first} from {self._says(y[0])} to a {top} of "
                    f"{self._says(extreme)} near {where}, then {then} to {self._says(y[-1])}.",
                )
        low, high = self._says(y.min(), unit=False), self._says(y.max())
        return Sentence("turn", f"{self._opening()} goes up and down between {low} and {high}.")

    def _rate(self) -> Sentence | None:
        """The one number that describes a straight line, a power law, a logarithm or a growth."""
        x, y, fit = self.x, self.y, self.effects.fit
        step, each = self._step()
        with np.errstate(all="ignore"):
            ratios = logit(y) if fit.chances else np.log(y)
            scales = [(x / step, f"for each {each}")]
            if self.varied.kind == "number" and x[-1] >= 2 * x[0] > 0:
                scales.append((np.log2(x), f"for each doubling of {self.varied.label}"))
            elif self.varied.kind == "number" and x[0] > 0:
                scales.append((np.log(x) / math.log(1.1), f"for each 10% more {self.varied.label}"))
        for steps, phrase in scales:
            if not fit.chances and (slope := _slope(steps, y)):
                amount = with_unit(number(abs(slope)), fit.unit)
                return Sentence(
                    "rate", f"That is {amount} {'more' if slope > 0 else 'less'} {phrase}."
                )
            if (slope := _slope(steps, ratios)) and abs(slope) < 100:
                what = "The odds are" if fit.chances else "That is"
                if slope >= math.log(2) - _NOISE:
                    amount = f"{number(math.exp(slope))} times as high"
                else:
                    amount = number(100 * abs(math.expm1(slope)), 2 if slope > -3 else 5)
                    amount += "% higher" if slope > 0 else "% lower"
                return Sentence("rate", f"{what} {amount} {phrase}.")
        return None

    def _step(self) -> tuple[float, str]:
        """A round step of the column that fits a few times into its usual range."""
        span, varied = float(self.x[-1] - self.x[0]), self.varied
        if varied.kind == "date":
            periods = [(365.25, "year"), (7.0, "week"), (1.0, "day"), (1 / 24, "hour")]
            return next((period for period in periods if span >= 2 * period[0]), periods[-1])
        step = 10.0 ** math.floor(math.log10(span / 2))
        return step, f"step of {varied.words(step)}"

    def _shape(self) -> Sentence | None:
        x = self.x
        done = (self.y - self.y[0]) / (self.y[-1] - self.y[0])
        room = (x - x[0]) / (x[-1] - x[0])
        below, above = ("before", "after") if self.varied.kind == "date" else ("below", "above")
        end, start = int(np.argmax(done > 1 - _NOISE)), int(np.argmax(done > _NOISE)) - 1
        if room[end] <= BULK and _is_flat(self.y[end:]):
            text = f"It levels off: it is flat {above} about {self._landmark(end)[0]}."
        elif room[start] >= 1 - BULK and _is_flat(self.y[: start + 1]):
            text = f"It is flat {below} about {self._landmark(start)[0]}."
        elif room[end := int(np.argmax(done >= BULK))] <= WITHIN:
            where, value = self._landmark(end)
            text = f"It levels off: at {where} it is already {self._says(value)}."
        elif room[start := int(np.argmax(done > 1 - BULK)) - 1] >= 1 - WITHIN:
            where, value = self._landmark(start)
            text = f"It changes little at first: at {where} it is still {self._says(value)}."
        else:
            return None
        return Sentence("shape", text)

    def _levels(self) -> Sentence:
        y, varied = self.y, self.varied
        subject = self._subject[0].upper() + self._subject[1:]
        if self.flat:
            return Sentence(
                "levels", f"{subject} is {self._says(y[0])} whatever {varied.label} is."
            )
        highest, lowest = (
            _either([varied.words(level) for level in self.x[y == value]])
            for value in (y.max(), y.min())
        )
        top, bottom = self._says(y.max()), self._says(y.min())
        if len(np.unique(y)) == 2:
            text = f"is {top} where {varied.label} is {highest}, and {bottom} where it is {lowest}"
        else:
            text = (
                f"is highest where {varied.label} is {highest} ({top}), "
                f"and lowest where it is {lowest} ({bottom})"
            )
        return Sentence("levels", f"{subject} {text}.")

    def dependence(self) -> Sentence | None:
        """Names the other column on which this one's change depends most, if it does much.

        Chances and counts bend by their nature, so there the formula itself has to join the two.
        """
        effects, varied, fit = self.effects, self.varied, self.effects.fit
        by_extremes = bool(varied.levels) and not self.flat
        ends = self.x[[self.y.argmin(), self.y.argmax()] if by_extremes else [0, -1]]
        best, strongest = None, 1 - 1 / DEPENDS
        for other in effects.inputs:
            if other is varied:
                continue
            at = other.seen if other.levels else effects.usual(other)[[0, -1]]
            cases = [effects.columns({varied: end, other: at}) for end in ends]
            before, after = map(fit.predict, cases)
            inner = fit.link(cases[1]) - fit.link(cases[0])
            if not (effects.plausible(before) & effects.plausible(after)).all():
                continue
            changes = (after - before)[self.output]
            moving = [row for row in inner if np.abs(row).max() > _NOISE * np.abs(inner).max()]
            strength = min(_variation(changes), max(map(_variation, moving), default=0.0))
            visible = not fit.chances or np.ptp(changes) >= _POINT
            if strength > strongest and visible:
                places = sorted([changes.argmin(), changes.argmax()])
                best, strongest = (other, at[places], changes[places]), strength
        if best is None:
            return None
        other, at, changes = best
        first, second = (fit.change_words(change) for change in changes)
        what = "The change"
        if varied.levels or self._turns():
            what += f" from {varied.words(ends[0])} to {varied.words(ends[1])}"
        return Sentence(
            "dependence",
            f"{what} depends on {other.label}: it is {first} where {other.label} is "
            f"{other.words(at[0])}, and {second} where it is {other.words(at[1])}.",
            other,
            self.flat or bool(min(-changes.min(), changes.max()) > _REVERSED * np.ptp(changes)),
        )


def _is_flat(y: Array) -> bool:
    return bool(np.ptp(y) <= _NOISE * np.abs(y).max())


def _slope(x: Array, y: Array) -> float:
    """The slope if the points lie on a straight line, and else 0."""
    if not np.isfinite(y).all():
        return 0.0
    slope = float((y[-1] - y[0]) / (x[-1] - x[0]))
    straight = np.abs(y[0] + slope * (x - x[0]) - y).max() <= 1e-6 * np.ptp(y)
    return slope if straight else 0.0


def _variation(values: Array) -> float:
    """0 for equal values, 1 if one is zero, and more if their signs differ."""
    largest = np.abs(values).max()
    return float(np.ptp(values) / largest) if largest > 0 else 0.0


def _either(levels: list[str]) -> str:
    if len(levels) > 4:
        return f"{', '.join(levels[:3])} or one of {len(levels) - 3} others"
    return " or ".join(filter(None, [", ".join(levels[:-1]), levels[-1]]))
