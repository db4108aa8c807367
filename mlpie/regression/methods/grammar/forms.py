"""Fit and judge formulas without changing their form."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mlpie.formula import Formula
from mlpie.formula.compiled.fitting import EXACT, Workspace
from mlpie.formula.compiled.nodes import Tree
from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.found import Found
from mlpie.regression.methods.grammar import fitting
from mlpie.regression.methods.memetic.breeder import HEAD_ROWS, THOROUGH, Breeder
from mlpie.regression.methods.memetic.judge import Facts
from mlpie.regression.model import Model
from mlpie.regression.settings import SearchSettings, sources_of

_LAST_STEPS = 3  # On all the rows, after a quick fit on the first ones.


class FormBreeder(Breeder):
    """The facts are of each formula as it stands. Only its <const> numbers are fitted."""

    def __init__(self, rows: Data, box: Array, settings: SearchSettings, threads: int = 1) -> None:
        super().__init__(rows, box, settings)
        self.language = settings.language(sources_of(rows.variables))

    @cached_property
    def _benches(self) -> tuple[Workspace, Workspace]:
        rows = self.rows
        head = rows.take(np.arange(HEAD_ROWS)) if rows.rows > 2 * HEAD_ROWS else rows
        whole = fitting.plain_bench(rows)
        return whole, whole if head is rows else fitting.plain_bench(head)

    def free(self, formula: Formula) -> list[int]:
        language = self.language
        sites = language.sites(language.starts[0], formula)
        return sorted(site.place for site in sites if language.is_free(site))

    def fit(self, formulas: Sequence[Formula], steps: int = THOROUGH) -> tuple[Tree, Facts]:
        trees, (whole, head) = self.encoded(formulas), self._benches
        free = [self.free(formula) if steps else [] for formula in formulas]
        linear = list(map(fitting.linear_places, formulas, free))
        if 0 < steps < THOROUGH and head is not whole:
            fitting.fit(trees, free, linear, head, steps)
            steps = _LAST_STEPS
        losses = fitting.fit(trees, free, linear, whole, steps)
        facts = self.fit_trees(trees, steps=0)
        # The judge's penalties hold, but it took the loss of the best a + b · f.
        facts["score"] += np.log(np.maximum(losses, EXACT)) - np.log(np.fmax(facts["loss"], EXACT))
        facts["loss"] = losses
        return trees, facts

    def found(self, formulas: Sequence[Formula], facts: Facts) -> list[Found]:
        fixed, numbers = tuple(self.language.numbers), facts[["loss", "score"]].tolist()
        return [
            Found(Model(formula, fixed=fixed), 1 - loss, score)
            for formula, (loss, score) in zip(formulas, numbers, strict=True)
        ]
