"""What the set-up form makes of a table for a target, before any run."""

from dataclasses import dataclass, replace

from mlpie.errors import InputError
from mlpie.regression.explain.leaks import MOST_ROWS, Leak, leaks
from mlpie.regression.hold_out import HoldOut, suggest_hold_out
from mlpie.regression.outcome import KINDS
from mlpie.regression.portable.cells import shortened
from mlpie.regression.spec import FitSpec
from mlpie.regression.tables.table import Table, gaps_of
from mlpie.regression.target import MAX_CLASSES, Target, describe, recognised

HOLD_OUTS = {
    "random": "A random 30%",
    "group": "Whole groups of {}",
    "time": "The latest 30%, by {}",
    "file": "A second file",
}
_SMALL = 2_000_000  # Cells.
_PURPOSES = {
    "random": "This is fair if no two rows come from the same person, batch or moment.",
    "group": "The score will be for groups that the search never saw.",
    "time": "The score will be for the future of the rows that the search saw.",
    "file": "It needs the target and the ticked columns. The search gets all of this table.",
}


@dataclass(frozen=True)
class Advice:
    """What "auto" comes to in a menu, and the sentence under that menu."""

    automatic: str
    sentence: str


def hold_out_label(hold_out: HoldOut) -> str:
    return HOLD_OUTS[hold_out.kind].format(shortened(hold_out.source))


def likely_target(table: Table) -> str:
    """The last column that could be one."""
    fitting = [
        column
        for column in table.columns
        if column.kind in ("number", "yes/no")
        or (column.kind == "category" and len(column.levels) <= MAX_CLASSES)
    ]
    return ([column for column in fitting if column.default] or fitting or table.columns)[-1].name


def on_outcome(table: Table, target: str, chosen: str) -> Advice:
    label = f"{KINDS[recognised(table, table.column(target))]} (recognised)"
    try:
        outcome = Target.of(table, target, chosen).outcome
    except InputError as error:
        return Advice(label, str(error))
    if chosen == "auto":  # Two classes are a yes or a no.
        label = f"{KINDS[outcome.kind]} (recognised)"
    return Advice(label, describe(outcome, target))


def on_hold_out(table: Table, target: str, chosen: str) -> Advice:
    suggested, reason = suggest_hold_out(table, target)
    label = f"{hold_out_label(suggested)} (suggested)"
    if chosen == "file":
        return Advice(label, _PURPOSES["file"])
    try:
        asked = FitSpec.from_json({"target": target, "outcome": "number", "hold_out": chosen})
        spec = asked.resolved(table)
    except InputError as error:
        return Advice(label, str(error))
    if spec.hold_out != suggested:
        warning = "" if suggested.kind == "random" else f" But {reason}"
        reason = _PURPOSES.get(spec.hold_out.kind, "") + warning
    if spec.cross_validate:
        reason += " As the table is small, each part of it is held out in turn."
    return Advice(label, reason)


def on_leaks(table: Table, target: str) -> list[Leak]:
    """Among the columns that are ticked at first, judged on some of the rows."""
    step = table.rows // MOST_ROWS + 1 if table.values.size < _SMALL else 1  # Or it stays on disk.
    rows = slice(0, step * MOST_ROWS, step)
    values, lines = table.values[:, rows], table.lines[rows]
    some = replace(table, values=values, gaps=gaps_of(values), lines=lines)
    try:
        return leaks(FitSpec(target, outcome="auto").rows(some))
    except InputError:
        return []
