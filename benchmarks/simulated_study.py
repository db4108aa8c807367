"""A finished study, written straight into the database, for the review's benchmark and tests.

Simulated people judge random formulas. No search runs, and the predictions are made up: they
lean towards the person's hidden score more with each answer.
"""

import math
import random
from datetime import timedelta
from itertools import product
from typing import Any

import numpy as np
from django.db import transaction
from django.utils import timezone

from mlpie.formula.sampling import random_formula
from mlpie.preference.people import KINDS, Person
from mlpie.problems.tables.spec import TableSpec
from mlpie.runs.models import LEARN, Answer, Dataset, Pair, Run
from survey.models import (
    ATTENTION,
    REPEAT,
    VALIDATION,
    BlindItem,
    ComprehensionTask,
    Participant,
    Round,
    Study,
)
from survey.stimuli.comprehension import KINDS as TASK_KINDS
from survey.taking.fixed_estimators import predict_fixed

VARIABLES = ("rooms", "age", "tax", "crime", "distance")
OPERATORS = ("add", "sub", "mul", "div", "log", "square", "max")
EXTRAS = {3: VALIDATION, 5: ATTENTION, 7: REPEAT, 9: VALIDATION, 0: REPEAT}  # By place, modulo 25.
MIRRORED = {"left": "right", "right": "left", "tie": "tie"}


def empty_study(owner: Any, answers: int = 30) -> Study:
    """An open study of two tables and two conditions."""
    study = Study.objects.create(
        title="Which formulas do people find easy?",
        status=Study.Status.OPEN,
        opened_at=timezone.now(),
        max_answers=answers,
        rivals=["size", "phi"],
        baseline_seeds=5,
        id_parameter="PROLIFIC_PID",
        completion_code="C0DE",
        completion_url="https://recruiter.example/done?cc=C0DE",
    )
    study.owners.add(owner)
    study.questions.create(text="What do you study?", kind="text")
    for name in ("Boston", "Heating"):
        dataset = Dataset.objects.create(owner=owner, title=name, rows=500)
        study.parts.create(dataset=dataset, name=name, spec=TableSpec("y", VARIABLES).to_json())
    study.conditions.create(name="Bayesian", estimator={"name": "bayes"})
    study.conditions.create(name="The thesis's network", estimator={"name": "thesis"})
    study.protocol = study.describe()
    study.save()
    return study


def new_round(person: Participant, table: Any, position: int, answered: int = 0) -> Round:
    run = Run.objects.create(
        asking=False, attended=False, budget=1, status=Run.Status.DONE, answered=answered
    )
    return person.rounds.create(position=position, part=table, condition=person.condition, run=run)


