"""Refitting a formula that the person has edited."""

from dataclasses import replace

from mlpie.errors import InputError
from mlpie.problems.tables.tasks import EditFormula
from mlpie.problems.tables.worker.solver import TableSolver
from mlpie.regression.editing import Edited, Editor
from mlpie.regression.model import Model
from mlpie.runs.models import BackgroundTask
from mlpie.runs.worker.scoring import store_card
from mlpie.search.steering import Edit, Step, changes_between
from mlpie.work.registry import perform


@perform.register
def edit_formula(wanted: EditFormula, task: BackgroundTask) -> None:
    solver = TableSolver(run := task.own_run)
    edits = {step.edit.key: step.edit for step in run.steps() if step.edit}
    if run.scorecards.filter(key=wanted.key).exists():  # A worker died after it had done this.
        return
    card, last = run.scorecards.get(key=wanted.source).model, edits.get(wanted.source)
    editor = Editor(
        Model.from_json(card.model), solver.train, solver.search, last.given if last else ()
    )
    edited = _apply(editor, wanted)
    new = card if wanted.kind == "keep" else solver.scored(edited.model, solver.train)
    before, after = last.after if last else solver.expected(card), solver.expected(new)
    edit = Edit(new.model, wanted.source, wanted.key, before, after, list(edited.given))
    with run.changing():
        if any(step.edit and step.edit.source == wanted.source for step in run.steps()):
            raise InputError("That formula has been edited meanwhile.")
        store_card(run, replace(new, origin="Edited by you", key=""), wanted.key)
        run.steer(Step(edited.words, changes_between(solver.search, edited.settings), edit))


def _apply(editor: Editor, wanted: EditFormula) -> Edited:
    match wanted.kind:
        case "remove":
            return editor.without_term(int(wanted.subject))
        case "keep":
            return editor.keeping_term(int(wanted.subject))
        case "fix":
            return editor.with_number(int(wanted.subject), wanted.value)
        case "column":
            return editor.without_column(wanted.subject)
    return editor.without_operator(wanted.subject)
