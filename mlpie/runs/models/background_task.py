from pathlib import Path
from typing import Any, Self, cast

from django.db import models, transaction
from django.db.models.signals import post_delete
from django.utils import timezone

from mlpie.runs.models.files import folder_of, remove, remove_folder, sync
from mlpie.runs.models.run import Run
from mlpie.work.leases import BACKGROUND, Leased
from mlpie.work.registry import KINDS, TaskArguments, perform

STOPPED = "It was stopped before it ended."


class BackgroundTasks(models.QuerySet["BackgroundTask"]):
    def of(self, *kinds: type[TaskArguments], **arguments: Any) -> Self:
        """Those of these kinds that have these values among their arguments."""
        values = {f"arguments__{name}": value for name, value in arguments.items()}
        return self.filter(name__in=[kind.task_name for kind in kinds], **values)

    def pending(self) -> Self:
        return self.exclude(queue="")

    def stop(self) -> None:
        """End those that are pending, within seconds. They can be started again."""
        self.pending().update(queue="", error=STOPPED)


class BackgroundTask(Leased):
    """One piece of work that is too heavy for the web process, such as reading a table."""

    name = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    dataset = models.ForeignKey("Dataset", models.CASCADE, null=True, related_name="tasks")
    run = models.ForeignKey("Run", models.CASCADE, null=True, related_name="tasks")
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)

    group_field = "run_id"
    objects = BackgroundTasks.as_manager()

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def latest_or_start(
        cls, wanted: TaskArguments, run: Run, queue: str = BACKGROUND, **among: Any
    ) -> "BackgroundTask":
        """The run's task of that kind, among those with these arguments, started if need be.

        One that ended with other arguments starts again, and keeps its last result meanwhile.
        One that failed is returned once, and is tried again when it is next asked for.
        """
        task = cls.objects.filter(run=run).of(type(wanted), **among).last()
        if task and task.error and task.arguments == vars(wanted):
            cls.objects.filter(pk=task.pk, queue="").delete()
        if task and (task.pending or task.arguments == vars(wanted)):
            return task
        return (task or cls(run=run)).start(wanted, queue)

    @property
    def own_run(self) -> Run:
        """Of a kind that always has one."""
        return cast(Run, self.run)

    @property
    def folder(self) -> Path:
        return folder_of(self)

    @property
    def pending(self) -> bool:
        return bool(self.queue)

    def start(self, arguments: TaskArguments, queue: str = BACKGROUND) -> Self:
        with transaction.atomic():
            self.name, self.arguments, self.error = arguments.task_name, vars(arguments), ""
            self.lease = self.lease_until = None  # A worker may still be at what was stopped.
            self.set_due(queue, arguments.urgent)
            self.save()
        return self

    def take_turn(self) -> None:
        result = perform(KINDS[self.name](**self.arguments), self)
        if self.folder.exists():
            sync(self.folder)
        with self.committing() as fresh:
            fresh.result, fresh.error = result, ""
            fresh.save()
        if self.run_id and not self.urgent:  # The run has had its turn, for all its tasks.
            waiting = self.unclaimed().filter(run=self.run_id, urgent=False)
            waiting.update(due_at=timezone.now())

    def release(self, attempts: int = 0) -> None:
        super().release(attempts)
        if not BackgroundTask.objects.filter(pk=self.pk).exists():  # It may have written since.
            remove(self.folder)

    def fail(self, cause: str) -> None:
        self.error = cause
        self.save()


post_delete.connect(remove_folder, BackgroundTask)
