"""Writing a study's export, and fitting its group's taste."""

from collections import defaultdict
from typing import Any

from mlpie.errors import InputError
from mlpie.formula.tree import shown_from_json
from mlpie.runs.models import BackgroundTask, SavedTaste
from mlpie.work.registry import perform
from survey.models import Influence
from survey.review.export import Export, export_path
from survey.review.pooling import basis, poolable
from survey.review.records import ANSWER, PERSON_OF, Records
from survey.review.tasks import PoolTastes, WriteExport


@perform.register
def write_export(wanted: WriteExport, task: BackgroundTask) -> dict[str, int]:
    """Returns the number of rows in each table."""
    export = Export(Records.of(task), wanted.identified)
    write = {"csv": export.write_csv, "json": export.write_json}[wanted.form]
    task.folder.mkdir(parents=True, exist_ok=True)
    draft = task.folder / f"draft-{task.lease}"
    write(draft)
    draft.replace(export_path(task))
    return export.written


@perform.register
def fit_prior(_: PoolTastes, task: BackgroundTask) -> dict[str, Any]:
    """Saves the prior as a taste with the task's id, and returns what the page shows of it."""
    from mlpie.preference.pooling import leave_one_out, pool_tastes, trait_weights

    records = Records.of(task)
    fitted_on = basis(records)
    by_person = defaultdict(list)
    fields = (PERSON_OF[ANSWER], "pair__left", "pair__right", "choice")
    for person, left, right, choice in poolable(records).order_by("pk").values_list(*fields):
        by_person[person].append((shown_from_json(left), shown_from_json(right), choice))
    people = list(by_person.values())
    if len(people) < 2:
        raise InputError("Pooling needs accepted answers from at least two people.")
    taste = pool_tastes(people).to_json()
    result = {
        "basis": fitted_on,
        "people": len(people),
        "accuracy": [each for each in leave_one_out(people)["each"] if each],
        "traits": trait_weights(people),
    }
    among = ", simulated ones included" * records.simulated
    name = f"Pooled from {len(people)} participants of {records.study.title}{among}"
    with task.committing():  # Raises if a withdrawal has deleted the task.
        saved = {"owner_id": task.job.owner_id, "name": name, "data": taste}
        SavedTaste.objects.update_or_create(pk=task.pk, defaults=saved)
        Influence.record(taste, by_person)
    return result
