import uuid
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models.signals import post_delete
from django.urls import reverse
from django.utils import timezone

from mlpie.errors import InputError
from mlpie.regression.tables.table import Table
from mlpie.runs.models.background_task import BackgroundTask
from mlpie.runs.models.files import DAMAGE, folder_of, remove_folder
from mlpie.runs.tasks import ReadTable
from mlpie.stored import write_file
from mlpie.work.leases import DamagedFile

DIGEST = "digest"  # The file that has it, of the table as it was first read.


class Dataset(models.Model):
    """A user's table. Its folder holds the file as uploaded and, once read, the columns."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="datasets")
    created_at = models.DateTimeField("created", default=timezone.now, editable=False)
    title = models.CharField(max_length=255)
    filename = models.CharField(max_length=255, blank=True)
    example = models.CharField(max_length=50, blank=True)
    options = models.JSONField(default=dict, help_text="What settled the file's ambiguities.")
    rows = models.PositiveIntegerField(null=True, help_text="Empty until the file is read.")
    meanings = models.JSONField(default=dict, blank=True, help_text="What each column means.")

    class Meta:
        ordering = ["-created_at"]
        verbose_name = "table"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.pk])

    @property
    def folder(self) -> Path:
        return folder_of(self)

    @property
    def ready(self) -> bool:
        return self.rows is not None

    @cached_property
    def table(self) -> Table:
        try:
            table = Table.load(self.folder / "table")
        except DAMAGE as error:
            raise DamagedTable(self) from error
        with suppress(InputError):  # Release 0.1 kept no digest, and the disk may be full.
            self.keep_digest(table)
        return table

    def keep_digest(self, table: Table) -> None:
        if not (self.folder / DIGEST).exists():
            write_file(self.folder, DIGEST, table.digest().encode())

    def may_become(self, table: Table) -> bool:
        """Whether ``table``, read from the file again, leaves each run with the rows that it had.

        The file may have been cut short, or be read by other rules than when it was uploaded.
        """
        try:
            return (self.folder / DIGEST).read_text() == table.digest()
        except FileNotFoundError:
            return table.rows == self.rows and not self.runs.exists()


class DamagedTable(DamagedFile):
    def __init__(self, dataset: Dataset) -> None:
        super().__init__(
            f"The stored table “{dataset}” is missing or damaged, and could not be read again "
            "from its file. Restore it from a backup, or upload the file again."
        )
        self.dataset = dataset

    def rebuild(self) -> BackgroundTask | None:
        task = self.dataset.tasks.last() or BackgroundTask(dataset=self.dataset)
        if task.error:
            task.delete()  # It is tried again when it is next needed.
            return None
        return task if task.pending else task.start(ReadTable())


post_delete.connect(remove_folder, Dataset)
