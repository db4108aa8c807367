"""Each kind of outcome, from the form through pairs to predictions."""

import numpy as np
import pandas as pd
import pytest
from django.urls import reverse

from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.tables.spec import TableSpec
from mlpie.problems.tables.tasks import Predict
from mlpie.problems.tables.uploads import PREDICTIONS
from mlpie.regression.classes import model_from_json
from mlpie.regression.exports import FORMS
from mlpie.runs.models import Run
from tests.runs.test_result_pages import settled
from tests.runs.tools import SMALL, answer, as_file, caught_up, drain, listed, make_dataset

RNG = np.random.default_rng(0)
A, B, NOISE = RNG.normal(size=(3, 200))
TARGETS = {
    "count": (RNG.poisson(np.exp(1 + 0.7 * A - 0.3 * B)), ["log(y)"]),
    "yes-no": (np.where(2 * A - B + NOISE > 0, "yes", "no"), ["log-odds of y"]),
    "class": (
        np.array(["red", "green", "blue"])[np.argmax([A + NOISE / 2, B, 0 * A], axis=0)],
        ["log-odds of [y = "] * 2,
    ),
}


@pytest.mark.parametrize("kind", TARGETS)
def test_from_pairs_to_predictions(kind, signed_in, alice):
    y, labels = TARGETS[kind]
    text = pd.DataFrame({"a": A, "b": B, "y": y}).to_csv(index=False)
    dataset = make_dataset(alice, text)
    spec = TableSpec("y").resolved(dataset.table)
    assert spec.outcome == kind
    run = Run.start(
        spec.spec(EstimatorSettings(), SMALL, 0), owner=alice, dataset=dataset, title="y"
    )
    run = answer(run, 2)
    outputs = run.problem.wiring.outputs
    assert len(run.current_pair().left) == len(labels)
    assert all(map(str.startswith, outputs, labels))
    assert all(run.setup.legend[name] for name in outputs)
    signed_in.post(reverse("add-formula", args=[run.pk]), {"formula": "a + 2 * b"})
    run.finish()
    page = settled(signed_in, caught_up(run))
    card = page.context["chosen"]
    assert card.checked > 0.3
    assert [len(each.formulas) for each in listed(page, typed=True)] == [len(labels)]
    for form in FORMS:
        assert signed_in.get(reverse("download", args=[run.pk, card.key, form])).content
    signed_in.post(reverse("predict", args=[run.pk]), {"file": as_file(text), "model": card.key})
    drain()
    written = pd.read_csv(run.tasks.of(Predict).get().folder / PREDICTIONS)
    expected = model_from_json(card.model).predict({"a": A, "b": B})
    assert written.filter(like="predicted").to_numpy().squeeze() == pytest.approx(expected)
    assert ("lower 90% limit" in written) == (kind != "class")
