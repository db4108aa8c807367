"""The instruction set of formula controllers.

A program is a list of instructions, each of which adds one value. Values are numbered: the inputs
first, then the constants, then the instructions' results. Trees, CGP graphs and LGP programs all
reduce to this form.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from simulator.errors import InputError

PROTECTION = 1e-9
MAX_INSTRUCTIONS = 10_000


class Operation(NamedTuple):
    arity: int
    apply: Callable[[Any, Any, Any], Any]  # takes the taichi module and two operands


def _divide_protected(ti: Any, a: Any, b: Any) -> Any:
    return ti.select(b < 0, -a, a) / ti.select(ti.abs(b) < PROTECTION, PROTECTION, ti.abs(b))


OPERATIONS = {
    "add": Operation(2, lambda ti, a, b: a + b),
    "sub": Operation(2, lambda ti, a, b: a - b),
    "mul": Operation(2, lambda ti, a, b: a * b),
    "div": Operation(2, lambda ti, a, b: a / b),
    "neg": Operation(1, lambda ti, a, _: -a),
    "square": Operation(1, lambda ti, a, _: a * a),
    "cube": Operation(1, lambda ti, a, _: a * a * a),
    "sqrt": Operation(1, lambda ti, a, _: ti.sqrt(ti.abs(a))),
    "exp": Operation(1, lambda ti, a, _: ti.exp(a)),
    "log": Operation(1, lambda ti, a, _: ti.log(ti.abs(a))),
    "abs": Operation(1, lambda ti, a, _: ti.abs(a)),
    "sin": Operation(1, lambda ti, a, _: ti.sin(a)),
    "cos": Operation(1, lambda ti, a, _: ti.cos(a)),
    "tanh": Operation(1, lambda ti, a, _: ti.tanh(a)),
    # As in NumPy, an operand that is not a number makes the result not a number.
    "max": Operation(2, lambda ti, a, b: ti.select((a > b) | ti.math.isnan(a), a, b)),
    "min": Operation(2, lambda ti, a, b: ti.select((a < b) | ti.math.isnan(a), a, b)),
    "pdiv": Operation(2, _divide_protected),
    "plog": Operation(1, lambda ti, a, _: ti.log(ti.abs(a) + PROTECTION)),
    "less": Operation(2, lambda ti, a, b: ti.select(a < b, 1.0, 0.0)),
    "greater": Operation(2, lambda ti, a, b: ti.select(a > b, 1.0, 0.0)),
    "is_negative": Operation(1, lambda ti, a, _: ti.select(a < 0, 1.0, 0.0)),
    "is_positive": Operation(1, lambda ti, a, _: ti.select(a > 0, 1.0, 0.0)),
}


class Instruction(NamedTuple):
    """An operation on earlier values. One with a single operand ignores `second`."""

    operation: str
    first: int
    second: int = 0


@dataclass(frozen=True)
class Program:
    """`outputs` are the numbers of the values that the program returns. Raises InputError."""

    inputs: int
    constants: Sequence[float]
    instructions: Sequence[Instruction]
    outputs: Sequence[int]

    def __post_init__(self) -> None:
        if len(self.instructions) > MAX_INSTRUCTIONS:
            raise InputError(f"a program may have at most {MAX_INSTRUCTIONS:,} instructions")
        object.__setattr__(self, "constants", tuple(map(float, self.constants)))
        instructions = tuple(Instruction(*each) for each in self.instructions)
        object.__setattr__(self, "instructions", instructions)
        object.__setattr__(self, "outputs", tuple(self.outputs))
        for value, instruction in enumerate(instructions, self.first_result):
            if instruction.operation not in OPERATIONS:
                raise InputError(
                    f"unknown operation {instruction.operation!r}; the operations are "
                    f"{', '.join(OPERATIONS)}"
                )
            if not all(0 <= operand < value for operand in operands(instruction)):
                raise InputError(f"{instruction} reads a value that does not exist yet")
        if not all(0 <= value < self.first_result + len(instructions) for value in self.outputs):
            raise InputError("an output of the program names a value that does not exist")

    @property
    def first_result(self) -> int:
        return self.inputs + len(self.constants)

    def live_values(self) -> list[int]:
        """The values that some output depends on, in order."""
        live = set(self.outputs)
        for value, instruction in reversed(list(enumerate(self.instructions, self.first_result))):
            if value in live:
                live.update(operands(instruction))
        return sorted(live)

    @classmethod
    def parse(cls, formulas: Sequence[str], names: Sequence[str]) -> Program:
        """Compile one formula for each output, such as "sin(3 * time) - area_left".

        A formula holds numbers, `names`, + - * / < >, squares and cubes with **, and calls of the
        operations by name. It is never run as Python. Raises InputError.
        """
        if isinstance(formulas, str):
            raise InputError("give a list of formulas, one for each output")
        try:
            trees = [ast.parse(formula.strip(), mode="eval").body for formula in formulas]
            compiler = _Compiler(trees, names)
            outputs = [compiler.value(tree) for tree in trees]
            return cls(len(names), compiler.constants, compiler.instructions, outputs)
        except (SyntaxError, RecursionError, MemoryError, OverflowError) as error:
            raise InputError(f"cannot read the formula: {error}") from error


def operands(instruction: Instruction) -> tuple[int, ...]:
    return (instruction.first, instruction.second)[: OPERATIONS[instruction.operation].arity]


_SIGNS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.Lt: "less",
    ast.Gt: "greater",
}


class _Compiler:
    def __init__(self, trees: list[ast.expr], names: Sequence[str]) -> None:
        self.names = list(names)
        self.constants = [
            node.value
            for tree in trees
            for node in ast.walk(tree)
            if isinstance(node, ast.Constant) and isinstance(node.value, int | float)
        ]
        self.instructions: list[Instruction] = []

    def value(self, node: ast.expr) -> int:
        match node:
            case ast.Name(name) if name in self.names:
                return self.names.index(name)
            case ast.Name(name):
                raise InputError(f"unknown input {name!r}; the inputs are {', '.join(self.names)}")
            case ast.Constant(int(number) | float(number)):
                return len(self.names) + self.constants.index(number)
            case ast.UnaryOp(ast.USub(), operand):
                return self._emit("neg", [operand])
            case ast.BinOp(base, ast.Pow(), ast.Constant(2 | 3 as power)):
                return self._emit("square" if power == 2 else "cube", [base])
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                return self._emit(_SIGNS[type(sign)], [left, right])
            case ast.Compare(left, [comparison], [right]) if type(comparison) in _SIGNS:
                return self._emit(_SIGNS[type(comparison)], [left, right])
            case ast.Call(ast.Name(name), arguments, []) if name in OPERATIONS:
                return self._emit(name, arguments)
        raise InputError(f"a formula cannot hold {ast.unparse(node)!r}")

    def _emit(self, operation: str, arguments: list[ast.expr]) -> int:
        if len(arguments) != OPERATIONS[operation].arity:
            raise InputError(f"{operation} takes {OPERATIONS[operation].arity} operand(s)")
        self.instructions.append(Instruction(operation, *map(self.value, arguments)))
        return len(self.names) + len(self.constants) + len(self.instructions) - 1
