"""A map of gaits, from the spectra of their motion."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

import simulator
from mlpie.control.analyses.base import Measured, SearchAnalysis, Values, champion, grouped
from mlpie.control.engine import ControlEngine
from mlpie.control.evaluation import PACK
from mlpie.search.algorithms.base import fittest
from simulator.constants import STEPS_PER_SECOND

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Floats = NDArray[np.float64]

BANDS, HIGHEST = 24, 12.0  # Hertz.
SETTLING = 1 / 6  # The share of an episode before the gait is steady.
MOST_WITH_RIVALS = 8  # With more searches than this, the map has only the best of each.
MARKERS = "osD^v"


class Gaits(SearchAnalysis):
    title = "Map of gaits"
    note = (
        "Robots that move alike lie close together. Large marks are each search’s best, and small "
        "ones its runners-up. The table has the best’s strongest band from 0.5 to 12 Hz."
    )
    former_note = note.replace("12 Hz", "4 Hz")
    columns = {
        "forward": ("Surging, Hz", ".2f"),
        "upward": ("Bobbing, Hz", ".2f"),
        "turning": ("Rocking, Hz", ".2f"),
    }

    def measure(self, engine: ControlEngine) -> Values:
        task, best = champion(engine)
        others = {member.key: member for member in engine.population.everyone()}
        rivals = fittest([each for each in others.values() if each is not engine.best()], PACK - 1)
        agents = [best, *(engine.solution(member).agent for member in rivals)]
        gaits = [spectra(each.trajectory) for each in task.recordings(agents) if each.trajectory]
        peaks = (gaits[0][:, 1:].argmax(axis=1) + 1.5) * HIGHEST / BANDS  # Band 0 is the travel.
        return {
            **dict(zip(self.columns, peaks.tolist(), strict=True)),
            "spectra": np.reshape(gaits, (len(gaits), -1)).tolist(),
        }

    def draw(self, figure: Figure, entries: Sequence[Measured]) -> None:
        most = PACK if len(entries) <= MOST_WITH_RIVALS else 1
        groups = grouped(entries)
        points = [
            (number, rank, spectrum)
            for number, group in enumerate(groups.values())
            for entry in group
            for rank, spectrum in enumerate(entry.values["spectra"][:most])
        ]
        numbers, ranks, vectors = map(np.array, zip(*points, strict=True))
        places, shares = principal(vectors)
        figure.set_size_inches(8 if len(groups) > MOST_WITH_RIVALS else 6, 4.5)
        axes = figure.subplots()
        for number, name in enumerate(groups):
            markers = MARKERS if number < 10 else "PX*<>"  # The colours come round after ten.
            dots = partial(axes.scatter, c=f"C{number}", marker=markers[number // 2 % 5])
            x, y = places[(numbers == number) & (ranks > 0)].T
            dots(x, y, s=12, alpha=0.5, linewidths=0)
            x, y = places[(numbers == number) & (ranks == 0)].T
            dots(x, y, s=60, ec="w", zorder=2, label=name)
        axes.set_xlabel(f"First principal component ({shares[0]:.0%} of the variance)")
        axes.set_ylabel(f"Second ({shares[1]:.0%})")
        axes.spines[["top", "right"]].set_visible(False)
        if len(groups) > 1:
            figure.legend(loc="outside right upper", frameon=False, fontsize="small")


def spectra(trajectory: simulator.Trajectory) -> Floats:
    """Shape (3, BANDS): in each band, the root mean square of the voxels' mean change of x, of y
    and of angle. Unlike a sampled magnitude, it misses no peak and ignores the episode's length.
    """
    outlines = trajectory.points[:, trajectory.corners[: trajectory.robot_voxels]].astype(float)
    a, b, c, d = np.moveaxis(outlines @ [1, 1j], 2, 0)
    ahead, moves = (b + c) - (a + d), np.diff(a + b + c + d, axis=0) / 4
    changes = np.array([moves.real, moves.imag, np.angle(ahead[1:] * ahead[:-1].conj())])
    born = np.broadcast_to(np.ptp(outlines, axis=2).any(axis=2)[:-1], changes.shape)
    signals = changes.mean(axis=2, where=born)[:, int(SETTLING * len(moves)) :]

    # Zeros pad the signals until each band is a whole number of frequencies.
    steps, slowest = signals.shape[1], round(STEPS_PER_SECOND * BANDS / HIGHEST)
    width = -(-steps // slowest)
    power = np.abs(np.fft.rfft(signals, slowest * width)[:, : BANDS * width]) ** 2
    power[:, 1:] *= 2  # For the negative frequencies.
    return np.sqrt(power.reshape(3, BANDS, width).sum(axis=2) / (steps * slowest * width))


def principal(vectors: Floats) -> tuple[Floats, Floats]:
    """The standardised vectors on their two principal axes, and each axis's share of variance."""
    spread = vectors.std(axis=0)
    scaled = (vectors - vectors.mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)
    directions, variances, _ = np.linalg.svd(scaled.T @ scaled)
    return scaled @ directions[:, :2], variances[:2] / (variances.sum() or 1)
