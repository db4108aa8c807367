"""What a person says outright during a run, as steps that can each be undone."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

from mlpie.options import Part

P = TypeVar("P", bound=Part)


@dataclass(frozen=True)
class Edit:
    """A model that the person has changed. The search keeps it, and builds on it."""

    model: dict[str, Any]  # JSON that only the engine reads.
    source: str  # The keys under which the model is shown before the edit,
    key: str  # and after it.
    before: float  # The quality to expect on new cases, judged without any held-out ones.
    after: float
    given: list[float]  # The numbers that the person has fixed, in it and before.


@dataclass(frozen=True)
class Step:
    """A promise, a ban, a limit, an edit, a corrected trait, or a choice between two finalists."""

    words: str = ""  # A sentence for pages and reports.
    changes: dict[str, Any] = field(default_factory=dict)  # As from ``changes_between``.
    edit: Edit | None = None
    traits: dict[str, str] = field(default_factory=dict)  # The stance on each, by its key.
    choice: list[Any] = field(default_factory=list)  # Two models as JSON, and the verdict.
    number: int = 0  # Its place in the log, once it is there.

    @property
    def redirects(self) -> bool:
        """Whether it changes which models the search may return, and not only how they rank."""
        return bool(self.edit or self.changes.keys() - {"within", "least_quality"})

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Step":
        return Step(**{**data, "edit": Edit(**data["edit"]) if "edit" in data else None})


def changes_between(before: P, after: P) -> dict[str, Any]:
    """The options that differ: the new value, or for a list what it gains and what it loses.

    So the changes of later steps still apply when an earlier one is undone.
    """
    old, changes = before.to_json(), {}
    for name, value in after.to_json().items():
        if value != old[name] and isinstance(value, list):
            gained = [item for item in value if item not in old[name]]
            changes[name] = {"gains": gained, "loses": [i for i in old[name] if i not in value]}
        elif value != old[name]:
            changes[name] = value
    return changes


def steered(settings: P, steps: Iterable[Step]) -> P:
    """The settings after the steps. Raises InputError if they then contradict each other."""
    options = settings.to_json()
    for step in steps:
        for name, change in step.changes.items():
            if isinstance(change, dict):
                kept = [item for item in options[name] if item not in change["loses"]]
                change = kept + [item for item in change["gains"] if item not in kept]
            options[name] = change
    return settings.from_json(options)
