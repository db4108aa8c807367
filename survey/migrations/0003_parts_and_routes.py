"""A study's tables become parts that hold a spec, and each participant gets their route."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def fill(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("survey", "Study").objects.all():
        parts = list(study.parts.order_by("pk"))
        for part in parts:
            if part.robot:
                part.problem, part.spec = "robot", {"search": part.robot, "gpu": False}
            else:
                part.spec = {"target": part.target, "features": part.features}
            part.save()
        count = len(parts)
        first = [(step + 1) // 2 if step % 2 else -step // 2 for step in range(count)]
        orders = [[(index + shift) % count for index in first] for shift in range(count)]
        orders += [order[::-1] for order in orders]
        opening = ["consent", *["questions"] * study.questions.exists(), "practice"]
        for number, order in enumerate(orders):
            route = [[step, 1, None] for step in opening]
            for position, index in enumerate(order, 1):
                steps = ("waiting", "introduction", "comparing", "survey")
                route += [[step, position, parts[index].pk] for step in steps]
            study.participants.filter(order=number).update(route=[*route, ["done", count, None]])
    if schema_editor.connection.vendor == "postgresql":  # Or the tables cannot be altered below.
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [("survey", "0002_robots")]

    operations = [
        migrations.RemoveConstraint("baseline", "one_baseline"),
        migrations.RenameModel("StudyTable", "StudyPart"),
        migrations.RenameField("baseline", "table", "part"),
        migrations.RenameField("round", "table", "part"),
        migrations.AddConstraint(
            "baseline",
            models.UniqueConstraint(fields=("part", "condition", "rival"), name="one_baseline"),
        ),
        migrations.AlterField(
            "studypart",
            "study",
            models.ForeignKey(
                "survey.study", django.db.models.deletion.CASCADE, related_name="parts"
            ),
        ),
        migrations.AlterField(
            "studypart",
            "dataset",
            models.ForeignKey(
                "runs.dataset",
                django.db.models.deletion.PROTECT,
                null=True,
                related_name="study_parts",
            ),
        ),
        migrations.AlterField(
            "studypart",
            "introduction",
            models.TextField(
                blank=True, help_text="What participants read before this part.", max_length=5000
            ),
        ),
        migrations.AlterField(
            "round",
            "position",
            models.PositiveSmallIntegerField(help_text="1 for the first part that they saw."),
        ),
        migrations.AlterField(
            "participant", "step", models.CharField(default="practice", max_length=20)
        ),
        migrations.AddField(
            "studypart",
            "problem",
            models.CharField(default="table", help_text="A key of SUBJECTS.", max_length=20),
        ),
        migrations.AddField(
            "studypart",
            "spec",
            models.JSONField(default=dict, help_text="JSON that only that problem reads."),
        ),
        migrations.AddField(
            "participant",
            "route",
            models.JSONField(default=list, help_text="All their stops, laid out at consent."),
        ),
        migrations.RunPython(fill),
        migrations.RemoveField("studypart", "robot"),
        migrations.RemoveField("studypart", "target"),
        migrations.RemoveField("studypart", "features"),
    ]
