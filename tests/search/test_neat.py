"""NEAT's genome and its species, and age-fitness Pareto search."""

from graphlib import TopologicalSorter

import numpy as np
import pytest

from mlpie.search.algorithms.age_fitness import AgeFitness
from mlpie.search.algorithms.base import Space
from mlpie.search.algorithms.neat import Neat
from mlpie.search.algorithms.population import Member, Population
from mlpie.search.genomes.reals import decode, encode
from mlpie.search.genomes.topologies import Link, Topologies
from tests.search.test_algorithms import SPACE, Number, member, rewards, values

STILL = {"crossover": 0, "add_node": 0, "add_link": 0, "change_function": 0, "weight_rate": 0}
XOR = [np.array(each, float) for each in ([0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1])]


class Net(Topologies):
    ends = (3, 1)


class Place(Number):
    def distance(self, first, other):
        return float(abs(decode(first) - decode(other))[0])


PLACES = Space(Place(sigma=0), SPACE.cost)


def at(place, reward):
    return Member(encode([place]), reward, 1, f"{place} {reward}")


def links(genes):
    return {link[0]: Link(*link) for link in genes["links"]}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_new_node_splits_a_link_and_has_one_number_in_every_lineage(rng):
    net = Net(**STILL | {"add_node": 1, "functions": ["tanh"]})
    numbers = {}
    for _ in range(20):
        parent = net.create(rng)
        child = net.vary(rng, parent, parent)
        [(node, _)] = child["nodes"]
        *_, into, out = links(child).values()
        [old] = [link for link in links(child).values() if not link.enabled]
        assert (into[1:4], out[1:4]) == ((old.source, node, 1), (node, old.target, old.weight))
        assert numbers.setdefault(old.source, set(links(child))) == set(links(child))
        kept = sum(link.weight * XOR[link.source] for link in links(parent).values())
        change = old.weight * (np.tanh(XOR[old.source]) - XOR[old.source])
        assert net.outputs(child, XOR)[0] == pytest.approx(kept + change)
    assert len({frozenset(each) for each in numbers.values()}) == 3


def test_crossover_mixes_matching_links_and_takes_the_rest_from_the_fitter(rng):
    split, cross = Net(**STILL | {"add_node": 1}), Net(**STILL | {"crossover": 1})
    fitter, plain = split.vary(rng, *[split.create(rng)] * 2), split.create(rng)
    children = [links(cross.vary(rng, fitter, plain)) for _ in range(30)]
    for key, link in links(fitter).items():
        assert {child[key] for child in children} == {link, links(plain).get(key, link)}
    assert set(links(cross.vary(rng, plain, fitter))) == set(links(plain))
    gaps = [abs(link.weight - links(fitter)[key].weight) for key, link in links(plain).items()]
    assert cross.distance(fitter, plain) == pytest.approx(2 / 5 + 0.4 * np.mean(gaps))


def test_networks_grow_to_their_limit_without_a_cycle(rng):
    net = Net(add_node=0.5, add_link=1, max_nodes=12)
    line = [net.create(rng), net.create(rng)]
    for _ in range(150):
        line.append(genes := net.vary(rng, line[-1], line[rng.integers(len(line))]))
        graph = TopologicalSorter()
        for link in links(genes).values():
            graph.add(link.target, link.source)
        graph.prepare()
        assert np.isfinite(net.outputs(genes, XOR)).all()
    assert len(genes["nodes"]) == 12


def test_neat_solves_xor_which_needs_a_hidden_node(rng):
    space, neat, population = Space(Net(), SPACE.cost), Neat(), Population()

    def tried(genes):
        error = np.abs(space.genome.outputs(genes, XOR)[0] - [0, 1, 1, 0]).max()
        return Member(genes, -error, 1, "")

    for _ in range(100):
        neat.tell(space, population, [tried(genes) for genes in neat.ask(rng, space, population)])
        if population.members[0].reward > -0.25:
            break
    assert population.members[0].reward > -0.25 and population.members[0].genes["nodes"]


def test_a_species_breeds_by_its_mean_reward_and_not_by_its_size(rng):
    neat, population = Neat(offspring=40), Population()
    neat.tell(PLACES, population, [*(at(0, 1) for _ in range(9)), at(5, 3), at(9, 0)])
    assert len(population.memory["species"]) == 3
    places, counts = np.unique(values(neat.ask(rng, PLACES, population)), return_counts=True)
    assert (places.tolist(), counts.tolist()) == ([0, 5], [10, 30])


def test_a_species_that_stands_still_dies_unless_it_leads():
    neat, population = Neat(patience=2, species=3), Population()
    for gain in (0.1, 0.2, 0.3):
        neat.tell(PLACES, population, [at(0, 5), at(5, 3), at(9, gain)])
    assert [each["best"] for each in population.memory["species"]] == [5, 0.3]


def test_the_threshold_moves_towards_the_wanted_number_of_species():
    for wanted, rises in ((1, True), (5, False)):
        population = Population()
        Neat(species=wanted).tell(PLACES, population, [at(0, 1), at(5, 2)])
        assert (population.memory["threshold"] > 0.5) is rises


def test_each_parent_has_a_child_of_its_age_and_a_newcomer_outlives_its_betters(rng):
    search = AgeFitness(population=3)
    population = Population([member(9), member(8), member(5)], memory={"ages": [7, 7, 2]})
    *children, new = search.ask(rng, Space(Number(sigma=0.01), SPACE.cost), population)
    assert values(children) == pytest.approx([9, 8, 5], abs=0.1)
    scored = zip([*children, new], [8.5, 7, 6, -1], strict=True)
    search.tell(SPACE, population, [Member(genes, reward, 1, "") for genes, reward in scored])
    assert (rewards(population.members), population.memory["ages"]) == ([9, 6, -1], [8, 3, 0])
