"""Reading a grammar's text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlpie import Formula
from mlpie.errors import InputError
from mlpie.search.grammar.bnf import load, text_of
from mlpie.search.grammar.language import Language

NAMES = ["x", "y", "dose (mg)", "[room = #1 | 2]"]
SUMS = "<f> ::= <const> | <f> + <const> * <term>\n<term> ::= x | log(y)"
SEEDED = settings(derandomize=True, max_examples=300, database=None, deadline=None)


def choices(text):
    options = Language(text, NAMES).options
    return {rule: [each.formula.to_json() for each in some] for rule, some in options.items()}


def allows(text, formula):
    language = Language(text, NAMES)
    return language.match(language.starts[0], Formula.parse(formula)) is not None


@pytest.mark.parametrize(
    "text",
    [
        SUMS.replace("\n", "\r\n") + "\r\n",
        "\ufeff" + SUMS,
        SUMS.replace(" ", ""),
        SUMS.replace(" ", "\t"),
        SUMS.replace(" ", "\xa0"),
        SUMS.replace(" | ", "  # or else\n\n  | "),
        SUMS.replace(" | log", "\n<term> ::= log"),
        SUMS.replace("+", '"+"').replace("*", "'*'").replace("x", "“x”"),
        SUMS.replace("*", "×").replace("log", "ln"),
        "# Sums, as <f> ::= says\n" + SUMS,
    ],
)
def test_other_spellings_are_the_same_grammar(text):
    assert choices(text) == choices(SUMS)


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        (SUMS, "1 + 2 * x + -3 * log(y)", "1 + 2 * log(x)"),
        ("<f> ::= 2 * <s>\n<s> ::= x + y", "2 * (x + y)", "2 * x + y"),
        ("<f> ::= x <op> y\n<op> ::= + | /", "x / y", "x * y"),
        ("<f> ::= <fn>(x)\n<fn> ::= sin | cos", "cos(x)", "exp(x)"),
        ("<f> ::= x^<p>\n<p> ::= 2 | 3", "x^3", "x^4"),
        ("<f> ::= x^<const>", "x^1.7", "x"),
        ("<f> ::= <d>.<d> * x\n<d> ::= 1 | 5", "1.5 * x", "2.5 * x"),
        ('<f> ::= x <more>\n<more> ::= "" | + y', "x", "y"),
        ("<f> ::= <const> * <var>\n<var> ::= x", "7 * x", "7 * y"),
        ("<f> ::= exp(-<const> * x)", "exp(-2 * x)", "exp(-1 * 2 * x)"),
        ("<f> ::= `dose (mg)` * [room = #1 | 2]", "`dose (mg)` * [room = #1 | 2]", "x"),
    ],
)
def test_a_grammar_allows_what_it_says_and_no_more(text, inside, outside):
    assert allows(text, inside)
    assert not allows(text, outside)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing", "has no rule"),
        ("<f> = x", "Line 1 .* should begin like"),
        ("<f> ::= x\n | y |", "Line 2 .* empty choice"),
        ("<f> ::= <VAR>", "Did you mean <var>"),
        ("<f> ::= <f> + x", "<f> never ends"),
        ("<term> ::= x | y\n<f> ::= 2 * <term>", "Line 2 .* <f> is never used"),
        ("<f> ::= a * x + b", "no column 'a' .* write <const>"),
        ("<f> ::= x\n | 2 * dose (mg)", "Line 2 .* backticks: `dose \\(mg\\)`"),
        ("<f> ::= x^<var>", "exp\\(y"),
        ("<f> ::= x^<p>\n<p> ::= 2 | x", "must be a number"),
        ('<f> ::= x <more>\n<more> ::= "" | + y <more>', "A rule that repeats"),
        ("<f> ::= <d><d><d><d><d> * x\n<d> ::= 1|2|3|4|5|6|7", "5,000 choices"),
        ("<f> ::= x" + " " * 20_000, "20,000 characters"),
    ],
    ids=lambda value: value[:25],
)
def test_a_fault_is_named_with_its_line(text, cause):
    with pytest.raises(InputError, match=cause):
        Language(text, NAMES)


WORDS = [*"xy12+-*/^()||#\"'`,", "<f>", "<g>", "<var>", "<const>", "log", "\n<g> ::= ", "\n"]


@SEEDED
@given(st.lists(st.sampled_from(WORDS), max_size=10).map(" ".join), st.lists(st.integers(0, 99)))
def test_any_text_is_refused_in_one_line_or_gives_sound_formulas(body, codons):
    try:
        language = Language(f"<f> ::= y | {body}", NAMES)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        formula = language.derive("<f>", codons, 1, 30)
        assert Formula.parse(str(formula), NAMES) == formula
        assert language.match("<f>", formula)


def test_a_file_is_read_as_utf_8_or_refused(tmp_path):
    path = tmp_path / "form.bnf"
    with pytest.raises(InputError, match="Cannot read"):
        load(path)
    path.write_text(SUMS, encoding="utf-8-sig")
    assert text_of(path) == text_of(str(path)) == text_of(SUMS) == SUMS
    path.write_text(SUMS, encoding="utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        load(path)
