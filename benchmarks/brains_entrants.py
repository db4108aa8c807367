"""The specs that the benchmarks of brains set side by side, as changes to presets."""

from typing import Any

Entrants = dict[str, dict[str, Any]]

_EVERY_STEP = {"task": {"period": 1}}
_SLOW_SPIKES = {"preset": "spiking", "task": {"period": 5}}
_DIRECTIONAL = {"architecture": "directional", "channels": 1}

# All on the biped, for 500 steps of flat ground.
BRAINS: Entrants = {
    "Formula trees": {"brain": "trees"},
    "Formula graph (CGP)": {"brain": "cgp"},
    "Formula program (LGP)": {"brain": "lgp"},
    "Sine waves": {"preset": "phases"},
    "MLP, period 5": {"preset": "mlp"},
    "RNN, period 5": {"preset": "rnn"},
    "SNN, period 5": _SLOW_SPIKES | {"brain": {"coding": "standard", "homeostasis": False}},
    "SNN-H, period 5": _SLOW_SPIKES | {"brain": {"coding": "standard"}},
    "MLP, period 1": {"preset": "mlp"} | _EVERY_STEP,
    "RNN, period 1": {"preset": "rnn"} | _EVERY_STEP,
    "SNN, period 1": {"preset": "spiking", "brain": {"homeostasis": False}},
    "SNN-H, period 1": {"preset": "spiking"},
    "Pruned MLP": {"preset": "pruning"},
    "Spiking automata": {"preset": "spiking-automata"},
    "MLP automata": {
        "preset": "spiking-automata",
        "task": _DIRECTIONAL,
        "brain": {"kind": "mlp", "hidden": [8]},
    },
    "Hebbian": {"preset": "hebbian", "task": {"body": "biped"}},
    "Evo-devo": {"preset": "evo-devo"},
    "Evo alone": {"preset": "evo-devo", "brain": {"develops": False}},
}

BODIES: Entrants = {
    "Drawn by an MLP, Hebbian": {"preset": "hebbian"},
    "Drawn by an MLP, plain MLP": {"preset": "hebbian", "brain": {"kind": "mlp", "hidden": [8]}},
    "CPPN": {"preset": "cppn"},
    "Cell by cell": {"preset": "cppn-direct"},
}

SCHEDULES: Entrants = {
    f"Growth: {name}": {"preset": "development", "task": {"body": {"schedule": name}}}
    for name in ("early", "uniform", "none")
}
