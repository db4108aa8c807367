"""The one kernel: it runs every pack of a batch for some control steps."""

# Taichi reads the kernel's annotations as objects, so they are not postponed in this module.
from collections.abc import Callable, Sequence
from typing import Any

import taichi as ti

from simulator.constants import SUBSTEPS_PER_STEP
from simulator.kernels.contact import add_contact_forces
from simulator.kernels.control import Brains, control
from simulator.kernels.integration import clear_anchors, integrate
from simulator.kernels.measures import measure
from simulator.kernels.memory import Launch, Pack
from simulator.kernels.neighbours import look_around
from simulator.kernels.progress import (
    choose_goal,
    follow_robots,
    judge_step,
    stop_unstable,
    write_log,
)
from simulator.kernels.sensing import feel
from simulator.kernels.strain import is_due, limit_rigid_strain, limit_strain
from simulator.kernels.values import Value, any_lane, inline
from simulator.records import Layout


@inline
def substep(pack: Pack) -> None:
    if pack.leader:
        stop_unstable(pack)
        add_contact_forces(pack)
    pack.sync()
    for number in range(pack.islands.count):
        island = pack.islands[number]
        travel = integrate(pack, island)
        if is_due(pack, island):
            limit_strain(pack, island, travel)
            if pack.leader:
                limit_rigid_strain(pack, island)
        clear_anchors(pack, island)


@inline
def run_pack(pack: Pack, brains: Brains, steps: Value) -> None:
    """Row 0 of the log is the state that the pack is in, and row k the state k steps later."""
    for row in range(steps + 1):
        for count in range(0 if row > 0 else SUBSTEPS_PER_STEP - 1, SUBSTEPS_PER_STEP):
            if row > 0:
                substep(pack)
            look_around(pack, count == SUBSTEPS_PER_STEP - 1)
        feel(pack)

        if pack.leader:
            measure(pack)
            for lane in range(pack.lanes):
                if pack.status.lane(lane).active > 0.0:
                    choose_goal(pack, lane, row > 0)
                    write_log(pack, lane, row)
                    if row > 0:
                        judge_step(pack, lane)
            follow_robots(pack)
        pack.sync()

        if (row == steps) | ~any_lane(pack.status.active > 0.0):
            break
        for lane in range(pack.lanes):
            if pack.status.lane(lane).active > 0.0:  # noqa: SIM102 (an idle lane has no robot)
                if pack.robot(lane).steps % pack.robot(lane).period == 0:
                    control(pack, lane, brains)
        pack.sync()


def build(layout: Layout, kernels: Sequence[Callable]) -> Callable[..., None]:
    """The kernel with these brains' kernels in it. One compilation serves batches of every size."""
    brains = Brains(kernels)
    real = ti.types.vector(layout.lanes, ti.f32) if layout.lanes > 1 else ti.f32
    Lanes: Any = ti.types.ndarray(real, 1)
    Array: Any = ti.types.ndarray()

    @ti.kernel
    def run_packs(  # type: ignore[no-untyped-def]  # noqa: ANN202 (Taichi refuses "-> None")
        ints: Array,
        reals: Lanes,
        blocks: Array,
        robots: Array,
        plans: Array,
        numbers: Array,
        ground: Array,
        log: Array,
        frames: Array,
        steps: int,
    ):
        ti.loop_config(block_dim=layout.team)
        for thread in range(blocks.shape[0] * layout.team):
            launch = Launch(ints, reals, blocks, robots, plans, numbers, ground, log, frames)
            run_pack(Pack(launch, layout, thread), brains, steps)

    return run_packs
