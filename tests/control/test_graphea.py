"""What GraphEA's genome promises beyond the contract of all genomes."""

from collections import defaultdict

import numpy as np
import pytest

from mlpie.search.genomes.base import Ports
from mlpie.search.genomes.formulas import ARITY
from mlpie.search.genomes.graphs import OUTPUTS, Graphs

PORTS = Ports(("a", "b"), ("left", "right"))


@pytest.mark.parametrize("seed", range(3))
def test_after_any_mutation_each_node_reads_only_earlier_ones_and_is_in_use(seed):
    genome, rng = Graphs(nodes=8, add_node=8.0).on(PORTS), np.random.default_rng(seed)
    genes, sizes = genome.draw(rng), set()
    for _ in range(1500):
        genes = genome.draw_child(rng, genes, genes)
        known = set(range(len(genome.terminals)))
        for number, function, *arguments in genes:
            assert known.issuperset(arguments) and number not in known
            assert len(arguments) == (2 if number == OUTPUTS else ARITY[function])
            known.add(number)
        read = {argument for node in genes for argument in node[2:]}
        assert genes[-1][0] == OUTPUTS and read.issuperset(node[0] for node in genes[:-1])
        sizes.add(len(genes) - 1)
    assert max(sizes) == 8


def test_the_same_function_on_the_same_edge_has_the_same_number_in_any_lineage():
    genome = Graphs(move_edge=0.0, change_function=0.0, remove_node=0.0).on(PORTS)
    children = defaultdict(list)
    for seed in range(300):
        parent = [[OUTPUTS, "", seed % 2, 1]]
        child = genome.draw_child(np.random.default_rng(seed), parent, parent)
        (number, function, *_), (_, _, *outputs) = child
        slot = outputs.index(number)
        children[function, slot, parent[0][2 + slot]].append(child)
    numbers = [{child[0][0] for child in alike} for alike in children.values()]
    assert {len(each) for each in numbers} == {1}
    assert len(set.union(*numbers)) == len(children) < 100
    first, second, *_ = children.values()
    assert genome.distance(first[0], first[-1]) == 0 < genome.distance(first[0], second[0])
