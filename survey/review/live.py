"""What is happening in a study now. The page asks again every few seconds, so this stays cheap."""

from collections import Counter
from datetime import timedelta
from typing import Any

import numpy as np
from django.db.models import Count, Min
from django.utils import timezone

from mlpie.runs.models import BackgroundTask, Run
from mlpie.work.leases import BACKGROUND, INTERACTIVE
from mlpie.work.models import Worker
from survey.models.participant import DONE, DROPPED_OUT, IN_PROGRESS, SCREENED, STATUSES
from survey.review.records import Records
from survey.taking.flow import FLOW, routes

LATEST_ANSWERS = 500
LISTED_PEOPLE = 50
# What each queue serves, and how long work may wait in it before that is worth a warning.
QUEUES = {
    INTERACTIVE: ("Participants' searches", timedelta(seconds=5)),
    BACKGROUND: ("Baselines, exports and pooling", timedelta(minutes=5)),
}


def progress(records: Records) -> dict[str, Any]:
    """Who is at which step and in which condition, and the latest to be seen."""
    fields = ("code", "step", "study", "condition", "position", "seen_at", "simulated")
    people = list(records.people().only(*fields).order_by("-seen_at"))
    at_step = Counter((person.step, person.status) for person in people)
    in_condition = Counter((person.condition_id, person.status) for person in people)
    present = [person for person in people if person.status == IN_PROGRESS][:LISTED_PEOPLE]
    asked = {stop.step for route in routes(records.study).values() for stop in route[1:]}
    asked -= {DONE, SCREENED}
    rounds = records.rounds().filter(participant__in=present)
    about = ("participant", "position", "part__name", "run__answered", "run__status")
    reached = {(row["participant"], row["position"]): row for row in rounds.values(*about)}
    return {
        **records.statuses(),
        "steps": [
            (step.label, at_step[step.name, IN_PROGRESS], at_step[step.name, DROPPED_OUT])
            for step in FLOW
            if step.name in asked
        ],
        "conditions": [
            (name, [in_condition[pk, status] for status in STATUSES])
            for pk, name in records.study.conditions.values_list("pk", "name")
        ],
        "present": [(person, reached.get((person.pk, person.position))) for person in present],
        "failed": records.rounds().filter(run__status=Run.Status.FAILED).count(),
        "cut_short": records.rounds()
        .filter(run__status=Run.Status.DONE, run__answered__lt=records.study.min_answers)
        .count(),
    }


def timing(records: Records) -> list[tuple[str, list[float] | None]]:
    """The median, the 95th percentile and the greatest of each kind of time, in ms."""
    latest = records.answers().order_by("-pk").values_list("think_ms", "wait_ms")[:LATEST_ANSWERS]
    waited = records.people().filter(waited_ms__gt=0).values_list("waited_ms", flat=True)
    times = {
        "Thinking about a pair": [think for think, _ in latest if think is not None],
        "Waiting for a pair": [wait for _, wait in latest if wait is not None],
        "In the waiting room": list(waited),
    }
    return [
        (label, np.percentile(each, [50, 95, 100]).tolist() if each else None)
        for label, each in times.items()
    ]


def workers() -> list[dict[str, Any]]:
    """For each queue, over the whole server: all studies share the workers."""
    now, health = timezone.now(), []
    for queue, (label, patience) in QUEUES.items():
        due = [
            model.unclaimed().filter(queue=queue).aggregate(count=Count("pk"), since=Min("due_at"))
            for model in (Run, BackgroundTask)
        ]
        longest = now - min(each["since"] or now for each in due)
        alive = Worker.alive(queue).count()
        health.append(
            {
                "label": label,
                "alive": alive,
                "due": sum(each["count"] for each in due),
                "longest_ms": longest / timedelta(milliseconds=1),
                "trouble": "No worker" if not alive else "Behind" if longest > patience else "",
            }
        )
    return health
