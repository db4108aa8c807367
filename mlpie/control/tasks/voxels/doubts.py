"""Episodes that owe their reward to a flaw of the physics."""

import numpy as np

import simulator
from simulator.constants import DRAG, GRAVITY, SUBSTEP, SUBSTEPS_PER_STEP

HIGHEST_LEAP = 20  # In voxels, under EvoGym's gravity. An honest jump rises a few.
# A push in the air is doubted if it adds up to so many steps of the robot's weight, and is on
# average this share of it. Among 1,536 random robots on Jumper, the most was 4 steps and 2%.
MOST_PUSH, MOST_SHARE = 25, 0.1
LEAST_GRAVITY = 0.1  # For weighing a robot where there is less.
STEP = SUBSTEP * SUBSTEPS_PER_STEP
FLAW = "It exploits a flaw in EvoGym’s model of contact, and no real robot could do so."


def doubt_about(episodes: list[simulator.Episode], gravity: float) -> str:
    """A sentence for the reader of their reward, or ""."""
    rise = max(map(_longest_rise, episodes))
    if rise * gravity > HIGHEST_LEAP:
        return f"This robot rises {rise:,.0f} voxels without touching anything. {FLAW}"
    push, steps = max(_push_in_the_air(each, gravity) for each in episodes)
    if push > max(MOST_PUSH, MOST_SHARE * steps):
        return f"While it touches nothing, this robot pushes itself through the air. {FLAW}"
    return ""


def doubt_about_endings(episodes: list[simulator.Episode]) -> str:
    """The same, for a reward that charges nothing for an episode that breaks off."""
    if (broken := sum(each.ending.voids_step for each in episodes)) * 2 <= len(episodes):
        return ""
    return (
        f"In {broken} of {len(episodes)} episodes this robot folds into itself, which ends the "
        "episode at no cost. To rule that out, subtract a term such as 10 * failed in the reward."
    )


def _longest_rise(episode: simulator.Episode) -> float:
    """The most that it was above the place where it last touched something."""
    heights, steps = episode.states["y"], np.arange(len(episode.states))
    return float((heights - heights[np.maximum.accumulate(steps * episode.touching)]).max())


def _push_in_the_air(episode: simulator.Episode, gravity: float) -> tuple[float, int]:
    """The impulse that neither gravity nor drag explains, in steps of the robot's weight, and the
    steps in the air. Contact within one body is damped against the world, which is such a push.
    """
    whole = slice(-1 if episode.ending.voids_step else None)
    free, velocities = ~episode.touching[whole], np.diff(episode.com[whole], axis=0)
    flying = free[:-2] & free[1:-1] & free[2:]
    pull = GRAVITY * STEP**2
    pushes = np.diff(velocities, axis=0) + DRAG * STEP * velocities[1:] + (0, gravity * pull)
    impulse = np.hypot(*pushes[flying].sum(axis=0))
    return float(impulse / (max(gravity, LEAST_GRAVITY) * pull)), int(flying.sum())
