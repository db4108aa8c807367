"""The plainest readability: fewer nodes are better."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import Shown


def by_size(models: Sequence[Shown]) -> NDArray[np.float64]:
    """An engine may recognise this very function, and count nodes in a quicker way."""
    return np.array([-sum(formula.size for formula in model) for model in models], np.float64)