@transaction.atomic
def fill_study(study: Study, people: int, answers: int, seed: int = 0) -> None:
    """Add people who give ``answers`` each on average. One in ten rushes and clicks left."""
    rng, draw = random.Random(seed), np.random.default_rng(seed)
    formulas = [random_formula(draw, VARIABLES, OPERATORS) for _ in range(200)]
    stored = [[formula.to_json()] for formula in formulas]
    conditions, tables = list(study.conditions.all()), list(study.parts.all())
    for number in range(people):
        person = study.participants.create(
            recruiter_id=f"{rng.getrandbits(96):024x}",
            condition=conditions[number % len(conditions)],
            order=number // 2 % 2,
            number=number // len(conditions),
            consented_at=timezone.now() - timedelta(hours=1),
            consent_version=study.consent_version,
            responses={"q1": rng.choice(["Physics", "Economics", "History"])},
            step="done",
            finished_at=timezone.now() + timedelta(minutes=15),
        )
        scores = Person(rng.choice(KINDS), number).score(formulas)
        judge = _Judge(rng, stored, (scores / scores.std()).tolist(), number)
        swing = rng.randint(-answers // 6, answers // 6)
        for position, table in enumerate(tables[:: 1 - 2 * person.order], 1):
            count = answers // len(tables) + swing * (-1) ** position
            learnt = sum(place % 25 not in EXTRAS for place in range(1, count + 1))
            each = new_round(person, table, position, learnt)
            assert each.run
            judge.compare(each.run, count)
            judge.survey(each)
            judge.work(each, study.task_sets)
    predict_fixed(Pair.objects.filter(run__round__participant__study=study))


class _Judge:
    def __init__(
        self, rng: random.Random, stored: list[Any], scores: list[float], number: int
    ) -> None:
        self.rng, self.stored, self.scores = rng, stored, scores
        self.careless = number % 10 == 9
        self.learning = 0.04 if number % 2 else 0.2  # The first condition learns faster.

    def choose(self, left: int, right: int) -> str:
        gap = self.scores[left] - self.scores[right] + self.rng.gauss(0, 0.4)
        return "left" if self.careless or gap > 0.05 else "right" if gap < -0.05 else "tie"

    def think(self, place: int) -> int:
        usual = 500 if self.careless else 3000 + 9000 / (1 + place / 3)
        return round(usual * self.rng.lognormvariate(0, 0.4))

    def compare(self, run: Run, count: int) -> None:
        rng, answers, number = self.rng, [], 1
        latest = (0, 0, "")
        for place in range(1, count + 1):
            purpose = EXTRAS.get(place % 25, LEARN)
            left, right = latest[1::-1] if purpose == REPEAT else rng.sample(range(200), 2)
            choice = self.choose(left, right)
            gap = (self.scores[left] - self.scores[right]) * (0.5 + self.learning * min(place, 40))
            pair = Pair(run=run, number=number, purpose=purpose)
            pair.left, pair.right = self.stored[left], self.stored[right]
            pair.prediction = (1 + math.tanh((gap + rng.gauss(0, 1)) / 3)) / 2
            if purpose == LEARN:
                latest, number = (left, right, choice), number + 1
            elif purpose == REPEAT:
                pair.expected, pair.repeats = MIRRORED[latest[2]], number - 1
            elif purpose == ATTENTION:
                pair.expected = rng.choice(["left", "right"])
                choice = choice if self.careless else pair.expected
            timing = {"think_ms": self.think(place), "wait_ms": round(rng.expovariate(1 / 60))}
            blurs = int(rng.random() < 0.03)
            answers.append(Answer(run=run, pair=pair, choice=choice, blurs=blurs, **timing))
        Pair.objects.bulk_create(answer.pair for answer in answers)
        Answer.objects.bulk_create(answers)

    def survey(self, each: Round) -> None:
        rng, items = self.rng, []
        for position, (tau, rival) in enumerate(
            [(5, "size"), (5, "phi"), (25, "size"), (25, "phi")]
        ):
            found = rng.sample(range(200), 1 + (rng.random() < 4 * self.learning))
            own, identical = max(found, key=self.scores.__getitem__), rng.random() < 0.1
            other = own if identical else rng.randrange(200)
            side = rng.choice(["left", "right"])
            item = BlindItem(round=each, position=position + 1, tau=tau, rival=rival, own_side=side)
            item.own, item.other, item.identical = self.stored[own], self.stored[other], identical
            item.own_r2 = item.other_r2 = rng.uniform(0.6, 0.85)
            if not identical:
                item.choice = self.choose(*((own, other) if side == "left" else (other, own)))
                item.answered_at, item.think_ms = timezone.now(), self.think(1)
            items.append(item)
        BlindItem.objects.bulk_create(items)

    def work(self, each: Round, sets: int) -> None:
        """Tasks without content. They are right, and quick, more often on their own models."""
        rng = self.rng
        tasks: list[ComprehensionTask] = []
        for number in range(1, sets + 1):
            rival = rng.choice(["size", "phi"])
            for kind, source in product(TASK_KINDS, ("own", rival)):
                task = ComprehensionTask(
                    round=each, set=number, kind=kind, source=source, rival=rival
                )
                task.formula, task.content, task.seen = rng.choice(self.stored), {}, 0
                task.solution, task.confidence = 0, rng.randint(1, 4)
                task.response = int(rng.random() < (0.2 if source == "own" else 0.3))
                task.think_ms = self.think(1) * (2 if source == "own" else 3)
                task.answered_at, task.position = timezone.now(), len(tasks) + 1
                tasks.append(task)
        ComprehensionTask.objects.bulk_create(tasks)
