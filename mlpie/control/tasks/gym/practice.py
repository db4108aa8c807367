"""The reward that steers a search, from as few steps as will tell controllers apart.

Where a controller that does nothing soon falls, a start is mostly won or lost in its *opening*. So
a controller that lasts also plays more starts, each only for its opening. One that it survives
counts as much as the whole episodes that it survived.
"""

from collections.abc import Sequence
from statistics import fmean

from mlpie.control.tasks.gym.episodes import Rollout, Total
from mlpie.control.tasks.gym.runner import RUNNER

FALLS = 3  # An opening lasts so many times as long as an idle controller,
LEAST_OPENINGS = 8  # unless an episode would hold fewer openings than this.
MOST_STARTS = 32  # For each whole episode.


def opening_of(idle: Sequence[Rollout], steps: int) -> int:
    """The length of an opening in episodes of so many steps, or 0 if they have none."""
    longest = steps // (FALLS * LEAST_OPENINGS)
    totals = RUNNER.totals([each._replace(steps=longest + 1) for each in idle])
    lasted = fmean(each.steps for each in totals)
    return round(FALLS * lasted) if lasted <= longest else 0


def practised(rows: Sequence[Sequence[Rollout]], episodes: int, opening: int) -> list[float]:
    """The mean of each row of starts, of which the first ``episodes`` are played to the end.

    The openings take at most as long as those.
    """
    wholes = RUNNER.rows([row[:episodes] for row in rows])
    lasting = [[each for each in row if each.steps >= opening] for row in wholes]
    counts = [sum(each.steps for each in row) // opening if opening else 0 for row in lasting]
    openings = RUNNER.rows(
        [
            [each._replace(steps=opening) for each in row[episodes:][:count]]
            for row, count in zip(rows, counts, strict=True)
        ]
    )

    def mean(whole: list[Total], lasted: list[Total], opened: list[Total]) -> float:
        rewards = [_mean(lasted) if each.steps == opening else each.practice for each in opened]
        return fmean([each.practice for each in whole] + rewards)

    return list(map(mean, wholes, lasting, openings))


def _mean(totals: list[Total]) -> float:
    return fmean(each.practice for each in totals)
