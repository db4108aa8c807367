"""Whatever makes or changes a formula keeps it within the grammar."""

import re

import numpy as np
import pytest

from mlpie import Formula
from mlpie.options import OptionError
from mlpie.search.genomes.base import Ports
from mlpie.search.genomes.derivations import Variation
from mlpie.search.genomes.grammatical import Grammatical
from mlpie.search.grammar.language import Language

NUMBER = r"\(?-?[\d.e+-]+\)?"
# Each grammar, with its formulas as a regular expression over their text.
FORMS = {
    "<f> ::= <const> | <f> + <t> * <const>\n<t> ::= <var> | log(y)": (
        rf"{NUMBER}( \+ (x|y|log\(abs\(y\)\)) \* {NUMBER})*"
    ),
    "<f> ::= <g>\n<g> ::= <f> | <fn>(<g>) | <var>\n<fn> ::= sin | cos": r"((sin|cos)\()*[xy]\)*",
    "<f> ::= max(<p>, <const>)\n<p> ::= <p> * <var> | x^<n>\n<n> ::= 2 | 3": (
        rf"max\(x\^[23]( \* [xy])*, {NUMBER}\)"
    ),
}
MOST = 25
XY = Ports(("x", "y"), ("out",))


def lineage(create, vary, length=200):
    rng = np.random.default_rng(0)
    line = [create(rng) for _ in range(10)]
    while len(line) < length:
        line.append(vary(rng, line[-1], line[rng.integers(len(line))]))
    return line


def assert_of_the_form(formulas, grammar):
    assert len(set(formulas)) > 20
    for formula in formulas:
        assert re.fullmatch(FORMS[grammar], str(formula))
        assert formula.size <= MOST


@pytest.mark.parametrize("grammar", FORMS)
def test_grown_and_varied_formulas_keep_the_form_and_the_size_limit(grammar):
    variation = Variation(Language(grammar, XY.inputs))
    line = lineage(
        lambda rng: variation.grown(rng, "<f>", MOST),
        lambda rng, first, other: variation.varied(rng, "<f>", first, other, MOST),
    )
    assert_of_the_form(line, grammar)


@pytest.mark.parametrize("subtrees", [0.0, 1.0])
@pytest.mark.parametrize("grammar", FORMS)
def test_codons_keep_the_form_and_can_be_found_again_from_their_formula(grammar, subtrees):
    genome = Grammatical(grammar=grammar, max_size=MOST, subtrees=subtrees, codon_rate=0.3).on(XY)
    line = lineage(genome.create, genome.vary)
    shown = [genome.formulas(genes) for genes in line]
    assert_of_the_form([formula for (formula,) in shown], grammar)
    assert [genome.formulas(genome.adopt(formulas)) for formulas in shown] == shown
    assert genome.adopt((Formula.parse("x - y"),)) is None


def test_each_choice_is_the_next_codon_modulo_the_number_of_choices():
    language = Language("<e> ::= <e> + <e> | sin(<e>) | <var>", XY.inputs)
    assert str(language.derive("<e>", [9, 4, 5, 7, 8, 2], 0, MOST)) == "sin(y) + x"
    assert str(language.derive("<e>", [1], 2, MOST)) == "sin(sin(sin(x)))"


def test_codons_that_always_branch_still_end():
    language = Language("<e> ::= <e> + <e> | x", XY.inputs)
    assert language.derive("<e>", [0] * 1000, 10, MOST).size < 200


def test_an_output_takes_the_rule_of_its_name_and_a_misspelt_one_is_refused():
    ports = Ports(("x", "y"), ("left", "right"))
    genome = Grammatical(grammar="<f> ::= sin(x)\n<right> ::= cos(y)").on(ports)
    assert [*map(str, genome.formulas([[], []]))] == ["sin(x)", "cos(y)"]
    with pytest.raises(OptionError, match="<rihgt> is never used"):
        Grammatical(grammar="<f> ::= sin(x)\n<rihgt> ::= cos(y)").on(ports)
