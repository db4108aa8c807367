"""Bodies: grids of voxels with links between neighbours, and EvoGym's robot files."""

from __future__ import annotations

import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator.constants import Voxel
from simulator.errors import InputError

MAX_ROBOT_SIDE = 32
MAX_ROBOT_FILE_BYTES = 1_000_000  # unpacked; the largest robot needs a tenth of it


@dataclass(frozen=True, eq=False)
class Body:
    """One connected object. Make it with `Body.of`; it never changes, and equal bodies hash alike.

    `voxels` holds codes with row 0 at the top. `right` and `below` have its shape, and say whether
    a voxel is linked to the one on that side.
    """

    voxels: NDArray[np.int64]
    right: NDArray[np.bool_]
    below: NDArray[np.bool_]

    @classmethod
    def of(cls, voxels: ArrayLike, links: ArrayLike | None = None) -> Body:
        """Check a grid of codes and its links, shape (2, n), as flat cell indices.

        Without links, all voxels that share a side are linked. Raises InputError.
        """
        grid = _codes(voxels)
        filled = grid != Voxel.EMPTY
        right, below = np.zeros_like(filled), np.zeros_like(filled)
        right[:, :-1] = filled[:, :-1] & filled[:, 1:]
        below[:-1] = filled[:-1] & filled[1:]
        if links is not None:
            right, below = _chosen_links(links, right, below)
        for array in (grid, right, below):
            array.flags.writeable = False
        body = cls(grid, right, below)
        body._check_connected()
        return body

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        return self.voxels != Voxel.EMPTY

    @cached_property
    def actuators(self) -> NDArray[np.bool_]:
        """Where the actuators are. `grid[body.actuators]` lists a grid's cells in action order."""
        return (self.voxels == Voxel.HORIZONTAL) | (self.voxels == Voxel.VERTICAL)

    @property
    def links(self) -> NDArray[np.int64]:
        """Each link once, shape (2, n), as flat cell indices."""
        across, down = np.flatnonzero(self.right), np.flatnonzero(self.below)
        return np.hstack([[across, across + 1], [down, down + self.voxels.shape[1]]])

    def save(self, path: str | Path) -> None:
        """Write EvoGym's robot file (npz)."""
        with Path(path).open("wb") as file:
            np.savez(file, self.voxels, self.links)

    def _check_connected(self) -> None:
        linked: dict[int, list[int]] = {cell: [] for cell in np.flatnonzero(self.filled).tolist()}
        for first, second in self.links.T.tolist():
            linked[first].append(second)
            linked[second].append(first)
        frontier = linked.pop(min(linked))
        while frontier:
            frontier += linked.pop(frontier.pop(), [])
        if linked:
            row, column = divmod(min(linked), self.voxels.shape[1])
            raise InputError(
                f"the body is disconnected: the voxel in row {row + 1}, column {column + 1} is not "
                "joined to the first one through shared sides"
            )

    @cached_property
    def _identity(self) -> tuple[Any, ...]:
        return self.voxels.shape, self.voxels.tobytes(), self.right.tobytes(), self.below.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Body) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)


def as_robot(body: Body | ArrayLike) -> Body:
    """Return the body, or a grid as a body, if it can be a robot. Raises InputError."""
    grid = body.voxels if isinstance(body, Body) else _codes(body)
    if max(grid.shape) > MAX_ROBOT_SIDE:
        raise InputError(
            f"the body is too large: {grid.shape[0]}×{grid.shape[1]} voxels, where a robot may "
            f"have at most {MAX_ROBOT_SIDE}×{MAX_ROBOT_SIDE}"
        )
    robot = body if isinstance(body, Body) else Body.of(grid)
    if not robot.actuators.any():
        raise InputError("the body has no actuator (code 3 or 4)")
    return robot


def load_robot(path: str | Path) -> Body:
    """Read EvoGym's robot file (npz). Raises InputError, naming the file and the cause."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ROBOT_FILE_BYTES:
                raise InputError(f"it is too large: over {MAX_ROBOT_FILE_BYTES:,} bytes unpacked")
        with np.load(path, allow_pickle=False) as arrays:
            if "arr_0" not in arrays:
                raise InputError("it has no array arr_0, the grid of voxels")
            voxels, links = arrays["arr_0"], arrays.get("arr_1")
        return as_robot(Body.of(voxels, links if np.size(links) else None))
    except Exception as error:  # zipfile, zlib and NumPy raise a dozen kinds on a damaged file
        raise InputError(f"{path} is not a usable robot file: {error}") from error


def random_robot(rng: np.random.Generator, shape: tuple[int, int] = (5, 5)) -> Body:
    """Draw a robot as EvoGym does: 3/7 of the cells empty, again and again until it is valid.

    Large grids are rarely connected, so the empty share falls after each thousand failures.
    """
    as_robot(np.full(shape, Voxel.HORIZONTAL))
    empty = 3 / 7
    while True:
        for _ in range(1000):
            grid = np.where(rng.random(shape) < empty, Voxel.EMPTY, rng.integers(1, 5, shape))
            try:
                return as_robot(grid)
            except InputError:
                continue
        empty /= 2


def _codes(voxels: ArrayLike) -> NDArray[np.int64]:
    try:
        grid = np.asarray(voxels)
    except ValueError as error:
        raise InputError("the rows of the body differ in length") from error
    if grid.ndim != 2 or grid.dtype.kind not in "iuf":
        raise InputError("a body is a two-dimensional grid of numbers")
    known = (grid >= Voxel.EMPTY) & (grid <= Voxel.FIXED) & (grid == np.floor(grid))
    if not known.all():
        raise InputError(f"the body has the unknown voxel code {grid[~known][0]}; codes are 0 to 5")
    if not grid.any():
        raise InputError("the body is empty")
    return grid.astype(np.int64)


def _chosen_links(
    links: ArrayLike, may_right: NDArray[np.bool_], may_below: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return the links as grids, given where links are possible."""
    pairs = np.asarray(links)
    right, below = np.zeros_like(may_right), np.zeros_like(may_below)
    if pairs.size == 0:
        return right, below
    if pairs.ndim != 2 or len(pairs) != 2 or pairs.dtype.kind not in "iuf":
        raise InputError("links are an array of cell numbers of shape (2, number of links)")
    if not ((pairs >= 0) & (pairs < right.size) & (pairs == np.floor(pairs))).all():
        raise InputError("a link names a cell outside the grid")
    first, second = np.sort(pairs.astype(np.int64), axis=0)
    across = (second == first + 1) & may_right.flat[first]
    down = (second == first + right.shape[1]) & may_below.flat[first]
    if not (across | down).all():
        wrong = np.argmin(across | down)
        raise InputError(
            f"cells {first[wrong]} and {second[wrong]} are linked, but are not voxels that share "
            "a side"
        )
    right.flat[first[across]] = True
    below.flat[first[down]] = True
    return right, below
