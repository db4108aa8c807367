"""Bring genes into their one plain form, in which no number can be made up for by another."""

import math

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.functions import COS, SIN
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.operators import Array
from mlpie.regression.fitting.genes import (
    BRACKET,
    CATEGORY,
    FIXED,
    FREE,
    GONE,
    LEVEL,
    PINNED,
    REDUNDANT,
    TERM,
    Genes,
    add,
    adopt_children,
    arrange,
    child,
    children,
    intercept_of,
    is_alone,
    is_child,
    is_choice,
    is_sum,
    multiply_children,
    shift,
)
from mlpie.regression.fitting.writing import SCALE, Inputs, survey
from mlpie.regression.methods.memetic.rules import Rules

_SAME, _CHANGED, _INVALID = range(3)
_MOST_REWRITES = 60
_EVEN = nodes.by_opcode(lambda operator: operator.parity == "even")


@kernel
def _has_free_inside(genes: Genes, i: int) -> bool:
    """Whether a number below gene i is fitted, other than a category's own."""
    for j in range(i + 1, i + genes[i].span):
        if genes[j].state == FREE and (genes[j].op != LEVEL or genes[j].depth > genes[i].depth + 2):
            return True
    return False


@kernel
def _twin(genes: Genes, i: int) -> int:
    """An earlier sibling with which gene i can be merged, or 0."""
    for j in range(genes[i].parent + 1, i):
        if genes[j].parent == genes[i].parent and genes[j].op == genes[i].op:
            alike = genes[j].key == genes[i].key and not _has_free_inside(genes, i)
            if alike or genes[i].op == nodes.EXP:
                return j
    return 0


@kernel
def _rewrite_term(genes: Genes, i: int) -> int:
    gene, total = genes[i], genes[i].parent
    if is_choice(genes[total].op):
        return _SAME
    twin, intercept = _twin(genes, i), intercept_of(genes, total)
    table = 0
    for j in range(total + 1, total + genes[total].span):
        if genes[j].op == CATEGORY and genes[genes[j].parent].parent == total:
            table = genes[j].parent if is_alone(genes, j) else table
    if twin:
        genes[twin].value += 0.0 if child(genes, i, CATEGORY) else gene.value
    elif gene.span == 1 and genes[total].op == nodes.EXP:
        genes[genes[total].parent].value *= math.exp(gene.value * genes[total].value)
    elif i == intercept and gene.span == 1 and table:
        shift(genes, table, gene.value)
    elif gene.value:
        return _SAME
    gene.op = GONE
    return _CHANGED


@kernel
def _rewrite_variable(genes: Genes, i: int, inputs: Inputs) -> int:
    gene, source = genes[i], inputs[genes[i].column]
    total = genes[gene.parent].parent
    if source.binary and (gene.value != 1 or gene.state == FREE):
        gene.value, gene.state = 1.0, FIXED
        return _CHANGED
    if not source.affine:
        return _SAME
    # A zero that is a convention must make no difference, so a fitted number goes with it.
    if not is_alone(genes, i):
        bracket = add(genes, gene.parent, BRACKET, gene.value, 0)
        genes[bracket].state, gene.state = gene.state, FIXED
        gene.parent, gene.value = add(genes, bracket, TERM, 0.25, 0), 1.0
        add(genes, bracket, TERM, 0.75, 0)
    elif genes[total].op == nodes.EXP or intercept_of(genes, total):
        return _SAME
    elif is_choice(genes[total].op):
        return _INVALID
    else:
        add(genes, total, TERM, 0.01, 0)
    return _CHANGED


@kernel
def _inner_divisor(genes: Genes, i: int) -> int:
    """The x of a factor 1 / (a + b / x), which people write as x / (a · x + b); or 0."""
    divisor = 0
    for j in range(i + 1, i + genes[i].span):
        if is_sum(genes[j].op) or (genes[j].op == TERM and genes[j].value * genes[i + 1].value < 0):
            return 0
        if genes[j].op == nodes.VAR and genes[j].value < 0 and genes[j].state != FREE:
            divisor = j
    plain = genes[i].value == -1 and genes[i].state != FREE and children(genes, i) == 2
    return divisor if plain else 0


@kernel
def _reduce_phase(genes: Genes, i: int, operators: int) -> int:
    """Take quarter turns out of a sine or a cosine, so that a phase near one can be pruned."""
    gene, phase = genes[i], genes[intercept_of(genes, i)]
    step = 1 if operators >> SIN & operators >> COS & 1 else 2
    quarters = step * round(phase.value / (step * math.pi / 2))
    if phase.span > 1 or not quarters or gene.value % 1 or abs(phase.value) > 1e9:
        return _SAME
    phase.value -= quarters * math.pi / 2
    quarters = (quarters + (gene.op == COS)) % 4
    gene.op = COS if quarters % 2 else SIN
    genes[gene.parent].value *= (-1.0 if quarters > 1 else 1.0) ** gene.value
    return _CHANGED


