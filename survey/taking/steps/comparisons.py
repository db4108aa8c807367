"""A participant at the comparison page, answering the pairs that steer their search."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Self

import numpy as np
from django.db import transaction
from django.http import Http404
from django.shortcuts import get_object_or_404

from mlpie.errors import InputError
from mlpie.runs.models import LEARN, Pair, Run
from survey.comparison.dialogue import Message, page_state
from survey.models import ATTENTION, Participant, Round, Study
from survey.models.participant import COMPARING
from survey.taking import extras, seats
from survey.taking.baselines import random_model
from survey.taking.steps.base import PairsStep, ParticipantDialogue, Sample, Visit

SIDES = {"left": "A", "right": "B"}


def instruction_for(study: Study, side: str) -> str:
    """What an attention check says. It is an explicit instruction, never a test of memory."""
    return side and study.say("check", side=SIDES[side])


class RoundDialogue(ParticipantDialogue):
    """Its address names the round, so that a message sent again never reaches the next one."""

    step: str

    def __init__(self, round: Round) -> None:
        self.round, self.part, self.participant = round, round.part, round.participant
        self.study = round.participant.study
        self.watched = round.run_id is not None
        self.key = round.run_id or self.participant.token

    @classmethod
    def open(cls, user: Any, session: Any, **route: Any) -> Self:
        who = Participant.with_key(route["token"])
        if (cls.step, route["position"]) not in (tuple(stop[:2]) for stop in who.route):
            raise Http404
        rounds = who.rounds.select_related("run", "part")
        return cls(get_object_or_404(rounds, position=route["position"]))

    @property
    def run(self) -> Run:
        assert self.round.run
        return self.round.run

    @property
    def here(self) -> bool:
        who = self.participant
        return (who.step, who.position) == (self.step, self.round.position)

    def refresh(self) -> None:
        self.run.refresh_from_db()

    def rests(self, state: Message) -> bool:
        return state["pair"] is not None

    def pair(self, pair_id: int, sides: Iterable[Any], instruction: str = "") -> Message:
        return self.shown(pair_id, sides, self.part.legend, self.part.subject.wiring, instruction)


class Comparisons(RoundDialogue):
    step = COMPARING

    def __init__(self, round: Round) -> None:
        super().__init__(round)
        seed = f"extras {self.participant.seed} {round.position}"
        self.extras = extras.plan(self.study, len(self.part.fixed_pairs or []), seed)
        self.least = self.study.min_answers + len(self.extras)
        self.most = self.study.max_answers + len(self.extras)

    def answer(self, pair_id: int, choice: str, **timing: int | None) -> None:
        run = self.run
        if not self.here and not run.answers.filter(pair_id=pair_id).exists():
            raise InputError("They have left this step.")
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
            return page_state(version=run.version, next=self.participant.link)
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
        wanted = pair.expected if pair.purpose == ATTENTION else ""
        return self.pair(pair.pk, (pair.left, pair.right), instruction_for(self.study, wanted))

    def notice(self) -> str:
        if not self.run.listening:
            return self.study.say("failed")
        if not self.run.busy:
            return self.study.say("no_more_pairs")
        return self.study.say("finding_next" if self.run.slices else "finding_first")


class ComparingStep(PairsStep):
    path, dialogue = "<int:position>/pairs/", Comparisons
    needs_search = True

    def samples(self, visit: Visit, rng: np.random.Generator) -> tuple[list[Sample], int]:
        study, hints = visit.study, []
        planned = extras.plan(study, 1, "preview")
        for number in range(1, study.max_answers + 1):
            hints += [instruction_for(study, planned[number].wanted)] if number in planned else []
            hints.append("")
        return random_pairs(visit, hints, rng), study.min_answers + study.extra_pairs


def random_pairs(visit: Visit, hints: list[str], rng: np.random.Generator) -> list[Sample]:
    draw = partial(random_model, visit.part, visit.part.subject.legend(), rng)
    return [(draw(), draw(), hint) for hint in hints]
