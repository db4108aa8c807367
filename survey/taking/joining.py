"""Who may join, and to which condition and order of parts."""

import random
from collections import Counter
from itertools import product
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import F, QuerySet

from mlpie.runs.models import Run
from survey.erasure import erase_traces
from survey.models import Participant, Study
from survey.taking import flow
from survey.taking.baselines import ready

PREPARING = "This study is being prepared. Please try again in a minute."


def balanced_orders(count: int) -> list[list[int]]:
    """A Williams design: each item takes each place, and follows each other, equally often."""
    first = [(step + 1) // 2 if step % 2 else -step // 2 for step in range(count)]
    orders = [[(index + shift) % count for index in first] for shift in range(count)]
    return orders + [order[::-1] for order in orders if count % 2 and count > 1]


def obstacle(study: Study, simulated: bool) -> str:
    """Why a newcomer cannot join now, or "". The test link knows no quota and no closing."""
    if study.draft:
        return "This study has not opened yet."
    if not simulated and study.status == Study.Status.CLOSED:
        return "This study is closed. Thank you for your interest."
    real = study.participants.filter(simulated=False)
    if not simulated and real.holding_a_place(study).count() >= study.quota:
        return "This study has all the participants it needs. Thank you for your interest."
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
    peers = study.participants.filter(simulated=simulated, recruiter_id__iexact=recruiter_id)
    return peers.with_token(key).first() if key else None


def join(
    study: Study, simulated: bool, recruiter_id: str, token: UUID, consents: bool
) -> Participant | None:
    """Record a consent, or let the holder of that id go on as a guest. None if neither can be.

    ``token`` becomes the visitor's key, so sending the same form twice does no more than once.
    """
    with transaction.atomic():
        study.lock()  # Or two people could take the last place, or the same one in the balance.
        if Participant.objects.with_token(token).exists():
            if participant := proven(study, simulated, recruiter_id, token):
                return participant
            token = uuid4()  # They went back, and typed another id.
        if participant := holder_of(study, simulated, recruiter_id):
            participant.key = token
            if not participant.finished_at:
                participant.guest_links.create(token=token)
            return participant
        if not consents or obstacle(study, simulated):
            return None
        condition, order = _emptiest_cell(study, simulated)
        parts = list(study.parts.all())
        route = flow.route(study, [parts[i] for i in balanced_orders(len(parts))[order]])
        return study.participants.create(
            token=token,
            recruiter_id=recruiter_id,
            simulated=simulated,
            condition_id=condition,
            order=order,
            consent_version=study.consent_version,
            route=route,
            step=route[1].step,
        )


def _emptiest_cell(study: Study, simulated: bool) -> tuple[int, int]:
    """The rarest condition, in the order that is rarest within it. Ties are drawn by lot."""
    holders = study.participants.filter(simulated=simulated).holding_a_place(study)
    taken = list(holders.values_list("condition_id", "order"))
    cells = Counter(taken)
    conditions = Counter(condition for condition, _ in taken)
    orders = Counter(order for _, order in taken)
    every = product(
        study.conditions.values_list("pk", flat=True),
        range(len(balanced_orders(study.parts.count()))),
    )
    return min(every, key=lambda c: (conditions[c[0]], cells[c], orders[c[1]], random.random()))


def withdraw(participant: Participant) -> None:
    """Delete the person's consent, answers and runs, and every taste that was learnt from them."""
    with transaction.atomic():
        participant.study.lock()
        erase_traces(participant)
        if erase(Participant.objects.filter(pk=participant.pk)) and not participant.simulated:
            Study.objects.filter(pk=participant.study_id).update(withdrawals=F("withdrawals") + 1)


def erase(people: QuerySet[Participant]) -> bool:
    """Call this in a transaction that holds the study's lock. False if there was nobody."""
    # A worker or another tab that is writing to one of these finishes first.
    list(
        Run.objects.filter(round__participant__in=people)
        .select_for_update(of=["self"])
        .values("pk")
    )
    list(people.select_for_update().values("pk"))
    return bool(people.delete()[0])
