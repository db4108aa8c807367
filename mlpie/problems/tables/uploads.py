"""Taking in a user's file, and the options that say how to read it."""

import shutil
from functools import partial
from pathlib import Path
from typing import Any

from django import forms
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile
from django.db import DatabaseError, transaction

from mlpie.errors import InputError
from mlpie.regression.examples import EXAMPLES
from mlpie.regression.tables import limits
from mlpie.regression.tables.options import CHOICES, AmbiguousTable, NewRowOptions, Options
from mlpie.runs.fields import option_field
from mlpie.runs.models import BackgroundTask, Dataset
from mlpie.runs.models.files import remove, sync, write_once
from mlpie.runs.tasks import ReadTable
from mlpie.runs.views.common import cleaned

SOURCE, PREDICTIONS = "source", "predictions.csv"


class ReadingForm(forms.Form):
    """How to read a file, where the file does not say."""

    prefix = "read"

    header = option_field(Options, "header", help_text="0 if there is none.")
    sheet = option_field(Options, "sheet", help_text="")
    separator = option_field(Options, "separator", help_text="")
    decimal = option_field(Options, "decimal", help_text="")
    date_order = option_field(Options, "date_order", help_text="")
    percent = option_field(Options, "percent", help_text="")
    clock = option_field(Options, "clock", help_text="")
    encoding = option_field(Options, "encoding", help_text="")

    def options(self) -> dict[str, Any]:
        """Those that were given. Raises InputError."""
        return {name: value for name, value in cleaned(self).items() if value not in ("", None)}


def _unless_as_fitted(name: str) -> forms.Field:
    choices = [("", "As in the fitted table"), *CHOICES[name].items()]
    return option_field(Options, name, help_text="", choices=choices)


class NewRowsForm(ReadingForm):
    """How to read a file to predict for, where it differs from the fitted one."""

    decimal = _unless_as_fitted("decimal")
    date_order = _unless_as_fitted("date_order")
    clock = None  # type: ignore[assignment]  # Hours or minutes is the model's own.
    unknown_levels = option_field(NewRowOptions, "unknown_levels", help_text="")


def question_of(doubt: AmbiguousTable) -> dict[str, Any]:
    return {"text": str(doubt), "option": doubt.option, "choices": list(doubt.choices.items())}


def store(file: UploadedFile | None, folder: Path) -> str:
    """Keep ``file`` as SOURCE in ``folder``, and return the user's name for it."""
    if file is None:
        raise InputError("Choose a file first.")
    if (file.size or 0) > limits.MAX_BYTES:
        raise InputError(f"That file is too large. {limits.SUMMARY}")
    try:
        FileSystemStorage(folder).save(SOURCE, file)
        sync(folder)
    except OSError:
        remove(folder)
        raise
    return str(file.name)


def upload(owner: Any, file: UploadedFile | None) -> Dataset:
    dataset = Dataset(owner=owner)
    dataset.title = dataset.filename = store(file, dataset.folder)
    return _read(dataset)


def example(owner: Any, key: str) -> Dataset:
    """The owner's copy of an example table. It may not be ``ready`` yet."""
    if known := Dataset.objects.filter(owner=owner, example=key).first():
        return known
    chosen = EXAMPLES[key]
    return _read(Dataset(owner=owner, title=chosen.title, example=key, meanings=chosen.meanings))


def read_again(dataset: Dataset, options: dict[str, Any]) -> Dataset:
    """The same file read in another way, as a new dataset: runs need theirs to stay as it is."""
    again = Dataset(
        owner=dataset.owner,
        title=dataset.title,
        filename=dataset.filename,
        meanings=dataset.meanings,
        options=options,
    )
    try:
        write_once(again.folder, partial(shutil.copy, dataset.folder / SOURCE))
    except FileNotFoundError:
        raise InputError("The uploaded file is missing. Upload it again.") from None
    return _read(again)


def _read(dataset: Dataset) -> Dataset:
    try:
        with transaction.atomic():
            dataset.save()
            BackgroundTask(dataset=dataset).start(ReadTable())
    except DatabaseError:
        remove(dataset.folder)
        raise
    return dataset
