"""The blind survey: a person's own models against those of baselines, with no word of which."""

import random

from django.utils import timezone

from mlpie.errors import InputError
from mlpie.formula.tree import shown_to_json
from mlpie.preference.percentile import at_percentile, closest_in_quality
from mlpie.runs.models import Run
from mlpie.runs.templatetags.formulas import mathml
from survey.comparison.dialogue import Message, page_state
from survey.models import BlindItem, Round
from survey.models.parts import Rival
from survey.models.study import TAUS
from survey.taking import seats
from survey.taking.baselines import as_asked, front_of
from survey.taking.steps.base import PairsStep, Visit
from survey.taking.steps.comparisons import STALE, RoundSession

SURVEY_ITEMS = len(TAUS) * len(Rival)


def survey_items(round: Round) -> list[BlindItem]:
    """The items of a round whose search has ended, made on first use. A failed one has none."""
    items = list(round.items.all())
    if items or round.run.status != Run.Status.DONE:
        return items
    # Another tab makes the very same items, since they follow from the seed.
    BlindItem.objects.bulk_create(_make_items(round), ignore_conflicts=True)
    return list(round.items.all())


def _make_items(round: Round) -> list[BlindItem]:
    run, person = round.run, round.participant
    scores = round.part.subject.scores
    rng = random.Random(f"survey {person.seed} {round.position}")
    own_front = front_of(run)
    items = []
    for baseline in round.part.baselines.filter(condition=person.condition_id):
        rival_front = front_of(baseline.run)
        for tau in TAUS if own_front and rival_front else ():
            own = at_percentile(own_front, tau)
            other = closest_in_quality(rival_front, own.quality)
            sides = as_asked(run, own), as_asked(run, other)
            item = BlindItem(
                round=round,
                tau=tau,
                rival=baseline.rival,
                own=shown_to_json(sides[0]),
                other=shown_to_json(sides[1]),
                **{f"own_{name}": value for name, value in scores(run.problem, own).items()},
                **{f"other_{name}": value for name, value in scores(run.problem, other).items()},
                own_side=rng.choice(["left", "right"]),
                identical=_on_screen(mathml(sides[0])) == _on_screen(mathml(sides[1])),
            )
            items.append(item)
    rng.shuffle(items)
    for position, item in enumerate(items, 1):
        item.position = position
    return items


def _on_screen(markup: str) -> str:
    """Two trees may print alike, as (a + b) + c and a + (b + c) do. Only their labels differ."""
    return markup.partition(">")[2]


class BlindPairs(RoundSession):
    """It waits for the search to end, and then asks each item that is not identical."""

    step = "survey"

    def answer(self, pair_id: int, choice: str, **timing: int | None) -> None:
        item = self.round.items.filter(position=pair_id, identical=False)
        stored = item.filter(choice="").update(choice=choice, answered_at=timezone.now(), **timing)
        if not stored and not item.exists():
            raise InputError(STALE)
        seats.touch(self.participant)

    def undo(self, pair_id: int) -> None:
        raise InputError("An answer in this part cannot be undone.")

    def finish(self) -> None:
        raise InputError("This part ends after its last pair.")

    def state(self) -> Message:
        run = self.run
        if not self.here:
            return page_state(version=run.version + SURVEY_ITEMS, next=self.next_url())
        if run.busy and not run.asking:
            notice = f"Preparing the last few pairs of this part: {run.percent // 20 * 20}%"
            return page_state(version=run.version, waiting=True, notice=notice, goal=SURVEY_ITEMS)
        asked = [item for item in survey_items(self.round) if not item.identical]
        left = [item for item in asked if not item.choice]
        if not left:
            seats.advance(self.participant, self.step)
            return page_state(version=run.version + SURVEY_ITEMS, next=self.next_url())
        answered, item = len(asked) - len(left), left[0]
        sides = (item.own, item.other) if item.own_side == "left" else (item.other, item.own)
        return page_state(
            version=run.version + answered,
            pair=self._shown(item.position, *sides),
            answered=answered,
            goal=len(asked),
        )


class SurveyStep(PairsStep):
    path, dialogue = "<int:position>/last-pairs/", BlindPairs

    def outline(self, visit: Visit) -> tuple[list[str], int]:
        return [""] * SURVEY_ITEMS, SURVEY_ITEMS
