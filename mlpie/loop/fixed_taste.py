"""Whose readability a search follows when no person is answering."""

from collections.abc import Sequence
from os import PathLike

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.formula.operators import Array
from mlpie.preference.phi import phi
from mlpie.preference.taste import Taste
from mlpie.search.engine import Readability
from mlpie.search.readability import by_size


def readability_for(taste: Taste | str | PathLike[str]) -> Readability:
    """``taste`` is "size", "phi", a Taste or the path of a saved one. Raises InputError."""
    if isinstance(taste, Taste):
        return taste.score
    if taste in ("size", "phi"):
        return by_size if taste == "size" else _by_phi
    if not isinstance(taste, str | PathLike):
        raise InputError('A taste is "size", "phi", a Taste or the path of a saved one.')
    return Taste.load(taste).score


def _by_phi(models: Sequence[Shown]) -> Array:
    return np.array([phi(model) for model in models], np.float64)