@kernel
def multiply_through(genes: Genes, i: int, column: int, exponent: float) -> None:
    """Multiply each term of bracket i by a variable's power, and divide outside it."""
    for term in range(genes[0].span):
        if is_child(genes, term, i):
            add(genes, term, nodes.VAR, exponent, column)
    add(genes, genes[i].parent, nodes.VAR, -exponent * genes[i].value, column)


@kernel
def _shared_variable(genes: Genes, i: int) -> int:
    """A factor of the first term of sum i that all its terms have, or 0."""
    for j in range(i + 2, i + 1 + genes[i + 1].span):
        if genes[j].parent == i + 1 and genes[j].op == nodes.VAR and genes[j].state != FREE:
            count = 0
            for k in range(i + 2, i + genes[i].span):
                same = genes[k].key == genes[j].key and genes[k].value == genes[j].value
                count += same and genes[genes[k].parent].parent == i
            if count == children(genes, i):
                return j
    return 0


@kernel
def _rewrite_sum(genes: Genes, i: int, operators: int) -> int:
    gene, terms, first = genes[i], children(genes, i), i + 1
    outer = genes[gene.parent]
    if gene.span == 1 + terms:  # Nothing in it varies.
        if gene.op == BRACKET and terms == 1:
            outer.value *= genes[first].value ** gene.value
        gene.op = GONE
    elif is_choice(gene.op) and terms != 2:
        gene.op = BRACKET
    elif gene.op == BRACKET and terms == 1:
        outer.value *= genes[first].value ** gene.value
        for j in range(first + 1, i + gene.span):
            if genes[j].parent == first:
                genes[j].parent, genes[j].value = gene.parent, genes[j].value * gene.value
                genes[j].state = min(genes[j].state, gene.state)
        gene.op = GONE
    elif gene.op == nodes.EXP and (gene.value != 1 or gene.state == FREE):
        multiply_children(genes, i, gene.value)
        gene.value, gene.state = 1.0, FIXED
    elif gene.op == nodes.LOG and terms == 1 and children(genes, first) == 1:
        inner = genes[first + 1]
        if inner.op == nodes.EXP:
            return _INVALID
        if inner.value == 1 and inner.state != FREE:
            return _SAME
        genes[first].value **= 1 / inner.value
        outer.value *= inner.value**gene.value
        inner.value, inner.state = 1.0, FIXED
    elif gene.op != BRACKET:
        return _reduce_phase(genes, i, operators) if gene.op in (SIN, COS) else _SAME
    elif _inner_divisor(genes, i):
        divisor = genes[_inner_divisor(genes, i)]
        multiply_through(genes, i, divisor.column, -divisor.value)
    elif gene.state != FREE and _shared_variable(genes, i):
        shared = genes[_shared_variable(genes, i)]
        multiply_through(genes, i, shared.column, -shared.value)
    else:
        spread = is_alone(genes, i) and not is_choice(genes[outer.parent].op)
        for j in range(first, i + gene.span):
            spread &= genes[j].parent != i or genes[j].state != PINNED
        if not spread or child(genes, gene.parent, CATEGORY):
            return _SAME
        multiply_children(genes, i, outer.value)
        adopt_children(genes, outer.parent, i)
        outer.op = GONE
    return _CHANGED


@kernel
def _rewrite(genes: Genes, i: int, inputs: Inputs, operators: int) -> int:
    """Apply one rule to gene i, if any applies."""
    gene = genes[i]
    if not math.isfinite(gene.value):
        return _INVALID
    if gene.op == LEVEL:
        return _SAME
    if gene.op == TERM:
        return _rewrite_term(genes, i)
    twin = _twin(genes, i)
    if twin and gene.op == nodes.EXP:
        multiply_children(genes, i, gene.value / genes[twin].value)
        adopt_children(genes, twin, i)
    elif twin and gene.op != CATEGORY:
        genes[twin].value += gene.value
        genes[twin].state = min(gene.state, genes[twin].state)
    if twin or abs(gene.value) < 1e-12:
        gene.op = GONE
        return _CHANGED
    if gene.op == CATEGORY:
        for level in range(i + 1, i + gene.span if gene.value != 1 else 0):
            genes[level].value **= gene.value
        gene.value, gene.state = 1.0, FIXED
        return _SAME
    if gene.op == nodes.VAR:
        return _rewrite_variable(genes, i, inputs)
    return _rewrite_sum(genes, i, operators)


