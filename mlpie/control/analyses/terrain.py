"""The share of its speed that a robot keeps on unseen terrain."""

from statistics import mean

import simulator
from mlpie.control.analyses.base import SearchAnalysis, Values, champion
from mlpie.control.engine import ControlEngine
from mlpie.control.tasks.base import Agent, ControlTask
from mlpie.control.tasks.voxels.task import Voxels
from mlpie.control.tasks.voxels.variants import UNSEEN
from simulator.constants import STEPS_PER_SECOND


class Terrain(SearchAnalysis):
    title = "Speed kept on unseen terrain"
    note = (
        "The best robot’s voxels a second where it evolved, and its mean over 16 terrains that "
        "descend or have cracks. It needs to be at most 11 voxels wide to start on them all."
    )
    former_note = (
        "The best robot’s voxels a second where it evolved, and its mean over 16 hilly, stepped "
        "and sloping terrains. New analyses use gentler ones, and cannot be compared with this."
    )
    columns = {
        "speed": ("Speed", ".2f"),
        "unseen": ("Unseen", ".2f"),
        "kept": ("Kept", ".0%"),
        "reward": ("Reward there", ".2f"),
    }

    def measure(self, engine: ControlEngine) -> Values:
        own, agent = champion(engine)
        speed, _ = _walk(own, agent)
        walks = {
            name: _walk(task, agent)
            for name, task in own.variants("transfer").items()
            if isinstance(task, Voxels) and task.world in simulator.TERRAINS
        }
        if len(walks) < len(UNSEEN):  # A mean over fewer could not be compared.
            return dict.fromkeys(self.columns) | {"speed": speed}
        unseen, reward = map(mean, zip(*walks.values(), strict=True))
        return {
            "speed": speed,
            "unseen": unseen,
            "kept": unseen / speed if speed > 0 else None,
            "reward": reward,
            "speeds": {name: walk[0] for name, walk in walks.items()},
        }


def _walk(task: ControlTask, agent: Agent) -> tuple[float, float]:
    """Speed and reward. Only the finish line stops the clock: a fall is no way to be fast."""
    episode = task.evaluate([agent], seed=0)[0].episode
    finished = simulator.Ending.FINISHED in episode.ending
    seconds = (episode.steps if finished else task.ports.steps) / STEPS_PER_SECOND
    return episode.distance / seconds, episode.reward
