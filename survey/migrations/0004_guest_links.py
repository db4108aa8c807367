import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0003_parts_and_routes"),
    ]

    operations = [
        migrations.AddField(
            model_name="participant",
            name="finished_with",
            field=models.UUIDField(editable=False, help_text="The key that was used.", null=True),
        ),
        migrations.AlterField(
            model_name="study",
            name="attention_checks",
            field=models.PositiveSmallIntegerField(
                default=2,
                help_text="Pairs that say which side to choose. Prolific rejects only on two failed checks.",
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(20),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="repeated_pairs",
            field=models.PositiveSmallIntegerField(
                default=3,
                help_text="Earlier pairs, with the sides swapped. The flag “Inconsistent” needs three.",
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(20),
                ],
            ),
        ),
        migrations.CreateModel(
            name="GuestLink",
            fields=[
                ("token", models.UUIDField(editable=False, primary_key=True, serialize=False)),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="guest_links",
                        to="survey.participant",
                    ),
                ),
            ],
        ),
    ]
