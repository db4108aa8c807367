"""Formulas in JSON text as trees, remembered: a search meets the same ones again and again."""

import json
from functools import lru_cache

from mlpie.formula import Shown
from mlpie.formula.tree import shown_from_json


@lru_cache(maxsize=16384)
def parsed(text: str) -> Shown:
    return shown_from_json(json.loads(text))
