"""What the name of a voxel brain's input or output means, and where on a diagram it belongs."""

import re

from mlpie.control.tasks.base import Port
from simulator import SENSORS
from simulator.architectures import MOORE, WHOLE_ROBOT
from simulator.sensors import RAYS

_WHERE = {
    "up_left": "above and to the left",
    "up": "above",
    "up_right": "above and to the right",
    "right": "to the right",
    "down_right": "below and to the right",
    "down": "below",
    "down_left": "below and to the left",
    "left": "to the left",
}
_SENSED = {
    "area": "the area of {}: 1 at rest, more when stretched",
    "touch": "1 while {} touches something, else 0",
    "velocity_x": "how fast {} moves to the right",
    "velocity_y": "how fast {} moves upwards",
    "time": "the seconds since the start",
    **{
        name: f"how far {{}} is from the nearest thing at {angle:g}°, up to 3.3 voxels"
        for name, angle in RAYS.items()
    },
}
_ACTION = "{} stretches if this is positive and shrinks if negative, to 1.1 + 0.5 tanh(action)"

_WAYS = "|".join(MOORE)
_NAME = (
    rf"(?P<what>action|message\d+|{'|'.join(SENSORS)})"
    rf"(?:_r(?P<row>\d+)_c(?P<column>\d+)|(?:_(?P<verb>from|to))?_(?P<way>{_WAYS}))?"
)


def port(name: str) -> Port:
    if name in WHOLE_ROBOT:
        return Port(SENSORS[name].removesuffix("; 0 if there is none"), name)
    match = re.fullmatch(_NAME, name)
    if match is None:
        raise ValueError(f"No architecture names an input or output {name!r}.")
    what, way = match["what"], match["way"]
    cell = (int(match["row"]), int(match["column"])) if match["row"] else None
    offset = None if cell else MOORE.get(way, (0, 0))
    if cell:
        voxel = f"the voxel in row {cell[0] + 1} from the top, column {cell[1] + 1} from the left"
    else:
        voxel = f"the voxel {_WHERE[way]}" if way else "this voxel"

    if what == "action":
        meaning = _ACTION.format(voxel)
    elif what in SENSORS:
        meaning = _SENSED.get(what, f"of {{}}: {SENSORS[what]}").format(voxel)
    elif match["verb"] == "from":
        meaning = f"the {what} that {voxel} last sent, from −1 to 1"
    else:
        meaning = f"its tanh is sent to {voxel if way else 'the four neighbours'}"
    if way and what == "time":
        meaning += f" if there is a voxel {_WHERE[way]}, and else 0"
    elif way and match["verb"] != "to":
        meaning += " (0 if there is no such voxel)"
    return Port(meaning, what, offset, cell)
