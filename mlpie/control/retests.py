"""Try evolved controllers where they never evolved (thesis 12.4.2), or with a sensor disabled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from mlpie.control import evaluation
from mlpie.control.engine import ControlEngine
from mlpie.control.solution import Solution
from mlpie.control.spec import Spec
from mlpie.search.algorithms.base import fittest
from mlpie.search.algorithms.population import Member

KINDS = {"transfer": "On other tasks and unseen terrain", "sensors": "With one sensor disabled"}
BATCH = 256


def conditions(spec: Spec, kind: str) -> dict[str, Spec]:
    """The specs of one of the KINDS of test, by name."""
    tasks = spec.task.transfers() if kind == "transfer" else spec.task.impairments()
    return {name: replace(spec, task=task) for name, task in tasks.items()}


def entrants(engine: ControlEngine, most: int | None = None) -> dict[str, list[Member]]:
    """The "best" controller, and each archive or the population, up to its ``most`` fittest."""
    best = engine.best()
    groups = {"best": [best] if best else []} | engine.population.groups()
    return {name: fittest(group, most or len(group)) for name, group in groups.items() if group}


def retest(
    condition: Spec,
    groups: Mapping[str, Sequence[Member]],
    evaluate: evaluation.Evaluate = evaluation.evaluate,
) -> dict[str, dict[str, Any]]:
    """For each group, who does best now: the "reward", the one "before", and a "detail" to play.

    A controller that is in several groups is evaluated once.
    """
    waiting = list({member.key: member for group in groups.values() for member in group}.values())
    rewards: dict[str, float] = {}
    for start in range(0, len(waiting), BATCH):
        members = waiting[start : start + BATCH]
        again = evaluation.tried(evaluate, condition, [each.genes for each in members], seed=0)
        rewards |= {old.key: new.reward for old, new in zip(members, again, strict=True)}
    winners = {
        name: max(group, key=lambda member: rewards[member.key]) for name, group in groups.items()
    }
    return {
        name: {
            "reward": rewards[winner.key],
            "before": winner.reward,
            "detail": Solution(condition, winner.genes).detail(),
        }
        for name, winner in winners.items()
    }
