"""The blind survey's pairs (thesis, 8.5.5)."""

import random

from mlpie.formula.tree import shown_to_json
from mlpie.preference.percentile import at_percentile, closest_in_quality
from mlpie.problems.tables.problem import TableProblem
from mlpie.regression.model import Model
from mlpie.regression.report import Scores
from mlpie.runs.models import Run
from mlpie.runs.problem import Problem
from mlpie.runs.templatetags.formulas import mathml
from mlpie.search.engine import Candidate
from survey.models import BlindItem, Round
from survey.models.study import TAUS
from survey.taking.baselines import as_asked, front_of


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
    problem = run.problem
    rng = random.Random(f"survey {person.seed} {round.position}")
    own_front = front_of(run)
    items = []
    for baseline in round.table.baselines.filter(condition=person.condition_id):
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
                **_scores(problem, "own", own),
                **_scores(problem, "other", other),
                own_side=rng.choice(["left", "right"]),
                identical=_on_screen(mathml(sides[0])) == _on_screen(mathml(sides[1])),
            )
            items.append(item)
    rng.shuffle(items)
    for position, item in enumerate(items, 1):
        item.position = position
    return items


def _on_screen(markup: str) -> str:
    """Two trees may print alike, as (a + b) + c and a + (b + c) do. Only the alttext differs."""
    return markup.partition(">")[2]


def _scores(problem: Problem, whose: str, candidate: Candidate) -> dict[str, float | None]:
    if not isinstance(problem, TableProblem):
        return {f"{whose}_reward": candidate.quality}
    model = Model(candidate.formulas[0], candidate.detail["intercept"], candidate.detail["slope"])
    held_out = Scores.of(problem.test, model.predict(problem.test.columns))
    return {f"{whose}_r2": candidate.quality, f"{whose}_test_r2": held_out.r2}
