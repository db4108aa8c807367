"""Whose readability a search follows when no person is answering."""

import hashlib
import json
from os import PathLike

from mlpie.errors import InputError
from mlpie.preference.fixed import by_phi
from mlpie.preference.taste import Taste
from mlpie.search.engine import Readability
from mlpie.search.readability import by_size

TasteSource = Taste | str | PathLike[str]  # "size", "phi", a Taste or the path of a saved one.
HELP = "what is readable: size, phi or a saved taste's file"


def readability_for(taste: TasteSource) -> Readability:
    """The function that ranks models by a taste. Raises InputError."""
    if taste in ("size", "phi"):
        return by_size if taste == "size" else by_phi
    return _loaded(taste).score


def identity_of(taste: TasteSource) -> str:
    """A text that differs between tastes, wherever their files lie."""
    if taste in ("size", "phi"):
        return str(taste)
    return hashlib.sha256(json.dumps(_loaded(taste).to_json(), sort_keys=True).encode()).hexdigest()


def _loaded(taste: TasteSource) -> Taste:
    if not isinstance(taste, Taste | str | PathLike):
        raise InputError('A taste is "size", "phi", a Taste or the path of a saved one.')
    return taste if isinstance(taste, Taste) else Taste.load(taste)
