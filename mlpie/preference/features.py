"""Count what a reader might mind in a formula.

A batch is laid out breadth first and counted with array operations, which takes less time than
comparing a tree with one in a cache. A protected operator counts as its plain one, a category as
a variable with a table of numbers, and a model's counts are the sums over its formulas.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import OPERATORS, Formula, as_shown
from mlpie.formula.operators import PLAIN, PLAIN_OPERATORS, RAISED, Array, having
from mlpie.preference.numerals import NUMERALS, count_numerals
from mlpie.preference.phi import Model

Integers = NDArray[np.int64]

# Each with the words that complete "formulas with ...".
SHAPES = {
    "size": "more symbols",
    "depth": "more layers",
    "buried": "many symbols deep inside",
    "breadth": "many parts side by side",
    "imbalance": "one side much longer than the other",
    "uneven": "one side much deeper than the other",
    "lean": "the longer part on the right",
    "terms": "more terms added up",
    "brackets": "more brackets",
    "chain": "deeply nested functions",
    "nested": "functions within functions",
    "stacked": "one function straight after another",
    "inside": "long expressions inside functions",
    "fractions": "fractions within fractions",
    "variables": "more different variables",
    "operators": "more kinds of operation",
}
# Traits that few mind, or that only regroup other traits.
EXTRAS = {
    **NUMERALS,
    "repeats": "variables that come again and again",
    "repeated": "more variables that appear twice or more",
    "sums": "more plus and minus signs",
    "powers": "powers",
    "functions": "more functions",
    "tables": "tables of levels",
    "levels": "longer tables of levels",
}
SYMBOLS = (*PLAIN_OPERATORS, "var", "const")
TRAITS = (*SHAPES, *EXTRAS, *SYMBOLS)

# A place is one of the 31 positions of a binary tree of depth 4, or anywhere deeper.
PLACES = 32
LEVELS = 6
# A variable has two features, each named by one of these and the variable's name.
HAS, USES = "has:", "uses:"

_CODES = {op: SYMBOLS.index(PLAIN.get(op, op)) for op in (*OPERATORS, "var", "const", "category")}

_GROUPS = {
    name: sorted({_CODES[op] for op in members})
    for name, members in {
        "sums": having(lambda operator: operator.family == "sum"),
        "powers": (*RAISED, "pow"),
        "functions": having(lambda operator: operator.family in ("function", "choice")),
    }.items()
}


@cache
def _symbol_table() -> Integers:
    """Rows: arity, and whether it is a function, a division, a sum, a product, a power."""
    functions = [op for op in PLAIN_OPERATORS if not OPERATORS[op].arithmetic]
    classes = [functions, ["div"], ["add", "sub"], ["mul"], [*RAISED, "pow"]]
    arity = [OPERATORS[op].arity if op in OPERATORS else 0 for op in SYMBOLS]
    return np.array([arity, *([op in members for op in SYMBOLS] for members in classes)])


class Features:
    """The counts of a batch of models. A model's counts do not depend on the rest of the batch.

    ``traits`` has shape (models, TRAITS). ``names`` has two entries for each variable that occurs.
    ``model``, ``place`` and ``symbol`` have one entry for each node.
    """

    def __init__(self, models: Sequence[Model]) -> None:
        shown = [as_shown(model) for model in models]
        nodes = [formula for model in shown for formula in model]
        formulas = len(nodes)
        for node in nodes:  # The list grows as it is read.
            nodes += node.args
        symbol = np.array([_CODES[node.op] for node in nodes], dtype=np.int64)
        trees = _Trees(symbol, formulas)
        used = [node.name for node in nodes if node.name]
        number = {name: i for i, name in enumerate(dict.fromkeys(used))}
        is_variable = symbol == _CODES["var"]
        owner = np.repeat(np.arange(len(shown)), [len(model) for model in shown])

        self.names = [prefix + name for prefix in (HAS, USES) for name in number]
        self._count = len(shown)
        self.model = owner[trees.formula]
        self.place, self.symbol = trees.place, symbol
        variable = np.array([number[name] for name in used], dtype=np.int64)
        user = trees.formula[is_variable]
        _, first, uses = np.unique(
            user * len(number) + variable, return_index=True, return_counts=True
        )
        repeated, first = first[uses > 1], np.sort(first)
        self._name = np.concatenate([variable[first], variable + len(number)])
        self._name_model = owner[np.concatenate([user[first], user])]

        counts = _table(trees.formula, symbol, formulas, len(SYMBOLS))
        shapes = trees.shapes() | {
            "variables": np.bincount(user[first], minlength=formulas),
            "operators": np.count_nonzero(counts[:, : len(PLAIN_OPERATORS)], axis=1),
        }
        shapes |= {name: counts[:, members].sum(axis=1) for name, members in _GROUPS.items()}
        shapes["repeats"] = counts[:, _CODES["var"]] - shapes["variables"]
        shapes["repeated"] = np.bincount(user[repeated], minlength=formulas)
        shapes |= _numbers(nodes, symbol, trees.formula, formulas)
        each = np.column_stack([*(shapes[name] for name in (*SHAPES, *EXTRAS)), counts])
        self.traits = _sums(owner, each, len(shown))

    def by_name(self) -> Integers:
        """(models, names): how many formulas have each variable, and how often it is used."""
        return _table(self._name_model, self._name, self._count, len(self.names))

    def cost(self, traits: Array, places: Array, variables: Mapping[str, float]) -> Array:
        """The counts times these costs. No BLAS is used, as its rounding depends on the batch."""
        by_name = np.array([variables.get(name, 0.0) for name in self.names])
        return (
            (self.traits * traits).sum(axis=1)
            + np.bincount(self.model, places[self.place, self.symbol], self._count)
            + np.bincount(self._name_model, by_name[self._name], self._count)
        )


class _Trees:
    """Formulas in breadth-first order, roots first. Each array has one entry for each node."""

    def __init__(self, symbol: Integers, roots: int) -> None:
        self.roots = roots
        self.symbol = symbol
        arity, self.function, self.division, self.sum, self.product, self.power = (
            row[symbol] for row in _symbol_table()
        )
        index = np.arange(len(symbol))
        self.parent = parent = np.concatenate([index[:roots], np.repeat(index, arity)])
        after_children = roots + np.cumsum(arity)
        first_child = after_children - arity
        self.left = first_child[arity == 2]
        self.right = self.left + 1
        side = np.zeros_like(index)
        side[self.right] = 1

        # What each node's ancestors add up to, filled in one level at a time.
        passed_on = np.column_stack(
            [np.zeros_like(index), np.ones_like(index), self.function, self.division, 1 - self.sum]
        )
        above = np.zeros_like(passed_on)
        above[:roots, 0] = index[:roots]
        self.place = np.zeros_like(index)
        levels, start = [], roots
        while start < len(symbol):
            level = slice(start, after_children[start - 1])
            up = parent[level]
            above[level] = above.take(up, axis=0) + passed_on.take(up, axis=0)
            self.place[level] = np.minimum(2 * self.place[up] + 1 + side[level], PLACES - 1)
            levels.append(level)
            start = level.stop
        self.formula, self.level, self.in_functions, self.in_fractions, self.in_term = (
            above.T.copy()
        )
        self.size, self.height = np.ones_like(index), np.zeros_like(index)
        for level in reversed(levels):
            np.add.at(self.size, parent[level], self.size[level].copy())
            np.maximum.at(self.height, parent[level], self.height[level] + 1)

    def shapes(self) -> dict[str, Array | Integers]:
        """One entry for each formula."""
        child = self.level > 0
        lean, slope = np.zeros_like(self.size), np.zeros_like(self.size)
        slope[self.left] = self.height[self.right] - self.height[self.left]
        lean[self.left] = self.size[self.right] - self.size[self.left]
        tight = self.product[self.parent]
        tight[self.right] |= self.symbol[self.parent[self.right]] == _CODES["sub"]
        bracketed = (self.sum & tight) | (self.power[self.parent] & (self.size > 1))
        widths = _table(self.formula, self.level, self.roots, int(self.level.max(initial=0)) + 1)
        totals = {
            "buried": self.level,
            "imbalance": np.abs(lean),
            "uneven": np.abs(slope),
            "lean": lean,
            "terms": self.sum & (self.in_term == 0),
            "brackets": bracketed & child,
            "nested": self.function & (self.in_functions > 0),
            "stacked": self.function & self.function[self.parent] & child,
            "inside": self.in_functions > 0,
            "fractions": self.division & (self.in_fractions > 0),
        }
        chain = np.zeros(self.roots, dtype=np.int64)
        np.maximum.at(chain, self.formula, self.in_functions)
        return {
            "size": self.size[: self.roots],
            "depth": self.height[: self.roots],
            "breadth": widths.max(axis=1),
            "chain": chain,
            **{name: np.bincount(self.formula, each, self.roots) for name, each in totals.items()},
        }


def _numbers(
    nodes: Sequence[Formula], symbol: Integers, formula: Integers, formulas: int
) -> dict[str, Array]:
    """For each formula, the traits of its constants and of its categories' tables."""
    places = np.flatnonzero(symbol == _CODES["const"]).tolist()
    rows = [(*count_numerals(nodes[place].value), 0, 0) for place in places]
    for place in np.flatnonzero(symbol == _CODES["var"]).tolist():
        for row, value in enumerate(nodes[place].pooled if nodes[place].levels else ()):
            places.append(place)
            rows.append((*count_numerals(value), row == 0, 1))
    names = (*NUMERALS, "tables", "levels")
    each = np.array(rows, np.float64).reshape(-1, len(names))
    return dict(zip(names, _sums(formula[places], each, formulas).T, strict=True))


def _sums(groups: Integers, rows: Array, count: int) -> Array:
    """(count, columns): the sum of each group's rows."""
    width = rows.shape[1]
    cells = groups[:, None] * width + np.arange(width)
    sums = np.bincount(cells.ravel(), rows.ravel(), count * width)
    return sums.reshape(count, width).astype(np.float64)


def _table(rows: Integers, columns: Integers, height: int, width: int) -> Integers:
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)
