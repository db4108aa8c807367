"""Tiny jobs on robots, started through the real form."""

from mlpie.control.presets import read_spec
from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.robots.forms import JobForm
from mlpie.problems.robots.spec import RobotSpec, start_job

TINY = {
    "evaluations": 96,
    "task": {"steps": 20},
    "algorithm": {"kind": "nsga2", "population": 16, "offspring": 16},
}
ARCHIVES = {
    "task": {"steps": 20, "body": "grid"},
    "algorithm": {"kind": "map-elites", "cells": 16, "offspring": 16},
}
NETWORK = {"brain": "mlp", "algorithm": {"kind": "ga", "population": 20, "offspring": 16}}


def tiny(**changes):
    return read_spec(TINY | changes)


def make_job(owner, title="Tiny", seeds=1, asking=False, gpu=False, **changes):
    """A job on which no work is done yet."""
    estimator = EstimatorSettings("bayes" if asking else "size")
    spec = RobotSpec(tiny(**changes), gpu).spec(estimator, 0, asking)
    return start_job(owner, title, spec, seeds)


def make_run(owner, **changes):
    return make_job(owner, **changes).runs.get()


def as_sent(owner, spec, **changes):
    """What a browser sends from the untouched form for this spec."""
    data = {}
    for field in JobForm(owner, "Tiny", spec):
        value = field.value()
        if field.widget_type == "select" and value is None:
            value = field.field.choices[0][0]
        if value is not None and value is not False:
            data[field.name] = list(value) if isinstance(value, tuple) else value
    return data | changes
