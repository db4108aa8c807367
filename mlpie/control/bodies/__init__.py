"""Bodies of voxels. A new one is a subclass of `BodyPlan`, and its line in BODIES."""

from mlpie.control.bodies.base import BodyPlan
from mlpie.control.bodies.fixed import Biped, Comb, Drawn, Worm
from mlpie.control.bodies.grid import Grid

BODIES: dict[str, type[BodyPlan]] = {
    "biped": Biped,
    "worm": Worm,
    "comb": Comb,
    "drawn": Drawn,
    "grid": Grid,
}
