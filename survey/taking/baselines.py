"""The searches by size and by φ, which are done before anyone is let in."""

import json
import random
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from mlpie.formula import Shown
from mlpie.formula.sampling import random_formula
from mlpie.formula.tree import shown_to_json
from mlpie.preference.numerals import SHOWN_DIGITS
from mlpie.runs.models import Checkpoint, Run
from mlpie.search.engine import Candidate
from survey.models import Baseline, Study, StudyPart
from survey.models.parts import Rival

EVERYDAY = ("add", "sub", "mul", "div", "square", "sqrt")  # The operators of random formulas.


def start_baselines(study: Study) -> None:
    for part in study.parts.all():
        runs: dict[str, Run] = {}
        for condition in study.conditions.all():
            for rival in Rival:
                spec = part.search(condition, study.seed, rival.value)
                alike = json.dumps(spec.to_json())
                if alike not in runs:
                    title = f"{part.name} by {rival.label}, for {study.title}"
                    runs[alike] = Run.start(spec, dataset=part.dataset, title=title)
                part.baselines.create(condition=condition, rival=rival, run=runs[alike])


def baseline_runs(study: Study) -> list[Run]:
    return list(Run.objects.filter(baselines__part__study=study).distinct().order_by("created_at"))


def ready(study: Study) -> bool:
    """Whether an opened study's baselines are found. The first to see so draws the fixed pairs."""
    unfinished = list(study.parts.filter(fixed_pairs__isnull=True))
    if unfinished and any(run.status != Run.Status.DONE for run in baseline_runs(study)):
        return False
    for part in unfinished:
        study.parts.filter(pk=part.pk).update(fixed_pairs=_fixed_pairs(study, part))
    return True


def front_of(run: Run) -> list[Candidate]:
    return Checkpoint.objects.defer("state").get(run=run).candidates


def as_asked(run: Run, candidate: Candidate) -> Shown:
    """Rounded and marked as in the run's own pairs, so that the print gives no source away."""
    return run.problem.present(tuple(f.rounded(SHOWN_DIGITS) for f in candidate.formulas))


def _fixed_pairs(study: Study, part: StudyPart) -> list[list[Any]]:
    """Pairs from the first condition's baselines: those for validation, then those for checks."""
    baselines = Baseline.objects.filter(part=part, condition=study.conditions.first())
    models = {as_asked(b.run, model): None for b in baselines for model in front_of(b.run)}
    count, rng = study.validation_pairs + study.attention_checks, np.random.default_rng(study.seed)
    while len(models) * (len(models) - 1) < 2 * count:  # Fronts can be as small as one model.
        models[random_model(part, part.legend, rng)] = None
    drawn = random.Random(study.seed).sample(list(combinations(models, 2)), count)
    return [[shown_to_json(side) for side in pair] for pair in drawn]


def random_model(part: StudyPart, variables: Iterable[str], rng: np.random.Generator) -> Shown:
    outputs = part.subject.wiring.outputs
    names = [name for name in variables if name not in outputs]
    return tuple(random_formula(rng, names, EVERYDAY, max_depth=3) for _ in outputs or [""])
