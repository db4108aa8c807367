from pathlib import Path
from typing import Any

from django.db import models, transaction
from django.db.models.signals import post_delete

from mlpie.runs.models.files import folder_of, remove_folder
from mlpie.work.leases import BACKGROUND, Leased


class Chore(Leased):
    """One piece of work that is too heavy for the web process, such as reading a table.

    A worker calls the function that ``function`` names, which takes the chore and returns
    its ``result`` as JSON. It may be called again after a crash.
    """

    function = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    dataset = models.ForeignKey("Dataset", models.CASCADE, null=True, related_name="chores")
    run = models.ForeignKey("Run", models.CASCADE, null=True, related_name="chores")
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.function

    @classmethod
    def order(cls, function: str, **fields: Any) -> "Chore":
        return cls(function=function, **fields).start()

    @property
    def folder(self) -> Path:
        return folder_of(self)

    @property
    def pending(self) -> bool:
        return bool(self.queue)

    def start(self, queue: str = BACKGROUND, urgent: bool = True) -> "Chore":
        """An ``urgent`` chore is short, and someone is looking at a page that waits for it."""
        with transaction.atomic():
            self.set_due(queue, urgent)
            self.save()
        return self

    def fail(self, cause: str) -> None:
        self.error = cause
        self.save()


post_delete.connect(remove_folder, Chore)
