"""What ``mlpie.evolve`` and ``mlpie.distil`` return."""

from collections.abc import Callable, Sequence
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from mlpie.control.passed_in import return_to
from mlpie.control.solution import Solution
from mlpie.formula import Formula
from mlpie.formula.printing.mathml import to_mathml
from mlpie.stored import write_file


class Evolved:
    """A controller, what it earns in fresh episodes, and the ``others`` found on the way.

    Each of those is a dict with a "reward", a "size" and "formulas": an entry of the front, or a
    stage of distilling.
    """

    def __init__(self, solution: Solution, others: Sequence[dict[str, Any]]) -> None:
        self.solution, self.others = solution, list(others)
        self.reward, self.spread = solution.fresh.mean, solution.fresh.spread
        self.size = solution.agent.controller.size
        outputs = solution.spec.task.ports.outputs
        self.formulas: dict[str, Formula] = dict(zip(outputs, solution.formulas, strict=False))

    @cached_property
    def policy(self) -> Callable[..., Any]:
        """The download's ``policy(observation, memory)``; ``memory`` is a dict for each episode."""
        return self.solution.spec.task.policy(self.solution.agent)

    def __call__(self, observation: Any, memory: dict[str, Any] | None = None) -> Any:
        return self.policy(observation, memory)

    def robustness(self) -> dict[str, float]:
        """Its mean reward in fresh episodes under each condition of the test of robustness."""
        return_to(task := self.solution.spec.task)
        variants = task.variants("robustness") if "robustness" in task.retests else {}
        return {name: each.fresh(self.solution.agent).mean for name, each in variants.items()}

    def save(self, folder: str | PathLike[str]) -> None:
        """Write policy.py and the rest of the download."""
        for name, data in self.solution.files().items():
            write_file(Path(folder), name, data)

    def __repr__(self) -> str:
        """With how each output acts, since a formula's value is seldom the action itself."""
        legend = self.solution.spec.legend()
        lines = [f"{name} = {formula}" for name, formula in self.formulas.items()]
        lines += [f"{name}: {legend[name].meaning}" for name in self.formulas]
        return "\n".join([*lines, self._headline])

    def _repr_html_(self) -> str:
        legend = self.solution.spec.legend()
        rows = "".join(
            f"<p>{escape(name)} = {to_mathml(each, inline=True)}</p>"
            for name, each in self.formulas.items()
        )
        names = [*self.formulas, *(self.solution.agent.controller.reads if self.formulas else ())]
        meanings = "".join(f"<li>{escape(k)}: {escape(legend[k].meaning)}</li>" for k in names)
        return f"{rows}<p>{self._headline}</p><ul>{meanings}</ul>"

    @property
    def _headline(self) -> str:
        doubt = self.solution.fresh.doubt
        return f"It earns {self.solution.fresh}, and has size {self.size:,}. {doubt}".strip()
