"""The background tasks on tables."""

from typing import Any

from mlpie.work.registry import TaskArguments

REPORT = "report.html"


class CheckAndStart(TaskArguments, name="tables.check-and-start"):
    """Check a set-up form's second file and its promises, and start a run with the task's id."""

    form: str  # As a query string.
    filename: str  # Of the second file, which lies in its folder, or "".


class TryPromise(TaskArguments, name="tables.try-promise"):
    """Log a step, once a trial search has found a formula that keeps its promise."""

    step: dict[str, Any]
    logged: int  # The run's, so that a refusal is shown only until something else is done.


class Predict(TaskArguments, name="tables.predict"):
    """Its result has "notes", or else a "question"."""

    key: str  # Of the scorecard.
    filename: str
    options: dict[str, Any]  # How to read the file.


class FitBaselines(TaskArguments, name="tables.fit-baselines"):
    """The usual models, fitted to the same rows for comparison. Its result is a Comparison."""

    version: int = 1  # Of the result that is wanted. Those of version 1 had no intervals.
    rules: str = ""  # The problem's, here and below: a steered search is judged anew.


class Resample(TaskArguments, name="tables.resample", urgent=False):
    """Some more searches on resampled rows. Its result is the Stability so far."""

    done: int
    rules: str = ""


class CrossValidate(TaskArguments, name="tables.cross-validate", urgent=False):
    """The search, repeated on parts of a small table. Its result is a CrossValidation."""

    rules: str = ""


class Refit(TaskArguments, name="tables.refit"):
    """Fit a model's constants to all the rows, and store that as a scorecard of its own."""

    source: str  # The key of the model's scorecard,
    key: str  # and that of the new one.


class EditFormula(TaskArguments, name="tables.edit-formula"):
    """Change a model, refit it, store it as a scorecard of its own, and log the step."""

    source: str  # The key of the model's scorecard,
    key: str  # and that of the new one.
    kind: str  # "remove" or "keep" a term, "fix" a number, or ban a "column" or an "operator".
    subject: str  # The place of that term or number, or the name of what is banned.
    value: float
    logged: int  # The run's, so that a refusal is shown only until something else is done.


class WriteReport(TaskArguments, name="tables.write-report"):
    """It leaves REPORT in its folder."""

    key: str  # Of the scorecard.
    logged: int  # The run's, so that the report is written anew when the run has gone on.
