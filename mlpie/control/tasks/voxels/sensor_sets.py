"""The thesis's touch, sight and rich sensor sets, for one central brain."""

import numpy as np

import simulator
from simulator.sensors import RAYS

_TOUCH = {"touch": "bottom"}
_SIGHT = {name: "front" for name, angle in RAYS.items() if abs(angle) <= 45}

# Where each sensor is.
SENSOR_SETS = {
    "touch": _TOUCH,
    "sight": _SIGHT,
    "rich": {"area": "all", "velocity_x": "top", "velocity_y": "top", **_TOUCH, **_SIGHT},
}


def placed(name: str, body: simulator.Body, disabled: tuple[str, ...]) -> simulator.Centralised:
    cells = np.argwhere(body.filled)
    rows, columns = cells.T
    parts = {
        "all": cells,
        "top": cells[rows == rows.min()],
        "bottom": cells[rows == rows.max()],
        "front": cells[columns == columns.max()],
    }
    placement = tuple((sensor, parts[part].tolist()) for sensor, part in SENSOR_SETS[name].items())
    return simulator.Centralised(tuple(SENSOR_SETS[name]), disabled, placement)
