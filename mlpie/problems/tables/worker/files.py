"""Reading a user's file: as a new table, or to predict for."""

from contextlib import suppress
from typing import Any

from mlpie.errors import InputError
from mlpie.problems.tables.problem import TableProblem
from mlpie.problems.tables.tasks import Predict
from mlpie.problems.tables.uploads import PREDICTIONS, SOURCE, question_of
from mlpie.regression.classes import model_from_json
from mlpie.regression.example_tables import read_example
from mlpie.regression.examples import EXAMPLES
from mlpie.regression.predictions import predict_file
from mlpie.regression.tables.options import AmbiguousTable
from mlpie.regression.tables.reader import read_table
from mlpie.runs.models import BackgroundTask, Dataset
from mlpie.runs.models.dataset import DamagedTable
from mlpie.runs.models.files import remove, write_once
from mlpie.runs.tasks import ReadTable
from mlpie.work.registry import perform


@perform.register
def read_dataset(_: ReadTable, task: BackgroundTask) -> dict[str, Any]:
    dataset = task.dataset
    assert dataset is not None
    with suppress(DamagedTable):
        if dataset.ready and dataset.table:  # It was missing only for a moment.
            return {}
    try:
        if dataset.example:
            table = read_example(EXAMPLES[dataset.example])
        else:
            source = dataset.folder / SOURCE
            table = read_table(source, filename=dataset.filename, **dataset.options)
    except AmbiguousTable as doubt:
        if dataset.ready:
            raise
        return {"question": question_of(doubt)}
    if dataset.ready and not dataset.may_become(table):
        raise InputError("The uploaded file no longer gives the same table.")
    write_once(dataset.folder / "table", table.save, again=True)
    dataset.keep_digest(table)
    if not Dataset.objects.filter(pk=dataset.pk).update(rows=table.rows):
        remove(dataset.folder)  # It was deleted meanwhile.
    return {}


@perform.register
def predict(wanted: Predict, task: BackgroundTask) -> dict[str, Any]:
    problem = TableProblem(task.own_run)
    card = problem.run.scorecards.get(key=wanted.key).model
    explanation = problem.explanation(card)
    try:
        notes = predict_file(
            model_from_json(card.model),
            explanation.fit.train.variables,
            problem.train.target,
            task.folder / SOURCE,
            task.folder / PREDICTIONS,
            filename=wanted.filename,
            uncertainty=explanation.uncertainty,
            **wanted.options,
        )
    except AmbiguousTable as doubt:
        return {"question": question_of(doubt)}
    return {"notes": notes}
