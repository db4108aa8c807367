"""The tables that the host fills and the kernels work on.

Robots are simulated in *packs*. On a CPU, a pack has one robot in each lane of the vector
registers, and every real number below is stored once for each lane. The whole numbers, which say
what is joined to what, are shared: a pack has every point, spring and voxel that any of its robots
has, and a robot's lane gives the ones that it lacks no stiffness, mobility or surface.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from simulator.quantities import QUANTITIES

PLANAR = 2  # the width of a column that holds x and y
WORD_BITS = 30  # members of a set that one whole number holds, leaving its sign alone
RUN_POINTS = 6  # consecutive points that a survey passes over at once; it divides WORD_BITS
MAX_ARRAY_LENGTH = 1 << 30  # the kernels index with 32 bits


@dataclass(frozen=True)
class Layout:
    """How packs map to hardware."""

    lanes: int  # robots in a pack
    team: int  # threads that share the work on a pack


@dataclass(frozen=True, eq=False)
class Record:
    """The columns of a table, each with its width."""

    ints: dict[str, int] = field(default_factory=dict)
    reals: dict[str, int] = field(default_factory=dict)

    def start(self, column: str) -> int:
        """Where a column starts among the whole numbers, or among the reals, of a row."""
        columns = self.ints if column in self.ints else self.reals
        return sum(list(columns.values())[: list(columns).index(column)])


@cache
def int_dtype(record: Record) -> np.dtype:
    return np.dtype([(name, np.int32, _shape(width)) for name, width in record.ints.items()])


@cache
def real_dtype(record: Record, lanes: int) -> np.dtype:
    columns = record.reals.items()
    return np.dtype([(name, np.float32, (*_shape(width), lanes)) for name, width in columns])


def _shape(width: int) -> tuple[int, ...]:
    return (width,) if width > 1 else ()


# With 16 reals of 16 lanes, a column always has the same address modulo 1 kB. The processor tells
# addresses apart by their low bits, so reading one column then never waits for a write to another.
POINT = Record(
    ints={"near_plane": 1},  # whether any lane may reach the plane y = 0 before the next survey
    reals={
        "position": PLANAR,  # relative to the lane's origin
        "velocity": PLANAR,
        "velocity_2": PLANAR,  # at Runge-Kutta stages 2 and 3
        "velocity_3": PLANAR,
        "pull": PLANAR,  # sums over the point's springs; zero between stages
        "next_pull": PLANAR,
        "contact": PLANAR,  # force
        "moved": PLANAR,  # in the last substep, strain limiting included
    },
)
POINT_DETAIL = Record(
    reals={
        "position_error": PLANAR,  # what rounding has left out of the position
        "surveyed_at": PLANAR,  # the position when neighbours were last listed
        "mobile": 1,  # 1 or 0
        "outer": 1,  # 1 for a corner of a surface voxel; no other point makes a contact
        "robot_share": 1,  # weight in the robot's centre of mass
        "package_share": 1,
        "first_offset": PLANAR,  # from the robot's centre of mass, before the first step
        "owners": 4,  # the surface voxel of which this is corner k, or -1
    },
)
POINT_RUN = Record(reals={"low": PLANAR, "high": PLANAR})  # the bounding box of RUN_POINTS points
SPRING = Record(
    ints={"start": 1, "end": 1},
    reals={"stiffness": 1, "goal": 1, "inverse_length": 1},
)
GROUP = Record(  # a range of springs of one length; for a team, springs that share no point
    ints={"first": 1, "last": 1}, reals={"natural_length": 1}
)
# Points that no spring joins to any others. They do a whole substep while they are in the cache.
# Its last members are anchors: they move within the Runge-Kutta stages, but never for good.
ISLAND = Record(
    ints={
        "first_group": 1,
        "last_group": 1,
        "first_side": 1,  # rigid ones
        "last_side": 1,
        "first_member": 1,
        "first_anchor": 1,
        "last_member": 1,
    },
    # How far its points may still move with no limit of strain or of drift being passed.
    reals={"leeway": 1},
)
INDEX = Record(ints={"row": 1})  # of another table
VOXEL = Record(
    ints={
        "corners": 4,
        "owner": 1,  # the number of its object
        "column": 1,
        "row": 1,
        "near_ground": 1,  # whether any lane has ground within reach
        "words": 1,  # of its set of near points, up to the last that is not empty
        "grounded": 1,  # bits: the lanes in which it may meet the ground
        "entered": 1,  # and those in which a point may lie in it
    },
    reals={
        "low": PLANAR,  # its bounding box
        "high": PLANAR,
        "surface": 1,  # bits of its surface sides; 0 for an inner or absent voxel
        "clear_low": PLANAR,  # no ground lies inside this box
        "clear_high": PLANAR,
        "pairs": 1,  # earlier voxels of the robot within reach that are not its neighbours
        "fixed": 1,
        "area": 1,
        "touch": 1,
        "velocity": PLANAR,
    },
)
RIGID_SIDE = Record(ints={"start": 1, "end": 1}, reals={"rigid": 1})
WORD = Record(ints={"bits": 1})
STATUS = Record(
    ints={
        "robot_surface": 1,  # voxels are ordered: the robots' surface, other surface, inner ones
        "surface": 1,
        "robot_points": 1,  # the robots' points come before the scenery's
        "stale": 1,  # whether the lists of neighbours must be made again
        "watched": 1,  # the number of voxels that have something in reach, or are the robots'
        "crowded": 1,  # whether enough pairs are in reach for a robot to become unstable
    },
    reals={
        "origin": PLANAR,  # whole numbers; it follows the robot, to keep single precision fine
        "active": 1,  # 1 until the lane's episode ends
        "overlap_limit": 1,
        "centre": PLANAR,  # the robot's centre of mass
        "quantities": len(QUANTITIES),
        "sound": 1,  # 0 once the lane has blown up
    },
)

# A pack is a block of whole numbers and a block of reals. The first starts with one TABLE row for
# each of its tables, with offsets from the start of the blocks.
TABLE = Record(ints={"count": 1, "ints": 1, "reals": 1})
PACK_TABLES = {
    "status": STATUS,
    "points": POINT,  # and four spare rows, for the corners of a ground voxel
    "point_details": POINT_DETAIL,
    "point_runs": POINT_RUN,
    "springs": SPRING,  # and one spare row, to read ahead
    "groups": GROUP,
    "islands": ISLAND,
    "members": INDEX,  # the points of the islands
    "voxels": VOXEL,  # and one spare row, for a ground voxel
    "watched": INDEX,
    "rigid_sides": RIGID_SIDE,
    "point_sets": WORD,  # for each surface voxel, the set of points that may enter it
    "voxel_sets": WORD,  # and for each of the robots', the set of voxels that may overlap it
}
SPARE_ROWS = {"points": 4, "springs": 1, "voxels": 1}

# A robot's signals are a zero, its readings, its units' previous outputs, and their new outputs.
ROBOT = Record(
    ints={
        "steps": 1,  # done in full
        "step_limit": 1,
        "ending": 1,
        "passed": 1,  # bits: the limits that ended its episode
        "goal": 1,  # the number of goals that it has reached
        "goal_count": 1,
        "brain": 1,  # its place among the kernel's brains
        "period": 1,
        "units": 1,
        "inputs": 1,
        "outputs": 1,
        "reading_count": 1,
        "drive_count": 1,
        # Offsets into the batch's `plans`:
        "readings": 1,
        "drives": 1,
        "sources": 1,  # the signal behind each input of each unit
        "code": 1,
        # Offsets into the batch's `numbers`:
        "signals": 1,
        "goals": 1,
        "parameters": 1,
        "memory": 1,
    }
)
READING = Record(ints={"voxel": 1, "sensor": 1})
DRIVE = Record(ints={"spring": 1, "outputs": 2})  # the goal follows the mean of two outputs

# A batch's `plans` and `numbers` start with one row of RULES, and then the task's limits.
RULES = Record(
    ints={"limit_count": 1, "wants_hull": 1}, reals={"gravity": 1, "friction": 1, "reach": 1}
)
LIMIT = Record(ints={"quantity": 1, "ending": 1}, reals={"low": 1, "high": 1})
