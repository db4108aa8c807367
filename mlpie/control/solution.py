"""One controller with its body and its task: all that is needed to play, export or distil it."""

from __future__ import annotations

import io
import json
import zipfile
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

from mlpie.control.brains.base import Controller, OpaqueBrain
from mlpie.control.brains.formulas import FormulaController
from mlpie.control.c_source import c_function
from mlpie.control.notation import beats, notes
from mlpie.control.spec import Spec
from mlpie.control.tasks.base import Agent, FreshRewards
from mlpie.errors import InputError
from mlpie.formula import Formula, Shown
from mlpie.formula.parser import quote
from mlpie.formula.rewrite.neaten import with_plain_signs
from mlpie.formula.tree import shown_from_json, shown_to_json
from mlpie.search.genomes.base import Genes
from mlpie.search.genomes.formulas import MOST_NODES, FormulaGenome, check_symbols, tidied
from mlpie.stored import Format

FORMAT = Format("controller", 2)


@dataclass(frozen=True, eq=False)
class Solution:
    """``genes`` are of the spec's genome. If they also hold "formulas", those are the controller.

    Only ``record``, ``fresh``, ``figures`` and the task's own methods simulate.
    """

    spec: Spec
    genes: Genes

    @classmethod
    def from_detail(cls, detail: dict[str, Any]) -> Solution:
        FORMAT.check(detail)
        return cls(spec_of(detail["spec"]), detail["genes"])

    def detail(self) -> dict[str, Any]:
        """JSON. It pins the formulas, so that they outlast a change to the simplifier."""
        pinned = {"formulas": shown_to_json(self.formulas)} if self.formulas else {}
        return FORMAT.stamp({"spec": self.spec.to_json(), "genes": self.genes | pinned})

    def with_formulas(self, formulas: Shown) -> Solution:
        """The same body under other formulas, such as a person's own. Raises InputError."""
        _check(self.spec, formulas)
        genes = {name: each for name, each in self.genes.items() if name != "brain"}
        return Solution(self.spec, genes | {"formulas": shown_to_json(formulas)})

    @cached_property
    def agent(self) -> Agent:
        brain, task, genes = self.spec.brain, self.spec.task, self.genes
        body = task.build_body(genes.get("body"))
        if "formulas" in genes:
            controller: Controller = FormulaController(
                task.ports, shown_from_json(genes["formulas"])
            )
        elif isinstance(brain, FormulaGenome):
            formulas = brain.formulas(genes["brain"])
            if not brain.keeps_form:
                formulas = tuple(with_plain_signs(tidied(formula)) for formula in formulas)
            controller = FormulaController(task.ports, formulas)
        else:
            assert isinstance(brain, OpaqueBrain)
            controller = brain.controller_in(genes["brain"], body)
        if "brain" not in genes:
            return Agent(controller, body)
        return Agent(controller, body, partial(brain.structure, genes["brain"]))

    @property
    def formulas(self) -> Shown:
        return self.agent.controller.formulas

    def summary(self) -> dict[str, Any]:
        """JSON: "size", "formulas" as text with their "outputs", "body", and the share "in_use"."""
        brain, in_use = self.spec.brain, None
        if isinstance(brain, FormulaGenome) and "brain" in self.genes:
            in_use = brain.in_use(self.genes["brain"])
        return {
            "size": self.agent.controller.size,
            "formulas": [str(formula) for formula in self.formulas],
            "outputs": list(brain.ports.outputs[: len(self.formulas)]),
            "body": self.spec.task.describe_body(self.agent.body),
            "in_use": in_use,
        }

    def record(self) -> dict[str, Any]:
        self.spec.back_end()
        return self.spec.task.record(self.agent)

    @cached_property
    def fresh(self) -> FreshRewards:
        self.spec.back_end()
        return self.spec.task.fresh(self.agent)

    def figures(self) -> dict[str, Any]:
        """JSON of the ``fresh`` episodes, and of any with "changed_physics"."""
        fresh, changed = self.fresh, self.spec.task.changed_physics(self.agent)
        more = {"changed_physics": changed.to_json(fresh.mean)} if changed else {}
        return fresh.to_json() | more

    def files(self) -> dict[str, bytes]:
        """The download, by file name."""
        files = self.spec.task.files(self.agent)
        files["controller.json"] = json.dumps(self.detail()).encode()
        if self.formulas:
            task = self.spec.task
            files["policy.c"] = c_function(self.formulas, task.ports, task.c_frame()).encode()
            files["formulas.txt"] = self._formulas_text().encode()
        return files

    def zipped(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in self.files().items():
                archive.writestr(name, data)
        return buffer.getvalue()

    def _formulas_text(self) -> str:
        outputs, legend = self.spec.task.ports.outputs, self.spec.legend()
        lines = [
            f"{quote(name)} = {each}" for name, each in zip(outputs, self.formulas, strict=True)
        ]
        names = (*outputs, *self.agent.controller.reads)
        meanings = [f"{name}: {legend[name].meaning}" for name in names]
        explained = notes(self.formulas) + beats(self.formulas, self.spec.task.ports.clock)
        meanings += [f"{note.typed}: {note.meaning}" for note in explained]
        return "\n".join([*lines, "", *meanings, ""])


def spec_of(data: dict[str, Any]) -> Spec:
    """``Spec.from_json``, remembered: each batch and each stored controller brings its spec."""
    return _spec(json.dumps(data))


@lru_cache(maxsize=64)
def _spec(text: str) -> Spec:
    return Spec.from_json(json.loads(text), stored=True)


def forget_specs() -> None:
    """For when a name stands for another environment."""
    _spec.cache_clear()


def read_formulas(spec: Spec, text: str) -> Shown:
    """A person's own controller: a formula for each output, one to a line or between semicolons.

    Raises InputError.
    """
    ports = spec.task.ports
    lines = [line for line in text.replace(";", "\n").splitlines() if line.strip()]
    for index, (line, output) in enumerate(zip(lines, ports.outputs, strict=False)):
        name, _, formula = line.partition("=")
        lines[index] = formula if name.strip() == output else line
    formulas = tuple(
        Formula.parse(line, ports.inputs, noun="sensor") for line in lines[: len(ports.outputs) + 1]
    )
    _check(spec, formulas)
    return formulas


def _check(spec: Spec, formulas: Shown) -> None:
    ports = spec.task.ports
    if len(formulas) != len(ports.outputs):
        raise InputError(f"Give one formula for each of: {', '.join(ports.outputs)}.")
    if sum(formula.size for formula in formulas) > MOST_NODES:
        raise InputError(f"A controller may have at most {MOST_NODES:,} nodes.")
    check_symbols(node.op for formula in formulas for node in formula.walk())
    for name in FormulaController(ports, formulas).reads:
        if name not in ports.inputs:
            raise InputError(f"There is no sensor {name!r}. Choose from {', '.join(ports.inputs)}.")
