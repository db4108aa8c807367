"""The order of a category's levels, and numbers that stand for categories."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.portable.cells import tidy
from mlpie.regression.tables import limits
from mlpie.regression.tables.column import Column

# Each from least to most. Words that share a rank are joined by a slash.
_SCALES = [
    "none, very low, low, medium/mid/middle/moderate/normal/average/med, high, very high",
    "none, very small/xs, small/s, medium/m, large/big/l, very large/extra large/xl, xxl",
    "none/absent, slight, mild/minor/light, moderate/medium, severe/major/heavy, extreme/critical",
    "very poor/very bad, poor/bad/po, fair/fa, average/ok/typical/ta, good/gd, very good, "
    "excellent/ex",
    "never, rarely/seldom, sometimes/occasionally, often/frequently, usually/very often, always",
    "never, yearly, monthly, weekly, daily",
    "strongly disagree, disagree, somewhat disagree, neutral/neither agree nor disagree, "
    "somewhat agree, agree, strongly agree",
    "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
    "primary, secondary/high school, tertiary/bachelor, master, phd/doctorate",
    "i, ii, iii, iv, v, vi",
    "first, second, third, fourth, fifth",
]
_RANKS = [
    {word: rank for rank, words in enumerate(scale.split(", ")) for word in words.split("/")}
    for scale in _SCALES
]
_NUMBER = r"\d+(?:\.\d+)?"
_AMOUNT = (  # Such as <5, 18-24, (0,10], 3+ and 2nd.
    rf"(?P<below>[<≤]=?|under|less than)?(?P<above>[>≥]=?|over|more than)? ?[(\[]?"
    rf"(?P<number>{_NUMBER})(?:st|nd|rd|th|\+| or more| ?(?:[-–,]|to) ?{_NUMBER}[)\]]?)?"
)
_FEW_CODES = 8
_CODE_WORDS = {"code", "type", "group", "class", "category", "region", "zip", "species", "site"}
_COUNT_WORDS = r"n|num|number|count|score|rating|quality|level|grade|age|size|day|.*[^s]s"


def natural_order(levels: Sequence[str]) -> tuple[str, ...]:
    """The levels from least to most, if their words or numbers give three or more an order."""
    words = [level.lower().replace("_", " ") for level in levels]
    amounts = [match for word in words if (match := re.fullmatch(_AMOUNT, word))]
    rankings: list[Sequence[object]] = [
        [(float(m["number"]), bool(m["above"]) - bool(m["below"])) for m in amounts],
        *([scale[word] for word in words if word in scale] for scale in _RANKS),
    ]
    for ranks in rankings:
        if len(set(ranks)) == len(levels) > 2:
            return tuple(level for _, level in sorted(zip(ranks, levels, strict=True)))
    return ()


def looks_coded(words: Sequence[str], values: Array) -> bool:
    """Whether numbers under a name of these ``words`` are probably labels, such as 1, 2 and 3."""
    if np.any(values[:1000] % 1):
        return False
    codes = np.unique(values)
    if np.any(codes % 1) or not 2 < len(codes) <= min(limits.MAX_CATEGORIES, len(values) / 4):
        return False
    if _CODE_WORDS.intersection(words):
        return True
    counting = codes[0] in (0, 1) and codes[-1] - codes[0] == len(codes) - 1 < _FEW_CODES
    return bool(counting) and not any(re.fullmatch(_COUNT_WORDS, word) for word in words)


def as_category(column: Column, values: Array) -> Column:
    """A numeric column whose numbers the user says are labels."""
    if column.levels:
        return column
    if column.kind != "number":
        raise InputError(
            f"“{column.name}” cannot be a category: {column.reason or 'it has dates'}."
        )
    codes = np.unique(values[~np.isnan(values)]).tolist()
    if len(codes) > limits.MAX_CATEGORIES:
        raise InputError(
            f"“{column.name}” has {len(codes):,} different values, "
            f"and the limit for a category is {limits.MAX_CATEGORIES}."
        )
    return replace(
        column,
        kind="category",
        levels=tuple(map(tidy, codes)),
        coded=True,
        looks_coded=False,
        unit=None,
        default=column.usable,
        reason="" if column.usable else column.reason,
        not_numeric="it is marked as a category",
    )
