"""How often the review's 95% intervals hold the truth, in simulated studies of several sizes.

Beside them stands the interval that takes every answer as independent.
"""

import argparse

import numpy as np

from survey.review.statistics import IntervalEstimate, Shares, difference, trend

PEOPLE = (3, 5, 10, 40, 200)
SHARES = (0.5, 0.7, 0.9)
CORRELATIONS = (0.01, 0.3, 0.8)  # Between two answers of one person.


def simulate(rng: np.random.Generator, people: int, share: float, alike: float) -> np.ndarray:
    """(2, people): successes and trials. Each person has a rate of their own and 1 to 8 trials."""
    weight = 1 / alike - 1
    counts = rng.integers(1, 9, people)
    rates = rng.beta(share * weight, (1 - share) * weight, people)
    return np.array([rng.binomial(counts, rates), counts])


def holds(estimate: IntervalEstimate | None, truth: float) -> bool:
    if estimate is None or estimate.low is None or estimate.high is None:
        return True
    return estimate.low <= truth <= estimate.high


def coverage(people: int, share: float, alike: float, studies: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    held = []
    for _ in range(studies):
        totals, counts = simulate(rng, people, share, alike)
        group = Shares(totals / counts)
        other = Shares(np.divide(*simulate(rng, people, 0.5, alike)))
        flips = np.arange(counts.sum()) < totals.sum()
        held.append(
            [
                holds(group.estimate(), share),
                holds(difference(group, other), share - 0.5),
                holds(trend(rng.integers(10, 60, people), group.values), 0),
                holds(Shares(flips).estimate(), share),
            ]
        )
    names = ("share", "difference", "trend", "unclustered")
    return dict(zip(names, np.mean(held, axis=0).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000, help="for each setting")
    studies = parser.parse_args().studies
    print("Coverage over the settings: mean (worst)")
    for people in PEOPLE:
        cells = [coverage(people, s, alike, studies) for s in SHARES for alike in CORRELATIONS]
        columns = {name: [cell[name] for cell in cells] for name in cells[0]}
        figures = (f"{name} {np.mean(c):.1%} ({min(c):.1%})" for name, c in columns.items())
        print(f"{people:4} people:", ", ".join(figures))


if __name__ == "__main__":
    main()
