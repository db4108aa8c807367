"""The steps that a worker must try before they are logged: edits, and some promises."""

from dataclasses import replace

from mlpie.errors import InputError
from mlpie.problems.tables.tasks import EditFormula, TryPromise
from mlpie.problems.tables.worker.solver import TableSolver
from mlpie.regression.editing import Edited, Editor
from mlpie.regression.model import Model
from mlpie.regression.searching import require_keepable
from mlpie.runs.models import BackgroundTask
from mlpie.runs.steering import Steering
from mlpie.runs.worker.scoring import store_card
from mlpie.search.steering import Edit, Step, changes_between, steered
from mlpie.work.registry import perform


@perform.register
def try_promise(wanted: TryPromise, task: BackgroundTask) -> None:
    solver, step = TableSolver(run := task.own_run), Step.from_json(wanted.step)
    if steered(solver.search, [step]) == solver.search:
        raise InputError("That is promised already.")
    steps = [*run.steps(), step]
    require_keepable(solver.train, solver.spec.search, run.spec.seed, solver.engine_state(), steps)
    run.steer(step)


@perform.register
def edit_formula(wanted: EditFormula, task: BackgroundTask) -> None:
    solver = TableSolver(run := task.own_run)
    edits = {step.edit.key: step.edit for step in run.steps() if step.edit}
    if run.scorecards.filter(key=wanted.key).exists():  # A worker died after it had done this.
        return
    card, last = run.scorecards.get(key=wanted.source).model, edits.get(wanted.source)
    editor = Editor(Model.from_json(card.model), solver.train, solver.search, Steering(run).given)
    edited = _apply(editor, wanted)
    new = card if wanted.kind == "keep" else solver.scored(edited.model, solver.train)
    before, after = last.after if last else solver.expected(card), solver.expected(new)
    edit = Edit(new.model, wanted.source, wanted.key, before, after, list(edited.given))
    with run.changing():
        if Steering(run).latest_form_of(wanted.source) != wanted.source:
            raise InputError("Nothing was changed, as the formula had just become this one.")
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
