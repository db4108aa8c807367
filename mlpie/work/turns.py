"""The one Celery task. Only workers import this module; the web process sends it by name."""

import logging
from contextlib import suppress
from typing import Any

from celery import current_app, shared_task
from celery.signals import worker_process_init
from django.apps import apps
from django.db import connection
from django.utils.module_loading import import_string

from mlpie.errors import InputError
from mlpie.runs.models import Chore, Leased
from mlpie.work.heartbeat import OUTAGE, holding
from mlpie.work.leases import MAX_ATTEMPTS, LeaseLost
from mlpie.work.messages import WORK_TASK
from mlpie.work.process import prepare

FUNCTIONS = {
    "runs.score-front": "mlpie.runs.reports.write_report",
    "runs.pool-tastes": "mlpie.runs.worker.tastes.pool_runs",
    "tables.read": "mlpie.problems.tables.worker.files.read_dataset",
    "tables.predict": "mlpie.problems.tables.worker.files.predict",
    "tables.fit-baselines": "mlpie.problems.tables.worker.files.measure_yardsticks",
    "robots.record": "mlpie.problems.robots.worker.results.record",
    "robots.fetch-elite": "mlpie.problems.robots.worker.results.fetch_elite",
    "robots.score-archives": "mlpie.problems.robots.worker.results.taste_archives",
    "robots.plan-test": "mlpie.problems.robots.worker.results.plan_test",
    "robots.retest": "mlpie.problems.robots.worker.results.retest_condition",
    "robots.test-differences": "mlpie.problems.robots.worker.results.test_differences",
    "robots.analyse": "mlpie.problems.robots.worker.results.analyse",
    "robots.distil": "mlpie.problems.robots.worker.distilling.distil",
    "robots.evaluate-share": "mlpie.problems.robots.worker.sharing.evaluate_share",
    "studies.export": "survey.review.export.write_export",
    "studies.pool-tastes": "survey.review.pooling.fit_prior",
}

logger = logging.getLogger(__name__)


@worker_process_init.connect
def prepare_celery_worker(**_: Any) -> None:
    prepare(list(current_app.amqp.queues.consume_from))


@shared_task(name=WORK_TASK)
def work(label: str, pk: str, ticket: int) -> None:
    """Claim a run or a chore, do one turn of its work, and commit it if the lease still holds."""
    try:
        if row := apps.get_model(label).claim(pk, ticket):
            with holding(row), suppress(LeaseLost):
                _take_turn_or_fail(row)
    except OUTAGE as error:  # No fault of the row's: it is tried again when its lease runs out.
        logger.warning("The database is out of reach: %s", error)
        connection.close()


def _take_turn_or_fail(row: Leased) -> None:
    try:
        _take_turn(row)
    except (LeaseLost, *OUTAGE):
        raise
    except Exception as error:
        with row.committing() as fresh:  # Raises LeaseLost if the cause is that the row is gone.
            fresh.fail(_cause(error))


def _take_turn(row: Any) -> None:
    if row.attempts > MAX_ATTEMPTS:
        raise InputError(
            f"The worker stopped {MAX_ATTEMPTS} times on the same step. "
            "The machine may have run out of memory."
        )
    if isinstance(row, Chore):
        result = import_string(FUNCTIONS[row.function])(row)
        with row.committing() as fresh:
            fresh.result = result
            fresh.save()
    else:
        from mlpie.runs.worker.slices import run_slice

        run_slice(row)


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    logger.error("Work failed", exc_info=error)
    return f"An unexpected {type(error).__name__} stopped the work. The server's log has details."
