"""Short episodes of all 32 tasks in EvoGym 2.0.0 (Bhatia et al., 2021; MIT licence).

They are kept in task_references.json. To record them again:
python -m tests.simulator.task_references PYTHON_WITH_EVOGYM
"""

import hashlib
import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

import simulator
from benchmarks.simulator_evogym import ask, job
from benchmarks.simulator_fidelity import off_grid
from tests.simulator.references import actions_of

PATH = Path(__file__).with_suffix(".json")
LENGTH, OBSERVED_STEP = 30, 20
BLOCK = [[3, 4, 1], [2, 3, 4], [4, 0, 3]]
LEANING = [[2, 0], [1, 0], [1, 3], [0, 0]]
OWN_START = {"shifts": {}, "body": [[3]]}

# Beside one episode near each task's own start: episodes in which its other terms and limits count.
# (task, what happens): the places of objects, in voxels from their own, and what else differs.
STAGED = {
    ("BidirectionalWalker-v0", "reaches a goal"): ({"robot": (12, 0)}, {}),
    ("BidirectionalWalker-v0", "another seed"): ({"robot": (-3, 0)}, {"seed": 1}),
    ("UpStepper-v0", "finish"): ({"robot": (67, 8)}, {}),
    ("UpStepper-v0", "topple"): (
        {"robot": (17.4, 1)},
        {"body": np.fliplr(LEANING).tolist(), "length": 60},
    ),
    ("UpStepper-v0", "on the stairs"): ({"robot": (44, 5)}, {}),
    ("DownStepper-v0", "finish"): ({"robot": (72, -10)}, {}),
    ("DownStepper-v0", "topple"): ({"robot": (19.5, -1)}, {"body": LEANING, "length": 60}),
    ("ObstacleTraverser-v0", "finish"): ({"robot": (76, 0)}, {}),
    ("ObstacleTraverser-v0", "on the bumps"): ({"robot": (59, 2)}, {}),
    ("ObstacleTraverser-v0", "wedged in a corner"): ({"robot": (50, 0.9)}, {}),
    ("ObstacleTraverser-v1", "finish"): ({"robot": (56, 6)}, {}),
    ("Hurdler-v0", "topple"): ({"robot": (18.5, -1)}, {"body": LEANING, "length": 60}),
    ("GapJumper-v0", "fall"): ({"robot": (20, -2)}, {}),
    ("Traverser-v0", "on the blocks"): ({"robot": (24, 0)}, {}),
    ("Traverser-v0", "finish"): ({"robot": (57, -2)}, {}),
    ("Carrier-v1", "dropped early"): ({"package": (6, -4.5)}, {}),
    ("Carrier-v1", "dropped late"): ({"robot": (41, -2), "package": (30, -6)}, {}),
    ("Pusher-v0", "pushing"): ({"robot": (3.9, 0)}, {}),
    ("Pusher-v0", "finish"): ({"robot": (97, 0)}, {}),
    ("Pusher-v1", "on the box"): ({"robot": (-4, 2)}, {}),
    ("Pusher-v1", "finish"): ({"robot": (55, 0)}, {}),
    ("Thrower-v0", "left of zero"): ({"robot": (-3, 0), "package": (0, -5)}, {}),
    ("Thrower-v0", "loaded"): ({"package": (-1, -3)}, {}),
    ("Catcher-v0", "caught"): ({"package": (2, -40)}, {}),
    ("Catcher-v0", "another seed"): ({}, {"seed": 5}),
    ("BeamToppler-v0", "falling beam"): ({"robot": (22, 0), "beam": (-9, 0)}, {}),
    ("BeamToppler-v0", "finish"): ({"beam": (-33, 0)}, {}),
    ("BeamSlider-v0", "sliding"): ({"robot": (24, 0.7)}, {"body": [[4, 3], [4, 3], [3, 4]]}),
    ("Lifter-v0", "sinking"): ({"robot": (2, -2), "package": (1, 0)}, {"body": [[4], [3]]}),
    ("Lifter-v0", "own start"): ({}, OWN_START),
    ("BeamSlider-v0", "own start"): ({}, OWN_START),
    ("Thrower-v0", "own start"): ({}, {"shifts": {}}),
    ("Climber-v0", "finish"): ({"robot": (0, 84)}, {}),
    ("Climber-v1", "soft walls"): (
        {"robot": (0, 26)},
        {"body": [[3, 3, 3, 3, 3], [3, 4, 2, 4, 3]]},
    ),
    ("Climber-v1", "finish"): ({"robot": (0, 63)}, {}),
    ("Climber-v2", "under the bend"): ({"robot": (5, 34)}, {}),
    ("Flipper-v0", "strayed"): ({"robot": (-61, 0)}, {}),
    ("Flipper-v0", "tumbling"): ({"robot": (9.5, 1)}, {"body": LEANING, "length": 40}),
}


@cache
def load():
    """`cases` by name, with what EvoGym made of each, and each task's `steps` and `world`."""
    return json.loads(PATH.read_text())


def world_digest(objects):
    """Stands for a world, given as a list of (column, row, code) for each object."""
    cells = sorted(sorted(map(list, each)) for each in objects)
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()[:12]


FACTS = """
import json, random, sys, gymnasium, numpy, evogym.envs
facts = {}
for name in sys.argv[1:]:
    env = gymnasium.make(name, body=numpy.array([[3]]))
    random.randint = lambda low, high: 0  # Catcher's objects at their unscattered places
    env.reset()
    objects = [
        [(each.pos.x + int(x), each.pos.y + int(y), int(each.grid[y, x]))
         for y, x in numpy.argwhere(each.grid)]
        for key, each in env.unwrapped.world.objects.items() if key != "robot"
    ]
    facts[name] = env.spec.max_episode_steps, objects
print(json.dumps(facts))
"""


def _cases():
    rng = np.random.default_rng(0)
    usual = {"body": BLOCK, "length": LENGTH, "seed": 0}
    for task in simulator.TASKS:
        body = simulator.random_robot(rng, (4, 4)).voxels.tolist()
        yield task, {"task": task, "shifts": off_grid(task), **usual, "body": body}
    for (task, event), (places, changes) in STAGED.items():
        yield (
            f"{task} {event}",
            {"task": task, "shifts": off_grid(task, places), **usual, **changes},
        )


def _record(python):
    cases = dict(_cases())
    jobs = [
        case | job(case["task"], case["body"], actions_of(case), case["shifts"])
        for case in cases.values()
    ]
    for case, result in zip(cases.values(), ask(python, jobs), strict=True):
        case["ended"], case["rewards"] = result["ended"], np.round(result["rewards"], 5).tolist()
        seen = result["observations"]
        case["observation"] = np.round(seen[min(len(seen), OBSERVED_STEP) - 1], 4).tolist()
    command = [python, "-c", FACTS, *simulator.TASKS]
    printed = subprocess.run(command, check=True, capture_output=True).stdout
    tasks = {
        name: {"steps": steps, "world": world_digest(objects)}
        for name, (steps, objects) in json.loads(printed.splitlines()[-1]).items()
    }

    def lines(entries):
        compact = {"separators": (",", ":")}
        return ",\n".join(f'"{key}":{json.dumps(each, **compact)}' for key, each in entries.items())

    PATH.write_text(f'{{"tasks":{{\n{lines(tasks)}\n}},"cases":{{\n{lines(cases)}\n}}}}\n')


if __name__ == "__main__":
    _record(sys.argv[1])
