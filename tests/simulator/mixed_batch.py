"""Print, as JSON, episodes that use every stage of the kernel: python -m ... [LANES]."""

import json
import sys

import numpy as np

import simulator


def paths():
    rng = np.random.default_rng(0)
    bodies = [[[0, 3, 4], [1, 0, 3], [2, 4, 3]], [[4, 3, 1, 3], [3, 1, 4, 4], [4, 0, 0, 3]]] * 2
    talking = simulator.Messaging(sensors=tuple(simulator.SENSORS))
    size = simulator.MLP.size(len(talking.input_names()), (5,), 2)
    names = simulator.Distributed().input_names()
    brains = [
        simulator.Phases(rng.uniform(0, 6, (3, 3))),
        simulator.MLP(rng.normal(0, 0.3, size), (5,), architecture=talking),
        simulator.Formulas(simulator.Program.parse(["area_left - velocity_y"], names), period=2),
        simulator.Recorded(rng.uniform(0.6, 1.6, (10, 8))),
    ]
    shifts = {"robot": (0.137, 0.023), "package": (-1.2, -1.95)}
    episodes = simulator.run("Carrier-v0", bodies, brains, steps=10, shifts=shifts, record=True)
    return np.concatenate([episode.trajectory.points for episode in episodes], axis=1)


if __name__ == "__main__":
    layout = simulator.Layout(int(sys.argv[1]), team=1) if sys.argv[1:] else None
    simulator.start(threads=2 if layout else 1, layout=layout)
    print(json.dumps(paths().tolist()))
