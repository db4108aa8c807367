"""What a person says of a trait outright, which overrules what their choices showed.

The answers are fitted as they were given, and the trait's cost is changed afterwards. Were it
fixed beforehand, the answers would move their weight to the traits that go with it.
"""

from collections.abc import Mapping
from dataclasses import replace

from mlpie.errors import InputError
from mlpie.preference.features import HAS, SYMBOLS, TRAITS, USES
from mlpie.preference.kinds import SCALES
from mlpie.preference.taste import Taste

# From each stance to its label on a page.
STANCES = {
    "harder": "It makes a formula harder",
    "neutral": "It makes no difference",
    "easier": "It makes a formula easier",
}


def check_correction(key: str, stance: str | None) -> None:
    """``key`` is that of a ``Trait``. Raises InputError."""
    if key not in TRAITS and not key.startswith((HAS, USES)):
        raise InputError(f"There is no trait {key!r}.")
    if stance is not None and stance not in STANCES:
        raise InputError(f"A trait is {', '.join(STANCES)}, not {stance!r}.")


def corrected(taste: Taste, stances: Mapping[str, str]) -> Taste:
    """A cost that already agrees clearly with the person's word stays as it was learnt."""
    if not stances:
        return taste
    traits, covariance, places = taste.traits.copy(), taste.covariance.copy(), taste.places.copy()
    variables = dict(taste.variables)
    for key, stance in stances.items():
        if key not in TRAITS:
            name = key.partition(":")[2]  # Having a variable and using it are one thing to say.
            learnt = variables.pop(HAS + name, 0.0) + variables.pop(USES + name, 0.0)
            variables[key] = _cost(learnt, stance, SCALES["var"])
            continue
        place = TRAITS.index(key)
        traits[place] = _cost(traits[place], stance, SCALES[key])
        covariance[place] = covariance[:, place] = 0
        if key in SYMBOLS:
            places[:, SYMBOLS.index(key)] = 0
    return replace(taste, traits=traits, covariance=covariance, places=places, variables=variables)


def _cost(learnt: float, stance: str, scale: float) -> float:
    costs = {
        "harder": max(learnt, 1.5 * scale),
        "neutral": 0.0,
        "easier": min(learnt, -0.5 * scale),
    }
    return costs[stance]
