"""The formulas in a checkpoint of release 0.1, whose search kept trees f of models a + b · f."""

from collections.abc import Sequence

import numpy as np

from mlpie.formula import Formula, var
from mlpie.formula.compiled import nodes
from mlpie.stored import State

_SYMBOLS = (
    *("add", "sub", "mul", "div", "pdiv", "max", "min", "square", "cube"),
    *("sqrt", "exp", "log", "plog", "abs", "sin", "cos", "const", "var"),
)


def archived_trees(state: State, names: Sequence[str]) -> list[Formula] | None:
    """The archive of a search over these variables; None if it is not a search of that kind."""
    archive = state.get("archive")
    if not isinstance(archive, dict) or "ops" not in archive:
        return None
    codes = np.array([nodes.NAMES.index(name) for name in archive.get("symbols", _SYMBOLS)])
    used = np.zeros(len(archive["ops"]), nodes.NODE)
    used["op"], used["span"] = codes[archive["ops"]], archive["spans"]
    used["column"][used["op"] == nodes.VAR] = archive["columns"]
    used["value"][used["op"] == nodes.CONST] = archive["values"]
    starts, leaves = np.cumsum(archive["sizes"]) - archive["sizes"], [*map(var, names)]
    return [nodes.decode(used[start:], leaves) for start in starts]
