"""A finished front, as the command and the estimators give it to their users."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import overload

import pandas as pd

from mlpie.formula import Formula
from mlpie.regression.classes import (
    AnyModel,
    from_steps,
    size_of,
    step_rows,
    steps_of,
)
from mlpie.regression.data import Data
from mlpie.regression.nearby import NEARBY_ROWS, nearby_rows
from mlpie.regression.polish import rounded
from mlpie.regression.report import Scores
from mlpie.regression.settings import SearchSettings

OWN_FORM_DIGITS = 8
_HEADINGS = {"r2": "R²", "explained": "deviance explained", "log_loss": "log loss", "auc": "AUC"}


def as_given_out(model: AnyModel, train: Data, settings: SearchSettings) -> AnyModel:
    """The one model that is printed, scored, saved and predicted with.

    It has only the digits that matter, unless its form is the user's or the thesis's, whose
    constants are then the point. A log or a root loses its bars only if new rows near the known
    ones need none either.
    """
    nearby = dict(zip(train.names, nearby_rows(train.sample(NEARBY_ROWS).x), strict=True))
    steps = []
    for step, rows in zip(steps_of(model), step_rows(train), strict=True):
        if settings.grammar:
            step = replace(step, formula=step.formula.rounded(OWN_FORM_DIGITS))
        elif settings.preset != "thesis":
            step = rounded(step, settings, rows)
        steps.append(replace(step, formula=step.formula.marked(nearby, train.columns)))
    return from_steps(steps, train.outcome)


@dataclass(frozen=True)
class FrontEntry:
    """A model with its scores on the rows that it was fitted to, and on any that were not."""

    model: AnyModel
    readability: float
    train: Scores
    held_out: Scores | None = None
    quality: float | None = None  # What the search optimised, if that is not among the scores.

    @property
    def shown(self) -> AnyModel:
        return self.model

    @property
    def size(self) -> int:
        return size_of(self.model)

    @property
    def train_r2(self) -> float | None:
        return self.train.r2

    @property
    def text(self) -> str:
        return "; ".join(self.written(str, str))

    def written(self, name: Callable[[str], str], formula: Callable[[Formula], str]) -> list[str]:
        """Its formula, or for several classes each formula after the name of its class."""
        steps = [formula(step.whole) for step in steps_of(self.model)]
        named = zip(self.model.outcome.classes, steps, strict=False)
        return steps if len(steps) == 1 else [f"{name(label)}: {step}" for label, step in named]

    @property
    def measures(self) -> tuple[str, ...]:
        """The fields of its scores that suit the outcome."""
        outcome = self.model.outcome
        if outcome.classes:
            return ("log_loss", "auc")
        return ("r2", "explained") if outcome.kind == "count" else ("r2",)

    def scores(self) -> dict[str, float | None]:
        """By names such as "train_r2" and "held_out_auc"."""
        sides = {"train": self.train} | ({"held_out": self.held_out} if self.held_out else {})
        names = dict.fromkeys(("r2", *self.measures))
        return {f"{side}_{name}": getattr(sides[side], name) for side in sides for name in names}


@dataclass(frozen=True, repr=False)
class Front(Sequence[FrontEntry]):
    """The models from the most readable to the most accurate. It is a table in a notebook."""

    entries: tuple[FrontEntry, ...]
    suggested: int
    target: str

    @overload
    def __getitem__(self, index: int) -> FrontEntry: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[FrontEntry]: ...
    def __getitem__(self, index: int | slice) -> FrontEntry | Sequence[FrontEntry]:
        return self.entries[index]

    def __len__(self) -> int:
        return len(self.entries)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "size": entry.size,
                **entry.scores(),
                "readability": entry.readability,
                "suggested": index == self.suggested,
                "model": entry.text,
            }
            for index, entry in enumerate(self)
        )

    def table(self) -> list[list[str]]:
        """The headings, and then for each model its size, its scores and its formula."""
        first = self.entries[0]
        sides = {"": "train"} | ({"Held-out ": "held_out"} if first.held_out else {})
        columns = {
            f"{word}{_HEADINGS[m]}": f"{sides[word]}_{m}" for word in sides for m in first.measures
        }
        if first.quality is not None:
            columns = {f"{steps_of(first.model)[0].errors} R²": "quality"} | columns
        labels = first.model.outcome.labels(self.target)
        rows = [
            [
                "Size",
                *(heading[0].upper() + heading[1:] for heading in columns),
                f"{labels[0]} =" if len(labels) == 1 else "log-odds of",
            ]
        ]
        for entry in self:
            known = entry.scores() | {"quality": entry.quality}
            scores = [known[name] for name in columns.values()]
            cells = ["–" if score is None else f"{round(score, 3) + 0:.3f}" for score in scores]
            rows.append([str(entry.size), *cells, entry.text])
        return rows

    def __repr__(self) -> str:
        rows = self.table()
        marks = ["", *(f"{'*' if k == self.suggested else ' '}{k:3}" for k in range(len(self)))]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join([f"{mark:4}", *map(str.rjust, row[:-1], widths), row[-1]])
            for mark, row in zip(marks, rows, strict=True)
        ]
        return "\n".join([f"{lines[0]}  (* suggested)", *lines[1:]])

    def _repr_html_(self) -> str:
        headings, *rows = self.table()
        head = "".join(f"<th>{escape(heading)}</th>" for heading in ["", *headings])
        body = "".join(
            f"<tr><th>{index}{' (suggested)' * (index == self.suggested)}</th>"
            + "".join(f"<td>{cell}</td>" for cell in row[:-1])
            + f'<td style="text-align: left" title="{escape(row[-1])}">'
            + "<br>".join(entry.written(escape, Formula.mathml))
            + "</td></tr>"
            for index, (entry, row) in enumerate(zip(self, rows, strict=True))
        )
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