@kernel
def _face_forward(genes: Genes, i: int) -> None:
    """Turn the signs in sum i, where that is possible and leaves fewer minus signs in front."""
    gene, outer = genes[i], genes[genes[i].parent]
    plus = varying = 0
    for j in range(i + 1, i + gene.span):
        plus += genes[j].parent == i and genes[j].value > 0
        varying += genes[j].parent == i and genes[j].value > 0 and genes[j].span > 1
    even = gene.op >= 0 and _EVEN[gene.op] and gene.op != nodes.LOG
    odd = gene.op == BRACKET or is_choice(gene.op) or (gene.op >= 0 and nodes.ODD[gene.op])
    if not (even or (odd and gene.value % 1 == 0 and gene.state != FREE)):
        return
    turns = odd and gene.value % 2 == 1
    if not turns or is_choice(gene.op):
        wanted = not varying
    else:
        mixed = plus < children(genes, i)
        wanted = not plus or (mixed and outer.value < 0 and children(genes, outer.parent) == 1)
    if wanted:
        multiply_children(genes, i, -1.0)
        outer.value *= -1.0 if turns else 1.0
        gene.op = nodes.MAX + nodes.MIN - gene.op if is_choice(gene.op) else gene.op


@kernel
def _fix_scale(genes: Genes, i: int) -> None:
    """Decide which weights of sum i are redundant, and hand their values to other numbers."""
    gene, outer = genes[i], genes[genes[i].parent]
    intercept = 0
    if gene.op == nodes.LOG and is_alone(genes, i) and not is_choice(genes[outer.parent].op):
        intercept = intercept_of(genes, outer.parent)
    scalable = i > 0 and (gene.op in (BRACKET, nodes.ABS) or is_choice(gene.op) or intercept > 0)
    chosen, best = 0, -1
    for j in range(i + 1, i + gene.span):
        term = genes[j]
        if term.parent == i and scalable and term.value and not child(genes, j, CATEGORY):
            merit = 4 * (term.span > 1) + 2 * (term.state == REDUNDANT) + (term.state == PINNED)
            if merit > best:
                chosen, best = j, merit
    if chosen:
        factor = abs(genes[chosen].value)
        multiply_children(genes, i, 1 / factor)
        if intercept:
            shift(genes, intercept, outer.value * math.log(factor))
        else:
            outer.value *= factor**gene.value
    for j in range(i + 1, i + gene.span):
        term = genes[j]
        if term.parent == i:
            table = child(genes, j, CATEGORY)
            if table:
                multiply_children(genes, table, term.value)
            if table or j == chosen:
                term.value, term.state = 1.0 if table else math.copysign(1, term.value), REDUNDANT
            elif term.state != PINNED:
                term.state = FREE


@kernel
def _keep_terms(genes: Genes, inputs: Inputs) -> bool:
    """Add a kept term that is missing, or the intercept of an affine target. Was there one?"""
    for column in range(len(inputs) - 1):
        missing = inputs[column].kept
        for i in range(genes[0].span if missing else 0):
            if genes[i].op == nodes.VAR and genes[i].column == column:
                if genes[i].depth > 2 or not is_alone(genes, i):
                    genes[i].op = GONE
                    return True
                missing = False
        if missing:
            add(genes, add(genes, 0, TERM, 0.1, 0), nodes.VAR, 1.0, column)
            return True
    if inputs[len(inputs) - 1].affine and not intercept_of(genes, 0):
        add(genes, 0, TERM, 0.01, 0)
        return True
    return False


@kernel
def settle(genes: Genes, spare: Genes, inputs: Inputs, units: Array, rules: Rules) -> bool:
    """Rewrite and arrange the genes, and ``survey`` their units. False if they make no formula.

    A pinned weight that is no longer ±1 is freed or, if any sum is allowed, set to ±1 again.
    """
    for attempt in range(_MOST_REWRITES + 1):
        if attempt == _MOST_REWRITES or not arrange(genes, spare):
            return False
        outcome, i = _SAME, genes[0].span - 1
        while i and outcome == _SAME:
            outcome, i = _rewrite(genes, i, inputs, rules.operators), i - 1
        if outcome == _INVALID:
            return False
        if outcome == _SAME and not _keep_terms(genes, inputs):
            break
    for i in range(genes[0].span - 1, -1, -1):
        if is_sum(genes[i].op):
            if i:
                _face_forward(genes, i)
            _fix_scale(genes, i)
    survey(genes, inputs, units)
    for i in range(1, genes[0].span):
        gene = genes[i]
        weight = abs(gene.value * units[i, SCALE]) if gene.state == PINNED else 1.0
        if abs(weight - 1) > 1e-9:
            gene.value /= weight if rules.any_sums else 1.0
            gene.state = PINNED if rules.any_sums else FREE
        if gene.op == nodes.VAR and inputs[gene.column].kept:
            weight = inputs[gene.column].weight / units[gene.parent, SCALE]
            if not math.isnan(weight):
                genes[gene.parent].value, genes[gene.parent].state = weight, FIXED
    return genes[0].span > 1 and arrange(genes, spare)
