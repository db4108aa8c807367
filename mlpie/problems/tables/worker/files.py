"""The heavy work on tables. Only workers import this module."""

from typing import Any

from mlpie.problems.tables.problem import TableProblem
from mlpie.problems.tables.uploads import PREDICTIONS, SOURCE, question_of
from mlpie.regression.examples import EXAMPLES
from mlpie.regression.model import Model
from mlpie.regression.predictions import predict_file
from mlpie.regression.tables.options import AmbiguousTable
from mlpie.regression.tables.reader import read_table
from mlpie.runs.models import Chore, Dataset
from mlpie.runs.models.files import write_once


def read_dataset(chore: Chore) -> dict[str, Any]:
    dataset = chore.dataset
    assert dataset is not None
    try:
        if dataset.example:
            table = EXAMPLES[dataset.example].table()
        else:
            source = dataset.folder / SOURCE
            table = read_table(source, filename=dataset.filename, **dataset.options)
    except AmbiguousTable as doubt:
        return {"question": question_of(doubt)}
    write_once(dataset.folder / "table", table.save)
    Dataset.objects.filter(pk=dataset.pk).update(rows=table.rows)
    return {}


def measure_yardsticks(chore: Chore) -> list[dict[str, Any]]:
    from mlpie.regression.yardsticks import yardsticks

    problem = _problem(chore)
    return [each.to_json() for each in yardsticks(problem.train, problem.test)]


def predict(chore: Chore) -> dict[str, Any]:
    problem, order = _problem(chore), chore.arguments
    card = problem.run.scorecards.get(key=order["key"])
    try:
        notes = predict_file(
            Model.from_json(card.data["model"]),
            problem.train.variables,
            problem.train.target,
            chore.folder / SOURCE,
            chore.folder / PREDICTIONS,
            filename=order["filename"],
            **order["options"],
        )
    except AmbiguousTable as doubt:
        return {"question": question_of(doubt)}
    return {"notes": notes}


def _problem(chore: Chore) -> TableProblem:
    assert chore.run is not None
    return TableProblem(chore.run)
