"""Controllers that are formulas.

Formulas are simplified and rounded before they are simulated, never after. What a person reads,
what is exported and what earned the reward are therefore one and the same.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import simulator
from mlpie.control.brains.base import Act, Cells, Controller
from mlpie.control.download import script
from mlpie.control.policy import formulas as helpers
from mlpie.formula import Formula, Shown, const, var
from mlpie.formula.printing.code import NUMPY, Dialect, number, to_code
from mlpie.formula.printing.names import identifiers
from mlpie.formula.rewrite.neaten import negative
from mlpie.search.genomes.base import Ports

_PLAIN = {"abs", *vars(helpers)}
_DIALECT = Dialect(
    "**", lambda op: op if op in _PLAIN else NUMPY.function(op), None, "less({}, {})"
)


def terms_of(formula: Formula) -> list[Formula]:
    """The formulas that add up to it."""
    return [negative(term) if minus else term for minus, term in formula.parts("add", "sub")]


@dataclass(frozen=True)
class FormulaController(Controller):
    ports: Ports
    formulas: Shown = ()

    @classmethod
    def idle(cls, ports: Ports) -> Self:
        return cls(ports, (const(0),) * len(ports.outputs))

    @property
    def size(self) -> int:
        return sum(formula.size for formula in self.formulas)

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.formulas for name in each.variables))

    def simulated(self, architecture: simulator.Architecture, period: int) -> simulator.Brain:
        program = _program(self.formulas, self.ports.inputs)
        return simulator.Formulas(program, architecture=architecture, period=period)

    def act(self, cells: Cells = ()) -> Act:
        return _compiled(self)

    def source(self, cells: Cells = ()) -> str:
        return script(self.definition(), helpers)

    def definition(self) -> str:
        """Only known operators, sensors and numbers reach it, whoever wrote the formulas."""
        ports = self.ports
        names = identifiers([*self.reads, *ports.outputs], ("inputs", "memory", *_PLAIN))
        lines = [f"{names[name]} = inputs[{ports.inputs.index(name)}]" for name in self.reads]
        for output, formula in zip(ports.outputs, self.formulas, strict=True):
            lines.append(f"{names[output]} = {to_code(_total(formula, names), _DIALECT, names)}")
        results = [names[k] if k in ports.raw else f"squash({names[k]})" for k in ports.outputs]
        return "\n    ".join(["def act(inputs, memory):", *lines, f"return [{', '.join(results)}]"])


@lru_cache(maxsize=64)
def _compiled(controller: FormulaController) -> Act:
    namespace = dict(vars(helpers))
    exec(controller.definition(), namespace)
    return namespace["act"]


def _total(node: Formula, names: dict[str, str]) -> Formula:
    """Python raises on 1 / 0 where NumPy does not, so no operator is left with only plain numbers.

    The NumPy numbers that stand in are variables, which it adds to ``names``.
    """
    if not node.args:
        return node
    args = [_total(arg, names) for arg in node.args]
    if args[0].op == args[-1].op == "const":
        code = f"np.float64({number(args[0].value)})"
        names[code], args[0] = code, var(code)
    return node.with_args(args)


@lru_cache(maxsize=1024)
def _program(formulas: Shown, inputs: tuple[str, ...]) -> simulator.Program:
    """Compile formulas. A part that occurs twice is computed once."""
    nodes = list(formulas)
    for node in nodes:  # The list grows as it is read.
        nodes += node.args
    constants = list(dict.fromkeys(node for node in nodes if node.op == "const"))
    values = {node: place for place, node in enumerate(constants, len(inputs))}
    instructions: list[simulator.Instruction] = []
    for node in reversed(nodes):
        if node.op == "var":
            values[node] = inputs.index(node.name)
        elif node not in values:
            values[node] = len(inputs) + len(constants) + len(instructions)
            instructions.append(simulator.Instruction(node.op, *map(values.__getitem__, node.args)))
    return simulator.Program(
        len(inputs),
        [node.value for node in constants],
        instructions,
        [values[formula] for formula in formulas],
    )
