"""Say the same thing in the way that a person finds easiest.

A search keeps whichever spelling of a model it met first. But a · b / c is also a / c · b, and
x² is x · x, and a reader may mind the difference.
"""

from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from mlpie.formula import OPERATORS, Formula, Shown, const
from mlpie.formula.operators import Array

MOST_STEPS = 8
# A rewording must gain this share of the range of the scores, so that a formula keeps its
# customary order unless the answers speak against it.
LEAST_GAIN = 0.005

_FAMILIES = {op: family for family in [("add", "sub"), ("mul", "div")] for op in family}


def reword(
    formulas: Sequence[Formula],
    readability: Callable[[Sequence[Shown]], Array],
    operators: Collection[str],
) -> list[Formula]:
    """Each formula in the most readable spelling that small steps reach, using ``operators``.

    Values stay the same up to rounding, wherever they are defined.
    """
    best = list(formulas)
    if not best:
        return best
    scores = readability([(formula,) for formula in best]).copy()
    least = LEAST_GAIN * np.ptp(scores)
    active = list(range(len(best)))
    for _ in range(MOST_STEPS):
        steps = [(i, new) for i in active for new in spellings(best[i], operators)]
        if not steps:
            break
        bars, active = scores + least, []
        for (i, new), score in zip(steps, readability([(new,) for _, new in steps]), strict=True):
            if score > max(bars[i], scores[i]):
                best[i], scores[i] = new, score
                active.append(i)
        active = list(dict.fromkeys(active))
    return best


def spellings(formula: Formula, operators: Collection[str]) -> Iterator[Formula]:
    """The formulas that one change at one node makes of this one."""
    for new in _at_root(formula):
        made = (new, *(arg for arg in new.args if arg.args))
        if all(node.op in operators for node in made):
            yield new
    for side, arg in enumerate(formula.args):
        for new in spellings(arg, operators):
            yield formula.with_args((*formula.args[:side], new, *formula.args[side + 1 :]))


def _at_root(node: Formula) -> Iterator[Formula]:
    if not node.args:
        return
    op, first, last = node.op, node.args[0], node.args[-1]
    if OPERATORS[op].commutes:
        yield node.with_args((last, first))
    if op == "square" and not first.args:
        yield Formula("mul", (first, first))
    if op == "mul" and first == last:
        yield Formula("square", (first,))
    if op == "div" and _invertible(last):
        yield Formula("mul", (const(1 / last.value), first))
    if op == "mul":
        for factor, rest in ((first, last), (last, first)):
            if _invertible(factor):
                yield Formula("div", (rest, const(1 / factor.value)))
    if op in _FAMILIES:
        yield from _regrouped(node, _FAMILIES[op])


def _invertible(node: Formula) -> bool:
    return node.op == "const" and 1e-30 < abs(node.value) < 1e30


def _regrouped(node: Formula, family: tuple[str, str]) -> Iterator[Formula]:
    """Each way to bracket and order three terms of a sum, or three factors of a product."""
    outer = _operands(node, family, False)
    for side, (child, inverted) in enumerate(outer):
        if child.op not in family:
            continue
        three = _operands(child, family, inverted)
        three.insert(2 * (1 - side), outer[1 - side])
        for alone in range(3):
            rest = three[:alone] + three[alone + 1 :]
            for (a, a_inverted), (b, b_inverted) in (rest, rest[::-1]):
                inner = Formula(family[a_inverted != b_inverted], (a, b)), a_inverted
                for (left, blocked), (right, flip) in (inner, three[alone]), (three[alone], inner):
                    if not blocked:
                        yield Formula(family[flip], (left, right))


def _operands(node: Formula, family: tuple[str, str], inverted: bool) -> list[tuple[Formula, bool]]:
    """The two arguments, each with whether it is subtracted or divided by."""
    return [(node.args[0], inverted), (node.args[1], inverted != (node.op == family[1]))]
