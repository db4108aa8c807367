"""Which estimator a run uses, and how it chooses pairs."""

from typing import Any

from mlpie.errors import InputError
from mlpie.options import Choice, Domain, Part, option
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
FIXED = ("size", "phi")  # These learn nothing from answers.


class _SavedTaste(Domain):
    allowed = "a Taste, such as Taste.load(path) gives"

    def read(self, value: Any) -> Taste | None:
        if value is not None and not isinstance(value, Taste):
            raise self.refusal(value)
        return value

    def write(self, value: Taste | None) -> dict[str, Any] | None:
        return None if value is None else value.to_json()

    def load(self, data: Any, default: Any, stored: bool) -> Taste | None:
        return None if data is None else Taste.from_json(data)


class EstimatorSettings(Part, kw_only=False):
    """Which estimator ranks formulas, what it starts from, and how it chooses pairs."""

    name: str = option(
        "bayes",
        "Only the Bayesian one starts from a saved taste, and saves yours.",
        Choice.labelled(ESTIMATORS),
        label="Readability",
    )
    encoding: str = option(
        "counts",
        "How the thesis's network sees a formula.",
        Choice.labelled(ENCODINGS),
        label="The neural network's input",
    )
    warm_up: str = option(
        "phi",
        "What the thesis's network learns before the first answer.",
        Choice.labelled(WARM_UPS),
        label="The neural network's warm-up",
    )
    pair_choice: str = option(
        "",
        "The Bayesian estimator usually asks what teaches most, and the others ask at random.",
        Choice.labelled({"": "The usual one", **PAIR_CHOICES}),
        label="Choice of pairs",
    )
    prior: Taste | None = option(None, "The taste to start from.", _SavedTaste())

    def check(self) -> None:
        if not self.pair_choice:
            self.settle("pair_choice", "informative" if self.name == "bayes" else "random")
        if self.prior is not None and self.name != "bayes":
            raise InputError("Only the Bayesian estimator can start from a saved taste.")

    @property
    def learns(self) -> bool:
        return self.name not in FIXED
