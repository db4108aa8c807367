"""Worlds: named objects at their places, and EvoGym's world files (JSON)."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.body import Body
from simulator.constants import Voxel
from simulator.errors import InputError

MAX_WIDTH, MAX_HEIGHT = 2000, 500
MAX_WORLD_FILE_BYTES = 20_000_000


@dataclass(frozen=True)
class Placed:
    """A body with the cell of its grid's bottom-left corner. Rows count upwards from 0."""

    body: Body
    column: int
    row: int

    @classmethod
    def from_cells(cls, codes: Mapping[tuple[int, int], int]) -> Placed:
        """Make an object from the code of each (column, row), with all neighbours linked."""
        grid, column, row = _grid(np.array(list(codes)), list(codes.values()))
        return cls(Body.of(grid), column, row)

    @property
    def cells(self) -> NDArray[np.int64]:
        """The (column, row) of each voxel, shape (voxels, 2), row by row from the top."""
        down, across = np.nonzero(self.body.filled)
        return np.c_[self.column + across, self.row + len(self.body.voxels) - 1 - down]


@dataclass(frozen=True, eq=False)
class World:
    """Objects by name. They lie in the first quadrant, and no two share a cell."""

    objects: Mapping[str, Placed]

    def __post_init__(self) -> None:
        owners: dict[tuple[int, int], str] = {}
        for name, placed in self.objects.items():
            if min(placed.column, placed.row) < 0:
                raise InputError(f"object {name!r} lies left of column 0 or below row 0")
            for column, row in placed.cells.tolist():
                if (owner := owners.setdefault((column, row), name)) != name:
                    raise InputError(
                        f"objects {owner!r} and {name!r} overlap in column {column}, row {row}"
                    )
        _check_size(*self.size)

    @property
    def size(self) -> tuple[int, int]:
        """The columns and rows that hold every object."""
        objects = self.objects.values()
        return (
            max((placed.column + placed.body.voxels.shape[1] for placed in objects), default=1),
            max((placed.row + placed.body.voxels.shape[0] for placed in objects), default=1),
        )

    def to_json(self) -> dict[str, Any]:
        """Return the content of EvoGym's world file."""
        width, height = self.size
        objects = {}
        for name, placed in self.objects.items():
            indices = (placed.cells @ [1, width]).tolist()
            index_of = dict(zip(np.flatnonzero(placed.body.filled).tolist(), indices, strict=True))
            neighbors: dict[str, list[int]] = {str(index): [] for index in indices}
            for first, second in placed.body.links.T.tolist():
                neighbors[str(index_of[first])].append(index_of[second])
                neighbors[str(index_of[second])].append(index_of[first])
            types = placed.body.voxels[placed.body.filled].tolist()
            objects[name] = {"indices": indices, "types": types, "neighbors": neighbors}
        return {"grid_width": width, "grid_height": height, "objects": objects}

    @classmethod
    def from_json(cls, content: Any) -> World:
        """Read the content of EvoGym's world file. Raises InputError."""
        width, height = _member(content, "grid_width", int), _member(content, "grid_height", int)
        _check_size(width, height)
        objects = {}
        for name, entry in _member(content, "objects", dict).items():
            try:
                objects[name] = _read_object(entry, width, height)
            except InputError as error:
                raise InputError(f"object {name!r}: {error}") from error
        return cls(objects)

    def save(self, path: str | Path) -> None:
        Path(path).write_text(json.dumps(self.to_json()), encoding="utf-8")


def load_world(path: str | Path) -> World:
    """Read EvoGym's world file. Raises InputError, naming the file and the cause."""
    try:
        if Path(path).stat().st_size > MAX_WORLD_FILE_BYTES:
            raise InputError(f"it is too large: over {MAX_WORLD_FILE_BYTES:,} bytes")
        text = Path(path).read_bytes()
        return World.from_json(json.loads(text, object_pairs_hook=_no_repeats, parse_float=_number))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not a usable world file: it is not JSON ({error})") from error
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a usable world file: {error}") from error


def _number(text: str) -> float:
    """Read 4.0 as 4: tools that hold voxel codes in arrays of floats write them so."""
    value = float(text)
    return int(value) if value.is_integer() else value


def _no_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object; a repeated name would otherwise lose an object silently."""
    content: dict[str, Any] = {}
    for name, value in members:
        if name in content:
            raise InputError(f"the name {name!r} appears twice")
        content[name] = value
    return content


def _check_size(width: int, height: int) -> None:
    if not (0 < width <= MAX_WIDTH and 0 < height <= MAX_HEIGHT):
        raise InputError(
            f"the world is {width} voxels wide and {height} high; it may be 1 to {MAX_WIDTH} wide "
            f"and 1 to {MAX_HEIGHT} high"
        )


def _member(content: Any, name: str, kind: type) -> Any:
    if not isinstance(content, dict) or name not in content:
        raise InputError(f"{name!r} is missing")
    if type(content[name]) is not kind:
        wanted = {int: "a whole number", list: "a list", dict: "a JSON object"}[kind]
        raise InputError(f"{name!r} is not {wanted}")
    return content[name]


def _check_numbers(values: list[Any], what: str, allowed: range) -> None:
    for value in values:
        if type(value) is not int or value not in allowed:
            raise InputError(
                f"{what} holds {value!r}, not a whole number from {allowed[0]} to {allowed[-1]}"
            )


def _read_object(entry: Any, width: int, height: int) -> Placed:
    indices, types = _member(entry, "indices", list), _member(entry, "types", list)
    neighbors = _member(entry, "neighbors", dict)
    _check_numbers(indices, "'indices'", range(width * height))
    _check_numbers(types, "'types'", range(Voxel.RIGID, Voxel.FIXED + 1))
    if not indices:
        raise InputError("the body is empty")
    if len(set(indices)) != len(indices):
        raise InputError("'indices' lists a cell twice")
    if len(types) != len(indices) or set(neighbors) != set(map(str, indices)):
        raise InputError("'types' and 'neighbors' need one entry for each of 'indices'")

    rows, columns = np.divmod(indices, width)
    grid, column, row = _grid(np.c_[columns, rows], types)
    flat = np.ravel_multi_index((rows.max() - rows, columns - column), grid.shape)
    cell_of = dict(zip(indices, flat.tolist(), strict=True))
    links = []
    for index in indices:
        for other in _member(neighbors, str(index), list):
            beside = type(other) is int and other in cell_of and _beside(index, other, width)
            if not beside:
                raise InputError(f"{index} is linked to {other!r}, not to a voxel beside it")
            links.append((cell_of[index], cell_of[other]))
    return Placed(Body.of(grid, np.transpose(links)), column, row)


def _beside(index: int, other: int, width: int) -> bool:
    return abs(index // width - other // width) + abs(index % width - other % width) == 1


def _grid(cells: NDArray[np.int64], codes: list[int]) -> tuple[NDArray[np.int64], int, int]:
    """Return the smallest grid that holds the cells, and its bottom-left column and row."""
    (left, bottom), (right, top) = cells.min(axis=0), cells.max(axis=0)
    grid = np.zeros((top - bottom + 1, right - left + 1), np.int64)
    grid[top - cells[:, 1], cells[:, 0] - left] = codes
    return grid, int(left), int(bottom)
