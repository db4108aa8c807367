"""Opening, closing, copying and deleting a study."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from mlpie.errors import InputError
from mlpie.regression.settings import SearchSettings
from survey.models import Condition, Question, Study, StudyPart
from survey.models.study import MOST_PEOPLE, PROTOCOL_FIELDS, every_rival, usual_pool
from survey.taking.baselines import start_baselines
from survey.taking.joining import erase


def open_study(study: Study) -> None:
    """Freeze a draft's protocol and start its baselines. Raises InputError."""
    with study.editing():
        parts, conditions = list(study.parts.all()), list(study.conditions.all())
        if not (parts and conditions):
            raise InputError("A study needs at least one part and one condition.")
        try:
            study.clean()  # An earlier release may have saved the draft.
        except ValidationError as error:
            raise InputError(
                f"Edit the texts and rules first. {' '.join(error.messages)}"
            ) from None
        for condition in conditions:  # For the same reason, it takes today's defaults.
            condition.search = SearchSettings.from_json(condition.search).to_json()
            condition.save()
        for part in parts:
            _freeze(part, conditions)
        study.baseline_seeds = study.pool
        study.protocol = study.describe()
        study.status, study.opened_at = Study.Status.OPEN, timezone.now()
        study.save()
        for part in parts:
            if part.searched:
                start_baselines(study, part)


def _freeze(part: StudyPart, conditions: list[Condition]) -> None:
    if not part.ready:
        raise InputError(f"The table “{part}” is still being read. Try again shortly.")
    if part.searched:
        part.spec = part.searched_subject.settled(conditions)
    else:
        part.grids, part.fixed_pairs = part.subject.grids(None), []
    part.legend = part.subject.legend()
    part.save()


def raise_quota(study: Study, quota: int) -> None:
    """The protocol keeps the first quota, and exports list each change. Raises InputError."""
    with study.locked():
        if not study.quota <= quota <= MOST_PEOPLE:
            raise InputError(
                f"The quota can be raised from {study.quota:,}, up to {MOST_PEOPLE:,}."
            )
        if quota > study.quota and not study.draft:
            study.quota_changes.append([timezone.now().isoformat(timespec="seconds"), quota])
        study.quota = quota
        study.save(update_fields=["quota", "quota_changes"])


def set_open(study: Study, is_open: bool) -> None:
    """Stop or restart recruiting. Whoever has begun can finish either way."""
    opened = Study.objects.filter(pk=study.pk).exclude(status=Study.Status.DRAFT)
    opened.update(status=Study.Status.OPEN if is_open else Study.Status.CLOSED)


def copy_study(study: Study, owner: Any) -> Study:
    """A new draft with the same protocol, its own links and no participants."""
    fields = {name: getattr(study, name) for name in PROTOCOL_FIELDS}
    if study.version == 1:  # Its one baseline is not to be inherited.
        fields |= {"baseline_seeds": None, "rivals": every_rival()}
    elif study.protocol and study.baseline_seeds == usual_pool(study.protocol["quota"]):
        fields["baseline_seeds"] = None  # It follows the copy's quota.
    with transaction.atomic():
        copy = Study.objects.create(**fields | {"title": f"{study.title[:193]} (copy)"})
        copy.owners.add(owner)
        parts, questions = list(study.parts.all()), list(study.questions.all())
        copies = {part.pk: part for part in parts}
        rows: list[Any] = [*parts, *study.conditions.all(), *questions]
        for row in rows:
            if isinstance(row, Question):
                row.part = copies.get(row.part_id or 0)
            row.pk, row.study = None, copy
            row.save(force_insert=True)
        copy.parts.update(fixed_pairs=None, grids={}, outputs=[])
        copy.conditions.exclude(prior_removed_at=None).update(prior_removed_at=None, prior_name="")
    return copy


def delete_study(study: Study) -> None:
    with study.locked():  # Whoever is joining gets in first, and is deleted too, or finds it gone.
        erase(study.participants.all())
        study.delete()
