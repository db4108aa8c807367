"""What a fit is asked to do with a table, in the app and on the command line alike."""

from dataclasses import KW_ONLY, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.options import (
    NAME,
    REQUIRED,
    ByName,
    Choice,
    Flag,
    Nested,
    OrNone,
    Part,
    Whole,
    option,
)
from mlpie.regression import hold_out
from mlpie.regression.classes import in_chain_order
from mlpie.regression.data import Data, Variable
from mlpie.regression.hold_out import HoldOut, HoldOuts, suggest_hold_out
from mlpie.regression.model import require_finite
from mlpie.regression.outcome import KINDS
from mlpie.regression.promises import check_promises
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import COLUMNS, SearchSettings, sources_of
from mlpie.regression.tables.table import Table
from mlpie.regression.target import Target, describe, recognised, require_learnable
from mlpie.search.genomes.derivations import Variation

_GRAMMAR_TRIES = 100


class FitSpec(Part, kw_only=False):
    """The target and the columns of a fit, the rows that it holds out, and how it searches."""

    target: str = option(REQUIRED, "The column to predict.", NAME, flag="COLUMN")
    features: tuple[str, ...] = option(
        (), "Search only with these columns.", COLUMNS, flag="--use COLUMN"
    )
    weights: str | None = option(
        None, "The column that holds each row's weight.", OrNone(NAME), flag="COLUMN"
    )
    split_seed: int = option(0, "Decides the held-out rows.", Whole(0, 2**63))
    search: SearchSettings = option(SearchSettings(), "How to search.", Nested(SearchSettings))
    _: KW_ONLY
    outcome: str = option(
        "auto",
        "What kind of thing the target is.",
        Choice.labelled({"auto": "As its values suggest", **KINDS}),
        label="The target is",
        flag="KIND",
        before="number",
    )
    hold_out: HoldOut = option(
        HoldOut(),
        f"The rows to score on, which the search never sees: {HoldOuts.allowed}.",
        HoldOuts(),
        flag="HOW",
    )
    cross_validate: bool = option(
        False, "Fit all rows, and score by repeating the search on parts of them.", Flag()
    )
    column_units: tuple[tuple[str, str], ...] = option(
        (), "A column's unit, such as mass=kg.", ByName(NAME), flag="--unit COLUMN=UNIT"
    )
    categories: tuple[str, ...] = option(
        (), "A column whose numbers are labels.", COLUMNS, flag="--category COLUMN"
    )

    def check(self) -> None:
        if self.cross_validate and self.hold_out.kind == "file":
            raise InputError("Choose cross-validation or a second file, not both.")

    @property
    def fits_all_rows(self) -> bool:
        return self.cross_validate or self.hold_out.kind == "none"

    def resolved(self, table: Table) -> Self:
        """The spec with all that it leaves to the table decided, as a run stores it.

        A table that is too small for its hold-out is cross-validated. Raises InputError.
        """
        target, chosen = self._target(table), self.hold_out
        if chosen.kind == "auto":
            chosen = suggest_hold_out(target.table, target.name)[0]
        used = [
            table.names.index(table.column(n).name) for n in (target.name, *self._features(target))
        ]
        gaps = np.unpackbits(np.bitwise_or.reduce(table.gaps[used]), count=table.rows)
        small = chosen.kind not in ("none", "file") and np.sum(gaps == 0) < hold_out.MIN_ROWS
        if chosen.kind in ("group", "time"):
            chosen = replace(chosen, source=table.column(chosen.source).name)
            if chosen.source == target.name:
                raise InputError(f"“{target.name}” is the target, so it cannot split the rows.")
            small |= hold_out.distinct(chosen.labels(table)) < hold_out.MIN_GROUPS
        return replace(
            self,
            target=target.name,
            outcome=target.outcome.kind,
            hold_out=chosen,
            cross_validate=bool(self.cross_validate or small),
        )

    def variables(self, table: Table) -> list[Variable]:
        """Those of ``rows``, or the error that it would raise, in little memory."""
        target = self._target(table)
        require_learnable(target.outcome, target.values, target.name)
        check_promises(self.search, target.outcome, target.values)
        return target.table.check(target.name, self._features(target), self.weights)

    def check_finite(self, table: Table, formula: Formula) -> None:
        """Raise InputError unless the formula has a value on every row, in little memory."""
        columns = {v.column: 0 for v in self.variables(table) if v.name in formula.variables}
        target = self._target(table)
        require_finite(formula, target.table.prepare(target.name, list(columns), self.weights))

    def check_grammar(self, table: Table) -> None:
        """Raise InputError if every one of many random formulas of the grammar would be ruled out.

        ``usable`` checks for required columns, which a random formula seldom has.
        """
        search, sources = replace(self.search, required=()), sources_of(self.variables(table))
        space = SearchSpace(search, sources)
        language, rng = space.language(), np.random.default_rng(0)
        rule = language.starts[0]
        variation = Variation(language, lambda r: r.choice([-1, 1]) * 10 ** r.uniform(-20, 20))
        causes = []
        for spare in range(_GRAMMAR_TRIES):
            size = min(language.shortest[rule].size + spare, search.max_size)
            if (formula := variation.grown(rng, rule, size)).variables:
                try:
                    space.check_formula(formula)
                    self.check_finite(table, formula)
                    return
                except InputError as error:
                    causes.append(error)
        if causes:
            raise InputError(f"No formula of the grammar suits this search. {causes[0]}")

    def rows(self, table: Table) -> Data:
        """All the complete rows, with their outcome and any groups or times."""
        target = self._target(table)
        data = target.encoded(
            target.table.prepare(target.name, self._features(target), self.weights)
        )
        data = self.hold_out.labelled(data, table)
        require_learnable(data.outcome, data.y, data.target)
        notes = [note for note in data.notes if not self._explained_otherwise(note)]
        if data.outcome.kind != "number":
            notes.insert(0, describe(data.outcome, data.target))
        if data.groups is not None:
            notes.append(f"“{self.hold_out.source}” is left out: it names the groups of rows.")
        return replace(data, notes=tuple(notes))

    def split(self, table: Table, folder: Path = Path()) -> tuple[Data, Data | None]:
        """(training rows, held-out rows if any). A second file's path starts from ``folder``."""
        train, test = self.rows(table), None
        if self.hold_out.kind == "file":
            # The reader loads Arrow, for which the web process has no room.
            from mlpie.regression.second_file import second_file

            test = second_file(train, folder / self.hold_out.source, self._target(table))
        elif not self.fits_all_rows:
            train, test = hold_out.split(train, self.split_seed)
            train = train.spanned()
            require_learnable(train.outcome, train.y, train.target, " that the search may see", 3)
        return in_chain_order(train, test)

    def rows_key(self) -> list[Any]:
        """JSON that is equal for specs whose ``split`` is. It names stored files, so it lasts."""
        plain = FitSpec(self.target, self.features, self.weights, self.split_seed, outcome="number")
        own, usual = self.to_json() | {"search": None}, plain.to_json() | {"search": None}
        unusual = [[name, value] for name, value in own.items() if value != usual[name]]
        if self.outcome == "auto":
            unusual.append([self.search.preset, bool(self.search.grammar or self.search.start)])
        return [self.target, self.features, self.weights, self.split_seed, *unusual]

    def _target(self, table: Table) -> Target:
        table = table.declared(dict(self.column_units), self.categories)
        kind, search = self.outcome, self.search
        if kind == "auto":
            kind = recognised(table, table.column(self.target))
            # A formula of the user's own gives the count itself, and not its logarithm.
            if kind == "count" and (search.grammar or search.start):
                kind = "number"
            if search.preset == "thesis" and table.column(self.target).kind != "category":
                kind = "number"
        if search.preset == "thesis" and kind != "number":
            raise InputError("The thesis's method fits only numbers, by least squares.")
        return Target.of(table, self.target, kind)

    def _features(self, target: Target) -> list[str]:
        """A column that names the groups says nothing of a new group."""
        table = target.table
        names = self.features or table.default_features(target.name, self.weights)
        apart = table.column(self.hold_out.source).name if self.hold_out.kind == "group" else None
        return [name for name in names if table.column(name).name != apart]

    def _explained_otherwise(self, note: str) -> bool:
        grouping = self.hold_out.kind == "group"
        return grouping and note.startswith(f"“{self.hold_out.source}” is left out")
