"""Turn a formula into a SymPy expression, without reading any name as code."""

from collections.abc import Callable
from typing import Any

import sympy

from mlpie.formula.operators import PROTECTION
from mlpie.formula.tree import Formula


def _abs(u: Any) -> Any:
    # Left alone, SymPy takes the symbols for complex numbers and expands re() and im().
    return sympy.Abs(u, evaluate=False)


def _protected_division(a: Any, b: Any) -> Any:
    sign = sympy.sign(2 * sympy.sign(b) + 1)  # Zero counts as positive.
    return sign * a / sympy.Max(_abs(b), PROTECTION, evaluate=False)


_BUILDERS: dict[str, Callable[..., Any]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "square": lambda u: u**2,
    "cube": lambda u: u**3,
    "sqrt": sympy.sqrt,
    "exp": sympy.exp,
    "log": sympy.log,
    "abs": _abs,
    "sin": sympy.sin,
    "cos": sympy.cos,
    "max": lambda a, b: sympy.Max(a, b, evaluate=False),
    "min": lambda a, b: sympy.Min(a, b, evaluate=False),
    "less": lambda a, b: sympy.Piecewise((1, a < b), (0, True)),
    "pdiv": _protected_division,
    "plog": lambda u: sympy.log(_abs(u) + PROTECTION),
}


def to_sympy(node: Formula) -> Any:
    if node.op == "var":
        return sympy.Symbol(node.name)
    if node.op == "const":
        whole = node.value.is_integer() and abs(node.value) < 1e15
        return sympy.Integer(int(node.value)) if whole else sympy.Float(node.value)
    args = [to_sympy(arg) for arg in node.args]
    if node.op in ("log", "sqrt") and not node.positive:
        args = [_abs(*args)]
    return _BUILDERS[node.op](*args)
