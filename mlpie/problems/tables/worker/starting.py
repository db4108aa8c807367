"""Starting a run that is tested on a second file, once that file is known to suit."""

import re
import shutil

from django.http import QueryDict

from mlpie.errors import InputError
from mlpie.problems.tables.forms import TableRunForm
from mlpie.problems.tables.tasks import StartWithSecondFile
from mlpie.problems.tables.uploads import SOURCE
from mlpie.runs.models import BackgroundTask, Run
from mlpie.runs.models.files import sync
from mlpie.work.registry import perform


@perform.register
def start_with_second_file(wanted: StartWithSecondFile, task: BackgroundTask) -> None:
    dataset, sent = task.dataset, QueryDict(wanted.form)
    assert dataset is not None
    if Run.objects.filter(pk=task.pk).exists():
        return
    # It keeps its name, which messages and the settings show.
    name = re.sub(r"[^\w.-]|^\.", "_", wanted.filename, flags=re.ASCII)[-100:]
    path = dataset.folder / f"second-{task.pk.hex[:8]}" / name
    path.parent.mkdir(exist_ok=True)
    shutil.copyfile(task.folder / SOURCE, path)
    sync(path.parent)
    form = TableRunForm(dataset, sent)
    try:
        if not form.is_valid():
            raise InputError("The form no longer holds. Check it, and start again.")
        spec = form.table_spec(path.relative_to(dataset.folder).as_posix())
        spec.split(dataset.table, dataset.folder)
        form.start_run(spec, asking="alone" not in sent, id=task.pk)
    except InputError:
        shutil.rmtree(path.parent)
        raise
