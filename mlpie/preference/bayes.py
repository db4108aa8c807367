"""The default estimator: a Bayesian model of pairwise choices."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from mlpie.formula.operators import Array
from mlpie.preference.base import BaseEstimator, Judgement
from mlpie.preference.belief import Belief
from mlpie.preference.corrections import check_correction, corrected
from mlpie.preference.features import TRAITS
from mlpie.preference.insights import Insights, strongest, twins
from mlpie.preference.phi import Model
from mlpie.preference.posterior import Posterior
from mlpie.preference.prior import prior_from
from mlpie.preference.settings import EstimatorSettings
from mlpie.preference.taste import Taste
from mlpie.preference.threads import one_thread

# A fit takes time cubic in the answers. Past twice this many, the oldest are folded into the
# prior, this many at a time.
FOLD = 128

# More answers would change little once less than this share of the ranking is in doubt.
SETTLED_DOUBT = 0.08
SETTLED_ANSWERS = 10


class Estimator(BaseEstimator):
    """Learns which formulas one person finds easier to understand.

    It learns of variables and operators as they occur, so neither list limits it. ``prior`` is a
    saved or pooled taste to start from.

    >>> from mlpie import Formula
    >>> pool = [Formula.parse(text) for text in ("x0 * x1", "log(x0)", "max(x0, x1) - 2")]
    >>> estimator = Estimator(variables=["x0", "x1"], seed=0)
    >>> left, right = estimator.ask(pool)
    >>> estimator.tell(left, right)
    >>> estimator.score(pool).shape
    (3,)
    """

    def __init__(
        self,
        variables: Sequence[str] = (),
        operators: Sequence[str] = (),
        seed: int = 0,
        *,
        prior: Taste | None = None,
        pair_choice: str = "informative",
    ) -> None:
        super().__init__(EstimatorSettings(pair_choice=pair_choice, prior=prior), seed)
        self.variables, self.operators = tuple(variables), tuple(operators)
        self.corrections: dict[str, str] = {}
        self._fitted: tuple[tuple[Judgement, ...], Posterior] | None = None

    def _posterior(self) -> Posterior:
        if self._fitted is None or self._fitted[0] is not self.answers:
            taste, answers = self.settings.prior, self.answers
            while len(answers) > 2 * FOLD:
                taste, answers = _folded(taste, answers[:FOLD]), answers[FOLD:]
            self._fitted = self.answers, Posterior(prior_from(taste), answers)
        return self._fitted[1]

    def correct(self, key: str, stance: str | None) -> None:
        check_correction(key, stance)
        self.corrections.pop(key, None)
        if stance:
            self.corrections[key] = stance

    @one_thread()
    def taste(self) -> Taste:
        return corrected(self._posterior().taste, self.corrections)

    def score(self, models: Sequence[Model]) -> Array:
        return self.taste().score(models)

    def _shifts(self, models: Sequence[Model]) -> Array:
        """What the corrections add to each score."""
        if not self.corrections:
            return np.zeros(len(models))
        return self.score(models) - self._posterior().taste.score(models)

    @one_thread()
    def probability(self, a: Model, b: Model) -> float:
        return self._posterior().probability(a, b, -np.diff(self._shifts([a, b])).item())

    @one_thread()
    def belief(self, models: Sequence[Model]) -> Belief:
        belief = self._posterior().belief(models)
        return replace(belief, mean=belief.mean + self._shifts(models))

    @one_thread()
    def insights(self) -> Insights:
        if not self.answers:
            return Insights(corrections=dict(self.corrections))
        posterior, taste = self._posterior(), self.taste()
        gaps = posterior.gaps
        joined = twins(gaps.traits.numpy(), taste.traits)
        for place in (TRAITS.index(key) for key in self.corrections if key in TRAITS):
            joined[place] = joined[:, place] = np.equal(TRAITS, TRAITS[place])
        variances = (joined @ taste.covariance * joined).sum(axis=1).clip(0)
        free = [name not in self.corrections for name in gaps.names]
        traits = strongest(
            [*TRAITS, *gaps.names],
            np.concatenate(
                [joined @ taste.traits, [taste.variables.get(n, 0) for n in gaps.names]]
            ),
            np.concatenate([np.sqrt(variances), posterior.variable_deviations() * free]),
            gaps.rows(~posterior.ties).spreads(),  # Nothing swayed them in a tie.
        )
        settled = len(self.answers) >= SETTLED_ANSWERS and posterior.doubt() < SETTLED_DOUBT
        return Insights(len(self.answers), traits, settled, dict(self.corrections))


@lru_cache(maxsize=64)
def _folded(before: Taste | None, answers: tuple[Judgement, ...]) -> Taste:
    """Remembered, since a run builds its estimator anew for each answer."""
    return Posterior(prior_from(before), answers).taste
