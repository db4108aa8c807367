"""What has been learnt of a person's taste, in a form that outlives a run."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.preference.features import EXTRAS, PLACES, SYMBOLS, TRAITS, Features
from mlpie.preference.kinds import population
from mlpie.preference.phi import Model
from mlpie.stored import Format

FORMAT = Format("taste", 2, "mlpie-taste")
MAX_BYTES = 1_000_000
MAX_VARIABLES = 1_000
MAX_SEEN = 2_000
MAX_NUMBER = 1e4
MIN_NOISE = 1e-3

# Groups of features too numerous to be traits. Each has one variance for all its members.
DETAILS = ("variables", "levels", "symbols by level", "symbols by place")
# Version 1 has no "order": these were its traits.
_ORDER_1 = [
    *("size", "depth", "buried", "breadth", "imbalance", "uneven", "lean", "terms", "brackets"),
    *("chain", "nested", "stacked", "inside", "fractions", "variables", "operators", "add", "sub"),
    *("mul", "div", "square", "cube", "sqrt", "exp", "log", "abs", "sin", "cos", "max", "min"),
    *("var", "const"),
]


@dataclass(frozen=True, eq=False)
class Taste:
    """What each feature of a formula costs its reader, and how sure that is.

    It holds no formula, and of a table only the names of columns.
    """

    traits: Array  # (TRAITS,)
    covariance: Array  # (TRAITS, TRAITS)
    places: Array  # (PLACES, SYMBOLS): what a symbol costs extra at a place.
    variables: Mapping[str, float]  # By HAS or USES and the variable's name.
    details: Array  # (DETAILS,): variances.
    noise: float  # How far the person's judgement of a small pair wavers, as a cost.
    answers: int = 0
    people: int = 1
    seen: tuple[int, ...] = ()  # Checksums of the answers, so that none is learnt twice.

    def score(self, models: Sequence[Model]) -> Array:
        """Higher is more readable."""
        return -Features(models).cost(self.traits, self.places, self.variables)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Taste) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash((self.answers, self.noise))

    def to_json(self) -> dict[str, Any]:
        """No number depends on the order of keys, which a database may change."""
        record = {
            "answers": self.answers,
            "people": self.people,
            "noise": self.noise,
            "traits": dict(zip(TRAITS, self.traits.tolist(), strict=True)),
            "variables": dict(self.variables),
            "places": dict(zip(SYMBOLS, self.places.T.tolist(), strict=True)),
            "details": dict(zip(DETAILS, self.details.tolist(), strict=True)),
            "order": list(TRAITS),  # Of the numbers in each row of the covariance.
            "covariance": dict(zip(TRAITS, self.covariance.tolist(), strict=True)),
            "seen": list(self.seen),
        }
        return FORMAT.stamp(record)

    @classmethod
    def from_json(cls, data: Any) -> Taste:
        """Read what ``to_json`` gave, or a file's text or bytes. Raises InputError."""
        if isinstance(data, str | bytes):
            data = _parse(data)
        FORMAT.check(data)
        variables, seen = data.get("variables", ""), data.get("seen", "")
        _check("variables", isinstance(variables, dict) and len(variables) <= MAX_VARIABLES)
        _check("seen", isinstance(seen, list) and len(seen) <= MAX_SEEN)
        _check("seen", all(map(_is_count, seen)))
        _check("noise", _is_number(data.get("noise")) and data["noise"] >= MIN_NOISE)
        for key in ("answers", "people"):
            _check(key, _is_count(data.get(key)))
        costs = _numbers(data, "variables", list(variables)).tolist()
        details = _numbers(data, "details", DETAILS)
        _check("details", bool((details >= 0).all()))
        order: Any = data.get("order") if data["version"] > 1 else _ORDER_1
        _check("order", isinstance(order, list) and "size" in order)
        _check("order", all(name in TRAITS and order.count(name) == 1 for name in order))
        covariance = _numbers(data, "covariance", order, len(order))
        _check("covariance", np.array_equal(covariance, covariance.T))
        _check("covariance", np.linalg.eigvalsh(covariance)[0] > -1e-7)
        traits, covariance = _completed(order, _numbers(data, "traits", order), covariance)
        symbols, places = (
            [name for name in order if name in SYMBOLS],
            np.zeros((PLACES, len(SYMBOLS))),
        )
        places.T[[SYMBOLS.index(name) for name in symbols]] = _numbers(
            data, "places", symbols, PLACES
        )
        return cls(
            traits=traits,
            covariance=covariance,
            places=places,
            variables=dict(zip(variables, costs, strict=True)),
            details=details,
            noise=float(data["noise"]),
            answers=data["answers"],
            people=data["people"],
            seen=tuple(seen),
        )

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(json.dumps(self.to_json()) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Taste:
        try:
            with Path(path).open("rb") as file:
                return cls.from_json(file.read(MAX_BYTES + 1))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _completed(order: Sequence[str], mean: Array, covariance: Array) -> tuple[Array, Array]:
    """Over all TRAITS. Those that are not in ``order`` get the prior, given those that are."""
    known = np.array([TRAITS.index(name) for name in order])
    new = np.setdiff1d(range(len(TRAITS)), known)
    usual, spread = population()
    gain = np.eye(len(TRAITS))[:, known]
    gain[new] = np.linalg.solve(spread[np.ix_(known, known)], spread[np.ix_(known, new)]).T
    mean, covariance = gain @ mean, gain @ covariance @ gain.T
    mean[new] += usual[new] - gain[new] @ usual[known]
    # The formulas that the taste was learnt on had these, so it ranks them as it did.
    mean[[i for i in new if TRAITS[i] in EXTRAS and TRAITS[i] not in ("tables", "levels")]] = 0
    covariance[np.ix_(new, new)] += (
        spread[np.ix_(new, new)] - gain[new] @ spread[np.ix_(known, new)]
    )
    return mean, (covariance + covariance.T) / 2


def _parse(text: str | bytes) -> Any:
    if len(text) > MAX_BYTES:
        raise InputError(f"A taste file may have at most {MAX_BYTES:,} bytes.")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError("This is not a taste saved by ML-PIE: it is not JSON.") from error


def _check(key: str, sound: bool) -> None:
    if not sound:
        raise InputError(f"This taste is damaged: its entry “{key}” cannot be used.")


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**53


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= MAX_NUMBER


def _numbers(data: dict[str, Any], key: str, names: Sequence[str], width: int = 0) -> Array:
    """``data[key]`` maps exactly ``names`` to numbers, or to lists of ``width`` numbers."""
    entry: Any = data.get(key)
    _check(key, isinstance(entry, dict) and entry.keys() == set(names))
    rows = [entry[name] for name in names]
    if width:
        _check(key, all(isinstance(row, list) and len(row) == width for row in rows))
    _check(key, all(_is_number(value) for row in (rows if width else [rows]) for value in row))
    return np.array(rows, dtype=np.float64)
