from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0003_review_job"),
    ]

    operations = [
        migrations.AlterField(
            model_name="decision",
            name="item",
            field=models.PositiveBigIntegerField(help_text="The id of that kind of row."),
        ),
        migrations.AlterField(
            model_name="decision",
            name="subject",
            field=models.CharField(
                choices=[
                    ("person", "Person"),
                    ("answer", "Answer"),
                    ("survey", "Survey answer"),
                    ("pair", "Answer to your own pair"),
                    ("task", "Task"),
                ],
                max_length=10,
            ),
        ),
    ]
