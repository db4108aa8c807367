"""Making a round's last pairs and tasks, once, before the first of them is asked."""

import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.db.models import Count, Q

from mlpie.formula import Shown
from mlpie.formula.tree import shown_from_json, shown_to_json
from mlpie.runs.models import Pair, Run
from mlpie.search.engine import Candidate
from survey.models import BlindItem, ComprehensionTask, ListedPair, Round, StudyPart
from survey.models.rounds import OWN, DealtItem
from survey.models.study import Rival
from survey.models.subjects import ListedSubject
from survey.stimuli.comprehension import make_task
from survey.stimuli.likeness import shape
from survey.stimuli.matching import Front, Match, Matcher
from survey.stimuli.orders import task_order
from survey.taking.baselines import as_asked, front_of
from survey.taking.fixed_estimators import predict_fixed


class Side(NamedTuple):
    """One of the formulas that a set of tasks is about."""

    source: str
    model: Shown
    seen: int


def deal(round: Round) -> None:
    """Store a round's pairs and tasks, once any search has ended. A failed search gives none."""
    while not round.prepared:
        rng = random.Random(f"survey {round.participant.seed} {round.position}")
        trials: list[DealtItem] = []
        if round.run is None:
            trials = _from_listing(round, rng)
        elif round.run.status == Run.Status.DONE:
            trials = _from_fronts(round, round.run, rng)
        _store(round, trials)


def _store(round: Round, trials: list[Any]) -> None:
    """Unless another tab was quicker. If the donor has withdrawn meanwhile, it stays unprepared."""
    # A withdrawal holds the study's lock too.
    with round.participant.study.locked() if round.donor_id else transaction.atomic():
        if round.donor_id and not Round.objects.filter(pk=round.donor_id).exists():
            round.donor = None
            return
        unprepared = Round.objects.filter(pk=round.pk, prepared=False)
        if unprepared.update(prepared=True, donor=round.donor_id):
            kinds: set[Any] = set(map(type, trials))
            for kind in kinds:
                kind.objects.bulk_create([each for each in trials if isinstance(each, kind)])
    round.prepared = True


