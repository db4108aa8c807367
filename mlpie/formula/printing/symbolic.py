"""Turn a formula into a SymPy expression, without reading any name as code."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from mlpie.formula.node import Node
from mlpie.formula.printing.code import SYMPY, to_code


def to_sympy(formula: Node) -> Any:
    import sympy  # Like torch, it stays out of the web process.

    codes = {name: f"x{place}" for place, name in enumerate(formula.variables)}
    scope = {code: sympy.Symbol(name, real=True) for name, code in codes.items()}
    # Left alone, SymPy expands re() and im() of whatever it cannot prove to be real.
    held = {name: partial(getattr(sympy, name), evaluate=False) for name in ("Abs", "Max", "Min")}
    scope["sympy"] = SimpleNamespace(**vars(sympy) | held)
    return sympy.parse_expr(to_code(formula, SYMPY, codes), scope)
