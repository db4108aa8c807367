import pytest

from mlpie.search.engine import Candidate
from survey.stimuli.matching import at_percentile, closest_in_quality

FRONT = [Candidate((), quality, -quality) for quality in range(21)]


@pytest.mark.parametrize(("tau", "quality"), [(0, 20), (5, 19), (25, 15), (27, 15), (100, 0)])
def test_percentiles_run_from_most_accurate_to_most_readable(tau, quality):
    assert at_percentile(FRONT, tau).quality == at_percentile(FRONT[::-1], tau).quality == quality
    assert at_percentile(FRONT[:1], tau) == FRONT[0]


@pytest.mark.parametrize(("quality", "closest"), [(3.4, 3), (3.6, 4), (3.5, 3), (99, 20)])
def test_the_closest_model_and_of_two_the_more_readable(quality, closest):
    assert closest_in_quality(FRONT[::-1], quality).quality == closest
