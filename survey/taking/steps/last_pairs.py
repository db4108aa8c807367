"""The pairs that are all made before the first is asked: a blind survey, or the researcher's."""

from typing import Any

import numpy as np
from django.utils import timezone

from mlpie.errors import InputError
from survey.comparison.dialogue import Message, page_state
from survey.models import Study, StudyPart
from survey.models.participant import SURVEY
from survey.models.subjects import ListedSubject
from survey.stimuli.matching import TAUS
from survey.taking import seats
from survey.taking.dealing import deal, listed_model
from survey.taking.steps.base import PairsStep, Sample, Visit
from survey.taking.steps.comparisons import RoundDialogue, random_pairs

LAST_VERSION = 1000  # Past that of any state with a pair.


class DealtPairs(RoundDialogue):
    """Asks each of ``rows`` in turn. The page is never told where a formula comes from."""

    def rows(self) -> Any:
        raise NotImplementedError

    def answer(self, pair_id: int, choice: str, **timing: int | None) -> None:
        row = self.rows().filter(position=pair_id)
        stored = row.filter(choice="").update(choice=choice, answered_at=timezone.now(), **timing)
        if not stored and not row.exists():
            raise InputError("There is no such pair.")
        seats.touch(self.participant)

    def undo(self, pair_id: int) -> None:
        raise InputError("An answer in this part cannot be undone.")

    def finish(self) -> None:
        raise InputError("This part ends after its last pair.")

    def state(self) -> Message:
        version = self.run.version if self.watched else 0
        if self.here:
            deal(self.round)
            rows = list(self.rows())
            if waiting := [row for row in rows if not row.choice]:
                return page_state(
                    version=version + waiting[0].position,
                    pair=self.pair(waiting[0].position, waiting[0].sides),
                    answered=len(rows) - len(waiting),
                    goal=len(rows),
                )
            seats.advance(self.participant, self.step)
        return page_state(version=version + LAST_VERSION, next=self.participant.link)


class BlindPairs(DealtPairs):
    """It waits for the search to end. Models that read the same are not asked about."""

    step = SURVEY

    def rows(self) -> Any:
        return self.round.items.filter(identical=False)

    def state(self) -> Message:
        run = self.run
        if self.here and run.busy and not run.asking:
            notice = self.study.say("finding_last", percent=run.percent // 20 * 20)
            goal = len(TAUS) * len(self.study.rivals)
            return page_state(version=run.version, waiting=True, notice=notice, goal=goal)
        return super().state()


class ListedPairs(DealtPairs):
    step = "listed"

    def rows(self) -> Any:
        return self.round.listed_pairs.all()

    def refresh(self) -> None:
        self.participant.refresh_from_db(fields=["step", "position"])


class SurveyStep(PairsStep):
    """Without a blind survey, it is only the wait for the search to end."""

    path, dialogue = "<int:position>/last-pairs/", BlindPairs
    needs_search = True

    def previewed(self, study: Study) -> bool:
        return study.blind_survey

    def samples(self, visit: Visit, rng: np.random.Generator) -> tuple[list[Sample], int]:
        count = len(TAUS) * len(visit.study.rivals)
        return random_pairs(visit, [""] * count, rng), count


class ListedStep(PairsStep):
    path, dialogue = "<int:position>/listed-pairs/", ListedPairs

    def applies(self, study: Study, part: StudyPart | None) -> bool:
        return bool(part and isinstance(part.subject, ListedSubject) and part.subject.pairs)

    def samples(self, visit: Visit, rng: np.random.Generator) -> tuple[list[Sample], int]:
        part, subject = visit.part, visit.part.subject
        assert isinstance(subject, ListedSubject)
        formulas = [each.formula for each in subject.listing.formulas]
        return [
            (listed_model(part, formulas[a]), listed_model(part, formulas[b]), "")
            for a, b in subject.listing.pairs[: subject.pairs]
        ], subject.pairs
