"""The waiting room. The server has so many seats, shared by all its studies.

A participant holds one from their first part until their last search is done. One who falls
silent loses it, and gets the next free one on coming back.
"""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Case, F, Q, Sum, When
from django.utils import timezone

from mlpie.runs.models import Run
from mlpie.work.storage import unsynced
from survey.models import Participant, Round, Study, StudyPart
from survey.models.participant import COMPARING, DONE, SCREENED, SURVEY, WAITING
from survey.models.subjects import SUBJECTS

SEAT_PATIENCE = timedelta(minutes=3)
LINE_PATIENCE = timedelta(minutes=1)  # Then others go past, but the place in line is kept.
SIGN_OF_LIFE = timedelta(seconds=15)  # Stored no more often, to spare each answer a write.


def touch(participant: Participant) -> None:
    """Note that they are here. If they were away for too long, their seat is gone."""
    now = timezone.now()
    if now - participant.seen_at < SIGN_OF_LIFE:
        return
    kept = Case(When(seen_at__gt=now - SEAT_PATIENCE, then=F("seated")), default=False)
    with unsynced():
        Participant.objects.filter(pk=participant.pk).update(seen_at=now, seated=kept)
    participant.refresh_from_db(fields=["seen_at", "seated", "step", "position"])


def advance(participant: Participant, origin: str, to: str = "", **changes: Any) -> None:
    """Go on to their next stop, or ``to`` a later step, if they are still at ``origin``."""
    if participant.step != origin:
        return
    ahead = participant.stops[1:]
    stop = next(each for each in ahead if to in ("", each.step))
    if stop.step in (DONE, SCREENED):
        changes |= dict.fromkeys(["seen_at", "finished_at"], timezone.now())
        changes["finished_with"] = participant.key
    if not any(each.step == SURVEY for each in ahead):
        changes["seated"] = False
    participant.move(origin, step=stop.step, position=stop.position, queued_at=None, **changes)
    admit(participant)


def queue(participant: Participant, origin: str) -> None:
    """Send someone who has lost their seat back to the waiting room."""
    participant.move(origin, step=WAITING, queued_at=None)
    admit(participant)


def admit(participant: Participant) -> None:
    """Let a waiting participant in, if they hold a seat or the next free one is theirs."""
    if participant.step != WAITING:
        return
    touch(participant)
    if not _may_sit(participant):
        if not participant.queued_at:  # Going straight through is no wait.
            participant.move(WAITING, queued_at=timezone.now())
        return
    with transaction.atomic():
        # All who take a seat, in any study, lock the same row.
        Study.objects.select_for_update(no_key=True).only("pk").earliest("created_at")
        participant.refresh_from_db(fields=["step", "position", "seated", "queued_at", "waited_ms"])
        if participant.step != WAITING or not _may_sit(participant):
            return
        now = timezone.now()
        waited = (now - (participant.queued_at or now)) // timedelta(milliseconds=1)
        begun = participant.rounds.filter(position=participant.position).exists()
        if not begun:
            start_round(participant)
        participant.move(
            WAITING,
            step=COMPARING if begun else participant.stops[1].step,
            seated=True,
            seen_at=now,
            waited_ms=participant.waited_ms + waited,
        )


def ahead_of(participant: Participant) -> int:
    """The line is in order of consent, so whoever comes back from a pause is near its head."""
    here = Participant.objects.filter(step=WAITING, seen_at__gt=timezone.now() - LINE_PATIENCE)
    return here.filter(pk__lt=participant.pk, seated=False).count()


def _may_sit(participant: Participant) -> bool:
    if participant.seated:
        return True
    now = timezone.now()
    here = Participant.objects.filter(_lately_seen(now), seated=True)
    if here.count() >= settings.SEATS:  # As whenever there is a line, and far cheaper to count.
        return False
    free = settings.SEATS - _taken(now)
    return free > 0 and ahead_of(participant) < free


def _lately_seen(now: datetime) -> Q:
    return Q(seen_at__gt=now - SEAT_PATIENCE)


def _taken(now: datetime) -> int:
    searching = Round.objects.filter(run__queue__gt="").values("participant_id")
    present = _lately_seen(now) | Q(pk__in=searching)
    seats = Case(
        *(
            When(
                study__in=StudyPart.objects.filter(problem=name).values("study_id"), then=kind.seats
            )
            for name, kind in SUBJECTS.items()
            if kind.seats > 1
        ),
        default=1,
    )
    seated = Participant.objects.filter(present, seated=True)
    return seated.aggregate(taken=Sum(seats, default=0))["taken"]


@transaction.atomic
def start_round(participant: Participant) -> Round:
    """A search begins at once, so its head start passes while they read the introduction."""
    # A deletion then waits for the new round and takes it too, or has gone before and this raises.
    Participant.objects.select_for_update(no_key=True).values("pk").get(pk=participant.pk)
    study, stop, run = participant.study, participant.stops[0], None
    part = study.parts.select_related("dataset").get(pk=stop.part or 0)
    condition = study.conditions.get(pk=stop.condition or participant.condition_id)
    if part.searched:
        spec = part.search(condition, (participant.seed + stop.position) % 2**31)
        run = Run.start(spec, dataset=part.dataset, title=f"{participant.code} on {part.name}")
    about = {"part": part, "condition": condition, "run": run}
    return participant.rounds.get_or_create(position=stop.position, defaults=about)[0]
