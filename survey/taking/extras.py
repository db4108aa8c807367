"""Attention checks, repeated pairs and validation pairs: the pairs that teach nothing."""

import random
from dataclasses import dataclass

from mlpie.loop.pacing import PAIRS_AHEAD
from mlpie.runs.models import LEARN, Run
from survey.models import ATTENTION, REPEAT, VALIDATION, Study, StudyPart
from survey.models.study import FIRST_PLACE

REPEAT_GAP = 5  # If there is room, so many pairs lie between a pair and its repeat.
MIRRORED = {"left": "right", "right": "left", "tie": "tie"}


@dataclass(frozen=True)
class Extra:
    purpose: str
    source: int  # The number of the repeated pair, or an index into the part's fixed pairs.
    flipped: bool
    wanted: str = ""  # The side that an attention check asks for.


def plan(study: Study, fixed: int, seed: str) -> dict[int, Extra]:
    """The extra pairs, each by the number of the LEARN pair that it precedes.

    All come within the least number of answers, so everyone meets them all. ``fixed`` is the
    number of the part's fixed pairs.
    """
    rng = random.Random(seed)
    places = sorted(rng.sample(range(FIRST_PLACE, study.min_answers + 1), study.extra_pairs))
    late = places[min(len(places) // 2, len(places) - study.repeated_pairs) :]
    extras: dict[int, Extra] = {}
    for count, place in enumerate(sorted(rng.sample(late, study.repeated_pairs)), 1):
        earlier = set(range(1, max(place - REPEAT_GAP, count) + 1))
        fresh = sorted(earlier - {extra.source for extra in extras.values()})
        extras[place] = Extra(REPEAT, rng.choice(fresh), flipped=True)
    others = [place for place in places if place not in extras]
    rng.shuffle(others)
    for index, place in enumerate(others if fixed else []):
        flipped, side = rng.random() < 0.5, rng.choice(["left", "right"])
        if index < study.validation_pairs:
            extras[place] = Extra(VALIDATION, index % fixed, flipped)
        else:
            extras[place] = Extra(ATTENTION, index % fixed, flipped, side)
    return extras


def follow_answer(run: Run, part: StudyPart, extras: dict[int, Extra]) -> None:
    """Store the extra pairs due after LEARN pair ``run.answered``, in its answer's transaction.

    An extra pair is stored as far ahead as the loop's own, so it gets a prediction as they do.
    """
    for place, extra in extras.items():
        if place == run.answered + PAIRS_AHEAD:
            _store(run, part, place, extra)
        if (extra.purpose, extra.source) == (REPEAT, run.answered):
            # After a chain of undos, the choice to be repeated may be another.
            waiting = run.pairs.filter(purpose=REPEAT, repeats=extra.source, answer=None)
            waiting.update(expected=MIRRORED[_standing(run, extra.source)[2]])


def _store(run: Run, part: StudyPart, place: int, extra: Extra) -> None:
    if run.pairs.filter(number=place).exclude(purpose=LEARN).exists():
        return
    if extra.purpose == REPEAT:
        left, right, choice = _standing(run, extra.source)
        expected, repeats = MIRRORED[choice], extra.source
    else:
        left, right = (part.fixed_pairs or [])[extra.source]
        expected, repeats = extra.wanted, None
    run.pairs.create(
        number=place,
        rank=0,
        purpose=extra.purpose,
        left=right if extra.flipped else left,
        right=left if extra.flipped else right,
        expected=expected,
        repeats=repeats,
    )


def _standing(run: Run, number: int) -> tuple[object, object, str]:
    answers = run.answers.filter(retracted_at=None, pair__purpose=LEARN, pair__number=number)
    return answers.values_list("pair__left", "pair__right", "choice").get()
