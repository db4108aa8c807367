"""The background tasks on tables."""

from typing import Any

from mlpie.work.registry import TaskArguments

REPORT = "report.html"


class StartWithSecondFile(TaskArguments, name="tables.start-with-second-file"):
    """Check the file in its folder against a set-up form, and start a run with the task's id."""

    form: str  # As a query string.
    filename: str


class Predict(TaskArguments, name="tables.predict"):
    """Its result has "notes", or else a "question"."""

    key: str  # Of the scorecard.
    filename: str
    options: dict[str, Any]  # How to read the file.


class FitBaselines(TaskArguments, name="tables.fit-baselines"):
    """The usual models, fitted to the same rows for comparison. Its result is a Comparison."""

    version: int = 1  # Of the result that is wanted. Those of version 1 had no intervals.


class Resample(TaskArguments, name="tables.resample", urgent=False):
    """Some more searches on resampled rows. Its result is the Stability so far."""

    done: int


class CrossValidate(TaskArguments, name="tables.cross-validate", urgent=False):
    """The search, repeated on parts of a small table. Its result is a CrossValidation."""


class Refit(TaskArguments, name="tables.refit"):
    """Fit a model's constants to all the rows, and store that as a scorecard of its own."""

    source: str  # The key of the model's scorecard,
    key: str  # and that of the new one.


class WriteReport(TaskArguments, name="tables.write-report"):
    """It leaves REPORT in its folder."""

    key: str  # Of the scorecard.
    logged: int  # The run's, so that the report is written anew when the run has gone on.
