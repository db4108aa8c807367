"""What is particular to each algorithm. Their contract is in tests/control/test_engine.py."""

import numpy as np
import pytest

from mlpie.search.algorithms.base import Region, Space, distinct
from mlpie.search.algorithms.elites import Elites, centroids
from mlpie.search.algorithms.genetic import Genetic
from mlpie.search.algorithms.nsga2 import NSGA2
from mlpie.search.algorithms.population import Archive, Member, Population
from mlpie.search.algorithms.strategy import Strategy
from mlpie.search.genomes.reals import Reals, decode, encode


class Number(Reals):
    length = 1


def member(reward, size=1, **measures):
    return Member(encode([reward]), reward, size, f"{reward} {size}", measures=measures)


def rewards(members):
    return [each.reward for each in members]


def values(genes):
    return np.concatenate([decode(each) for each in genes])


SPACE = Space(
    Number(sigma=0),
    lambda members: np.array([each.size for each in members], float),
    {"left": Region(1), "right": Region(1)},
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_ga_keeps_its_elite_and_truncates_the_rest():
    population = Population([member(3), member(2), member(1)])
    Genetic(population=3, elite=1).tell(SPACE, population, [member(5), member(7), member(6)])
    assert rewards(population.members) == [7, 6, 3]


def test_a_tournament_of_three_picks_the_better_half_seven_times_in_eight(rng):
    space = Space(Number(sigma=1e-3), SPACE.cost)
    children = Genetic(offspring=2000).ask(rng, space, Population([member(1), member(0)]))
    assert values(children).mean() == pytest.approx(7 / 8, abs=0.02)


def test_duplicates_are_drawn_again_and_accepted_in_the_end(rng):
    taken = [Member(0, 0, 1, "")]
    assert sorted(distinct(lambda: int(rng.integers(4)), 3, taken)) == [1, 2, 3]
    assert distinct(lambda: 0, 2, taken) == [0, 0]


def test_the_es_samples_around_the_mean_of_its_elite_and_keeps_one_parent(rng):
    strategy = Strategy(population=2001, elite=2, sigma=0.5)
    population = Population([member(6), member(2), member(1)])
    children = values(strategy.ask(rng, SPACE, population))
    assert (len(children), children.mean(), children.std()) == pytest.approx(
        (2000, 4, 0.5), abs=0.03
    )
    strategy.tell(SPACE, population, [member(0)])
    assert rewards(population.members) == [6, 0]


def test_nsga2_keeps_the_front_once():
    population = Population()
    offspring = [member(9, 9), member(8, 10), member(1, 1), member(5, 4), member(9, 9)]
    NSGA2(population=3).tell(SPACE, population, offspring)
    assert sorted(rewards(population.members)) == [1, 5, 9]


def test_a_cell_keeps_its_best():
    archive = Archive(["left"], np.array([[0.25], [0.75]]))
    for reward, place in [(1, 0.1), (3, 0.4), (2, 0.2), (0, 0.6)]:
        archive.add(member(reward, left=[place]))
    assert {cell: each.reward for cell, each in archive.elites.items()} == {0: 3, 1: 0}


@pytest.mark.parametrize(
    ("sample_from", "shares"),
    [((), [1 / 3, 1 / 3, 1 / 3]), (("left",), [1 / 2, 0, 1 / 2]), (("right",), [0, 1 / 2, 1 / 2])],
)
def test_parents_come_from_the_union_of_archives_without_duplicates(rng, sample_from, shares):
    elites = Elites(archives=("left", "right"), sample_from=sample_from, cells=2, offspring=1500)
    population = Population()
    places = [(0.9, 0.1), (0.1, 0.9), (0.1, 0.1)]
    offspring = [member(k, left=[a], right=[b]) for k, (a, b) in enumerate(places)]
    elites.tell(SPACE, population, offspring)
    parents = values(elites.ask(rng, SPACE, population)).astype(int)
    assert np.bincount(parents) / 1500 == pytest.approx(shares, abs=0.04)


def test_the_frontier_is_the_cells_that_were_reached_last_even_after_a_checkpoint(rng):
    elites, population = (
        Elites(archives=("left",), cells=48, frontier=0.5, offspring=2000),
        Population(),
    )
    elites.tell(SPACE, population, [])
    places = population.archives["left"].centroids.tolist()
    elites.tell(SPACE, population, [member(k, left=place) for k, place in enumerate(places)])
    elites.tell(SPACE, population, [member(0.5, left=places[0])])  # Better, but no new cell.
    parents = values(elites.ask(rng, SPACE, Population.from_state(population.state())))
    assert np.mean(parents >= 24) == pytest.approx(0.75, abs=0.03)


def test_joined_descriptors_make_one_archive():
    population = Population()
    elites = Elites(archives=("left", "right"), joined=True, cells=4)
    elites.tell(SPACE, population, [member(1, left=[0.1], right=[0.9])])
    assert population.archives["left+right"].centroids.shape == (4, 2)


def test_cells_are_of_about_equal_size(rng):
    cells, points = centroids((Region(2),), 16), rng.random((8000, 1, 2))
    counts = np.bincount(np.linalg.norm(points - cells, axis=2).argmin(axis=1))
    assert 200 < counts.min() <= counts.max() < 900


def test_nsga2_restarts_when_it_stalls_and_then_joins_the_best_of_its_runs(rng):
    search, population = NSGA2(population=4, offspring=4, restarts=1), Population()

    def run(bests):
        for best in bests:
            search.tell(SPACE, population, [member(best), member(best - 1), member(0)])

    run(2 * 1.01**k for k in range(60))  # It gains 28% in 25 generations.
    assert len(population.members) == 4
    population = Population()
    run([5] * 25)
    assert population.members
    run([5.25])
    assert not population.members and 5.25 not in values(search.ask(rng, SPACE, population))
    population = Population.from_state(population.state())
    run([3] * 26)
    assert values(search.ask(rng, SPACE, population)).tolist() == [5.25, 5, 3, 2]
    run([6] * 60)
    assert max(rewards(population.members)) == 6
