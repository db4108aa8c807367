"""Specs in TOML. A new preset is a new file in this folder, with a title and a summary.

A spec may name a ``preset`` to start from. Its tables then change that preset's options one by
one, except that a table of another ``kind`` replaces the preset's. A Gymnasium task gets the search
for weighted sums, unless the spec says how to search, or more of the brain than its size.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from mlpie.control.spec import Spec
from mlpie.control.tasks.gym.task import Gym
from mlpie.control.tasks.voxels.own_world import with_world_read
from mlpie.control.tuning.algorithm import Tuning
from mlpie.control.tuning.terms import usual_size
from mlpie.errors import InputError
from mlpie.options import Choice, OptionError
from mlpie.search.genomes.forest import Forest
from mlpie.search.genomes.formulas import MOST_NODES

MAX_CHARACTERS = 100_000
# A preset may name one as its ``group``. The last holds those that name none.
GROUPS = {
    "voxels": "Voxel robots",
    "brains": "Voxel robots with bio-inspired brains and bodies",
    "classic": "Classic control, from Gymnasium",
    "mujoco": "MuJoCo robots, from Gymnasium",
    "mazes": "Mazes",
    "experiments": "Published experiments to repeat",
}


class SpecPreset(NamedTuple):
    title: str
    summary: str
    options: dict[str, Any]
    group: str

    @property
    def spec(self) -> Spec:
        return read_spec(self.options)


@cache
def presets() -> dict[str, SpecPreset]:
    found = {}
    for file in sorted(files(__name__).iterdir(), key=lambda file: file.name):
        if file.name.endswith(".toml"):
            options = tomllib.loads(file.read_text(encoding="utf-8"))
            title, summary = options.pop("title"), options.pop("summary")
            group = GROUPS[options.pop("group", "experiments")]
            found[file.name.removesuffix(".toml")] = SpecPreset(title, summary, options, group)
    return found


def grouped() -> dict[str, dict[str, SpecPreset]]:
    """The presets by name, under the title of each group."""
    return {
        group: members
        for group in GROUPS.values()
        if (members := {name: each for name, each in presets().items() if each.group == group})
    }


def read_spec(options: Mapping[str, Any]) -> Spec:
    """The spec with its preset filled in. An OptionError names the field and its values."""
    resolved, chain = _resolved(options), _chain(options)
    brains = [each["brain"] for each in chain if "brain" in each]
    sized_at_most = all(isinstance(each, dict) and each.keys() <= {"max_size"} for each in brains)
    chosen = any(each.keys() & {"algorithm", "screening"} for each in chain)
    if chosen or not sized_at_most:
        return Spec.from_json(resolved)
    spec = Spec.from_json(resolved | ({} if any(brains) else {"brain": {"max_size": MOST_NODES}}))
    if not isinstance(spec.task, Gym):
        return Spec.from_json(resolved)
    brain = spec.brain if any(brains) else Forest(max_size=usual_size(spec.task.ports))
    return replace(spec, brain=brain, algorithm=Tuning())


def _chain(options: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """These options, and those of the presets that they start from."""
    return [options, *(_chain(presets()[options["preset"]].options) if "preset" in options else [])]


def parse_spec(text: str, folder: Path | None = None) -> Spec:
    """Read TOML, which may name a world's file if it has a ``folder``. Raises InputError."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A spec may have at most {MAX_CHARACTERS:,} characters.")
    try:
        options = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The spec is not valid TOML: {error}.") from error
    return read_spec(with_world_read(options, folder) if folder else options)


def _resolved(options: Mapping[str, Any]) -> dict[str, Any]:
    own = dict(options)
    if "preset" not in own:
        return own
    try:
        name = Choice(presets()).read(own.pop("preset"))
    except OptionError as error:
        raise error.within("preset") from None
    return _merged(Spec.from_json(_resolved(presets()[name].options)).to_json(), own)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = base | changes
    for name, old in base.items():
        new = changes.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            merged[name] = _merged(old, new) if new.get("kind", old["kind"]) == old["kind"] else new
    return merged
