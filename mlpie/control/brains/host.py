"""Controllers outside the voxel simulator.

A task runs the very source that it exports, so a download earns exactly the stated reward.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.control.brains.base import Controller, array_source
from mlpie.control.brains.formulas import FormulaController
from mlpie.control.brains.mlp import Network
from mlpie.formula import Formula, var
from mlpie.formula.operators import PROTECTION
from mlpie.formula.printing.code import NUMPY, Dialect, number, to_code
from mlpie.formula.printing.names import identifiers
from mlpie.search.genomes.base import Ports
from simulator.constants import STEPS_PER_SECOND

Array = NDArray[np.float64]
Act = Callable[[Array, dict[str, Any]], Sequence[float]]

IMPORTS = "import math\n\nimport numpy as np"

_HELPERS = {
    "pdiv": f"def pdiv(a, b):\n    return (-a if b < 0 else a) / max(abs(b), {PROTECTION})",
    "plog": f"def plog(u):\n    return np.log(abs(u) + {PROTECTION})",
}
_PLAIN = {*_HELPERS, "abs"}
_DIALECT = Dialect(
    "**", lambda op: op if op in _PLAIN else NUMPY.function(op), None, "np.float64({} < {})"
)
_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"tanh": np.tanh, "relu": lambda s: s.clip(0)}

_NETWORK = """def act(observation, memory):
    values = observation
    for weights, biases in LAYERS:
        sums = weights @ values + biases
        values = {activation}
    return np.tanh(sums).tolist()"""

_OTHER = """def act(observation, memory):
    memory["step"] = memory.get("step", -1) + 1
    memory["time"] = memory["step"] / {rate}
    inputs = dict(zip({inputs}, observation[:, None]))
    return [float(value[0]) for value in think(inputs, memory)]"""


def act_source(controller: Controller, ports: Ports, squashed: bool = True) -> str:
    """The source of ``act(observation, memory)``, which needs IMPORTS.

    ``observation`` is a float64 array of the inputs, and ``memory`` a dict that lasts for an
    episode. The result lists the outputs, in [-1, 1]. Where only their order or sign matters,
    formulas need not be ``squashed``, which would round large values to a tie. Call it under
    ``np.errstate(all="ignore")``.
    """
    if isinstance(controller, FormulaController):
        return _formulas(controller, squashed)
    if type(controller) is Network:
        return _network(controller)
    other = _OTHER.format(rate=STEPS_PER_SECOND, inputs=list(ports.inputs))
    return f"{controller.python()}\n\n\n{other}"


def defined(source: str, name: str) -> Any:
    """What source that this package wrote defines under ``name``."""
    namespace: dict[str, Any] = {"__name__": "policy"}
    exec(f"{IMPORTS}\n{source}", namespace)
    return namespace[name]


def actor(controller: Controller, ports: Ports) -> Act:
    """The ``act`` of ``act_source``."""
    return defined(act_source(controller, ports), "act")


def crowd(controllers: Sequence[Controller], ports: Ports) -> Callable[[Array], Array]:
    """For one episode of each controller: from (controllers, inputs) to (controllers, outputs).

    A row is what that controller's ``act`` gives, whatever the others are.
    """
    networks = [each for each in controllers if type(each) is Network]
    if len(networks) == len(controllers) and len({each.brain for each in networks}) == 1:
        return _stacked(networks)
    acts: list[tuple[Act, dict[str, Any]]] = [(actor(each, ports), {}) for each in controllers]

    @np.errstate(all="ignore")
    def step(observations: Array) -> Array:
        rows = zip(acts, np.asarray(observations, np.float64), strict=True)
        return np.array([act(row, memory) for (act, memory), row in rows])

    return step


def _stacked(networks: Sequence[Network]) -> Callable[[Array], Array]:
    activation = _ACTIVATIONS[networks[0].brain.activation]
    layers = [
        np.array(each, np.float32).astype(float)
        for each in zip(*map(Network.layers, networks), strict=True)
    ]

    def step(values: Array) -> Array:
        for layer in layers:
            sums = (layer[..., :-1] @ values[..., None])[..., 0] + layer[..., -1]
            values = activation(sums)
        return np.tanh(sums)

    return step


def _network(network: Network) -> str:
    layers = {f"LAYER_{k}": layer for k, layer in enumerate(network.layers(), 1)}
    activation = "np.tanh(sums)" if network.brain.activation == "tanh" else "np.maximum(sums, 0)"
    return "\n".join(
        [
            *(f"{array_source(name, layer)}.astype(float)" for name, layer in layers.items()),
            f"LAYERS = [(rows[:, :-1], rows[:, -1]) for rows in [{', '.join(layers)}]]\n\n",
            _NETWORK.format(activation=activation),
        ]
    )


def _formulas(controller: FormulaController, squashed: bool) -> str:
    ports = controller.ports
    reserved = ("observation", "memory", "value", "math")
    names = identifiers([*controller.reads, *ports.outputs], reserved)
    outputs = [names[name] for name in ports.outputs]
    lines = [
        f"{names[name]} = observation[{ports.inputs.index(name)}]" for name in controller.reads
    ]
    for output, formula in zip(outputs, controller.formulas, strict=True):
        lines.append(f"{output} = {to_code(_total(formula, names), _DIALECT, names)}")
    value = "math.tanh(value)" if squashed else "value"
    lines.append(f"return [{value} if value == value else 0.0 for value in [{', '.join(outputs)}]]")
    used = {node.op for formula in controller.formulas for node in formula.walk()}
    helpers = [source for name, source in _HELPERS.items() if name in used]
    return "\n\n\n".join(["\n    ".join(["def act(observation, memory):", *lines]), *helpers])


def _total(node: Formula, names: dict[str, str]) -> Formula:
    """Python raises on 1 / 0 where NumPy does not, so no operator is left with only plain numbers.

    The NumPy numbers that stand in are variables, which it adds to ``names``.
    """
    if not node.args:
        return node
    args = [_total(arg, names) for arg in node.args]
    if args[0].op == "const" and (node.op == "pdiv" or args[-1].op == "const"):
        code = f"np.float64({number(args[0].value)})"
        names[code], args[0] = code, var(code)
    return node.with_args(args)
