import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator import InputError, Program

EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "2", "0.5", "3"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner),
        st.builds("(-{})".format, inner),
        st.builds("({})**2".format, inner),
        st.builds("max({}, {})".format, inner, inner),
    ),
    max_leaves=8,
)
MEANINGS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "max": np.maximum,
    "neg": lambda a, _: -a,
    "square": lambda a, _: a * a,
}


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(EXPRESSIONS, min_size=1, max_size=3))
def test_a_parsed_program_means_what_python_means(texts):
    program = Program.parse(texts, ["a", "b"])
    values = [0.7, -1.3, *program.constants]
    for name, first, second in program.instructions:
        values.append(MEANINGS[name](values[first], values[second]))
    expected = [eval(text, {"a": 0.7, "b": -1.3}) for text in texts]
    assert [values[output] for output in program.outputs] == pytest.approx(expected)


def test_live_values_leave_out_what_no_output_needs():
    program = Program(3, [1.0], [("sin", 0, 1), ("add", 1, 3), ("mul", 4, 2)], outputs=[6])
    assert program.live_values() == [0, 2, 4, 6]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a + c", "unknown input 'c'; the inputs are a, b"),
        ("a +", "cannot read"),
        ("a ** b", "cannot hold"),
        ("open('notes')", "cannot hold"),
        ("sin(a, b)", "sin takes 1"),
        ("a" + " + a" * 5000, "cannot read"),
    ],
    ids=lambda value: value[:12],
)
def test_text_that_is_no_formula_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Program.parse([text], ["a", "b"])


@pytest.mark.parametrize(
    ("instructions", "outputs", "cause"),
    [
        ([("add", 0, 1)], [0], "does not exist yet"),
        ([("sin", -1)], [0], "does not exist yet"),
        ([("pow", 0, 0)], [0], "unknown operation 'pow'"),
        ([], [1], "output"),
        ([("sin", 0)] * 10_001, [0], "at most 10,000"),
    ],
)
def test_a_program_cannot_read_outside_its_values(instructions, outputs, cause):
    with pytest.raises(InputError, match=cause):
        Program(1, [], instructions, outputs)
