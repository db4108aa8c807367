"""Whatever a search or a user comes up with can be explained and shown."""

import json
import re
from dataclasses import asdict, replace

import numpy as np
import pytest
from markupsafe import Markup

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula, const, power, var
from mlpie.formula.operators import TABLE_OPERATORS
from mlpie.regression.explain import markup
from mlpie.regression.explain.assessment import Assessment, Trial
from mlpie.regression.explain.calculator import read_case, stops
from mlpie.regression.explain.evidence import Comparison
from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.explain.figures import figure
from mlpie.regression.explain.report import summary
from mlpie.regression.model import Model
from mlpie.regression.outcome import COUNT, NUMBER, YES_NO
from tests.regression.explain.fits import model_of, rows_for

FUEL = model_of("fuel", gas=2.0, petrol=-1.5).whole
LEAVES = [*map(var, ["a", "b", "c", "sold_days", "new", "[fuel = gas]"]), FUEL]


def formula(rng, depth):
    if not depth or rng.random() < 0.15:
        return LEAVES[rng.integers(7)] if rng.random() < 0.7 else const(round(rng.normal(0, 3), 1))
    op = rng.choice([*TABLE_OPERATORS, "add", "sub", "mul", "div"])
    if op == "pow":
        return power(formula(rng, depth - 1), rng.choice([-2, -0.5, 1.5]))
    return Formula(str(op), tuple(formula(rng, depth - 1) for _ in range(OPERATORS[op].arity)))


def draw(chart):
    return Markup("{}").format(json.dumps(asdict(chart), allow_nan=False))


def case(seed):
    rng, outcome = np.random.default_rng(seed), [NUMBER, YES_NO, COUNT][seed % 3]
    data = rows_for(
        model_of("0.05 * a - 0.1 * b"), outcome, rows=rng.choice([8, 40, 300]), seed=seed
    )
    if outcome is NUMBER:
        data = replace(data, y=data.y * rng.choice([1, 1e-200, 1e200]))
    while True:
        try:
            fitted = Model.fit(found := formula(rng, 3), data)
        except InputError:
            continue
        model = fitted if outcome is NUMBER else Model(found, outcome=outcome)
        if np.isfinite(model.predict(data.columns)).all():
            return model, *data.split(0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(45))
def test_any_model_is_explained(seed):
    model, train, test = case(seed)
    explanation, parts = Explanation(model, train), markup.parts(draw)
    assessment = Assessment(
        explanation, Trial.held_out(explanation, test, ""), Comparison.of(train)
    )
    pages = [
        *(part(assessment) for part in (parts.found, parts.scores, parts.findings)),
        *(part(explanation) for part in (parts.curves, parts.fields, parts.constants)),
        parts.meaning(explanation, {}),
        parts.diagnostics(assessment, True),
        summary(assessment),
    ]
    inputs = explanation.effects.inputs
    for end in (0, -1):
        texts = [
            f"{each.seen[end]:g}" if each.levels else stops(each, each.typical)[end]
            for each in inputs
        ]
        calculation = explanation.calculate(read_case(inputs, texts))
        pages.append(parts.worked(calculation))
        assert calculation.warnings == []
    assert not re.findall(r"\b(nan|inf|None(?!\s+of))\b", " ".join(pages))
    assert "undefined" not in parts.meaning(explanation, {})


def test_a_figure_has_a_labelled_panel_for_each_chart():
    model = model_of("a + fuel + 0.01 * sold_days", gas=9)
    panels = figure(Explanation(model, rows_for(model)).curves).axes
    assert [panel.get_xlabel() for panel in panels] == ["a (kg)", "sold", "fuel"]
    assert [label.get_text() for label in panels[2].get_xticklabels()] == [
        "diesel",
        "gas",
        "petrol",
    ]
