"""Each bio-inspired preset runs, resumes, plays and downloads."""

import io
import json
import runpy
import zipfile

import numpy as np
import pytest

import simulator
from mlpie.control.engine import ControlEngine
from mlpie.control.presets import presets, read_spec
from mlpie.control.solution import Solution
from mlpie.stored import pack, unpack
from tests.control.test_export import SHIFT, STEPS, LikeEvoGym
from tests.control.tools import drawn, small

NEURAL = {"task": {"architecture": "directional", "period": 2}, "brain": "mlp"}
TREE = {"body": {"kind": "growing-tree", "side": 6, "max_depth": 4, "schedule": "uniform"}}
PRESETS = "rnn mlp spiking spiking-automata hebbian development pruning cppn cppn-direct evo-devo"
CASES = {
    **{name: {"preset": name} for name in PRESETS.split()},
    "grid-neural": {"preset": "development", **NEURAL},
    "tree-phase": {"preset": "development", "task": TREE, "brain": "body-phases"},
    "tree-neural": {"preset": "development", "task": TREE | NEURAL["task"], "brain": "mlp"},
}


@pytest.mark.parametrize("name", CASES)
def test_it_runs_resumes_plays_and_downloads(name, taichi, tmp_path):
    options = CASES[name]
    algorithm = small(presets()[options["preset"]].spec.to_json()["algorithm"]["kind"])
    task = options.get("task", {}) | {"steps": STEPS}
    spec = read_spec(options | {"task": task, "algorithm": algorithm})
    whole, first = ControlEngine(spec, 0), ControlEngine(spec, 0)
    whole.advance(26)
    first.advance(17)
    resumed = ControlEngine(spec, 0, state=unpack(pack(first.state())))
    resumed.advance(9)
    states = [json.dumps(each.state(), default=np.ndarray.tolist) for each in (whole, resumed)]
    assert states[0] == states[1]

    best = resumed.best()
    zipfile.ZipFile(io.BytesIO(resumed.solution(best).zipped())).extractall(tmp_path)
    solution = Solution.from_detail(json.loads((tmp_path / "controller.json").read_text()))
    film = json.loads(json.dumps(solution.record()))
    assert film["reward"] == best.reward != 0 and len(film["frames"]) == STEPS + 1

    task, agent = spec.task, solution.agent
    assert simulator.load_robot(tmp_path / "body.npz") == agent.body
    brain = agent.controller.simulated(task.wiring, task.period)
    [episode] = simulator.run(
        task.course, [agent.body], [brain], steps=STEPS, shifts={"robot": SHIFT}, record=True
    )
    module = runpy.run_path(tmp_path / "policy.py")
    env, policy = LikeEvoGym(task.course, agent.body), module["Policy"](module["ROBOT"])
    actions = [env.step(policy(env)) for _ in range(STEPS)]
    assert np.abs(actions - episode.trajectory.actions).max() < 0.01
    assert ("last stage" in module["__doc__"]) is (options["preset"] == "development")


def test_a_recording_shows_each_voxel_from_its_birth(taichi):
    film = drawn(preset="development", task={"steps": 42}).record()
    outlines = np.reshape(film["frames"], (43, -1, 2))[:, film["corners"]]
    born = np.ptp(outlines, axis=2).any(axis=2).sum(axis=1)
    assert born.tolist() == [*np.repeat(range(6, 19), 2), *[19] * 17]
