"""A policy as one Python file: whole modules of ``policy``, and the calls that set them up."""

import inspect
import textwrap
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np


def script(*parts: str | ModuleType) -> str:
    texts = [part if isinstance(part, str) else inspect.getsource(part) for part in parts]
    return "\n\n\n".join(text.strip("\n") for text in texts) + "\n"


def printed(call: partial[Any], *names: str) -> str:
    """The source of a call with keywords, which first passes on what these names stand for."""
    given = [*names, *(f"{name}={literal(value)}" for name, value in call.keywords.items())]
    lines = textwrap.indent("".join(f"{each},\n" for each in given), " " * 4)
    return f"{call.func.__name__}(\n{lines})"


def main(expression: str) -> str:
    """What makes a script print this when it is run."""
    return 'if __name__ == "__main__":\n' + textwrap.indent(f"print({expression})", " " * 4)


def literal(value: Any) -> str:
    """The source of plain data, or of arrays with exactly their values in single precision."""
    if isinstance(value, np.ndarray):
        numbers = textwrap.wrap(", ".join(map(str, np.float32(value).ravel())), 92)
        return "\n    ".join(["np.float32([", *numbers]) + f"\n]).reshape({value.shape})"
    if isinstance(value, list) and any(isinstance(each, np.ndarray) for each in value):
        return f"[{', '.join(map(literal, value))}]"
    return repr(value)
