import numpy as np
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

from mlpie.formula import Formula, var
from mlpie.formula.operators import THESIS_OPERATORS
from mlpie.search.nsga2 import Individual, parents, select, select_cheapest, staircase, survive
from mlpie.search.trees import TreeVariation, replaced, subtree


def test_the_survivors_are_pymoos():
    rng = np.random.default_rng(0)
    for count in (10, 30, 79):
        objectives = rng.random((80, 2))
        expected = RankAndCrowding().do(
            Problem(n_obj=2), Population.new(F=objectives), n_survive=count, return_indices=True
        )
        indices, ranks = survive(*objectives.T, count)
        assert sorted(indices) == sorted(expected)
        assert sorted(indices[ranks == 0]) == sorted(
            i for i in staircase(*objectives.T) if i in indices
        )


def test_a_staircase_keeps_the_first_of_equals_and_needs_the_margin():
    losses, costs = [3, 3, 2.99, 1, 5, np.inf], [1, 1, 2, 3, 4, 0]
    assert staircase(losses, costs).tolist() == [0, 2, 3]
    assert staircase(losses, costs, 0.1).tolist() == [0, 3]
    assert not len(staircase([], []))


def test_finds_the_front_of_schaffers_problem_and_follows_a_change_of_cost():
    rng = np.random.default_rng(0)
    found, population = rng.uniform(-9, 9, 20), []
    for centre in (2, -3):
        for _ in range(30):
            population += [Individual(x, x * x, x) for x in found]
            population = select(population, [(e.genome - centre) ** 2 for e in population], 20)
            couples = [parents(rng, population) for _ in range(20)]
            found = [(a.genome + b.genome) / 2 + rng.normal() for a, b in couples]
        found = [each.genome for each in population]
        np.testing.assert_allclose([min(found), max(found)], sorted([0, centre]), atol=0.15)


def test_only_the_cheapest_duplicate_survives_and_nothing_infinite():
    offspring = [Individual("long", 1, "k"), Individual("x", 1, "k"), Individual("", np.inf, "j")]
    assert [each.genome for each in select_cheapest(offspring, [4, 1, 0], 5)] == ["x"]
    assert [each.genome for each in select(offspring, [4, 1, 0], 5)] == ["long"]


def test_replacing_a_subtree():
    tree = Formula.parse("a * b + max(c, 2)")
    assert str(subtree(tree, 4)) == "max(c, 2)"
    assert str(replaced(tree, 5, var("z"))) == "a * b + max(z, 2)"
    assert all(replaced(tree, i, subtree(tree, i)) == tree for i in range(tree.size))


def test_variation_stays_within_its_limits():
    rng = np.random.default_rng(0)
    trees = TreeVariation("xy", THESIS_OPERATORS, 4, lambda tree: "x" in tree.variables)
    parents = [trees.create(rng) for _ in range(100)]
    children = [trees.vary(rng, a, b) for a, b in zip(parents, parents[::-1], strict=True)]
    assert {tree.depth for tree in parents} >= {1, 2, 3, 4}
    assert len(set(children) - set(parents)) > 70
    for tree in parents + children:
        assert tree.depth <= 4
        assert "x" in tree.variables
        assert {node.op for node in tree.walk()} <= {*THESIS_OPERATORS, "var", "const"}
