"""Starting a run once its second file is known to suit, and its promises to be keepable."""

import re
import shutil
from dataclasses import replace

from django.http import QueryDict

from mlpie.errors import InputError
from mlpie.problems.tables.forms import TableRunForm
from mlpie.problems.tables.tasks import CheckAndStart
from mlpie.problems.tables.uploads import SOURCE
from mlpie.regression.searching import require_keepable
from mlpie.runs.models import BackgroundTask, Run
from mlpie.runs.models.files import sync
from mlpie.work.registry import perform


@perform.register
def check_and_start(wanted: CheckAndStart, task: BackgroundTask) -> None:
    dataset, sent = task.dataset, QueryDict(wanted.form)
    assert dataset is not None
    if Run.objects.filter(pk=task.pk).exists():
        return
    folder, second_file = dataset.folder / f"second-{task.pk.hex[:8]}", ""
    if wanted.filename:
        # It keeps its name, which messages and the settings show.
        name = re.sub(r"[^\w.-]|^\.", "_", wanted.filename, flags=re.ASCII)[-100:]
        second_file = f"{folder.name}/{name}"
        folder.mkdir(exist_ok=True)
        shutil.copyfile(task.folder / SOURCE, folder / name)
        sync(folder)
    form = TableRunForm(dataset, sent)
    try:
        if not form.is_valid():
            raise InputError("The form no longer holds. Check it, and start again.")
        spec = form.table_spec(second_file)
        train, _ = spec.split(dataset.table, dataset.folder)
        search = replace(spec.search, start=tuple(filter(None, [form.cleaned_data["start"]])))
        require_keepable(train, search, form.cleaned_data["seed"])
        form.start_run(spec, asking="alone" not in sent, id=task.pk)
    except InputError:
        if second_file:
            shutil.rmtree(folder)
        raise
