"""Bodies of voxels. A new one is a subclass of `BodyPlan`, and its line in BODIES."""

from mlpie.control.bodies.base import BodyPlan
from mlpie.control.bodies.cppn import CppnBody
from mlpie.control.bodies.direct import Direct
from mlpie.control.bodies.fixed import Biped, Comb, Drawn, Worm
from mlpie.control.bodies.generated import Generated
from mlpie.control.bodies.grid import GridBody
from mlpie.control.bodies.growing import GrowingGrid
from mlpie.control.bodies.tree import GrowingTree

BODIES: dict[str, type[BodyPlan]] = {
    "biped": Biped,
    "worm": Worm,
    "comb": Comb,
    "drawn": Drawn,
    "grid": GridBody,
    "direct": Direct,
    "cppn": CppnBody,
    "mlp": Generated,
    "growing-grid": GrowingGrid,
    "growing-tree": GrowingTree,
}
