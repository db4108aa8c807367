"""What an analyst would try first: sums of plain terms, and power laws."""

from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from itertools import combinations, permutations

import numpy as np

from mlpie.formula import Formula, const, power
from mlpie.formula.operators import Array
from mlpie.formula.tree import joined
from mlpie.regression.fitting.space import InputSpace
from mlpie.regression.methods.memetic.inputs import unit_products

_ROWS = 1000
_MOST_TERMS = 9
_MOST_COLUMNS = 40  # That get curved terms, by their correlation with the target;
_MOST_PAIRED = 10  # that get products;
_MOST_LEVELLING = 2  # and that get curves which level off.
_STEEPEST = 100.0  # Of such a curve's exponent.
# The nats by which a term must fit better than a plain column, to be chosen before it.
_PRICES, _CURVE = {"var": 0.0, "category": 0.0, "mul": 3.5, "max": 4.5, "min": 4.5}, 2.4

Term = tuple[Formula, Array]


@np.errstate(all="ignore")
def starting_formulas(
    space: InputSpace, operators: Collection[str], required: Sequence[str]
) -> list[Formula]:
    """Over the space's own columns, with rough numbers. They may break any rule of the search."""
    x, y = space.x[:, :_ROWS], space.y[:_ROWS]
    outcome = space.data.outcome
    if outcome.kind != "number":
        y = outcome.link((y + y.mean()) / 2)
    plain = [_plain(leaf, values, y) for leaf, values in zip(space.leaves, x, strict=True)]
    plain = [term for term in plain if np.ptp(term[1])]
    plain.sort(key=lambda term: -_gains(term[1][None] - term[1].mean(), y)[0].round(9))
    numbers = [term for term in plain if term[0].op == "var"][:_MOST_COLUMNS]
    knots = 11 if len(numbers) <= 2 * _MOST_PAIRED else 3
    curved = [each for term in numbers for each in _curved(*term, operators, knots)]
    pairs = combinations(numbers[:_MOST_PAIRED], 2) if "mul" in operators else ()
    products = [(_times(a, b), u * v) for (a, u), (b, v) in pairs]

    formulas = [_times(const(1), leaf) for leaf, _ in plain[:_MOST_PAIRED]]
    formulas += _joins(space, required)
    formulas += [each for term in numbers[:_MOST_LEVELLING] for each in _levelling(*term, y)]
    for terms in (plain, plain + curved, plain + curved + products):
        for intercept, chosen in _forward(terms, y):
            weighted = (_times(const(weight), term) for weight, term in chosen)
            formulas.append(joined("add", [const(intercept), *weighted]))
    for exponents in unit_products(space.data, space.leaves, of_target=True):
        powers = (power(space.leaves[k], exponents[k]) for k in np.flatnonzero(exponents))
        formulas.append(reduce(_times, powers, const(1)))
    signed = y * np.sign(np.median(y))
    if outcome.kind == "number" and np.mean(signed > 0) > 0.9:
        logs = [(Formula("log", (leaf,)), np.log(u)) for leaf, u in numbers if u.min() > 0]
        positive = [term for term in numbers[:_MOST_PAIRED] if term[1].min() > 0]
        rates = [
            (Formula("div", (a, b)), u / v)
            for (a, u), (b, v) in permutations([(const(1), np.ones_like(y)), *positive], 2)
            if b.name
        ]
        for terms in (logs, logs + plain, logs + plain + rates):
            kept = [(term, values[signed > 0]) for term, values in terms]
            for intercept, chosen in _forward(kept, np.log(signed[signed > 0])):
                weight = const(np.exp(np.clip(intercept, -99, 99)) * np.sign(np.median(y)))
                formulas.append(reduce(_times, (_exponential(*each) for each in chosen), weight))
    return list(dict.fromkeys(formulas))


def _joins(space: InputSpace, required: Sequence[str]) -> list[Formula]:
    """The product of the required columns, and some ratios: the least that can hold them all."""
    sources = [*zip(space.leaves, space.sources, strict=True)]
    leaves = [next(leaf for leaf, names in sources if name in names) for name in required]
    leaves = [_plain(leaf, space.x[space.places[leaf]], space.y)[0] for leaf in leaves]
    joins = [reduce(_times, leaves, const(1))] * (len(leaves) > 1)
    for first in range(len(leaves) * len(joins)):
        turned, half = leaves[first:] + leaves[:first], len(leaves) // 2
        above, below = reduce(_times, turned[:half], const(1)), reduce(_times, turned[half:])
        joins.append(Formula("div", (above, below)))
    return joins


