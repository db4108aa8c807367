"""What the default search builds formulas from: numbers, categories and kept terms."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from mlpie.formula import Formula, Level, category, var
from mlpie.formula.operators import Array
from mlpie.regression.data import Category, Data
from mlpie.regression.fitting.space import input_of

MOST_LEVELS = 24  # Numbers in one category's table.
_MOST_UNITS = 12  # Columns with declared units that are combined into pure numbers.
_MOST_PRODUCTS = 60


def leaves_of(data: Data, whole_categories: bool) -> list[Formula]:
    """A leaf for each variable or, with ``whole_categories``, one for all of a category's."""
    tables = {name: c for c in data.categories * whole_categories for name in c.indicators}
    leaves = (_pooled(tables[name], data) if name in tables else var(name) for name in data.names)
    return list(dict.fromkeys(leaves))


def _pooled(source: Category, data: Data) -> Formula:
    """Levels with too few rows share a number: with their neighbour, or with each other."""
    columns = data.columns
    counts = np.array([columns[name].sum() for name in source.indicators])
    least = np.clip(data.rows // (4 * len(counts)), 2, 5)
    common = np.argsort(-counts, kind="stable")[: MOST_LEVELS - 1]
    common = common[(counts[common] >= least) | (common == common[0])]
    codes = np.arange(len(counts))
    rare = np.setdiff1d(codes, common)
    if source.ordered:
        codes = common[np.abs(codes[:, None] - common).argmin(axis=1)]
    elif len(rare):
        codes[rare] = rare[0] if counts[rare].sum() >= least else common[0]
    levels = map(Level, source.levels, codes.tolist(), source.indicators)
    return input_of(category(source.name, levels))


def unit_products(data: Data, leaves: Sequence[Formula], of_target: bool) -> Array:
    """(products, leaves): the exponents of short products of columns with declared units that
    are pure numbers or, ``of_target``, have the target's dimension (Buckingham, 1914).
    """
    units = {v.name: v.unit for v in data.variables if v.unit and not v.unit.affine}
    places = [k for k, leaf in enumerate(leaves) if leaf.op == "var" and leaf.name in units]
    wanted = data.target_unit.dimensions if data.target_unit and of_target else ()
    dimensions = [dict(units[leaves[k].name].dimensions) for k in places[:_MOST_UNITS]]
    bases = sorted({base for each in (*dimensions, dict(wanted)) for base in each})
    matrix = np.array([[each.get(base, 0.0) for each in dimensions] for base in bases])
    goal = np.array([dict(wanted).get(base, 0.0) for base in bases])
    products: list[Array] = []
    for count in range(1, 6 if bases and bool(wanted) == of_target else 0):
        for chosen in map(list, combinations(range(len(dimensions)), count)):
            part = matrix[:, chosen]
            # A pure number has its first column to the power of 1.
            unknown, given = (part, goal) if of_target else (part[:, 1:], -part[:, 0])
            solution, _, rank, _ = np.linalg.lstsq(unknown, given)
            exponents = np.round(2 * np.r_[[] if of_target else 1.0, solution]) / 2
            if rank == len(solution) and exponents.all() and np.allclose(part @ exponents, goal):
                products.append(np.zeros(len(leaves)))
                products[-1][[places[k] for k in chosen]] = exponents
            if len(products) == _MOST_PRODUCTS:
                return np.array(products)
    return np.array(products).reshape(-1, len(leaves))
