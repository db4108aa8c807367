"""What a reader must know of a model's formulas, besides what their variables mean."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from mlpie.formula import Shown
from mlpie.formula.printing.page import to_html

Spot = tuple[int, int]  # A row and a column.


class Place(NamedTuple):
    spot: Spot
    word: str  # The variable's name, less the part that says where it is.


@dataclass(frozen=True)
class ModelWiring:
    """A table's models have the empty one: a single formula, whose variables lie nowhere."""

    outputs: tuple[str, ...] = ()  # What each formula computes.
    places: Mapping[str, Place] = field(default_factory=dict)  # By variable.
    labels: Mapping[Spot, str] = field(default_factory=dict)  # Of the diagram's voxels.
    own: Spot | None = None  # The voxel that computes, if each has its copy of the formulas.

    def mathml(self, model: Shown) -> SafeString:
        names = self.outputs or (None,) * len(model)
        return mark_safe("".join(map(to_html, model, names)))

    def examples(self, variables: Iterable[str]) -> list[str]:
        """Enough names to explain all: an output, each sensor once, and one in another voxel."""
        inputs = [name for name in variables if name not in self.outputs]
        order = [name for name in self.places if name in inputs]
        order.sort(key=lambda name: self.places[name].spot != self.own)
        firsts: dict[str, str] = {}
        for name in order:
            firsts.setdefault(self.places[name].word, name)
        unplaced = [name for name in inputs if name not in self.places]
        return list(dict.fromkeys([*self.outputs[:1], *unplaced, *firsts.values(), *order[-1:]]))

    def diagram(self, variables: Iterable[str]) -> str:
        """HTML that shows where these variables are read, or "" if none has a place."""
        used = [self.places[name] for name in variables if name in self.places]
        if not used:
            return ""
        rows, columns = (range(min(axis), max(axis) + 1) for axis in zip(*self.labels, strict=True))

        def voxel(spot: Spot) -> dict[str, Any]:
            words = [place.word for place in used if place.spot == spot]
            return {"label": self.labels.get(spot), "words": words, "own": spot == self.own}

        grid = [[voxel((row, column)) for column in columns] for row in rows]
        return render_to_string("robots/neighbours.html", {"grid": grid, "copied": self.own})
