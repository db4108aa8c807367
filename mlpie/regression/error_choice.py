"""Let the data choose how errors count: absolute, relative or robust, and without which rows.

Some pilot models are fitted under each choice. The choice under which the target has the shortest
description wins: the likelihood of the best pilot, its form, and each row that is set aside.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit
from scipy.stats import t as student

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.dependence import design_effect
from mlpie.regression.fitting.fitter import Fitter, free_places
from mlpie.regression.fitting.sample import Errors, Sample
from mlpie.regression.found import Found
from mlpie.regression.loss import EXACT, TAILS, Loss
from mlpie.regression.measures import r2, rmse, spread
from mlpie.regression.model import Model
from mlpie.search.nsga2 import staircase

_STEPS = 8
_length = attrgetter("length")
# Least squares predicts best and is the easiest to explain, so another loss must win by so many
# nats for each row, and by a few more.
_RELATIVE_MARGIN, _ROBUST_MARGIN, _FEW_NATS = 0.06, 0.1, 1.5
_ROUGH = 0.1  # Below this loss, either way predicts well, and the first margin shrinks.
_FAR = 6.0  # An outlier is so many deviations of the other rows away,
_GAP = 2.0  # so many times as far as the furthest of them,
_MATERIAL = 0.01  # and off by this share of its value or of the target's spread.
_FEW, _MOST = 0.01, 0.3  # Shares of the rows that can be outliers: always, and of a tight fit.
_DECADES = 30.0  # The ratio of a target's quartiles.
_ZEROS = 0.05  # The share of the rows that may have to go for relative errors.
_LEAST_ROWS = 8  # That remain.

Mask = NDArray[np.bool_]


class _Option(NamedTuple):
    length: float
    sample: Sample
    fits: list[Found]  # The pilots' front by size. The last is the best.


def first_errors(data: Data, wanted: str) -> Errors:
    """Before any model is known. Raises InputError if the target cannot have ``wanted`` errors."""
    plain = Loss.plain(data)
    if wanted in ("relative", "robust") and not plain.has_dispersion:
        raise InputError(
            f"“{data.target}” has a likelihood of its own, so its errors cannot be {wanted}. "
            "Treat it as a number, or leave the errors to the data."
        )
    if wanted == "relative" and not _has_ratios(data):
        raise InputError(
            f"Relative errors need a target of one sign with a true zero, but “{data.target}” "
            "is zero on some row, changes its sign or is on a scale such as °C."
        )
    loss = {"relative": Loss("relative"), "robust": Loss("robust", plain.scale)}.get(wanted, plain)
    return Errors(loss, (), _rounded(design_effect(data, data.y)))


def choose_errors(sample: Sample, pilots: Sequence[Model], wanted: str, early: bool) -> Errors:
    """While it is ``early``, many rows that fit badly are taken for a sign of a poor pilot."""
    if not np.ptp(sample.drawn.y):
        return sample.errors
    plain = Loss.plain(sample.drawn)
    losses = [Loss("relative")] if wanted == "relative" else [plain]
    if wanted == "auto" and plain.has_dispersion and _has_ratios(sample.drawn):
        losses.append(Loss("relative"))
    tolerant = wanted in ("auto", "robust") and plain.has_dispersion
    # In a target that spans decades, large values are far from the rest without being wrong.
    low, high = np.quantile(sample.drawn.y, [0.25, 0.75])
    even = not 0 <= _DECADES * low < high or wanted == "robust"
    effect, options = sample.errors.design_effect, []
    for loss in losses:
        options.append(every := _option(sample.under(Errors(loss, (), effect)), pilots))
        fits = every.fits if tolerant and (loss != plain or even) else []
        tried = dict.fromkeys([*fits[-1:], *fits[len(fits) // 2 :][:1], *fits[:2]])
        fitter = Fitter(every.sample)
        for aside in dict.fromkeys(_outliers(fitter, found.model, early) for found in tried):
            if aside:
                options.append(_option(sample.under(Errors(loss, aside, effect)), pilots))
    if wanted == "auto" and plain.has_dispersion and (zeros := _vanished(sample)):
        options.append(_option(sample.under(Errors(Loss("relative"), zeros, effect)), pilots))
    best = min(options, key=_length)
    if not best.fits:
        return sample.errors
    plainest = min((o for o in options if o.sample.errors.loss == plain), default=best, key=_length)
    if tolerant and even and plainest.fits and (robust := _robust(plainest, wanted == "robust")):
        best = robust if wanted == "robust" or robust.length < best.length else best
    rows, errors = best.sample.rows, best.sample.errors
    residuals = errors.loss.terms(rows.y, _values(best.fits[-1].model, rows))[2]
    return replace(errors, design_effect=_rounded(design_effect(rows, residuals)))


def _has_ratios(data: Data) -> bool:
    affine = data.target_unit is not None and data.target_unit.affine
    return not affine and bool(data.y.min() > 0 or data.y.max() < 0)


def _vanished(sample: Sample) -> tuple[int, ...]:
    """The few zeros of a target that spans many decades: values too small to be recorded."""
    y = sample.drawn.y
    low, high = np.quantile(y, [0.25, 0.75])
    wide = y.min() == 0 and np.mean(y == 0) <= _ZEROS and high > _DECADES**2 * low
    return tuple(sorted(sample.places[y == 0].tolist())) if wide else ()


def _rounded(number: float) -> float:
    """To a quarter of a doubling, so that rounding errors do not change the search."""
    return float(2 ** (round(4 * math.log2(number)) / 4))


def _values(model: Model, data: Data) -> Array:
    return np.broadcast_to(model.whole.evaluate(data.columns), data.rows)


def _option(sample: Sample, pilots: Sequence[Model]) -> _Option:
    fits = [fit.found for fit in Fitter(sample).refit(pilots, _STEPS)]
    front = staircase([f.score for f in fits], [f.model.formula.size for f in fits], 1e-6)
    if not len(front):
        return _Option(math.inf, sample, [])
    rows, loss, y = sample.rows, sample.errors.loss, sample.drawn.y
    null = loss.deviance(rows, loss.centre(rows)) or 1.0
    width = math.log(loss.scale)
    if loss.name == "relative":
        margin = _RELATIVE_MARGIN * min((1 - fits[front[-1]].quality) / _ROUGH, 1.0)
        width = float(np.log(np.abs(rows.y)).mean()) + margin + _FEW_NATS / rows.rows
    length = rows.rows * (
        (fits[front[-1]].score + math.log(2 * math.pi * math.e * null)) / 2 + width
    )
    for value in y[np.isin(sample.places, sample.errors.outliers)]:
        anywhere = math.log(np.ptp(y) or 1.0)
        if _has_ratios(sample.drawn):
            anywhere = min(anywhere, math.log(abs(value) * np.ptp(np.log(np.abs(y)))))
        length += anywhere + math.log(len(y) / len(sample.errors.outliers)) + _FEW_NATS
    return _Option(length, sample, [fits[place] for place in front])


def _robust(plain: _Option, wanted: bool) -> _Option | None:
    """The best pilot under Student's t; None if that would give up the large values."""
    rows, model = plain.sample.rows, plain.fits[-1].model
    before = after = _values(model, rows)
    deviation, sample, found = spread(rows.y) or 1.0, plain.sample, plain.fits[-1]
    if found.quality > 1 - 100 * EXACT and not wanted:
        return None
    for _ in range(3):
        typical = 1.3 * float(np.median(np.abs(rows.y - after))) / deviation
        loss = Loss("robust", deviation * _rounded(max(typical, 1e-6)))
        if not wanted and rmse(rows.y, before) < 1.5 * loss.scale:
            return None
        sample = sample.under(replace(sample.errors, loss=loss))
        found = Fitter(sample).refit([found.model], _STEPS)[0].found
        after = _values(found.model, rows)
    normal = math.log(math.sqrt(2 * math.pi * math.e) * (rmse(rows.y, before) or deviation))
    gain = normal + float(student.logpdf(rows.y, TAILS, after, loss.scale).mean())
    if not wanted and found.quality < 0.5 and r2(rows.y, after) < r2(rows.y, before) - 0.02:
        return None
    return _Option(plain.length - rows.rows * (gain - _ROBUST_MARGIN) + _FEW_NATS, sample, [found])


