"""Bodies that do not evolve: the thesis's three shapes, and a user's own."""

from functools import cached_property

import simulator
from mlpie.control.bodies.base import BodyPlan
from mlpie.options import OptionError, Several, Whole, option
from mlpie.search.genomes.base import Genes
from simulator.body import MAX_ROBOT_SIDE

Rows = tuple[tuple[int, ...], ...]


class Fixed(BodyPlan):
    voxels: Rows = ()
    links: Rows = ()

    def check(self) -> None:
        try:
            self.build(None)
        except simulator.InputError as error:
            raise OptionError("voxels", f"{error}.") from error

    @cached_property
    def _body(self) -> simulator.Body:
        links = list(zip(*self.links, strict=True)) or None
        return simulator.as_robot(simulator.Body.of(self.voxels, links))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.voxels), len(self.voxels[0])

    @property
    def voxel_count(self) -> int:
        return int(self._body.filled.sum())

    def build(self, genes: Genes) -> simulator.Body:
        return self._body


class Biped(Fixed):
    label = "Biped"
    voxels: Rows = ((3, 3, 3, 3), (3, 3, 3, 3), (4, 0, 0, 4))


class Worm(Fixed):
    label = "Worm"
    voxels: Rows = ((3, 3, 3, 3, 3), (4, 3, 4, 3, 4))


class Comb(Fixed):
    label = "Comb"
    voxels: Rows = ((3, 3, 3, 3, 3, 3, 3), (4, 0, 4, 0, 4, 0, 4))


class Drawn(Fixed):
    label = "Your own"

    voxels: Rows = option(
        Biped.voxels,
        "Rows from the top: 0 empty, 1 rigid, 2 soft, 3 horizontal and 4 vertical actuator.",
        Several(Several(Whole(0, 4), 1, MAX_ROBOT_SIDE), 1, MAX_ROBOT_SIDE),
    )
    links: Rows = option(
        (),
        "Pairs of joined cells, each as row × width + column. None means all that share a side.",
        Several(Several(Whole(0, MAX_ROBOT_SIDE**2), 2, 2), 0, 4 * MAX_ROBOT_SIDE**2),
    )

    @classmethod
    def of(cls, body: simulator.Body) -> "Drawn":
        """The plan of a body that was read from a file."""
        whole = body == simulator.Body.of(body.voxels)
        return cls(voxels=body.voxels.tolist(), links=() if whole else body.links.T.tolist())
