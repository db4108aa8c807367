"""From settings to an estimator. PyTorch is imported only for those that need it."""

from collections.abc import Sequence

from mlpie.preference.base import BaseEstimator
from mlpie.preference.fixed import FixedEstimator
from mlpie.preference.settings import EstimatorSettings


def make_estimator(
    settings: EstimatorSettings, variables: Sequence[str], operators: Sequence[str], seed: int
) -> BaseEstimator:
    if settings.name == "bayes":
        from mlpie.preference.bayes import Estimator

        return Estimator(
            variables, operators, seed, prior=settings.prior, pair_choice=settings.pair_choice
        )
    if settings.name == "thesis":
        from mlpie.preference.thesis import ThesisEstimator

        return ThesisEstimator(settings, variables, operators, seed)
    return FixedEstimator(settings, seed)
