"""A stand-in for readability that compiled code can use, and what variation then draws from."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from mlpie.formula import OPERATORS, Formula, const
from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.nodes import NAMES
from mlpie.formula.operators import Array
from mlpie.regression.fitting.genes import BRACKET
from mlpie.regression.fitting.writing import Inputs
from mlpie.regression.methods.memetic import edits, grafts
from mlpie.regression.methods.memetic.chance import Sampler, Samplers

# Each move's chance, roughly in hundredths.
MOVES = {
    grafts.ADD: 16,
    grafts.REPLACE: 15,
    grafts.MODULATE: 9,
    grafts.EXPONENTIATE: 3,
    grafts.DEEPEN: 9,
    edits.DROP_TERM: 7,
    edits.DROP_FACTOR: 7,
    edits.STEP: 7,
    edits.RELAX: 4,
    edits.ROUND: 3,
    edits.WRAP: 8,
    edits.SWAP: 4,
    edits.RENAME: 3,
    edits.LEVELS: 5,
    edits.COLLECT: 4,
    edits.EXPAND: 2,
    edits.THROUGH: 2,
    edits.PIN: 1,
    edits.SHAKE: 1,
    edits.REBUILD: 3,
    edits.RESHAPE: 1,
    edits.HOIST: 1,
}
FOR_LAWS = {edits.REBUILD: 22, edits.RESHAPE: 16, edits.HOIST: 5}  # Once the fit is close.
_PINS = 14  # The chance of that move where any sum is allowed.
_TICKETS = 128
_APPEAL = {"add": 4.0, "log": 2.0, "exp": 2.5}  # Of a shape; "add" is a bracket. The others have 1.


class Prices(NamedTuple):
    each: Array  # In the order of ``Members.counts``.
    error: float  # How far the sum over a formula's nodes typically is from its cost.


def probes(operators: Sequence[str], leaves: Sequence[Formula]) -> tuple[list[Formula], Array]:
    """Tiny formulas that reveal the price of nodes which the population may lack, and counts."""
    formulas, counts = (
        list(leaves),
        np.zeros((len(leaves) + len(operators), nodes.VAR + len(leaves))),
    )
    counts[: len(leaves), nodes.VAR :] = np.eye(len(leaves))
    for row, op in zip(counts[len(leaves) :], operators, strict=True):
        args = (leaves[0], const(1.5) if op == "pow" else leaves[0])[: OPERATORS[op].arity]
        formulas.append(Formula(op, args))
        row[[NAMES.index(op), nodes.CONST, nodes.VAR]] = 1, op == "pow", len(args) - (op == "pow")
    return formulas, counts


def estimate(counts: Array, costs: Array) -> Prices:
    """Regress costs on counts of nodes, with each price drawn a little towards a common one."""
    counts, costs = counts - counts.mean(axis=0), costs - costs.mean()
    sizes = counts.sum(axis=1)
    common = float(sizes @ costs / (sizes @ sizes + 1e-9))
    seen = counts.any(axis=0)
    known = counts[:, seen]
    each = np.full(counts.shape[1], common)
    each[seen] += np.linalg.solve(
        known.T @ known + 0.05 * np.eye(known.shape[1]), known.T @ (costs - common * sizes)
    )
    return Prices(each, float(np.std(costs - counts @ each)))


def make_samplers(
    operators: Collection[str],
    any_sums: bool,
    lawlike: bool,
    inputs: Inputs,
    products: Array,
    prices: Prices,
    used: Array,
) -> Samplers:
    """A cheap node is drawn more often, as is an input that the population has ``used`` much."""
    codes = [NAMES.index(name) for name in operators]
    typical = np.abs(prices.each[codes]).mean() + np.abs(prices.each[nodes.VAR :]).mean() + 1e-300
    cheapness = 1 / (0.5 + np.maximum(prices.each / typical, 0))
    names = [n for n in operators if OPERATORS[n].family in ("function", "choice") or n == "abs"]
    shapes = np.array([BRACKET, *map(NAMES.index, names)])
    appeal = np.array([_APPEAL.get(n, 1) * cheapness[NAMES.index(n)] for n in ("add", *names)])
    popularity = (1 / len(used) + used / max(used.sum(), 1)) * cheapness[nodes.VAR :]
    tables = np.flatnonzero(inputs["levels"][:-1] > 1)
    numbers = np.flatnonzero((inputs["levels"] == 0)[:-1] & ~inputs["kept"][:-1])

    moves = MOVES | ({edits.PIN: _PINS} if any_sums else {}) | (FOR_LAWS if lawlike else {})
    moves[grafts.EXPONENTIATE] *= "exp" in operators
    moves[edits.RENAME] *= len(numbers) > 1
    moves[edits.LEVELS] *= (len(tables) > 0) * (1 + 3 * len(tables) // len(used))
    steps = [1.0, -1.0, 2.0, -2.0] if "div" in operators else [1.0, 2.0]
    if "sqrt" in operators or "pow" in operators:
        steps += [0.5, -0.5][: len(steps) // 2]
    return Samplers(
        np.repeat(list(moves), list(moves.values())).astype(np.int64),
        _sampler(shapes, appeal),
        _sampler(numbers, popularity[numbers]),
        _sampler(tables, popularity[tables]),
        np.array(steps),
        products,
    )


def _sampler(entries: Sampler, chances: Array) -> Sampler:
    tickets = np.ceil(chances / chances.sum() * max(_TICKETS, 4 * len(entries)))
    return np.repeat(entries, tickets.astype(np.intp)).astype(np.int64)
