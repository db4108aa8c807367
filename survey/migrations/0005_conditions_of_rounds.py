from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def fill(apps: Any, schema_editor: Any) -> None:
    for pk in apps.get_model("survey", "Condition").objects.values_list("pk", flat=True):
        apps.get_model("survey", "Round").objects.filter(participant__condition=pk).update(
            condition=pk
        )
    if schema_editor.connection.vendor == "postgresql":  # Or the table cannot be altered below.
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [("survey", "0004_guest_links")]

    operations = [
        migrations.RenameField("participant", "background", "responses"),
        migrations.AddField(
            "round",
            "condition",
            models.ForeignKey(
                "survey.condition",
                django.db.models.deletion.CASCADE,
                null=True,
                related_name="rounds",
            ),
        ),
        migrations.RunPython(fill),
        migrations.AlterField(
            "round",
            "condition",
            models.ForeignKey(
                "survey.condition", django.db.models.deletion.CASCADE, related_name="rounds"
            ),
        ),
    ]
