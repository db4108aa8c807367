"""All that an algorithm remembers, so that one piece of code saves and restores any of them."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import Shown
from mlpie.search.genomes.base import Genes
from mlpie.search.parsed import parsed
from mlpie.stored import State


@dataclass(frozen=True, eq=False)
class Member:
    """Genes, and what their evaluation found. Every field is JSON."""

    genes: Genes
    reward: float
    size: int  # The nodes of its formulas, or else its number of parameters.
    key: str  # Equal for members that act alike, whatever their genes.
    formulas: list[Any] = field(default_factory=list)
    measures: dict[str, list[float]] = field(default_factory=dict)  # By descriptor, in [0, 1].
    stages: list[float] = field(default_factory=list)  # Its reward in each, if there are several.
    # If those are the worst under changed physics: in each stage, the reward with no change.
    usual: list[float] = field(default_factory=list)
    stage: int = -1  # The one that ``reward`` is of.

    @property
    def loss(self) -> float:
        return -self.reward

    @cached_property
    def shown(self) -> Shown:
        return parsed(json.dumps(self.formulas))

    def in_stage(self, stage: int) -> Member:
        return replace(self, reward=self.stages[stage], stage=stage)

    def rated_as(self, other: Member) -> Member:
        return replace(self, reward=other.reward, stages=other.stages, usual=other.usual)

    def to_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


@dataclass
class Archive:
    """The best member so far in each cell of a Voronoi tessellation."""

    descriptors: list[str]  # Their measures, one after another, are a member's place.
    centroids: NDArray[np.float64]  # (cells, measures)
    elites: dict[int, Member] = field(default_factory=dict)

    def place(self, member: Member) -> list[float]:
        return [value for name in self.descriptors for value in member.measures[name]]

    def cell(self, member: Member) -> int:
        return int(np.square(self.centroids - self.place(member)).sum(axis=1).argmin())

    def add(self, member: Member) -> None:
        cell = self.cell(member)
        if cell not in self.elites or self.elites[cell].reward < member.reward:
            self.elites[cell] = member

    @property
    def coverage(self) -> float:
        return len(self.elites) / len(self.centroids)


@dataclass
class Population:
    members: list[Member] = field(default_factory=list)
    archives: dict[str, Archive] = field(default_factory=dict)
    memory: State = field(default_factory=dict)  # Whatever else an algorithm needs.

    def groups(self) -> dict[str, list[Member]]:
        """Each archive's elites, and the members under the name "population"."""
        elites = {name: list(archive.elites.values()) for name, archive in self.archives.items()}
        return elites | ({"population": self.members} if self.members else {})

    def everyone(self) -> list[Member]:
        """The union of the groups, without duplicates."""
        return list(dict.fromkeys(each for group in self.groups().values() for each in group))

    def rate_for(self, stage: int) -> None:
        """Give everyone the reward that they have in that stage of the search."""
        rated = {member: member.in_stage(stage) for member in self.everyone()}
        self.members = [rated[member] for member in self.members]
        for archive in self.archives.values():
            archive.elites = {cell: rated[member] for cell, member in archive.elites.items()}

    def state(self) -> State:
        number = {member: index for index, member in enumerate(self.everyone())}
        return {
            "everyone": [member.to_json() for member in number],
            "members": [number[member] for member in self.members],
            "archives": {
                name: {
                    "descriptors": archive.descriptors,
                    "centroids": archive.centroids,
                    "elites": [[cell, number[each]] for cell, each in archive.elites.items()],
                }
                for name, archive in self.archives.items()
            },
            "memory": dict(self.memory),
        }

    @classmethod
    def from_state(cls, state: State) -> Population:
        everyone = [Member(**each) for each in state["everyone"]]
        archives = {
            name: Archive(**{**each, "elites": {cell: everyone[k] for cell, k in each["elites"]}})
            for name, each in state["archives"].items()
        }
        return cls([everyone[k] for k in state["members"]], archives, dict(state["memory"]))
