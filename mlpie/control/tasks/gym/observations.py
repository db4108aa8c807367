"""How an observation becomes named numbers, in the order of Gymnasium's own flattening."""

import math
import re
from collections.abc import Iterator
from typing import Any

from gymnasium import spaces

from mlpie.control.tasks.gym.actions import choices_of
from mlpie.errors import InputError

Layout = tuple[tuple[tuple[Any, ...], tuple[range, ...]], ...]  # As ``flattened`` takes it.
Keys = tuple[Any, ...]


def layout_of(space: Any) -> Layout:
    """It is empty for a plain Box. Raises InputError."""
    if isinstance(space, spaces.Box):
        return ()
    return tuple(
        (keys, () if isinstance(part, spaces.Box | spaces.MultiBinary) else choices_of(part))
        for keys, part in _parts(space, ())
    )


def readings_of(space: Any) -> dict[str, str]:
    """A name for each number of the flattened observation, and what it means."""
    readings: dict[str, str] = {}
    for keys, part in _parts(space, ()):
        for name, meaning in _named(keys, part):
            name = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
            name = (name if name[:1].isalpha() else f"x{name}")[:36]
            readings[f"{name}_{len(readings)}" if name in readings else name] = meaning
    return readings


def _parts(space: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        inner = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, part in inner:
            yield from _parts(part, (*keys, key))
    elif isinstance(
        space, spaces.Box | spaces.MultiBinary | spaces.Discrete | spaces.MultiDiscrete
    ):
        yield keys, space
    else:
        raise InputError(
            f"its observation holds a {type(space).__name__}, and must be made of Box, Discrete, "
            "MultiDiscrete, MultiBinary, Dict and Tuple."
        )


def _named(keys: Keys, part: Any) -> Iterator[tuple[str, str]]:
    stem = "_".join(map(str, keys))
    whole = "the observation" + "".join(f"[{key!r}]" for key in keys)
    count, plain = math.prod(part.shape), isinstance(part, spaces.Box | spaces.MultiBinary)
    for k in range(count):
        alone = count == 1 and (keys or not plain)
        name, words = (stem, whole) if alone else (f"{stem}_{k}", f"entry {k} of {whole}")
        if plain:
            yield name, words
        else:
            for value in choices_of(part)[k]:
                label = f"{name or 'state'}_is_{'minus_' * (value < 0)}{abs(value)}"
                yield label, f"1 if {words} is {value}, and else 0"
