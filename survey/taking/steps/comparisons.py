"""A participant at the comparison page, answering the pairs that steer their search."""

from typing import Any, Self

from django.db import transaction
from django.shortcuts import get_object_or_404

from mlpie.errors import InputError
from mlpie.runs.models import LEARN, Pair, Run
from survey.comparison.dialogue import Message, describe_pair, page_state
from survey.comparison.session import RunSession
from survey.models import ATTENTION, Participant, Round
from survey.taking import extras, seats
from survey.taking.steps.base import PairsStep, Visit

STALE = "That pair is no longer the one being asked."
SIDES = {"left": "A", "right": "B"}


def instruction_for(side: str) -> str:
    """What an attention check says. It is an explicit instruction, never a test of memory."""
    return side and f"To show that you are reading, choose formula {SIDES[side]} this time."


class RoundSession(RunSession):
    """Its address names the round, so that a message sent again never reaches the next one."""

    step: str
    by_account = False

    def __init__(self, round: Round) -> None:
        super().__init__(round.run)
        self.round, self.position = round, round.position
        self.part = round.part
        self.participant = round.participant
        self.study = round.participant.study

    @classmethod
    def open(cls, user: Any, session: Any, **route: Any) -> Self:
        who = get_object_or_404(Participant.objects.with_token(route["token"]))
        rounds = who.rounds.select_related("run", "part")
        return cls(get_object_or_404(rounds, position=route["position"]))

    @property
    def here(self) -> bool:
        return (self.participant.step, self.participant.position) == (self.step, self.position)

    def rests(self, state: Message) -> bool:
        return state["pair"] is not None

    def next_url(self) -> str:
        return self.participant.link

    def _shown(self, pair_id: int, left: Any, right: Any, instruction: str = "") -> Message:
        part = self.part
        return describe_pair(pair_id, left, right, part.legend, instruction, part.subject.wiring)


class Comparisons(RoundSession):
    step = "comparing"

    def __init__(self, round: Round) -> None:
        super().__init__(round)
        seed = f"extras {self.participant.seed} {round.position}"
        self.extras = extras.plan(self.study, len(self.part.fixed_pairs or []), seed)
        self.least = self.study.min_answers + len(self.extras)
        self.most = self.study.max_answers + len(self.extras)

    def answer(self, pair_id: int, choice: str, **timing: int | None) -> None:
        run = self.run
        if not self.here and not run.answers.filter(pair_id=pair_id).exists():
            raise InputError(STALE)
        with transaction.atomic():
            run.answer(pair_id, choice, **timing)
            extras.follow_answer(run, self.part, self.extras)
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
            seats.advance(self.participant, self.step)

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


class ComparingStep(PairsStep):
    path, dialogue = "<int:position>/pairs/", Comparisons

    def outline(self, visit: Visit) -> tuple[list[str], int]:
        study, hints = visit.study, []
        planned = extras.plan(study, 1, "preview")
        for number in range(1, study.max_answers + 1):
            hints += [instruction_for(planned[number].wanted), ""] if number in planned else [""]
        return hints, study.min_answers + study.extra_pairs
