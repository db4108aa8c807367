"""The kinds of background task. An app declares its own in tasks.py and does them in worker/."""

from dataclasses import dataclass
from functools import cache, singledispatch
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, ClassVar, dataclass_transform

from django.apps import apps

KINDS: dict[str, type["TaskArguments"]] = {}


@dataclass_transform(frozen_default=True)
class TaskArguments:
    """What one kind of background task is given: a frozen dataclass of JSON values.

    Queued tasks outlast an upgrade, so the kind's name never changes and a new field needs a
    default. An urgent kind is short, and someone is looking at a page that waits for it.
    """

    task_name: ClassVar[str]
    urgent: ClassVar[bool]

    def __init_subclass__(cls, name: str, urgent: bool = True) -> None:
        cls.task_name, cls.urgent = name, urgent
        KINDS[name] = dataclass(frozen=True)(cls)


@singledispatch
def perform(arguments: TaskArguments, row: Any) -> Any:
    """Do the work of a leased row, and return its result as JSON. It may be called again after a
    crash. ``@perform.register`` marks the function for the kind of its first parameter.
    """
    raise NotImplementedError(arguments.task_name)


@cache
def load_worker_code() -> None:
    for app in apps.get_app_configs():
        for module in iter_modules([f"{app.path}/worker"]):
            import_module(f"{app.name}.worker.{module.name}")
