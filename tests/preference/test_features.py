from collections import Counter

import numpy as np
import pytest

from mlpie.formula import OPERATORS, Formula
from mlpie.formula.operators import PLAIN
from mlpie.preference.features import SYMBOLS, TRAITS, Features
from mlpie.preference.phi import phi, size
from tests.preference.helpers import formulas, parse


def paths(node, above=()):
    yield node, above
    for arg in node.args:
        yield from paths(arg, (*above, node))


def function(node):
    return bool(node.args) and not OPERATORS[node.op].arithmetic


def numerals_in(values):
    texts = [f"{abs(value):g}" for value in values]
    return {
        "decimals": sum("." in text for text in texts),
        "places": sum(len(text.partition(".")[2]) for text in texts),
        "digits": sum(len(text.replace(".", "")) - 1 for text in texts),
        "figures": sum(max(len(text.replace(".", "").strip("0")) - 1, 0) for text in texts),
        "negatives": sum(value < 0 for value in values),
    }


def plainly_counted(formula):
    nodes = list(paths(formula))
    ops = [PLAIN.get(node.op, node.op) for node, _ in nodes]
    forks = [node.args for node, _ in nodes if len(node.args) == 2]
    sums, divisions = ("add", "sub"), ("div", "pdiv")
    brackets = 0
    for node, _ in nodes:
        enclosed = {"mul": node.args, "sub": node.args[1:]}.get(node.op, ())
        brackets += sum(arg.op in sums for arg in enclosed)
        brackets += node.op in ("square", "cube", "pow") and node.args[0].size > 1
    return {
        "size": formula.size,
        "depth": formula.depth,
        "buried": sum(len(above) for _, above in nodes),
        "breadth": max(Counter(len(above) for _, above in nodes).values()),
        "imbalance": sum(abs(a.size - b.size) for a, b in forks),
        "uneven": sum(abs(a.depth - b.depth) for a, b in forks),
        "lean": sum(b.size - a.size for a, b in forks),
        "terms": sum(all(each.op in sums for each in (node, *above)) for node, above in nodes),
        "brackets": brackets,
        "chain": max(sum(map(function, above)) for _, above in nodes),
        "nested": sum(function(node) and any(map(function, above)) for node, above in nodes),
        "stacked": sum(function(node) and function(above[-1]) for node, above in nodes if above),
        "inside": sum(any(map(function, above)) for _, above in nodes),
        "fractions": sum(
            node.op in divisions and any(each.op in divisions for each in above)
            for node, above in nodes
        ),
        "variables": len(formula.variables),
        "operators": len(set(ops) - {"var", "const"}),
        **numerals_in([node.value for node, _ in nodes if node.op == "const"]),
        "repeats": ops.count("var") - len(formula.variables),
        "repeated": sum(n > 1 for n in Counter(n.name for n, _ in nodes if n.name).values()),
        "sums": ops.count("add") + ops.count("sub"),
        "powers": sum(map(ops.count, ("square", "cube", "pow"))),
        "functions": sum(map(ops.count, ("exp", "log", "sin", "cos", "tanh", "max", "min"))),
        "tables": 0,
        "levels": 0,
        **{symbol: ops.count(symbol) for symbol in SYMBOLS},
    }


def test_traits_match_a_plain_count():
    batch = [*parse("x", "3"), *formulas(150, 0, tuple(OPERATORS), 6), *formulas(50)]
    for formula, row in zip(batch, Features(batch).traits, strict=True):
        assert dict(zip(TRAITS, row, strict=True)) == plainly_counted(formula)


def test_a_model_is_the_sum_of_its_formulas():
    parts = formulas(5)
    whole, each = Features([parts]), Features(parts)
    assert whole.traits[0].tolist() == each.traits.sum(axis=0).tolist()
    assert whole.by_name()[0].tolist() == each.by_name().sum(axis=0).tolist()
    assert len(TRAITS) == len(set(TRAITS))


def test_a_category_is_a_variable_with_a_table_of_numbers():
    (row,) = Features(parse("fuel{a: 1.5, b: 1.5, c: -2} * x")).traits
    counts = dict(zip(TRAITS, row, strict=True))
    names = ("size", "variables", "tables", "levels", "decimals", "negatives", "const")
    assert [counts[name] for name in names] == [3, 2, 1, 2, 1, 1, 0]


def test_a_constant_as_fitted_counts_as_a_pair_would_show_it():
    fitted, shown = Features(parse("2.718281828459 * x", "2.72 * x")).traits
    assert fitted.tolist() == shown.tolist()


def test_places_and_variables():
    features = Features(parse("a - log(a * b)", "sin(" * 6 + "c" + ")" * 6))
    assert features.place[features.model == 0].tolist() == [0, 1, 2, 5, 11, 12]
    assert features.place[features.model == 1].tolist() == [0, 1, 3, 7, 15, 31, 31]
    first = dict(zip(features.names, features.by_name()[0], strict=True))
    assert first == {"has:a": 1, "has:b": 1, "has:c": 0, "uses:a": 2, "uses:b": 1, "uses:c": 0}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x", 79.1 - 0.2),
        ("x / y + 2", 79.1 - 0.2 * 5 - 0.5 * 2),
        ("log(x) + y^3", 79.1 - 0.2 * 5 - 0.5 * 3 - 3.4 * 2 - 4.5),
        ("log(1 + max(x, y))", 79.1 - 0.2 * 6 - 0.5 * 3 - 3.4 * 2 - 4.5 * 2),
    ],
)
def test_phi_follows_the_published_formula(text, expected):
    assert phi(Formula.parse(text)) == pytest.approx(expected)


def test_phi_and_size_of_several_formulas():
    model = parse("log(x)", "x + y")
    assert size(model) == 5
    assert np.isclose(79.1 - phi(model), sum(79.1 - phi(formula) for formula in model))
