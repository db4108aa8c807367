"""Which estimator a run uses, and how it chooses pairs."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from mlpie.errors import InputError
from mlpie.preference.taste import Taste

# From each value to its label in a form.
ESTIMATORS = {
    "bayes": "Learn my taste (Bayesian)",
    "thesis": "Learn my taste (the thesis's neural network)",
    "size": "Shorter is better (fixed)",
    "phi": "Few and shallow functions, φ (fixed)",
}
ENCODINGS = {
    "counts": "Counts of symbols",
    "levels": "Counts on each level",
    "onehot": "One-hot by position",
}
WARM_UPS = {
    "phi": "Pairs labelled by φ",
    "feynman": "Formulas from physics",
    "none": "None",
}
PAIR_CHOICES = {
    "informative": "The pair that teaches most",
    "random": "A random pair",
    "uncertainty": "The two least certain formulas",
}
CHOICES = {
    "name": ESTIMATORS,
    "encoding": ENCODINGS,
    "warm_up": WARM_UPS,
    "pair_choice": PAIR_CHOICES,
}
FIXED = ("size", "phi")  # These learn nothing from answers.


@dataclass(frozen=True)
class EstimatorSettings:
    """Raises InputError. ``encoding`` and ``warm_up`` matter to the thesis's network alone.

    An empty ``pair_choice`` becomes the estimator's own: informative for "bayes", else random.
    """

    name: str = "bayes"
    encoding: str = "counts"
    warm_up: str = "phi"
    pair_choice: str = ""
    prior: Taste | None = None

    def __post_init__(self) -> None:
        if self.pair_choice == "":
            own = "informative" if self.name == "bayes" else "random"
            object.__setattr__(self, "pair_choice", own)
        for field, choices in CHOICES.items():
            value = getattr(self, field)
            if not isinstance(value, str) or value not in choices:
                what = "estimator" if field == "name" else field.replace("_", " ")
                raise InputError(f"There is no {what} {value!r}. Choose from {', '.join(choices)}.")
        if self.prior is not None and not isinstance(self.prior, Taste):
            raise InputError("The prior must be a Taste, such as Taste.load(path) gives.")
        if self.prior is not None and self.name != "bayes":
            raise InputError("Only the Bayesian estimator can start from a saved taste.")

    @property
    def learns(self) -> bool:
        return self.name not in FIXED

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "prior": self.prior and self.prior.to_json()}

    @classmethod
    def from_json(cls, data: Any) -> EstimatorSettings:
        """What is left out takes its default."""
        if not isinstance(data, dict):
            raise InputError("An estimator's settings must be a table of names and values.")
        if unknown := sorted(data.keys() - {field.name for field in fields(cls)}):
            raise InputError(f"An estimator has no setting {unknown[0]!r}.")
        prior = data.get("prior")
        return cls(**{**data, "prior": None if prior is None else Taste.from_json(prior)})
