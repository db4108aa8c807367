"""Episodes of EvoGym 2.0.0 (Bhatia et al., 2021; MIT licence), kept in references.json.

To record them again: python -m tests.simulator.references PYTHON_WITH_EVOGYM
"""

import json
import sys
from functools import cache
from pathlib import Path

import numpy as np

import simulator
from benchmarks.simulator_evogym import ask, job, sine_actions

PATH = Path(__file__).with_suffix(".json")
EARLY = 20
BIPED = [[3, 3, 3, 3], [3, 3, 3, 3], [4, 0, 0, 4]]
SHIFTS = {
    "Walker-v0": {"robot": (40.137, 0.123)},
    "BridgeWalker-v0": {"robot": (18.137, 0.123)},
    "Carrier-v0": {"robot": (40.137, 0.123), "package": (39.291, 0.246)},
    "PlatformJumper-v0": {"robot": (8.137, 0.123)},
    "CaveCrawler-v0": {"robot": (11.137, 0.123)},
}


@cache
def load():
    """For each case by name: task, body, shifts, length, and what EvoGym made of them."""
    return json.loads(PATH.read_text())


def body_of(case):
    return simulator.Body.of(case["body"], case.get("connections"))


def actions_of(case):
    body = np.array(case["body"])
    return sine_actions(body, np.arange(body.size).reshape(body.shape), case["length"])


def _cases():
    rng = np.random.default_rng(0)

    def case(task, body, shifts, length=EARLY):
        body = simulator.random_robot(rng, body).voxels if isinstance(body, tuple) else body
        shifts = shifts if isinstance(shifts, dict) else {"robot": shifts}
        return {"task": task, "body": np.array(body).tolist(), "shifts": shifts, "length": length}

    for task, shifts in SHIFTS.items():
        for shape in ((5, 5), (3, 7), (4, 2)):
            yield f"{task} {shape[0]}x{shape[1]}", case(task, shape, shifts)
    for number in range(16):
        yield f"long {number}", case("Walker-v0", (5, 5), SHIFTS["Walker-v0"], 500)
    ring = [[0, 3, 4], [1, 0, 3], [2, 4, 3]]
    yield "corners that only touch", case("Walker-v0", ring, (40.137, 0.123))
    yield "one voxel", case("Walker-v0", [[4]], (40.137, 0.123))
    yield "large", case("Walker-v0", (8, 8), (40.137, 0.123))
    yield "soft ceiling", case("CaveCrawler-v0", [[4, 3, 4]] * 3, (25.137, -0.977))
    yield "fixed ceiling", case("CaveCrawler-v0", [[4, 3, 4]] * 3, (57.137, -0.977))
    yield "soft floor", case("CaveCrawler-v0", BIPED, (45.137, 0.123))
    yield "platform's end", case("PlatformJumper-v0", BIPED, (15.937, 0.123))
    yield "plane", case("Walker-v0", BIPED, (-9.137, -0.877))
    yield "finish", case("Walker-v0", BIPED, (96.137, 0.123))
    yield "fall", case("PlatformJumper-v0", BIPED, (-8.137, 0.123), 60)
    yield "topple", case("PlatformJumper-v0", [[2, 0], [1, 0], [1, 3], [0, 0]], (18.637, 2.123), 60)
    dropped = {"robot": (40.137, 0.123), "package": (20.291, -2.5)}
    yield "dropped package", case("Carrier-v0", BIPED, dropped, 40)
    crumpling = [
        [4, 0, 0, 2, 2],
        [3, 0, 4, 1, 0],
        [1, 0, 2, 3, 4],
        [2, 0, 0, 0, 3],
        [2, 4, 4, 2, 1],
    ]
    yield "unstable", case("Walker-v0", crumpling, (-4.637, 6.123), 80)
    links = [[0, 1, 0, 3, 4], [1, 2, 3, 4, 5]]
    yield (
        "crack",
        case("Walker-v0", [[3, 4, 3], [4, 3, 2]], (40.137, 0.123)) | {"connections": links},
    )


def _record(python):
    cases = dict(_cases())
    jobs = [
        case | job(case["task"], case["body"], actions_of(case), case["shifts"])
        for case in cases.values()
    ]
    lines = []
    for (name, case), result in zip(cases.items(), ask(python, jobs), strict=True):
        case["steps"], case["end"] = len(result["com"]) - 1, np.round(result["com"][-1], 5).tolist()
        case["reward"] = round(sum(result["rewards"]), 6)
        if not name.startswith("long"):
            case["com"] = np.round(result["com"][: EARLY + 1], 5).tolist()
            tenth = result["observations"][9:10]
            case["observation"] = np.round(tenth, 5).ravel().tolist()
        lines.append(f"{json.dumps(name)}:{json.dumps(case, separators=(',', ':'))}")
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    _record(sys.argv[1])
