"""Run episodes in EvoGym, for the simulator's benchmarks.

EvoGym needs Python 3.10 or older, so `ask` runs this file as a script in that interpreter.
"""

from __future__ import annotations

import json
import random
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

OBSERVED_STEPS = 60


def job(task: str, body: Any, actions: Any, shifts: Any = None, *, bare: bool = False) -> Any:
    """Describe an episode. A bare one only times the physics, without the task around it."""
    lists = {"body": np.asarray(body).tolist(), "actions": np.asarray(actions).tolist()}
    return {"task": task, "shifts": shifts or {}, "bare": bare, **lists}


def ask(python: str, jobs: list[Any]) -> list[dict[str, Any]]:
    """Return, for each job, its `steps` and their `seconds`, and what EvoGym made of it.

    Unless it is bare, that is `com`, `rewards`, the first steps' `observations`, and `ended`.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "jobs.json"
        path.write_text(json.dumps(jobs))
        command = [python, "-I", "-W", "ignore", __file__, str(path)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return json.loads(path.read_text())


def sine_actions(body: Any, phases: Any, steps: int) -> Any:
    """A wave of 25 steps in each actuator, shape (steps, actuators)."""
    return 1.1 + 0.5 * np.sin(2 * np.pi * np.arange(steps)[:, None] / 25 + phases[body >= 3])


def _answer(job: dict[str, Any]) -> dict[str, Any]:
    import gymnasium

    warnings.simplefilter("ignore")  # Gymnasium takes a task's "v1" for a newer version of its "v0"
    robot: Any = {key: np.array(job[key]) for key in ("body", "connections") if key in job}
    env: Any = gymnasium.make(f"evogym.envs:{job['task']}", **robot).unwrapped
    random.seed(job.get("seed", 0))
    env.reset()
    for name, (right, up) in job["shifts"].items():
        env.sim.translate_object(right / 10, up / 10, name)
    env.sim.reset()  # so that the move does not count as a velocity
    actions = np.array(job["actions"])
    if job["bare"]:
        start = time.process_time()
        for action in actions:
            env.sim.set_action("robot", action.copy())
            env.sim.step()
        return {"seconds": time.process_time() - start, "steps": len(actions)}

    def centre() -> list[float]:
        return env.sim.object_pos_at_time(env.sim.get_time(), "robot").mean(axis=1).tolist()

    result: dict[str, Any] = {"com": [centre()], "rewards": [], "observations": [], "seconds": 0.0}
    for action in actions:
        start = time.process_time()
        observation, reward, ended, _, _ = env.step(action.copy())
        result["seconds"] += time.process_time() - start
        result["com"].append(centre())
        result["rewards"].append(reward)
        result["ended"] = bool(ended)
        if len(result["observations"]) < OBSERVED_STEPS:
            result["observations"].append(observation.tolist())
        if ended:
            break
    return result | {"steps": len(result["rewards"])}


if __name__ == "__main__":
    _path = Path(sys.argv[1])
    _path.write_text(json.dumps([_answer(each) for each in json.loads(_path.read_text())]))
