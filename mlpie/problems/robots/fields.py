"""Form fields for a spec, made from the options that its parts declare.

Every kind of every section has its fields, named by the path to it, as in
"task.voxels.body.grid.width". The page shows, and the form reads, those of the chosen kinds.
The others are sent too, so that they keep what was typed when the form comes back.

A spec that is typed on the command line may name code to import. A form must never, so an option
whose domain is not one of those below has no field, and keeps the value that it had.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django import forms

from mlpie.control.bodies.fixed import Fixed
from mlpie.control.tasks.voxels.rewards import QUANTITIES, Lines
from mlpie.control.tasks.voxels.surroundings import OWN_OPTIONS, TERRAIN_OPTIONS, WorldChoice
from mlpie.control.tasks.voxels.task import Voxels
from mlpie.options import Choice, Domain, Flag, OrNone, Part, Real, Section, Several, Text, Whole
from mlpie.runs.fields import option_field
from simulator.body import MAX_ROBOT_SIDE

PLAIN = (Text, Lines, Whole, Real, Flag, Choice, WorldChoice)
# The options that state a voxel robot's problem, by their place around the picture of its world.
PROBLEM = {
    "file": OWN_OPTIONS[:1],
    "own": OWN_OPTIONS[1:],
    "terrain": TERRAIN_OPTIONS,
    "reward": ("reward",),
    "physics": ("gravity", "friction", "robustness"),
}


def _offered(domain: Domain) -> bool:
    if type(domain) is OrNone:
        return _offered(domain.domain)
    return _offered(domain.each) if type(domain) is Several else type(domain) in PLAIN


@dataclass
class PartFields:
    """The fields of one kind of part. ``values`` are its options as JSON, to start from."""

    form: forms.BaseForm
    prefix: str
    kind: type[Part]
    values: dict[str, Any]
    names: list[str] = field(default_factory=list)
    sections: dict[str, "SectionFields"] = field(default_factory=dict)

    quantities = QUANTITIES

    def __post_init__(self) -> None:
        for name, (default, help, domain, *_) in self.kind.options().items():
            path = self.prefix + name
            if isinstance(domain, Section):
                given = self.values.get(name) or {"kind": domain.kind_of(default)}
                common = {"label": name.capitalize(), "help_text": help, "required": False}
                self.sections[name] = SectionFields(self.form, path, domain, given, common)
            elif _offered(domain):
                self.form.fields[path] = option_field(
                    self.kind, name, initial=self.values.get(name, default), required=False
                )
                self.names.append(name)

    @property
    def bound(self) -> list[forms.BoundField]:
        return [self.form[self.prefix + name] for name in self.names]

    @property
    def leading(self) -> list[forms.BoundField]:
        """A first option that is a choice, such as a task's world, is not tucked away."""
        return [each for each in self.bound[:1] if each.widget_type == "select"]

    @property
    def others(self) -> list[forms.BoundField]:
        placed = {each.name for group in self.problem.values() for each in group}
        return [each for each in self.bound[len(self.leading) :] if each.name not in placed]

    @property
    def problem(self) -> dict[str, list[forms.BoundField]]:
        groups = PROBLEM if self.kind is Voxels else {}
        return {key: [self.form[self.prefix + name] for name in groups[key]] for key in groups}

    @property
    def faulty(self) -> bool:
        return any(each.errors for each in self.others)

    def every_name(self) -> Iterator[str]:
        """Those of its fields, and of the fields of every kind in its sections."""
        yield from (self.prefix + name for name in self.names)
        for section in self.sections.values():
            yield section.name
            for part in section.kinds.values():
                yield from part.every_name()

    def read(self, path: str, paths: dict[str, str]) -> dict[str, Any]:
        """The options as JSON. It notes in ``paths`` the field for each option that it reads."""
        options, unused = dict(self.values), tuple[str, ...]()
        if self.kind is Voxels:
            unused = Voxels.unused_in(self.form.cleaned_data.get(f"{self.prefix}world", ""))
            options |= {name: self.kind.options()[name].default for name in OWN_OPTIONS}
        for name, bound in zip(self.names, self.bound, strict=True):
            if name in unused:
                continue
            paths[path + name] = bound.name
            value = self.form.cleaned_data.get(bound.name)
            # Ticks have no order, but a spec's lists do, and it decides the course of a search.
            ticked = bound.widget_type == "checkboxselectmultiple"
            same = ticked and set(value or ()) == set(bound.initial)
            options[name] = bound.initial if same else value
        for name, section in self.sections.items():
            options[name] = section.read(path + name, paths)
        return options


class SectionFields:
    """A menu of kinds, and the fields of each."""

    longest_side = MAX_ROBOT_SIDE

    def __init__(
        self,
        form: forms.BaseForm,
        name: str,
        domain: Section,
        given: dict[str, Any],
        common: dict[str, Any],
    ) -> None:
        self.form, self.name = form, name
        choices = [(key, kind.label) for key, kind in domain.kinds.items()]
        form.fields[name] = forms.ChoiceField(choices=choices, initial=given["kind"], **common)
        values = {key: value for key, value in given.items() if key != "kind"}
        self.kinds = {
            key: PartFields(form, f"{name}.{key}.", kind, values if key == given["kind"] else {})
            for key, kind in domain.kinds.items()
        }

    @property
    def menu(self) -> forms.BoundField:
        return self.form[self.name]

    @property
    def shapes(self) -> dict[str, Any]:
        """For the body editor: the voxels of each kind of fixed body."""
        fixed = {key: part.kind for key, part in self.kinds.items()}
        return {key: kind.voxels for key, kind in fixed.items() if issubclass(kind, Fixed)}

    def read(self, path: str, paths: dict[str, str]) -> dict[str, Any]:
        paths[path] = paths[f"{path}.kind"] = self.name
        key = self.form.cleaned_data.get(self.name, "")
        return {"kind": key, **(self.kinds[key].read(f"{path}.", paths) if key else {})}
