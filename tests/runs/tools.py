"""Small runs in the test's own process, through the real task."""

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile

from mlpie.loop.pacing import Pacing
from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.tables import uploads
from mlpie.problems.tables.spec import TableSpec
from mlpie.runs.models import Run
from mlpie.work.leases import BACKGROUND, INTERACTIVE
from mlpie.work.turns import work_once

SMALL = Pacing(budget=2400, head_start=1000, per_answer=100, reserve=600, per_slice=500)
FEATURES = ("weight (kg)", "power", "fuel")


def cars(rows=120, seed=0):
    """A CSV of made-up cars, with a unit in one name and a text column."""
    rng = np.random.default_rng(seed)
    weight, power = rng.uniform(800, 2200, rows), rng.uniform(40, 200, rows)
    diesel = rng.random(rows) < 0.4
    use = 2 + weight * np.sqrt(power) / 3000 - 1.5 * diesel + rng.normal(0, 0.25, rows)
    lines = (
        f"{w:.0f},{p:.1f},{'diesel' if d else 'petrol'},{u:.3f}\n"
        for w, p, d, u in zip(weight, power, diesel, use, strict=True)
    )
    return "weight (kg),power,fuel,use\n" + "".join(lines)


def as_file(text, name="cars.csv"):
    return SimpleUploadedFile(name, text if isinstance(text, bytes) else text.encode())


def drain():
    """Do all the work that is due."""
    while work_once([INTERACTIVE, BACKGROUND]):
        pass


def make_dataset(owner, text=None):
    dataset = uploads.upload(owner, as_file(text or cars()))
    drain()
    dataset.refresh_from_db()
    return dataset


def start_run(dataset, asking=True, estimator=None, pacing=SMALL):
    """A run on which no work is done yet."""
    spec = TableSpec("use", FEATURES).spec(estimator or EstimatorSettings(), pacing, 0, asking)
    return Run.start(spec, owner=dataset.owner, dataset=dataset, title="use in cars.csv")


def caught_up(run):
    drain()
    run.refresh_from_db()
    return run


def answer(run, count=1):
    """Choose the formula that is shorter to store, with the workers keeping up."""
    for _ in range(count):
        pair = caught_up(run).current_pair()
        run.answer(pair.pk, "left" if len(str(pair.left)) <= len(str(pair.right)) else "right")
    return caught_up(run)


def listed(page, typed=False):
    """The scored models of a result page, or only the person's own."""
    return [each.card.model for each in page.context["models"] if each.typed or not typed]
