"""Python identifiers for columns, whose names can be any text."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Iterable

from mlpie.formula.operators import OPERATORS


def identifiers(names: Iterable[str], reserved: Collection[str] = ()) -> dict[str, str]:
    """Map each name to a distinct identifier that resembles it and hides no function."""
    taken = {*keyword.kwlist, *OPERATORS, "np", "sympy", "__debug__", *reserved}
    names = list(names)
    result = {}
    # Names that are identifiers already go first, so that they stay as they are.
    for name in sorted(names, key=lambda name: _resembling(name) != name):
        identifier = _resembling(name)
        while identifier in taken:
            identifier += "_"
        taken.add(identifier)
        result[name] = identifier
    return {name: result[name] for name in names}


def _resembling(name: str) -> str:
    normal = unicodedata.normalize("NFKC", name)  # Python reads identifiers in this form.
    if normal.isidentifier():
        return normal
    letters = "".join(c if f"_{c}".isidentifier() else "_" for c in normal)
    stem = re.sub("_+", "_", letters).strip("_")
    return stem if stem.isidentifier() else f"x_{stem}"
