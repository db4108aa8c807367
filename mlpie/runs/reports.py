"""A run's latest scored front, as pages list it."""

from dataclasses import dataclass
from typing import Any

from mlpie.runs.models import BackgroundTask, Report, Run, Scorecard
from mlpie.runs.tasks import ScoreFront


@dataclass
class Listing:
    """A line of the report. Only a typed model is listed if it could not be scored."""

    card: Scorecard
    readability: float
    suggested: bool
    typed: bool
    shortest: bool = False  # Whether size alone would have suggested it, in a final round.


def scoring_of(run: Run) -> BackgroundTask | None:
    """The task that scores the front, started anew if the run has moved on."""
    return BackgroundTask.latest_or_start(ScoreFront(run.slices), run) if run.slices else None


def listings(run: Run) -> list[Listing]:
    """Most readable first."""
    report = Report.objects.filter(run=run).first()
    entries: list[dict[str, Any]] = report.entries if report else []
    cards = {card.key: card for card in run.scorecards.filter(key__in=[e["key"] for e in entries])}
    listed: dict[str, Listing] = {}
    for entry in sorted(entries, key=lambda entry: -entry["readability"]):
        key = entry.pop("key")
        # A typed formula may be on the front as well.
        listed.setdefault(key, Listing(cards[key], **entry)).typed |= entry["typed"]
    return [each for each in listed.values() if each.typed or each.card.model]
