"""The conditions of a voxel robot's tests, as changes to its task's options."""

from itertools import product
from typing import Any

from mlpie.control.tasks.base import UNCHANGED
from mlpie.control.tasks.voxels.surroundings import OWN_OPTIONS, Surroundings
from simulator.tasks import MAX_FRICTION, MAX_GRAVITY

Changes = dict[str, dict[str, Any]]

# Of EvoGym's tasks, those on which a walker's transfer is usually tried.
TRAVELS = ("Walker-v0", "BridgeWalker-v0", "Carrier-v0", "PlatformJumper-v0", "CaveCrawler-v0")
# Sixteen unseen terrains, as (kind, height, spacing). None rises: a step up is a whole voxel,
# which stops nearly every walker at the same place, and so tells none of them apart.
UNSEEN = (
    *product(("downhill",), (1,), (5, 8, 10, 15, 20, 30)),
    *product(("cracked", "broken"), (1,), (5, 8, 10, 15, 20)),
)
FACTORS = (0.5, 0.8, 1.25, 2.0)


def elsewhere(here: Surroundings) -> Changes:
    """Other tasks and unseen terrains, each with its own reward."""
    changes: Changes = {name: {"world": name, "steps": 0} for name in TRAVELS if name != here.world}
    for number, (kind, height, spacing) in enumerate(UNSEEN, 1):
        changes[f"{kind} {height}/{spacing}"] = {
            "world": kind,
            "terrain_height": height,
            "terrain_spacing": spacing,
            "terrain_seed": here.terrain_seed ^ number,
        }
    plain = {name: Surroundings.options()[name].default for name in OWN_OPTIONS} | {"reward": ""}
    return {name: plain | change for name, change in changes.items()}


def other_physics(here: Surroundings) -> Changes:
    changes: Changes = {UNCHANGED: {}}
    for name, most in (("gravity", MAX_GRAVITY), ("friction", MAX_FRICTION)):
        values = {factor: getattr(here, name) * factor for factor in FACTORS}
        changes |= {f"{name} × {k:g}": {name: v} for k, v in values.items() if 0 < v <= most}
    return changes
