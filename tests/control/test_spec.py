import json
import pickle
import subprocess
import sys

import pytest

from mlpie.control.presets import parse_spec, presets, read_spec
from mlpie.control.spec import Spec
from mlpie.errors import InputError
from mlpie.options import OptionError, Section


def parts(kind=Spec, path=()):
    """Every kind of part, with the (option, kind) steps that lead to it."""
    yield kind, path
    for name, option in kind.options().items():
        if isinstance(option.domain, Section):
            for key, inner in option.domain.kinds.items():
                yield from parts(inner, (*path, (name, key)))


def nested(path, options):
    for name, key in reversed(path):
        options = {name: {"kind": key, **options}}
    return options


@pytest.mark.parametrize(
    ("kind", "path"), list(parts()), ids=lambda each: getattr(each, "__name__", "")
)
def test_every_option_is_explained_and_refuses_nonsense_by_name(kind, path):
    assert not path or kind.label
    for name, option in kind.options().items():
        assert option.help.endswith(".")
        for nonsense in ([None], float("nan"), -(10**30), {"kind": -3}):
            with pytest.raises(OptionError) as caught:
                read_spec(nested(path, {name: nonsense}))
            assert caught.value.field.startswith(".".join([*(step for step, _ in path), name]))
            assert "must be" in caught.value.cause


@pytest.mark.parametrize("name", presets())
def test_a_preset_survives_json(name):
    spec = presets()[name].spec
    assert Spec.from_json(json.loads(json.dumps(spec.to_json()))) == spec
    assert set(spec.legend()) == {*spec.task.ports.inputs, *spec.task.ports.outputs}
    assert 1e-4 < spec.seconds_each < 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[brain]\nkind = 'svm'", "brain.kind: must be one of trees, cgp, lgp, mlp, phases"),
        ("[task]\nperiod = 2.5", "task.period: must be a whole number from 1 to 100, not 2.5."),
        ("[task]\nperiod = true", "task.period: must be a whole number"),
        ("[task]\nsensors = ['smell']", "task.sensors: must be one of area, touch, velocity_x"),
        ("[task]\nperiode = 1", "task.periode: no such option; the options are world, objects,"),
        ("preset = 'runner'", "preset: must be one of ant, biped, "),
        ("algorithm = 'es'", "algorithm.kind: an evolution strategy averages genes"),
        ("[algorithm]\nkind = 'ga'\nelite = 64", "algorithm.elite: must be below the population"),
        ("[task.body]\nkind = 'grid'\nvoxels = 26", "task.body.voxels: must be at most height"),
        ("[task.body]\nkind = 'drawn'\nvoxels = [[3, 0, 3]]", "voxels: the body is disconnected"),
        ("[task.body]\nkind = 'drawn'\nvoxels = [[1], [2, 3]]", "voxels: the rows of the body"),
        ("[task]\nbody = 'grid'\narchitecture = 'centralised'", "task.architecture: must be one"),
        ("[task]\nworld = 'Carrier-v0'\nbody = {kind = 'grid', height = 7}", "task.world: a 7×5"),
        ("[task]\nsensors = []", "brain.kind: formulas need a task with at least one sensor."),
        ("[brain]\nkind = 'mlp'\nhidden = [256, 256]", "brain.hidden: makes 73,217 weights"),
        ("evaluations = ", "The spec is not valid TOML: Invalid value (at end of document)."),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * 100_001, "at most 100,000 characters", id="long"),
    ],
)
def test_a_wrong_spec_names_the_field_and_what_is_allowed(text, message):
    with pytest.raises(InputError) as caught:
        parse_spec(text)
    assert message in str(caught.value) == str(pickle.loads(pickle.dumps(caught.value)))


def test_a_task_refuses_what_needs_voxels(mimic):
    with pytest.raises(OptionError, match=r"algorithm\.archives: must be among brain"):
        read_spec({"task": "mimic", "algorithm": "map-elites"})
    with pytest.raises(OptionError, match="phases need a body"):
        read_spec({"task": "mimic", "brain": "phases"})


def test_a_spec_changes_a_preset_option_by_option_unless_the_kind_changes():
    spec = parse_spec("preset = 'ch12-mlp-ga'\ntask.body.voxels = 9\nalgorithm.kind = 'nsga2'")
    assert (spec.task.body.voxels, spec.brain.hidden) == (9, (21, 21))
    assert spec.algorithm == type(spec.algorithm)()


def test_sensors_are_explained_and_placed():
    legend = read_spec({}).legend()
    assert legend["velocity_x_down_left"][1:] == ("velocity_x", (1, -1), None)
    assert "the voxel below and to the left moves to the right" in legend["velocity_x_down_left"][0]
    clock = read_spec({"task": {"sensors": ["time"]}}).legend()["time_up_right"].meaning
    assert clock.endswith("start if there is a voxel above and to the right, and else 0")
    assert legend["area"].offset == legend["action"].offset == (0, 0)
    legend = read_spec({"task": {"architecture": "directional"}}).legend()
    assert legend["message1_from_up"].offset == legend["message1_to_up"].offset == (-1, 0)
    legend = read_spec({"task": {"architecture": "centralised"}}).legend()
    assert legend["area_r2_c3"][1:] == ("area", None, (2, 3))


def test_reading_specs_and_exporting_loads_nothing_heavy():
    script = """
import sys
import numpy as np
import mlpie.control.analyses
from mlpie.control.evaluation import Solution
from mlpie.control.presets import presets
for preset in presets().values():
    spec = preset.spec
    spec.legend(), spec.seconds_each
    Solution(spec, spec.genome.create(np.random.default_rng(0))).zipped()
print(*sys.modules.keys() & {"taichi", "torch", "numba", "matplotlib", "sklearn", "django"})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
