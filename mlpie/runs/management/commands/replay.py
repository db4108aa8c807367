from typing import Any
from uuid import UUID

from django.core.management.base import BaseCommand, CommandError, CommandParser

from mlpie.runs.models import Run
from mlpie.runs.worker.slices import replay


class Command(BaseCommand):
    help = "Run a search again from its seed, settings and log, and compare the fronts."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("run", type=UUID, help="the id in the run's address")

    def handle(self, *args: Any, **options: Any) -> None:
        run = Run.objects.select_related("checkpoint").filter(pk=options["run"]).first()
        if run is None or not run.slices:
            raise CommandError("There is no such run, or its search has not begun.")
        front = replay(run)
        if front != run.checkpoint.candidates:
            raise CommandError("The replay gave another front than the stored one.")
        self.stdout.write(f"The replay gave the same front of {len(front)} models.")
