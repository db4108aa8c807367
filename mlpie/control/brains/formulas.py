"""Controllers that are formulas.

Formulas are simplified and rounded before they are simulated, never after. What a person reads,
what is exported and what earned the reward are therefore one and the same.
"""

from dataclasses import dataclass
from functools import lru_cache

import simulator
from mlpie.control.brains.base import Controller
from mlpie.formula import Formula, Shown
from mlpie.formula.operators import PROTECTION
from mlpie.formula.printing.code import NUMPY, Dialect, to_code
from mlpie.formula.printing.names import identifiers
from mlpie.formula.rewrite.simplify import simplify
from mlpie.search.genomes.base import Ports

DIGITS = 3  # No more than a pair shows.

# Exported code keeps to the single precision of its inputs, as the simulator does.
_PROTECTED = {
    "pdiv": "def pdiv(a, b):\n"
    f"    return np.where(b < 0, -a, a) / np.maximum(np.abs(b), {PROTECTION}, dtype=np.float32)",
    "plog": f"def plog(u):\n    return np.log(np.abs(u) + {PROTECTION})",
}
_EXPORTED = Dialect(
    "**", lambda op: op if op in _PROTECTED else NUMPY.function(op), None, "np.float32({} < {})"
)


@lru_cache(maxsize=8192)
def tidied(formula: Formula) -> Formula:
    """Simplified, with constants of DIGITS digits. Either step can make work for the other."""
    while (rounded := (formula := simplify(formula)).rounded(DIGITS)) != formula:
        formula = rounded
    return formula


@dataclass(frozen=True)
class FormulaController(Controller):
    ports: Ports
    formulas: Shown = ()

    @property
    def size(self) -> int:
        return sum(formula.size for formula in self.formulas)

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.formulas for name in each.variables))

    def simulated(self, architecture: simulator.Architecture, period: int) -> simulator.Brain:
        program = _program(self.formulas, self.ports.inputs)
        return simulator.Formulas(program, architecture=architecture, period=period)

    def python(self) -> str:
        names = identifiers(
            [*self.reads, *self.ports.outputs], reserved=("inputs", "context", "value")
        )
        outputs = [names[name] for name in self.ports.outputs]
        lines = [
            *(f"{names[name]} = inputs[{name!r}]" for name in self.reads),
            *(
                f"{output} = {to_code(formula, _EXPORTED, names)}"
                for output, formula in zip(outputs, self.formulas, strict=True)
            ),
            f"return [np.nan_to_num(np.tanh(value)) for value in [{', '.join(outputs)}]]",
        ]
        used = {node.op for formula in self.formulas for node in formula.walk()}
        helpers = [source for name, source in _PROTECTED.items() if name in used]
        return "\n\n\n".join(["\n    ".join(["def think(inputs, context):", *lines]), *helpers])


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
