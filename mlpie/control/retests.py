"""Try evolved controllers where they never evolved, disturbed, or with a sensor disabled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mlpie.control import evaluation
from mlpie.control.engine import ControlEngine
from mlpie.control.solution import Solution
from mlpie.control.spec import Spec
from mlpie.control.tasks.voxels.task import Voxels
from mlpie.search.algorithms.base import fittest
from mlpie.search.algorithms.population import Member


class RetestKind(NamedTuple):
    title: str
    about: str
    origin: str  # The word between "tested" and the name of a condition.


RETESTS = {
    "transfer": RetestKind(
        "On other tasks and terrain",
        "Its robots try EvoGym’s usual tasks for walkers, and 16 terrains that they never met.",
        "on",
    ),
    "robustness": RetestKind(
        "With noise, delay or a changed parameter",
        "Readings get noise, as a share of their spread, or arrive late; or the physics changes.",
        "with",
    ),
    "sensors": RetestKind(
        "With one sensor disabled",
        "Each sensor in turn reads zero, which shows the ones that the controllers need.",
        "without",
    ),
}
CHANGED_PHYSICS = RETESTS["robustness"]._replace(
    title="With changed physics", about="Gravity, and then friction, go from half to double."
)
BATCH, FEW = 256, 16  # A few controllers get the longer trial of finalists.


def retests_of(spec: Spec) -> dict[str, RetestKind]:
    """The tests that its task has, in the words that fit it."""
    kinds = RETESTS | ({"robustness": CHANGED_PHYSICS} if isinstance(spec.task, Voxels) else {})
    return {name: kind for name, kind in kinds.items() if name in spec.task.retests}


def conditions(spec: Spec, kind: str) -> dict[str, Spec]:
    """The specs of one of the RETESTS, by name."""
    tasks = spec.task.variants(kind) if kind in spec.task.retests else {}
    return {name: replace(spec, task=task) for name, task in tasks.items()}


def entrants(engine: ControlEngine, most: int | None = None) -> dict[str, list[Member]]:
    """The "best" controller, and each archive or the population, up to its ``most`` fittest.

    The search for weighted sums keeps no such rivals.
    """
    groups = {"best": [engine.suggested()] if engine.best() else []}
    groups |= {} if engine.spec.tuned else engine.population.groups()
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
    share = condition.task.confirmation if len(waiting) <= FEW else 1
    for start in range(0, len(waiting), BATCH):
        members = waiting[start : start + BATCH]
        again = evaluation.tried(evaluate, condition, [each.genes for each in members], 0, share)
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