def _outliers(fitter: Fitter, model: Model, early: bool) -> tuple[int, ...]:
    """The training rows that lie far from a fit to the bulk (Rousseeuw and Van Driessen, 2006)."""
    sample, rows, free = fitter.sample, fitter.sample.rows, free_places(model)
    count = rows.rows
    most = min(int(_MOST * count), count - max(_LEAST_ROWS, len(free) + 5))
    if most < 1:
        return ()
    shares = 1.0 if rows.weights is None else np.sqrt(rows.weights / rows.weights.mean())

    def distances(model: Model) -> Array:
        deviances = sample.errors.loss.terms(rows.y, _values(model, rows))[0]
        return np.nan_to_num(shares * np.sqrt(deviances), nan=1e150, posinf=1e150)

    def fitted(model: Model, ignored: Mask) -> Model:
        return fitter.fit([model], [free], _STEPS, ignored)[0].found.model

    # A mistyped input draws the fit towards its row, so such rows start outside. Many wrong rows
    # draw it towards them all, so a short table is first cut to its closest half.
    ignored = _isolated(rows, model)
    half = count - max(count // 2, _LEAST_ROWS, len(free) + 5)
    for cut in (half, half, half, most) if count < 1000 else (most,):
        ignored[np.argsort(distances(model))[-cut:]] = True
        model, ignored = fitted(model, ignored), np.zeros(count, bool)
    for _ in range(2):
        far = distances(model)
        order = np.argsort(-far)
        far, taken = far[order], np.arange(1, most + 1)
        freedom = count - taken - len(free)
        rest = np.sqrt(np.cumsum(np.square(far[::-1]))[::-1][taken] / freedom)
        least = np.maximum(
            np.maximum(_FAR, -stdtrit(freedom, 2e-4 / count)) * rest, _GAP * far[taken]
        )
        if not (apart := taken[far[taken - 1] > least]).size:
            return ()
        ignored = np.isin(np.arange(count), order[: apart[-1]])
        model = fitted(model, ignored)
    predicted = _values(model, rows)
    ignored &= ~(np.abs(rows.y - predicted) < _MATERIAL * np.minimum(abs(rows.y), spread(rows.y)))
    tight = not early and r2(rows.y[~ignored], predicted[~ignored]) > 0.9
    if ignored.sum() > max(2, _FEW * count) and not tight:
        return ()
    if ignored.sum() > max(1, _FEW * count) and not _among(rows, model, ignored):
        return ()
    return tuple(sorted(sample.places[ignored].tolist()))


def _among(rows: Data, model: Model, ignored: Mask) -> bool:
    """Whether half the ignored rows are within the others' ranges. Beyond, a curve may bend."""
    within, columns = ignored.copy(), rows.columns
    for name in model.formula.variables:
        values, kept = columns[name], columns[name][~ignored]
        within &= (kept.min() <= values) & (values <= kept.max())
    return bool(2 * within.sum() >= ignored.sum())


def _isolated(rows: Data, model: Model) -> Mask:
    """The rows whose value of an input is further from the others' than those are apart."""
    isolated, columns = np.zeros(rows.rows, bool), rows.columns
    for name in model.formula.variables:
        values = columns[name]
        low, high = np.sort(values)[[1, -2]]
        isolated |= (low < high) & ((values > 2 * high - low) | (values < 2 * low - high))
    return isolated
