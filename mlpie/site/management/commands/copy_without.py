import sys
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from mlpie.site.backup.archive import back_up, restore
from survey.models import Participant


class Command(BaseCommand):
    help = (
        "Copy an archive without the participants whose tokens are on standard input. "
        "It needs an empty data folder to work in."
    )
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("archive", type=Path)
        parser.add_argument("copy", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        restore(options["archive"])
        Participant.objects.filter(token__in=sys.stdin.read().split()).delete()
        back_up(options["copy"])
