"""What is exported is what is computed, from the user's raw columns."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sympy

from mlpie.errors import InputError
from mlpie.formula import Formula, var
from mlpie.formula.operators import TABLE_OPERATORS
from mlpie.formula.sampling import random_formula
from mlpie.regression.data import Data
from mlpie.regression.exports import FORMS, from_json
from mlpie.regression.model import Model
from tests.regression.sample_tables import AWKWARD_NAMES, HEADER, beside_y, houses, read
from tests.regression.tables.test_inference import NUMBERS

pytestmark = pytest.mark.filterwarnings("ignore:A value of .* is missing")

HOUSE_FORMULA = "log(area) * [city = Zürich] + sold_days / 100 + [garden = yes]"


def export(form, model, data):
    return FORMS[form].write(model, data.variables, data.target)


def run(form, model, data):
    namespace = {}
    exec(export(form, model, data), namespace)
    return namespace


def by_text(model, data):
    return Formula.parse(export("text", model, data), data.names).evaluate(data.columns)


def by_python(model, data):
    return run("python", model, data)["predict"](dict(reversed(data.columns.items())))


def by_sympy(model, data):
    expression = run("sympy", model, data)["expression"]
    symbols = list(expression.free_symbols)
    function = sympy.lambdify(symbols, expression, "numpy", dummify=True)
    return function(*(data.columns[symbol.name] for symbol in symbols))


def by_json(model, data):
    loaded, variables, target = from_json(export("json", model, data))
    assert (variables, target) == (model.uses(data.variables), data.target)
    return loaded.predict(data.columns)


EVALUATORS = [by_text, by_python, by_sympy, by_json]


@pytest.mark.parametrize("evaluate", EVALUATORS)
def test_random_formulas_equal_predict(evaluate):
    rng = np.random.default_rng(0)
    data = Data.from_arrays(rng.uniform(-2, 2, (8, 2)), np.zeros(8))
    positive = Data.from_arrays(np.ones((1, 2)), [0])
    compared = 0
    for _ in range(30):
        formula = random_formula(rng, data.names, TABLE_OPERATORS, 3)
        model = Model(formula, rng.normal(), rng.normal()).marked(positive)
        if np.isfinite(expected := model.predict(data.columns)).all():
            np.testing.assert_allclose(evaluate(model, data), expected, rtol=1e-7)
            compared += 1
    assert compared > 20


@pytest.fixture
def awkward(tmp_path):
    """A sum over every awkward name, each with its own coefficient."""
    values = np.random.default_rng(0).uniform(1, 2, (10, len(AWKWARD_NAMES) + 1))
    data = read(tmp_path, [[*AWKWARD_NAMES, 'y"""\\<i>'], *values.tolist()]).prepare('y"""\\<i>')
    assert data.names == tuple(AWKWARD_NAMES)
    formula = Formula.parse(" + ".join(f"{i} * {var(n)}" for i, n in enumerate(data.names, 1)))
    return Model(formula), data, values[:, :-1] @ np.arange(1, len(data.names) + 1)


@pytest.mark.parametrize("evaluate", EVALUATORS)
def test_any_column_name_stays_a_name(awkward, evaluate):
    model, data, expected = awkward
    np.testing.assert_allclose(evaluate(model, data), expected)


def test_typeset_forms_keep_names_as_text(awkward):
    model, data, _ = awkward
    root = ElementTree.fromstring(export("mathml", model, data))
    names = [node.text for node in root.iter("{http://www.w3.org/1998/Math/MathML}mi")]
    assert names == AWKWARD_NAMES
    data = Data.from_arrays([[1]], [1], ["50%"], target="a_b")
    latex = export("latex", Model(var("50%"), 1.5, -2.0), data)
    assert latex == r"\mathrm{a\_b} = 1.5 - 2 \cdot \text{50\%}"


@pytest.mark.parametrize("evaluate", EVALUATORS)
@pytest.mark.parametrize("slope", [0.0, 1.2345e-300, -1e300])
def test_constant_and_extreme_models(evaluate, slope):
    data = Data.from_arrays([[1], [2]], [0, 0])
    model = Model(var("x0"), 3e-300, slope)
    np.testing.assert_allclose(evaluate(model, data), [3e-300 + slope, 3e-300 + 2 * slope])


@pytest.mark.parametrize("date_form", ["%Y-%m-%d", "%d/%m/%Y"])
def test_python_computes_indicators_and_dates(tmp_path, date_form):
    rows = [[row[0], row[1].strftime(date_form), *row[2:]] for row in houses()]
    data = read(tmp_path, [HEADER, *rows]).prepare("price")
    model = Model.fit(Formula.parse(HOUSE_FORMULA), data)
    predict, expected = run("python", model, data)["predict"], model.predict(data.columns)
    frame = pd.read_csv(tmp_path / "table.csv")
    typed = frame.assign(
        sold=pd.to_datetime(frame.sold, format=date_form),
        garden=frame.garden == "yes",
        city=frame.city.str.upper() + " ",
    )
    for table in (frame, frame.to_dict("list"), typed.rename(columns={"area": " area"})):
        np.testing.assert_array_equal(predict(table), expected)
    assert predict(frame.iloc[0].to_dict()) == expected[0]
    for row, column in enumerate(["sold", "city", "area"]):
        frame.loc[row, column] = None
    assert np.flatnonzero(np.isnan(predict(frame))).tolist() == [0, 1, 2]


@pytest.mark.parametrize(("cells", "values"), NUMBERS, ids=lambda case: str(case[0]))
def test_python_reads_numbers_as_the_table_had_them(tmp_path, cells, values):
    data = beside_y(tmp_path, cells * 5).prepare("y")
    predicted = run("python", Model(var("x")), data)["predict"]({"x": [*cells, "n/a"]})
    np.testing.assert_allclose(predicted, [*values, np.nan], rtol=1e-15)


def test_a_category_stays_text_in_code(tmp_path):
    level = "z\"), 1) & '); exit() # \\"
    data = beside_y(tmp_path, ["a", level] * 5).prepare("y")
    model = Model(var(data.names[1]))
    assert '"z""), 1) & \'); exit() # \\"' in export("spreadsheet", model, data)
    assert run("python", model, data)["predict"]({"x": [level, "a"]}).tolist() == [1, 0]
    assert by_text(model, data).tolist() == by_sympy(model, data).tolist() == [0, 1] * 5


@pytest.mark.parametrize("damage", [("{", "["), ('"version": 2', '"version": 9'), ("add", "no")])
def test_damaged_json_is_refused(damage):
    text = export("json", Model(Formula.parse("x0 + 1")), Data.from_arrays([[1]], [1]))
    with pytest.raises(InputError, match="not a model"):
        from_json(text.replace(*damage))
