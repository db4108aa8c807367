"""Which pooled tastes were learnt from whom, so that a withdrawal can find every copy."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from django.db import models
from django.db.models.signals import post_delete
from django.utils import timezone

from mlpie.runs.models import SavedTaste, Setup
from survey.models.participant import Participant
from survey.models.parts import Condition
from survey.models.study import Study

TasteJson = dict[str, Any]


def fingerprint(taste: TasteJson) -> str:
    """The same for every copy of a taste, even one that was downloaded and imported."""
    weights = sorted((name, float(weight) + 0.0) for name, weight in taste["traits"].items())
    return hashlib.sha256(json.dumps(weights).encode()).hexdigest()


class Influence(models.Model):
    """It outlives the saved taste, because runs and conditions hold copies of that."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="influences")
    fingerprint = models.CharField(max_length=64)
    people = models.PositiveIntegerField(help_text="The taste's own count; it narrows the search.")

    def __str__(self) -> str:
        return self.fingerprint

    @staticmethod
    def record(taste: TasteJson, participants: Iterable[int]) -> None:
        """Note who shaped a taste, in the transaction that saves it. If one of them has withdrawn
        meanwhile, that transaction ends in an IntegrityError and saves nothing.
        """
        marks = {"fingerprint": fingerprint(taste), "people": taste["people"]}
        Influence.objects.bulk_create(Influence(participant_id=pk, **marks) for pk in participants)


def forget(mark: str, people: int) -> None:
    """Delete the taste with that fingerprint, its copies, and tastes that grew out of them.

    A run that began from it goes on from the default prior. So does a condition; its study is
    closed, for the owners to decide whether newcomers may still join.
    """
    for saved in SavedTaste.objects.filter(data__people=people):
        if fingerprint(saved.data) == mark:
            saved.delete()
    for condition in Condition.objects.filter(estimator__prior__people=people):
        if fingerprint(condition.estimator["prior"]) == mark:
            condition.estimator["prior"], condition.prior_removed_at = None, timezone.now()
            condition.save()
            running = Study.objects.filter(pk=condition.study_id, status=Study.Status.OPEN)
            running.update(status=Study.Status.CLOSED)
    for setup in Setup.objects.filter(spec__estimator__prior__people=people):
        if fingerprint(setup.spec["estimator"]["prior"]) == mark:
            setup.spec["estimator"]["prior"] = None
            setup.save(update_fields=["spec"])
            for grown in SavedTaste.objects.filter(run_id=setup.run_id):
                forget(fingerprint(grown.data), grown.data["people"])


def _forget_taste(instance: Influence, **_: Any) -> None:
    forget(instance.fingerprint, instance.people)


post_delete.connect(_forget_taste, Influence)
