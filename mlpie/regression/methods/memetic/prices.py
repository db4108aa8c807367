"""A stand-in for readability that compiled code can use: a price for each kind of node."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import OPERATORS, Formula, const
from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.nodes import NAMES
from mlpie.formula.operators import Array

_TICKETS = 128
_APPEAL = {"add": 3, "sub": 3, "mul": 4, "div": 4, "square": 2, "log": 2}  # The others have 1.


class Prices(NamedTuple):
    each: Array  # In the order of ``Members.counts``.
    error: float  # How far the sum over a formula's nodes typically is from its cost.


def probes(operators: Sequence[str], leaves: Sequence[Formula]) -> list[Formula]:
    """Tiny formulas that reveal the price of nodes which the population may lack."""
    args = {op: (leaves[0], const(1.5) if op == "pow" else leaves[0]) for op in operators}
    return [*leaves, *(Formula(op, args[op][: OPERATORS[op].arity]) for op in operators)]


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


def urns(operators: Sequence[str], prices: Prices, used: Array) -> list[NDArray[np.int64]]:
    """The binary operators, unary operators and variables of ``Urns``.

    A cheap node is drawn more often, as is a variable that the population has ``used`` much.
    """
    codes = np.array([NAMES.index(name) for name in operators])
    variables = np.arange(nodes.VAR, len(prices.each))
    typical = np.abs(prices.each[codes]).mean() + np.abs(prices.each[variables]).mean() + 1e-300
    thrift = 1 / (0.5 + np.maximum(prices.each / typical, 0))
    appeal = np.array([_APPEAL.get(name, 1) for name in operators]) * thrift[codes]
    binary = nodes.ARITY[codes] == 2
    fame = (1 / len(used) + used / max(used.sum(), 1)) * thrift[variables]
    return [
        _urn(codes[binary], appeal[binary]),
        _urn(codes[~binary], appeal[~binary]),
        _urn(variables - nodes.VAR, fame),
    ]


def _urn(entries: NDArray[np.int64], chances: Array) -> NDArray[np.int64]:
    tickets = np.ceil(chances / chances.sum() * max(_TICKETS, 4 * len(entries)))
    return np.repeat(entries, tickets.astype(np.intp)).astype(np.int64)
