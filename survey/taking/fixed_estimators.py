"""What size and φ would have predicted of the pairs that a person was asked."""

from contextlib import suppress

from django.db import IntegrityError
from django.db.models import QuerySet

from mlpie.formula.tree import shown_from_json
from mlpie.preference.phi import phi, size
from mlpie.runs.models import Pair
from survey.models import FixedPrediction


def predict_fixed(pairs: QuerySet[Pair]) -> None:
    """Store it for each answered pair that lacks it, so that the review need read no formula."""
    new = pairs.filter(answer__isnull=False, fixed=None).values_list("pk", "left", "right")
    rows = []
    for pk, *stored in new.iterator():
        left, right = map(shown_from_json, stored)
        by_size, by_phi = _for_left(size(right) - size(left)), _for_left(phi(left) - phi(right))
        rows.append(FixedPrediction(pair_id=pk, size=by_size, phi=by_phi))
    with suppress(IntegrityError):  # Someone has withdrawn. The next call stores the rest.
        FixedPrediction.objects.bulk_create(rows, batch_size=1000, ignore_conflicts=True)


def _for_left(lead: float) -> float:
    return 0.5 if lead == 0 else float(lead > 0)
