"""Background tasks were stored by their function's path. They get names that outlive a move."""

from typing import Any

from django.db import migrations

NAMES = {
    "mlpie.runs.reports.write_report": "runs.score-front",
    "mlpie.runs.tastes.pool_runs": "runs.pool-tastes",
    "mlpie.runs.tables.chores.read_dataset": "tables.read",
    "mlpie.runs.tables.chores.predict": "tables.predict",
    "mlpie.runs.tables.chores.measure_yardsticks": "tables.fit-baselines",
    "mlpie.runs.robots.chores.record": "robots.record",
    "mlpie.runs.robots.chores.fetch_elite": "robots.fetch-elite",
    "mlpie.runs.robots.chores.taste_archives": "robots.score-archives",
    "mlpie.runs.robots.chores.plan_test": "robots.plan-test",
    "mlpie.runs.robots.chores.retest_condition": "robots.retest",
    "mlpie.runs.robots.chores.test_differences": "robots.test-differences",
    "mlpie.runs.robots.chores.analyse": "robots.analyse",
    "mlpie.runs.robots.distilling.distil": "robots.distil",
    "mlpie.runs.robots.sharing.evaluate_share": "robots.evaluate-share",
    "survey.review.export.write_export": "studies.export",
    "survey.review.pooling.fit_prior": "studies.pool-tastes",
}


def name_tasks(apps: Any, _: Any) -> None:
    for path, name in NAMES.items():
        apps.get_model("runs", "Chore").objects.filter(function=path).update(function=name)


class Migration(migrations.Migration):
    dependencies = [("runs", "0003_jobs")]
    operations = [migrations.RunPython(name_tasks, migrations.RunPython.noop)]
