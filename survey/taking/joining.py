"""Who may join, and to which condition and order of parts."""

import random
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from uuid import UUID, uuid4

from django.db.models import Count, F, Max, Q, QuerySet

from mlpie.runs import throttle
from mlpie.runs.models import Run
from survey.erasure import erase_traces
from survey.models import Participant, Study
from survey.models.participant import COMPLETED, IN_PROGRESS, Stop
from survey.taking import flow
from survey.taking.baselines import ready

PREPARING = "preparing"
# For each study and network. A whole class may be behind one address, but few of them come back.
LOOK_UPS = throttle.RateLimit("look-up", 30, 600)


def obstacle(study: Study, simulated: bool) -> str:
    """The key of the text that says why a newcomer cannot join now, or "".

    The test link knows no quota and no closing.
    """
    if study.draft:
        return "not_opened"
    if not simulated and study.status == Study.Status.CLOSED:
        return "closed"
    real = study.participants.filter(simulated=False)
    if not simulated and real.holding_a_place(study).count() >= study.quota:
        return "full"
    return "" if ready(study) else PREPARING


def holder_of(study: Study, simulated: bool, recruiter_id: str) -> Participant | None:
    """The participant with that recruiter's id, in any letter case."""
    if not recruiter_id:
        return None
    alike = study.participants.filter(simulated=simulated, recruiter_id__iexact=recruiter_id)
    return min(alike, key=lambda each: each.recruiter_id != recruiter_id, default=None)


def proven(
    study: Study, simulated: bool, recruiter_id: str, key: UUID | None
) -> Participant | None:
    """The participant whose secret this is, if that is also their recruiter's id."""
    who = _owner_of(key) if key else None
    wanted = study.pk, simulated, recruiter_id.lower()
    return (
        who if who and (who.study_id, who.simulated, who.recruiter_id.lower()) == wanted else None
    )


def _owner_of(key: UUID) -> Participant | None:
    with suppress(Participant.DoesNotExist):
        return Participant.with_key(key)
    return None


class TooManyAttempts(Exception):
    def __init__(self, wait: float) -> None:
        self.wait = wait  # In seconds.


def join(
    study: Study, simulated: bool, recruiter_id: str, token: UUID, consents: bool, network: str
) -> Participant | None:
    """Record a consent, or let the holder of that id go on as a guest. None if neither can be.

    ``token`` becomes the visitor's key, so sending the same form twice does no more than once.
    Raises TooManyAttempts, but never for the test link.
    """
    with study.locked():  # Or two people could take the last place, or the same one in the balance.
        if _owner_of(token):
            if participant := proven(study, simulated, recruiter_id, token):
                return participant
            token = uuid4()  # They went back, and typed another id.
        participant = holder_of(study, simulated, recruiter_id)
        joins = consents and not participant and not obstacle(study, simulated)
        limit = throttle.JOINING if joins else LOOK_UPS
        if not simulated and (joins or recruiter_id) and (wait := limit.take(study.pk, network)):
            raise TooManyAttempts(wait)
        if participant:
            participant.key = token
            if not participant.finished_at:
                participant.guest_links.create(token=token)
        if not joins:
            return participant
        routes = _routes(study.pk)
        cell, number = _emptiest_cell(study, simulated, routes)
        return study.participants.create(
            token=token,
            recruiter_id=recruiter_id,
            simulated=simulated,
            condition_id=cell.condition,
            condition_order=cell.condition_order,
            order=cell.order,
            number=number,
            consent_version=study.consent_version,
            route=routes[cell],
            step=routes[cell][1].step,
        )


@lru_cache(maxsize=32)
def _routes(study_id: UUID) -> dict[flow.Cell, list[Stop]]:
    """Those of an opened study, which never change."""
    return flow.routes(Study.objects.get(pk=study_id))


def _emptiest_cell(
    study: Study, simulated: bool, every: Iterable[flow.Cell]
) -> tuple[flow.Cell, int]:
    """The rarest condition, in the orders that are rarest within it, and the next number in that
    condition. Ties are drawn by lot.
    """
    people = study.participants.filter(simulated=simulated).with_status(study).order_by()
    holding = Count("pk", filter=Q(status__in=(COMPLETED, IN_PROGRESS)))
    counts: Counter[object] = Counter()
    numbers: Counter[int] = Counter()
    for *key, held, last in people.values_list(*flow.Cell._fields).annotate(
        n=holding, last=Max("number")
    ):
        cell = flow.Cell(*key)
        counts.update(dict.fromkeys([cell[:2], cell, cell.order], held))
        numbers[cell.condition] = max(numbers[cell.condition], last + 1)
    cell = min(every, key=lambda c: (counts[c[:2]], counts[c], counts[c.order], random.random()))
    return cell, numbers[cell.condition]


def withdraw(participant: Participant) -> None:
    """Delete the person's consent, answers and runs, and the tastes and rivals made of them."""
    with participant.study.locked():
        erase_traces(participant)
        if erase(Participant.objects.filter(pk=participant.pk)) and not participant.simulated:
            Study.objects.filter(pk=participant.study_id).update(withdrawals=F("withdrawals") + 1)


def erase(people: QuerySet[Participant]) -> bool:
    """Delete the people and their runs, under the study's lock. False if there was nobody."""
    # A worker or another tab that is writing to one of these finishes first.
    list(
        Run.objects.filter(round__participant__in=people)
        .select_for_update(of=["self"])
        .values("pk")
    )
    list(people.select_for_update().values("pk"))
    return bool(people.delete()[0])
