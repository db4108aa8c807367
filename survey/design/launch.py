"""Opening, closing, copying and deleting a study."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from mlpie.errors import InputError
from survey.models import Study
from survey.models.study import PROTOCOL_FIELDS
from survey.taking.baselines import start_baselines
from survey.taking.joining import erase


def open_study(study: Study) -> None:
    """Freeze a draft's protocol and start its baselines. Raises InputError."""
    with study.editing():
        if not (study.parts.exists() and study.conditions.exists()):
            raise InputError("A study needs at least one table and one condition.")
        try:
            study.clean()  # An earlier release may have saved the draft.
        except ValidationError as error:
            raise InputError(
                f"Edit the texts and rules first. {' '.join(error.messages)}"
            ) from None
        for part in study.parts.all():
            if not part.ready:
                raise InputError(f"The table “{part}” is still being read. Try again shortly.")
            part.legend = part.subject.legend()
            part.save()
        study.protocol = study.describe()
        study.status, study.opened_at = Study.Status.OPEN, timezone.now()
        study.save()
        start_baselines(study)


def set_open(study: Study, is_open: bool) -> None:
    """Stop or restart recruiting. Whoever has begun can finish either way."""
    opened = Study.objects.filter(pk=study.pk).exclude(status=Study.Status.DRAFT)
    opened.update(status=Study.Status.OPEN if is_open else Study.Status.CLOSED)


def copy_study(study: Study, owner: Any) -> Study:
    """A new draft with the same protocol, its own links and no participants."""
    fields = {name: getattr(study, name) for name in PROTOCOL_FIELDS}
    with transaction.atomic():
        copy = Study.objects.create(**fields | {"title": f"{study.title[:193]} (copy)"})
        copy.owners.add(owner)
        parts: list[Any] = [*study.questions.all(), *study.parts.all(), *study.conditions.all()]
        for part in parts:
            part.pk, part.study = None, copy
            part.save(force_insert=True)
        copy.parts.update(fixed_pairs=None)
        copy.conditions.exclude(prior_removed_at=None).update(prior_removed_at=None, prior_name="")
    return copy


def delete_study(study: Study) -> None:
    with transaction.atomic():
        study.lock()  # Whoever is joining gets in first, and is deleted too, or finds it gone.
        erase(study.participants.all())
        study.delete()