def _from_fronts(round: Round, run: Run, rng: random.Random) -> list[DealtItem]:
    study, own = round.participant.study, front_of(run)
    predict_fixed(run.pairs.all())
    rivals = _rival_fronts(round) if own and (study.blind_survey or study.task_sets) else {}
    matcher = Matcher(_shown_before(round))
    asked = matcher.survey(own, rivals if study.blind_survey else {}, rng, fair=study.version > 1)
    trials: list[DealtItem] = []
    for position, (rival, tau, match) in enumerate(asked, 1):
        item = BlindItem(round=round, position=position, rival=rival, tau=tau)
        item.own_side = rng.choice(["left", "right"])
        trials.append(_filled(item, run, match))
    sets = []
    for number in range(study.task_sets if rivals else 0):
        rival, match = matcher.contrast(own, rivals, round.participant.number // 2 + number)
        sides = (OWN, match.own, match.own_seen), (rival, match.other, match.other_seen)
        sets.append((rival, [Side(name, _whole(round, run, m), seen) for name, m, seen in sides]))
    return [*trials, *_tasks(round, sets, rng)]


def _rival_fronts(round: Round) -> dict[str, Front]:
    who = round.participant
    place = {"condition": round.condition_id, "seed": who.number % who.study.pool}
    baselines = round.part.baselines.filter(**place).exclude(rival="")
    fronts = {rival: _lasting_front(pk) for rival, pk in baselines.values_list("rival", "run")}
    if Rival.YOKED in who.study.rivals:
        peers = Round.objects.filter(part=round.part_id, condition=round.condition_id)
        peers = peers.filter(participant__simulated=who.simulated, run__status=Run.Status.DONE)
        by_loans = peers.exclude(participant=who).alias(loans=Count("borrowers"))
        if donor := by_loans.select_related("run").order_by("loans", "-pk").first():
            assert donor.run
            with suppress(ObjectDoesNotExist):
                fronts[Rival.YOKED], round.donor = front_of(donor.run), donor
    return {rival: front for rival, front in fronts.items() if front}


@lru_cache(maxsize=256)
def _lasting_front(run_id: Any) -> Front:
    return front_of(Run(pk=run_id))


def _shown_before(round: Round) -> Iterator[Shown]:
    """Each model as often as the person has been shown it, in any round on this part."""
    rounds = Round.objects.filter(participant=round.participant_id, part=round.part_id)
    pairs = Pair.objects.filter(run__round__in=rounds)
    # The pair that was on the page when they ended the part has no answer.
    last = round.run and round.run.current_pair()
    stopped = round.run and round.run.answered < round.participant.study.max_answers
    shown = Q(answer__isnull=False) | Q(pk=last.pk if last and stopped else 0)
    rows: list[Iterable[Any]] = list(pairs.filter(shown).values_list("left", "right"))
    if round.position > 1:
        rows += BlindItem.objects.filter(round__in=rounds, identical=False).values_list(
            "own", "other"
        )
        rows += ComprehensionTask.objects.filter(round__in=rounds).values_list("formula")
    return (shown_from_json(side) for row in rows for side in row if side)


def _whole(round: Round, run: Run, model: Candidate) -> Shown:
    return as_asked(run, round.part.searched_subject.whole(run.problem, model))


def _filled(item: BlindItem, run: Run, match: Match) -> BlindItem:
    subject = item.round.part.searched_subject
    item.identical, item.own_seen, item.other_seen = match.identical, *match[2:]
    for whose, model in (("own", match.own), ("other", match.other)):
        setattr(item, whose, shown_to_json(as_asked(run, subject.shown(run.problem, model))))
        whole = run.problem.present(subject.whole(run.problem, model))
        values = {"whole": shown_to_json(whole), **subject.scores(run.problem, model)}
        for name, value in values.items():
            setattr(item, f"{whose}_{name}", value)
    return item


def _from_listing(round: Round, rng: random.Random) -> list[DealtItem]:
    """People take the pairs in turn from one shuffled list, so each is asked about as often."""
    subject, who = round.part.subject, round.participant
    assert isinstance(subject, ListedSubject)
    formulas, count = subject.listing.formulas, subject.pairs
    every: list[Sequence[int]] = [*subject.listing.pairs] or [(0,)]
    random.Random(who.study.seed).shuffle(every)
    sets = who.study.task_sets

    def dealt(each: int, offset: int) -> list[Sequence[int]]:
        places = range(min(each, len(every)))
        return [every[(offset + who.number * each + place) % len(every)] for place in places]

    asked = [rng.sample(pair, 2) for pair in rng.sample(dealt(count, 0), count)]
    worked = dealt(sets, len(every) // 2)
    used = {index for pair in (*asked, *worked) for index in pair}
    models = {index: listed_model(round.part, formulas[index].formula) for index in used}
    trials: list[DealtItem] = [
        ListedPair(
            round=round,
            position=position,
            left=shown_to_json(models[a]),
            left_group=formulas[a].group,
            right=shown_to_json(models[b]),
            right_group=formulas[b].group,
        )
        for position, (a, b) in enumerate(asked, 1)
    ]
    seen = Matcher(models[index] for pair in asked for index in pair).seen
    about = [
        ("", [Side(formulas[i].group or "listed", models[i], seen[shape(models[i])]) for i in pair])
        for pair in worked
    ]
    return [*trials, *_tasks(round, about, rng)]


def listed_model(part: StudyPart, formula: Any) -> Shown:
    """With no bars around what is never negative within the variables' ranges."""
    grids, rng = part.grids or part.subject.grids(None), np.random.default_rng(0)
    names = [name for name in formula.variables if name in grids]
    if len(names) < len(formula.variables):
        return (formula,)
    return (formula.marked({name: rng.choice(grids[name], 200) for name in names}),)


def _tasks(
    round: Round, sets: list[tuple[str, list[Side]]], rng: random.Random
) -> list[ComprehensionTask]:
    """A kind that one formula of a set has no task of is left out for the other too."""
    kinds = round.participant.study.task_kinds
    tasks: list[ComprehensionTask] = []
    for number, (rival, sides) in enumerate(sets, 1):
        output = rng.randrange(len(sides[0].model))  # A controller has a formula for each.
        made = {
            kind: [make_task(kind, side.model[output], round.part.grids, rng) for side in sides]
            for kind in kinds
        }
        usable = [kind for kind in kinds if all(made[kind])]
        turn = round.participant.number + round.position + number
        for kind, index in task_order(len(usable), turn) if usable else ():
            if index < len(sides) and (task := made[usable[kind]][index]):
                side = sides[index]
                tasks.append(
                    ComprehensionTask(
                        round=round,
                        position=len(tasks) + 1,
                        set=number,
                        kind=usable[kind],
                        source=side.source,
                        rival=rival,
                        seen=side.seen,
                        formula=shown_to_json(side.model[output : output + 1]),
                        content=asdict(task[0]),
                        solution=task[1],
                    )
                )
    return tasks
