from typing import Any

from django.db import migrations, models


def end_tests_of_differences(apps: Any, _: Any) -> None:
    """The page that queued them now does them itself."""
    tasks = apps.get_model("runs", "Chore").objects
    tasks.filter(function="robots.test-differences").update(queue="")


class Migration(migrations.Migration):
    dependencies = [("runs", "0004_task_names"), ("review", "0001_initial")]
    operations = [
        migrations.RunPython(end_tests_of_differences, migrations.RunPython.noop),
        migrations.DeleteModel("Worker"),
        migrations.RenameModel("Chore", "BackgroundTask"),
        migrations.RenameField("BackgroundTask", "function", "name"),
        migrations.AlterField(
            "BackgroundTask",
            "dataset",
            models.ForeignKey("runs.dataset", models.CASCADE, null=True, related_name="tasks"),
        ),
        migrations.AlterField(
            "BackgroundTask",
            "run",
            models.ForeignKey("runs.run", models.CASCADE, null=True, related_name="tasks"),
        ),
    ]
