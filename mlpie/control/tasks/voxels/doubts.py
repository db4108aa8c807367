"""Episodes that owe their reward to a flaw of the physics."""

import numpy as np

import simulator

HIGHEST_LEAP = 20  # In voxels, under EvoGym's gravity. An honest jump rises a few.


def doubt_about(episodes: list[simulator.Episode], gravity: float) -> str:
    """A sentence for the reader of their reward, or ""."""
    rise = max(map(_longest_rise, episodes))
    if rise * gravity <= HIGHEST_LEAP:
        return ""
    return (
        f"This robot rises {rise:,.0f} voxels without touching anything. It exploits a flaw in "
        "EvoGym’s model of contact, and no real robot could do so."
    )


def _longest_rise(episode: simulator.Episode) -> float:
    """The most that it was above the place where it last touched something."""
    heights, steps = episode.states["y"], np.arange(len(episode.states))
    return float((heights - heights[np.maximum.accumulate(steps * episode.touching)]).max())
