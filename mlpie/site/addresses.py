"""Where the servers on this data folder listen, for the commands that print a link."""

import os

import psutil
from django.conf import settings

from mlpie.stored import write_file

FILE = "address"  # In the home folder. Each line has a server's address and its process's id.


def note_address(address: str) -> None:
    lines = [*map(" ".join, filter(_runs, _servers())), f"{address} {os.getpid()}"]
    write_file(settings.HOME, FILE, "\n".join(lines).encode())


def latest_address() -> tuple[str, bool]:
    """That of the latest server that runs, or else of the last that ran; and whether it runs."""
    server = max(reversed(_servers()), key=_runs, default=[""])
    return server[0], _runs(server)


def _servers() -> list[list[str]]:
    path = settings.HOME / FILE
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def _runs(server: list[str]) -> bool:
    return len(server) == 2 and psutil.pid_exists(int(server[1]))
