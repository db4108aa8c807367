"""A participant at the comparison page: first a table's pairs, then its blind survey."""

from typing import Any, Self

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from mlpie.errors import InputError
from mlpie.runs.models import LEARN, Pair, Run
from survey.comparison.dialogue import Message, describe_pair, page_state
from survey.comparison.session import RunSession
from survey.models import ATTENTION, BlindItem, Participant, Round
from survey.models.parts import Rival
from survey.models.study import TAUS
from survey.taking import extras, seats
from survey.taking.steps.blind import survey_items

Step = Participant.Step

STALE = "That pair is no longer the one being asked."
SIDES = {"left": "A", "right": "B"}
SURVEY_ITEMS = len(TAUS) * len(Rival)


def instruction_for(side: str) -> str:
    """What an attention check says. It is an explicit instruction, never a test of memory."""
    return side and f"To show that you are reading, choose formula {SIDES[side]} this time."


class RoundSession(RunSession):
    """Its address names the round, so that a message sent again never reaches the next one."""

    step: Participant.Step
    by_account = False

    def __init__(self, round: Round) -> None:
        super().__init__(round.run)
        self.round, self.position = round, round.position
        self.table = round.table
        self.participant = round.participant
        self.study = round.participant.study

    @classmethod
    def open(cls, user: Any, session: Any, **route: Any) -> Self:
        rounds = Round.objects.select_related("run", "table", "participant__study")
        rounds = rounds.defer("participant__study__protocol")
        mine = {"participant__token": route["token"], "position": route["position"]}
        return cls(get_object_or_404(rounds, **mine))

    @property
    def here(self) -> bool:
        return (self.participant.step, self.participant.position) == (
            self.step,
            self.round.position,
        )

    def rests(self, state: Message) -> bool:
        return state["pair"] is not None

    def next_url(self) -> str:
        return self.participant.link

    def _shown(self, pair_id: int, left: Any, right: Any, instruction: str = "") -> Message:
        table = self.table
        return describe_pair(pair_id, left, right, table.legend, instruction, table.wiring)


class Comparisons(RoundSession):
    step = Step.COMPARING

    def __init__(self, round: Round) -> None:
        super().__init__(round)
        seed = f"extras {self.participant.seed} {round.position}"
        self.extras = extras.plan(self.study, len(self.table.fixed_pairs or []), seed)
        self.least = self.study.min_answers + len(self.extras)
        self.most = self.study.max_answers + len(self.extras)

    def answer(self, pair_id: int, choice: str, **timing: int | None) -> None:
        run = self.run
        if not self.here and not run.answers.filter(pair_id=pair_id).exists():
            raise InputError(STALE)
        with transaction.atomic():
            run.answer(pair_id, choice, **timing)
            extras.follow_answer(run, self.table, self.extras)
            if run.answered >= self.study.max_answers:
                self._close()
        seats.touch(self.participant)
        if self.here and not self.participant.seated:
            seats.queue(self.participant, self.step)

    def undo(self, pair_id: int) -> None:
        if self.here:
            self.run.undo(pair_id)

    def finish(self) -> None:
        with transaction.atomic():
            self.run.refresh_from_db(from_queryset=Run.objects.select_for_update())
            if self.here and not self._may_finish(self.run.current_pair()):
                raise InputError(f"Please answer at least {self.least} pairs.")
            self._close()
        seats.touch(self.participant)

    def _may_finish(self, pair: Pair | None) -> bool:
        """Nobody is held by a search that has failed or has no pair left."""
        run = self.run
        stuck = not run.listening or (pair is None and not run.busy)
        return stuck or run.answered >= self.study.min_answers

    def _close(self) -> None:
        if self.here:
            self.run.finish()
            self.participant.move(self.step, step=Step.SURVEY)

    def state(self) -> Message:
        run = self.run
        if not self.here or not run.asking:
            self.participant.refresh_from_db(fields=["step", "position"])
        if not self.here:
            return page_state(version=run.version, next=self.next_url())
        pair = run.current_pair() if run.listening else None
        last = run.last_answer() if run.listening else None
        # The count includes the extra pairs, or its standing still would give them away.
        reached = run.answered + (pair is None or pair.purpose == LEARN)
        return page_state(
            version=run.version,
            pair=pair and self.describe(pair),
            waiting=pair is None and run.busy,
            notice="" if pair else self.notice(),
            answered=run.answered + sum(place <= reached for place in self.extras),
            goal=self.least,
            undo=last and last.pair_id,
            can_finish=self._may_finish(pair),
        )

    def describe(self, pair: Pair) -> Message:
        instruction = instruction_for(pair.expected if pair.purpose == ATTENTION else "")
        return self._shown(pair.pk, pair.left, pair.right, instruction)

    def notice(self) -> str:
        if not self.run.listening:
            return "Something went wrong on our side. Your answers are stored. End this part."
        if not self.run.busy:
            return "There are no more pairs. Please end this part."
        return "Finding the next pair…" if self.run.slices else "Finding the first formulas…"


class BlindSurvey(RoundSession):
    """It waits for the search to end, and then asks each item that is not identical."""

    step = Step.SURVEY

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
            self._leave()
            return page_state(version=run.version + SURVEY_ITEMS, next=self.next_url())
        answered = len(asked) - len(left)
        return page_state(
            version=run.version + answered,
            pair=self._describe_item(left[0]),
            answered=answered,
            goal=len(asked),
        )

    def _describe_item(self, item: BlindItem) -> Message:
        left, right = (item.own, item.other) if item.own_side == "left" else (item.other, item.own)
        return self._shown(item.position, left, right)

    def _leave(self) -> None:
        position = self.round.position
        if position < self.study.tables.count():
            seats.queue(self.participant, self.step, position=position + 1)
        else:
            now = timezone.now()
            self.participant.move(
                self.step, step=Step.DONE, seated=False, seen_at=now, finished_at=now
            )
