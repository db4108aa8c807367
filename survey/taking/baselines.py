"""The searches by size and by φ, which are done before anyone is let in.

One search can be lucky. So each baseline is a pool of searches, which people take in turn.
"""

import json
import random
from collections.abc import Iterable
from itertools import combinations, product
from typing import Any

import numpy as np

from mlpie.formula import Shown
from mlpie.formula.sampling import random_formula
from mlpie.formula.tree import shown_to_json
from mlpie.preference.numerals import SHOWN_DIGITS
from mlpie.runs.models import Checkpoint, Run
from mlpie.search.engine import Candidate
from survey.models import Study, StudyPart
from survey.models.study import Rival
from survey.stimuli.likeness import shape

EVERYDAY = ("add", "sub", "mul", "div", "square", "sqrt")  # The operators of random formulas.


def start_baselines(study: Study, part: StudyPart) -> None:
    conditions, runs = list(study.conditions.all()), {}
    rivals = [rival for rival in study.rivals if rival != Rival.YOKED]
    pool = range(study.pool if study.blind_survey or study.task_sets else 0)
    for condition, rival, place in [(conditions[0], "", 0), *product(conditions, rivals, pool)]:
        seed = (study.seed + (place + 1 if rival else 0)) % 2**31
        spec = part.search(condition, seed, rival or Rival.PHI.value)
        alike = json.dumps(spec.to_json())
        if alike not in runs:
            title = f"{part.name} by {spec.estimator.name}, seed {seed}, for {study.title}"
            runs[alike] = Run.start(spec, dataset=part.dataset, title=title)
        part.baselines.create(condition=condition, rival=rival, seed=place, run=runs[alike])


def baseline_runs(study: Study) -> list[Run]:
    return list(Run.objects.filter(baselines__part__study=study).distinct().order_by("created_at"))


def ready(study: Study) -> bool:
    """Whether an opened study's baselines are found. The first to see so draws the fixed pairs."""
    unfinished = list(study.parts.filter(fixed_pairs__isnull=True))
    searching = Run.objects.filter(baselines__part__study=study).exclude(status=Run.Status.DONE)
    if unfinished and searching.exists():
        return False
    for part in unfinished:
        # The first protocol had no search for this alone, and took the first condition's rivals.
        sources = part.baselines.filter(condition=study.conditions.first())
        runs = [baseline.run for baseline in sources.filter(rival="") or sources]
        subject, problem = part.searched_subject, runs[0].problem
        outputs = subject.outputs(problem)
        part.outputs, part.legend = list(outputs), part.legend | outputs
        found = {"grids": subject.grids(problem), "outputs": part.outputs, "legend": part.legend}
        study.parts.filter(pk=part.pk).update(fixed_pairs=_fixed_pairs(part, runs), **found)
    return True


def front_of(run: Run) -> list[Candidate]:
    return Checkpoint.objects.only("front").get(run=run).candidates


def as_asked(run: Run, model: Shown) -> Shown:
    """Rounded and marked as in the run's own pairs, so that the print gives no source away."""
    return run.problem.present(tuple(formula.rounded(SHOWN_DIGITS) for formula in model))


def _fixed_pairs(part: StudyPart, runs: list[Run]) -> list[list[Any]]:
    """Those for validation, then those for checks."""
    study = part.study
    models = {shape(m.formulas): as_asked(run, m.formulas) for run in runs for m in front_of(run)}
    count, rng = study.validation_pairs + study.attention_checks, np.random.default_rng(study.seed)
    while len(models) * (len(models) - 1) < 2 * count:  # Fronts can be as small as one model.
        model = random_model(part, part.legend, rng)
        models.setdefault(shape(model), model)
    drawn = random.Random(study.seed).sample(list(combinations(models.values(), 2)), count)
    return [[shown_to_json(side) for side in pair] for pair in drawn]


def random_model(part: StudyPart, variables: Iterable[str], rng: np.random.Generator) -> Shown:
    outputs = part.outputs or part.subject.wiring.outputs
    names = [name for name in variables if name not in outputs]
    return tuple(random_formula(rng, names, EVERYDAY, max_depth=3) for _ in outputs or [""])
