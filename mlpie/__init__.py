"""ML-PIE finds accurate formulas that one particular person can read."""

from importlib import import_module
from typing import Any

# Loaded on first use: the web process must not pay for PyTorch or scikit-learn.
_HOMES = {
    "distil": "mlpie.control.api",
    "evolve": "mlpie.control.api",
    "Estimator": "mlpie.preference.bayes",
    "Formula": "mlpie.formula",
    "load_model": "mlpie.regression.fitted",
    "SymbolicClassifier": "mlpie.regression.classifier",
    "SymbolicRegressor": "mlpie.regression.regressor",
    "Taste": "mlpie.preference.taste",
}
__all__ = [
    "Estimator",
    "Formula",
    "SymbolicClassifier",
    "SymbolicRegressor",
    "Taste",
    "distil",
    "evolve",
    "load_model",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mlpie' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
