"""A study that release 0.1 opened goes on by the rules that it froze."""

from typing import Any

from django.db import migrations


def keep_rules(apps: Any, _: Any) -> None:
    opened = apps.get_model("survey", "Study").objects.exclude(status="draft")
    opened.update(version=1, baseline_seeds=1, rivals=["size", "phi"])
    apps.get_model("survey", "Question").objects.filter(options="").update(kind="text")
    apps.get_model("survey", "Round").objects.filter(items__isnull=False).update(prepared=True)


class Migration(migrations.Migration):
    dependencies = [("survey", "0006_fair_studies")]
    operations = [migrations.RunPython(keep_rules)]
