"""The search of ``mlpie fit``, and what it prints and writes."""

import argparse
import json
import shlex
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from joblib import cpu_count
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from mlpie.loop import fixed_taste
from mlpie.loop.unattended import Budget, CheckpointFile
from mlpie.progress import progress_bar, say
from mlpie.regression.analysis import Analysis
from mlpie.regression.classes import AnyModel, model_of, responses, step_rows, steps_of
from mlpie.regression.data import Data
from mlpie.regression.engine import warm_up
from mlpie.regression.explain.assessment import Assessment
from mlpie.regression.explain.report import report_html, summary
from mlpie.regression.explain.settings import setting_rows
from mlpie.regression.fitted import FittedModel
from mlpie.regression.front import Front, FrontEntry, as_given_out
from mlpie.regression.remarks import remarks
from mlpie.regression.report import Scores
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.searching import PREPARING, doubts, engine_for, require_keepable
from mlpie.regression.settings import sources_of
from mlpie.regression.spec import FitSpec
from mlpie.stored import write_file

MODEL, REPORT = "model.json", "report.html"


def search_and_print(
    args: argparse.Namespace, budget: Budget, spec: FitSpec, train: Data, test: Data | None
) -> None:
    readability, settings = fixed_taste.readability_for(args.taste), spec.search
    threads = min(args.threads or cpu_count(), cpu_count())
    checkpoint = _checkpoint(args, spec, train) if args.out else None
    report_path = args.report or (args.out and args.out / REPORT)
    with progress_bar() as show:
        show(PREPARING, None)
        warm_up()
        state = checkpoint.engine_state if checkpoint else None
        require_keepable(train, settings, args.seed, state)
        engine = engine_for(train, settings, args.seed, threads, state)
        if state:
            say(f"Going on from {engine.evaluations:,} evaluations. Use --fresh to start again.")
        budget.spend(engine, readability, lambda s: show("Searching", s), checkpoint=checkpoint)
        analysis = Analysis.of(engine, readability, spec, (train, test), threads, show)
        analysis = analysis.refit() if args.refit else analysis
        show("Explaining", None)
        assessment = analysis.assessment(bool(report_path), threads, show)
    say(f"{engine.evaluations:,} formulas were tried on {train.rows:,} rows.")
    for sentence in (doubted := doubts(analysis.front, train, settings)):
        say(sentence)
    for text in settings.start:
        formula = SearchSpace(settings, sources_of(train.variables)).read(text)
        typed = engine.assess((formula,), readability)
        model = as_given_out(model_of(typed, train.outcome), train, settings)
        entry = FrontEntry(model, 0.0, Scores.of(train, model.predict(train.columns)))
        say(f"Your formula fits with R² {entry.train_r2:.3f}: {entry.text}")
    if args.json:
        print(json.dumps(_as_json(analysis, assessment, doubted), indent=1, allow_nan=False))
    else:
        _print_table(analysis.result, analysis)
        print(summary(assessment))
    if model_path := args.save or (args.out and args.out / MODEL):
        explanation = assessment.explanation
        parts = explanation.fit.model, analysis.fitted_rows.variables, train.target
        FittedModel(*parts, explanation.uncertainty).save(model_path)
        say(f"The suggested model is in {model_path}")
    if report_path:
        title = f"{train.target} in {Path(args.table).name}"
        rows = [("Command", _command(args, engine.evaluations)), *setting_rows(spec)]
        html = report_html(assessment, title, [*doubted, *train.notes], rows)
        write_file(report_path.parent, report_path.name, html.encode())
        say(f"The report is in {report_path}")


def _checkpoint(args: argparse.Namespace, spec: FitSpec, train: Data) -> CheckpointFile:
    identity = {
        "table": train.digest(),
        "setting": replace(spec.search, within=None, least_quality=None).to_json(),
        "seed": args.seed,
        "taste": fixed_taste.identity_of(args.taste),
    }
    return CheckpointFile(args.out, identity, args.fresh)


def _command(args: argparse.Namespace, evaluations: int) -> str:
    """The command that repeats the result: as typed, with a budget that no clock decides."""
    words, typed = ["mlpie"], iter(args.typed)
    for word in typed:
        if word.partition("=")[0] not in ("--seconds", "--evaluations", "--out"):
            words.append(word)
        elif "=" not in word:
            next(typed)
    return shlex.join([*words, "--evaluations", str(evaluations)])


def _as_json(analysis: Analysis, assessment: Assessment, doubted: list[str]) -> dict[str, Any]:
    train, front, explanation = analysis.train, analysis.result, assessment.explanation
    first = steps_of(front[front.suggested].model)[0]
    symbols = {name: f"x{place}" for place, name in enumerate(train.names)}
    units = {v.name: v.unit for v in train.variables if v.level is None}
    units[train.target] = train.target_unit
    told = [explanation.overview, *(s for each in explanation.columns.values() for s in each)]
    return {
        "columns": list(train.names),
        "front": [
            {
                "size": entry.size,
                **entry.scores(),
                "expression": _expression(entry.model, symbols),
                "text": entry.text,
                "levels": _levels(entry.model),
            }
            for entry in front
        ],
        "suggested": front.suggested,
        "evaluations": analysis.evaluations,
        "target": train.target,
        "outcome": train.outcome.kind,
        "classes": list(train.outcome.classes),
        "errors": first.errors,
        "units": {name: unit.symbol for name, unit in units.items() if unit},
        "hold_out": str(analysis.spec.hold_out),
        "cross_validated": analysis.validation is not None,
        "notes": [*doubted, *train.notes, *remarks(first, step_rows(analysis.fitted_rows)[0])],
        "meaning": [sentence.text for sentence in told if sentence],
        "constants": [asdict(each) for eq in explanation.equations for each in eq.estimates],
        "checks": [finding.text for finding in assessment.findings],
    }


def _expression(model: AnyModel, symbols: dict[str, str]) -> str:
    """What the model predicts, as Python. For several classes it is a list of their chances."""
    codes = [formula.python(symbols) for formula in responses(model)]
    return codes[0] if len(codes) == 1 else f"[{', '.join(codes)}]"


def _levels(model: AnyModel) -> list[dict[str, Any]]:
    return [
        {"column": leaf.name, "values": {level.label: level.value for level in leaf.levels}}
        for step in steps_of(model)
        for leaf in step.whole.categories
    ]


def _print_table(front: Front, analysis: Analysis) -> None:
    (*headings, formula), *rows = front.table()
    caption = "* suggested. Scores are on the rows that were fitted"
    if analysis.validation:
        caption += "; held-out ones are the search's own at that size, cross-validated"
    elif analysis.test:
        caption += ", unless held out" + " before the refit" * bool(analysis.refitted)
    table = Table(
        Column(""),
        *(Column(heading, justify="right") for heading in headings),
        Column(Text(formula), overflow="fold"),
        box=box.SIMPLE_HEAD,
    )
    for index, cells in enumerate(rows):
        suggested = index == front.suggested
        table.add_row(*map(Text, ["*" * suggested, *cells]), style="bold" if suggested else None)
    # In a file or a pipe, a formula stays on one line.
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)
    print(f"{caption}.\n")
