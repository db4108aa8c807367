"""Stored formulas as trees, remembered: a search meets the same ones again and again."""

import json
from functools import lru_cache
from typing import Any

from mlpie.formula import Shown
from mlpie.formula.tree import shown_from_json


def parse_cached(data: list[Any]) -> Shown:
    return _parsed(json.dumps(data))


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Shown:
    return shown_from_json(json.loads(text))