def _times(a: Formula, b: Formula) -> Formula:
    return Formula("mul", (a, b))


def _plain(leaf: Formula, values: Array, y: Array) -> Term:
    """A category takes the mean of each level, and a little more to tell equal means apart."""
    if not leaf.levels:
        return leaf, values
    codes = values.astype(np.intp)
    sums, counts = (np.bincount(codes, each, len(leaf.pooled)) for each in (y - y.mean(), None))
    means = sums / (counts + 1) + 1e-6 * np.arange(1, len(sums) + 1)
    return leaf.with_values([means[int(level.value)] for level in leaf.levels]), means[codes]


def _curved(leaf: Formula, values: Array, operators: Collection[str], knots: int) -> Iterator[Term]:
    if len(np.unique(values)) < 3:
        return
    candidates = [power(leaf, 2), *[power(leaf, 0.5)] * bool(values.min() >= 0)]
    if values.min() > 0:
        candidates += [Formula("div", (const(1), leaf)), Formula("log", (leaf,))]
    for knot in np.unique(np.quantile(values, np.linspace(0, 1, knots + 2)[1:-1])):
        candidates += [Formula(op, (leaf, const(knot))) for op in ("max", "min")]
    for term in candidates:
        if term.op in operators:
            yield term, term.evaluate({leaf.name: values})


def _levelling(leaf: Formula, x: Array, y: Array) -> Iterator[Formula]:
    """A saturation, an exponential approach to a level, and a logistic curve."""
    if len(np.unique(x)) < 4:
        return
    middle, rate = float(np.median(x)), 2 / float(np.ptp(x))
    if abs(rate * middle) > _STEEPEST:
        return
    rising = 1.0 if (x - x.mean()) @ y * y.mean() > 0 else -1.0
    decays = [Formula("exp", (_times(const(-k * rate), leaf),)) for k in (1, 2 * rising)]
    halfway = const(np.exp(-2 * rising * rate * middle))
    shapes = [Formula("div", (halfway, Formula("add", (decays[1], halfway))))]
    if x.min() >= 0 < middle:
        shapes.append(Formula("div", (leaf, Formula("add", (leaf, const(middle))))))
    for shape in shapes:
        values = shape.evaluate({leaf.name: x})
        yield _times(const(float(values @ y / (values @ values))), shape)
    weight, level = np.polyfit(decays[0].evaluate({leaf.name: x}) * np.exp(rate * middle), y, 1)
    yield Formula("add", (const(level), _times(const(weight * np.exp(rate * middle)), decays[0])))


def _exponential(weight: float, term: Formula) -> Formula:
    """exp(weight · term), as a power or a category's table if it is one."""
    if term.op == "log":
        return Formula("pow", (term.args[0], const(weight)))
    if term.levels:
        return term.with_values([np.exp(np.clip(weight * v, -9, 9)) for _, v, _ in term.levels])
    return Formula("exp", (_times(const(weight), term),))


def _gains(columns: Array, residuals: Array) -> Array:
    lengths = np.einsum("ij,ij->i", columns, columns)
    return (columns @ residuals) ** 2 / np.where(lengths > 1e-12, lengths, np.inf)


def _forward(
    terms: Sequence[Term], y: Array
) -> Iterator[tuple[float, list[tuple[float, Formula]]]]:
    """Forward selection. Each step yields the intercept, and each term so far with its weight."""
    terms = [term for term in terms if np.abs(term[1]).max() < 1e100]
    if not terms:
        return
    columns = np.array([values for _, values in terms])
    rest, residuals = columns - columns.mean(axis=1, keepdims=True), y - y.mean()
    prices = np.array([_PRICES.get(term.op, _CURVE) for term, _ in terms])
    chosen: list[int] = []
    for _ in range(min(_MOST_TERMS, len(y) // 2)):
        gains = np.nan_to_num(_gains(rest, residuals) / (residuals @ residuals)).round(9)
        if (chosen and gains.max() < 2 / len(y)) or not gains.any():
            return
        nats = -len(y) / 2 * np.log(np.maximum(1 - gains, 1e-12))
        chosen.append(int(np.where(gains > 0, nats - prices, -np.inf).argmax()))
        direction = rest[chosen[-1]] / np.linalg.norm(rest[chosen[-1]])
        rest -= np.outer(rest @ direction, direction)
        residuals = residuals - direction * (direction @ residuals)
        weights = np.linalg.lstsq(np.c_[np.ones(len(y)), columns[chosen].T], y)[0]
        yield (
            weights[0],
            [(weight, terms[k][0]) for weight, k in zip(weights[1:], chosen, strict=True)],
        )
