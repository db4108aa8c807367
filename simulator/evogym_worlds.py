"""The worlds of EvoGym 2.0.0 (Bhatia, Jackson, Tian, Xu and Matusik, 2021), as rectangles.

An object is a list such as "F 0-9,0 S 3,1-2": fixed voxels in columns 0 to 9 of row 0, and soft
ones in rows 1 and 2 of column 3. R is rigid. Row 0 is the bottom, a later rectangle covers an
earlier one, and all voxels that share a side are linked.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product

from simulator.constants import Voxel
from simulator.world import Placed, World

KINDS = {"F": Voxel.FIXED, "S": Voxel.SOFT, "R": Voxel.RIGID}

Plan = Mapping[str, str]  # each object's rectangles, by its name


def world_of(plan: Plan) -> World:
    return World({name: _object(rectangles) for name, rectangles in plan.items()})


def _object(rectangles: str) -> Placed:
    cells: dict[tuple[int, int], int] = {}
    kind = Voxel.FIXED
    for word in rectangles.split():
        if word in KINDS:
            kind = KINDS[word]
        else:
            columns, rows = word.split(",")
            cells |= dict.fromkeys(product(_numbers(columns), _numbers(rows)), kind)
    return Placed.from_cells(cells)


def _numbers(span: str) -> range:
    first, _, last = span.partition("-")
    return range(int(first), int(last or first) + 1)


def _numbered(prefix: str, kind: str, rectangles: str, first: int = 1) -> dict[str, str]:
    """An object for each rectangle."""
    numbered = enumerate(rectangles.split(), first)
    return {f"{prefix}{number}": f"{kind} {rectangle}" for number, rectangle in numbered}


LONG_FLOOR = {"ground": "F 0-99,0"}
FLOOR = {"ground": "F 0-69,0"}
BRIDGE = {"ground": "S 0-59,3-4 F 0-59,0 0,1-4 5,1-4 10,1-4 18,1-4 29,1-4 46,1-4 58-59,1-4"}
CAVE = {
    "terrain": "F 0-69,0 69,1-9 20,7-13 21,7 34-68,7 58-60,6 59-60,5 59,4 "
    "S 21-34,6 39-53,6 23-32,5 42-51,5 25-30,4 46-50,1"
}

STAIRS_UP = {"ground": "F 0-20,0 20-29,1 29-36,2 36-42,3 42-47,4 47-51,5 51-55,6 55-61,7 61-69,8"}
STAIRS_DOWN = {
    "ground": "F 0-20,9 20-28,8 28-35,7 35-41,6 41-47,5 47-52,4 52-57,3 57-61,2 61-65,1 65-74,0"
}
BUMPS = {
    "ground": "F 0-79,0 22,1 28,1 33-34,1 39,1 42-43,1 45,1 47,1 50-51,1 54-57,1 59-60,1 62-65,1 "
    "67-68,1 72,1 55,2 60,2 64,2"
}
RUBBLE = {
    "ground": "F 0-59,0 0-15,1 17-59,1 0-7,2 9,2 12-13,2 17-19,2 21-24,2 26,2 28-29,2 31-33,2 "
    "35-40,2 42-50,2 53-55,2 57-59,2 2,3 4,3 18,3 23,3 32-33,3 36,3 38-40,3 43-45,3 47,3 49,3 "
    "54,3 44,4 58-59,3-9"
}
HURDLES = {"ground": "F 0-69,0 12,1 20,1-2 28,1 36-37,1-2 45,1 52,1-2 58,1-2 69,1-5"}
PLATFORMS = _numbered("platform_", "F", "0-19,5 21-30,7 33-42,8 46-55,6 57-66,5 70-79,6 81-90,3")
GAPS = _numbered("platform_", "F", "0-19,5 25-34,5 40-49,5 55-64,5 70-79,5")
PIT = {
    "ground": "F 0-18,8 19,1-8 19-49,0 49,1-6 50-59,6",
    **_numbered(
        "block_",
        "R",
        "20-22,1-3 24-26,1-3 27-28,1-2 31-33,1-3 34-36,1-3 38-39,1-2 41-43,1-3 45-47,1-3 "
        "21-23,4-6 24-25,4-5 26,4 29-30,4-5 31-33,4-6 34-35,4-5 36-37,4-5 40-42,4-6 43-44,4-5 "
        "46-48,4-6 20-21,7-8 23-24,7-8 26-27,7-8 29-30,7-8 32-33,7-8 35-36,7-8 38-39,7-8 "
        "41-42,7-8 44-45,7-8",
        first=0,
    ),
}

LOAD = LONG_FLOOR | {"package": "S 3-5,6-7"}
TABLE = {"ground": "F 0-23,3 23-26,2 26-59,1 48-49,2-4", "package": "R 3-5,10-11"}
SOFT_BOX = LONG_FLOOR | {"package": "S 8-10,1-2"}
RIGID_BOX = LONG_FLOOR | {"package": "R 8-10,1-2"}
WALLS = {
    "ground": "F 0-69,0 10,1-2 14,1-3 18,1-4 23,1-6 28,1-7 39,1-9 69,1-9",
    "package": "S 3-5,7-8",
}
DROP = LONG_FLOOR | {"package": "S 21-23,41-42", **_numbered("peg", "F", "17-21,39 19-23,25")}
TWO_PEGS = FLOOR | {"beam": "R 29-38,5-6", **_numbered("peg", "F", "27-31,4 36-40,4")}
FIVE_PEGS = FLOOR | {
    "beam": "R 22-31,5-6",
    **_numbered("peg", "F", "20-24,4 29-31,4 35-37,4 41-43,4 49-51,4"),
}
HOLE = {"ground": "F 0,3-4 0-2,2 3,1-2 3-7,0 7,1-2 8-10,2 10,3-4", "package": "R 5,1-2"}

PIPE = {"pipe": "F 0-6,0 0,1-89 6,1-89 1-5,89"}
PATCHY_PIPE = {
    "pipe": "F 0-6,0 0,1-69 6,1-69 1-5,69 "
    "S 0,11-12 0,21-22 0,27-28 0,31-32 0,35 0,39-41 0,45-46 0,51-53 0,60-64 "
    "6,8 6,15-17 6,23-24 6,28-29 6,35-37 6,45-46 6,51-53 6,56-59"
}
BENT_PIPE = {
    "pipe": "F 0-6,0 0,1-23 1,23-30 2,30-34 3,34-37 4,37-38 5,38-39 6,39-40 7,40-41 8-25,41 "
    "6,1-19 7,19-27 8,27-32 9,32-33 10,33-34 11,34-35 12-26,35 26,36-41"
}

YARD = {"ground": "F 0-59,0 0,1-7 59,1-7"}
LOW_POLE = {"ground": "F 0-29,0 0,1-4 29,1-4 17,1-2"}
HIGH_POLE = {"ground": "F 0-29,0 0,1-4 29,1-4 17,1-3"}
PEN = {"ground": "F 0-19,0 0-1,1-9 18-19,1-9"}
