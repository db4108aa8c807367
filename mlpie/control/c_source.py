"""Formulas as one C function, which needs only math.h."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mlpie.formula import OPERATORS, Formula, Shown
from mlpie.formula.operators import PROTECTION, RAISED
from mlpie.formula.printing.names import identifiers
from mlpie.search.genomes.base import Ports

_RENAMED = {"abs": "fabs", "max": "fmax", "min": "fmin"}
_RESERVED = (
    "auto break case char const continue default do double else enum extern float for goto if "
    "inline int long register restrict return short signed sizeof static struct switch typedef "
    "union unsigned void volatile while asm bool true false typeof linux unix observation action "
    "memory pow fabs fmax fmin copysign rint isnan"
)


class CFrame(NamedTuple):
    """What a task puts around the formulas. In its lines, {0}, {1}, ... stand for the outputs."""

    about: str
    inputs: Mapping[str, str]  # The C of each.
    lines: Sequence[str]
    remembers: bool = False


def plain_frame(ports: Ports) -> CFrame:
    about = f"observation holds {', '.join(ports.inputs)}. "
    about += f"action gets {', '.join(ports.outputs)}, each from -1 to 1."
    inputs = {name: f"observation[{k}]" for k, name in enumerate(ports.inputs)}
    return CFrame(about, inputs, [f"action[{k}] = {{{k}}};" for k in range(len(ports.outputs))])


def c_function(formulas: Shown, ports: Ports, frame: CFrame) -> str:
    reads = list(dict.fromkeys(name for formula in formulas for name in formula.variables))
    macros = [name for name in (*reads, *ports.outputs) if name.isupper()]
    names = identifiers([*reads, *ports.outputs], [*_RESERVED.split(), *macros])
    lines = [f"const double {names[name]} = {frame.inputs[name]};" for name in reads]
    for output, formula in zip(ports.outputs, formulas, strict=True):
        name, value = names[output], _expression(formula, names, lines)
        result = name if output in ports.raw else f"tanh({name})"
        lines += [f"double {name} = {value};", f"{name} = isnan({name}) ? 0.0 : {result};"]
    lines += [line.format(*(names[name] for name in ports.outputs)) for line in frame.lines]
    comment = textwrap.fill(
        f"/* Evolved with ML-PIE. {frame.about} */", 96, subsequent_indent="   "
    )
    parameters = "const double *observation, double *action" + ", double *memory" * frame.remembers
    body = textwrap.indent("\n".join(lines), " " * 4)
    return f"{comment}\n#include <math.h>\n\nvoid policy({parameters})\n{{\n{body}\n}}\n"


def _expression(node: Formula, names: Mapping[str, str], lines: list[str]) -> str:
    """What it needs twice gets a line of its own in ``lines``."""
    if not node.args:
        return names[node.name] if node.op == "var" else repr(float(node.value))
    operator = OPERATORS[node.op]
    first, *second = (_expression(arg, names, lines) for arg in node.args)
    if operator.sign or node.op == "less":
        tight = operator.family != "sum"
        left = _bracketed(first, node.args[0], tight)
        right = _bracketed(second[0], node.args[1], tight or node.args[1].op != "mul")
        right = f"({right})" if node.args[1].op in ("mul", "div") and tight else right
        return f"{left} {operator.sign} {right}" if operator.sign else f"(double)({left} < {right})"
    if node.op in RAISED:
        return f"pow({first}, {RAISED[node.op]})"
    if node.op == "pdiv":
        lines.append(f"const double {(below := f'_{len(lines)}')} = {second[0]} + 0.0;")
        return f"(({first}) / copysign(fmax(fabs({below}), {PROTECTION}), {below}))"
    if node.op == "plog":
        return f"log(fabs({first}) + {PROTECTION})"
    arguments = [f"fabs({first})" if operator.bars else first, *second]
    return f"{_RENAMED.get(node.op, node.op)}({', '.join(arguments)})"


def _bracketed(text: str, node: Formula, tight: bool) -> str:
    return f"({text})" if tight and node.op in ("add", "sub") else text
