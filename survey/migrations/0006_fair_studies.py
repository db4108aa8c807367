import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import survey.models.study


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0006_no_tickets"),
        ("survey", "0005_conditions_of_rounds"),
    ]

    operations = [
        migrations.AddField(
            model_name="studypart",
            name="outputs",
            field=models.JSONField(
                default=list, help_text="What a table's formulas give, if not it."
            ),
        ),
        migrations.CreateModel(
            name="ComprehensionTask",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "position",
                    models.PositiveSmallIntegerField(help_text="In the order of asking, from 1."),
                ),
                ("answered_at", models.DateTimeField(null=True, verbose_name="answered")),
                (
                    "think_ms",
                    models.PositiveIntegerField(null=True, verbose_name="thinking time (ms)"),
                ),
                (
                    "wait_ms",
                    models.PositiveIntegerField(null=True, verbose_name="waiting time (ms)"),
                ),
                (
                    "blurs",
                    models.PositiveIntegerField(
                        default=0, verbose_name="times the page lost focus"
                    ),
                ),
                (
                    "set",
                    models.PositiveSmallIntegerField(
                        help_text="A set is about two matched formulas. From 1."
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("value", "Work out a value"),
                            ("direction", "Say which way the result moves"),
                            ("graph", "Pick the graph"),
                            ("importance", "Find the input that matters most"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        help_text="OWN, a rival, or a listed formula's group.", max_length=100
                    ),
                ),
                (
                    "rival",
                    models.CharField(
                        blank=True,
                        choices=[("size", "size"), ("phi", "φ"), ("yoked", "another participant")],
                        help_text="That of its set.",
                        max_length=10,
                    ),
                ),
                (
                    "formula",
                    models.JSONField(
                        help_text="Empty once the person whose model it was has withdrawn."
                    ),
                ),
                (
                    "seen",
                    models.PositiveIntegerField(
                        help_text="Times it had been shown before its set."
                    ),
                ),
                ("content", models.JSONField(help_text="A TaskContent.")),
                (
                    "solution",
                    models.PositiveSmallIntegerField(help_text="The index of the right option."),
                ),
                (
                    "response",
                    models.PositiveSmallIntegerField(
                        help_text="That of the chosen one.", null=True
                    ),
                ),
                (
                    "confidence",
                    models.PositiveSmallIntegerField(help_text="From 1 to 4.", null=True),
                ),
            ],
            options={
                "ordering": ["round_id", "position"],
            },
        ),
        migrations.CreateModel(
            name="FixedPrediction",
            fields=[
                (
                    "pair",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="fixed",
                        serialize=False,
                        to="runs.pair",
                    ),
                ),
                ("size", models.FloatField()),
                ("phi", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="ListedPair",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "position",
                    models.PositiveSmallIntegerField(help_text="In the order of asking, from 1."),
                ),
                ("answered_at", models.DateTimeField(null=True, verbose_name="answered")),
                (
                    "think_ms",
                    models.PositiveIntegerField(null=True, verbose_name="thinking time (ms)"),
                ),
                (
                    "wait_ms",
                    models.PositiveIntegerField(null=True, verbose_name="waiting time (ms)"),
                ),
                (
                    "blurs",
                    models.PositiveIntegerField(
                        default=0, verbose_name="times the page lost focus"
                    ),
                ),
                ("left", models.JSONField()),
                ("right", models.JSONField()),
                ("left_group", models.CharField(blank=True, max_length=100)),
                ("right_group", models.CharField(blank=True, max_length=100)),
                (
                    "choice",
                    models.CharField(
                        blank=True,
                        choices=[("left", "Left"), ("right", "Right"), ("tie", "Can't tell")],
                        max_length=5,
                    ),
                ),
            ],
            options={
                "ordering": ["round_id", "position"],
            },
        ),
        migrations.RemoveConstraint(
            model_name="baseline",
            name="one_baseline",
        ),
        migrations.AddField(
            model_name="baseline",
            name="seed",
            field=models.PositiveSmallIntegerField(default=0, help_text="Its place in the pool."),
        ),
        migrations.AddField(
            model_name="blinditem",
            name="other_seen",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="blinditem",
            name="other_whole",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="blinditem",
            name="own_seen",
            field=models.PositiveIntegerField(
                help_text="Times it had been shown before.", null=True
            ),
        ),
        migrations.AddField(
            model_name="blinditem",
            name="own_whole",
            field=models.JSONField(
                default=list, help_text="With any intercept and slope not shown."
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="condition_order",
            field=models.PositiveSmallIntegerField(default=0, help_text="If they take all."),
        ),
        migrations.AddField(
            model_name="participant",
            name="number",
            field=models.PositiveIntegerField(
                default=0,
                help_text="Their turn in their condition, by which stimuli are dealt evenly.",
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="eligible",
            field=models.TextField(
                blank=True,
                help_text="One on each line. Whoever chooses none of them is screened out.",
                max_length=4000,
                verbose_name="eligible options",
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="eligible_high",
            field=models.FloatField(blank=True, null=True, verbose_name="most that is eligible"),
        ),
        migrations.AddField(
            model_name="question",
            name="eligible_low",
            field=models.FloatField(blank=True, null=True, verbose_name="least that is eligible"),
        ),
        migrations.AddField(
            model_name="question",
            name="high",
            field=models.FloatField(blank=True, null=True, verbose_name="most"),
        ),
        migrations.AddField(
            model_name="question",
            name="high_label",
            field=models.CharField(blank=True, max_length=100, verbose_name="what the most means"),
        ),
        migrations.AddField(
            model_name="question",
            name="kind",
            field=models.CharField(
                choices=[
                    ("choice", "One of several options"),
                    ("several", "Any of several options"),
                    ("scale", "A rating scale"),
                    ("number", "A number"),
                    ("text", "Free text"),
                ],
                default="choice",
                max_length=10,
                verbose_name="answer",
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="low",
            field=models.FloatField(blank=True, null=True, verbose_name="least"),
        ),
        migrations.AddField(
            model_name="question",
            name="low_label",
            field=models.CharField(blank=True, max_length=100, verbose_name="what the least means"),
        ),
        migrations.AddField(
            model_name="question",
            name="part",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="survey.studypart",
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="required",
            field=models.BooleanField(default=False, verbose_name="An answer is required"),
        ),
        migrations.AddField(
            model_name="question",
            name="when",
            field=models.CharField(
                choices=[
                    ("screening", "First, to screen people"),
                    ("questions", "At the start"),
                    ("before", "Before a part"),
                    ("after", "After a part"),
                    ("closing", "At the end"),
                ],
                default="questions",
                max_length=10,
                verbose_name="asked",
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="donor",
            field=models.ForeignKey(
                help_text="The other person's round whose front is the yoked rival.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="borrowers",
                to="survey.round",
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="prepared",
            field=models.BooleanField(
                default=False, help_text="Its last pairs and tasks are made."
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="baseline_seeds",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="People take them in turn. Empty for a quarter of the quota, from 10 to 50.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(200),
                ],
                verbose_name="searches for each baseline",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="blind_survey",
            field=models.BooleanField(
                default=True,
                help_text="Two pairs for each rival: does the person prefer their own model?",
                verbose_name="End each search with a blind survey",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="language",
            field=models.CharField(
                choices=[
                    ("en", "English"),
                    ("it", "Italiano (model-translated)"),
                    ("de", "Deutsch (model-translated)"),
                    ("es", "Español (model-translated)"),
                ],
                default="en",
                help_text="Of the buttons and messages, and of the template's texts until you edit them.",
                max_length=5,
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="pair_question",
            field=models.CharField(
                blank=True,
                help_text="Empty for “Which is easier to understand?”.",
                max_length=200,
                verbose_name="question above each pair",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="quota_changes",
            field=models.JSONField(default=list, editable=False, help_text="[time, new quota]."),
        ),
        migrations.AddField(
            model_name="study",
            name="rivals",
            field=models.JSONField(default=survey.models.study.every_rival),
        ),
        migrations.AddField(
            model_name="study",
            name="screened_code",
            field=models.CharField(
                blank=True, max_length=100, verbose_name="code for those screened out"
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="screened_url",
            field=models.CharField(
                blank=True,
                help_text="They never get the completion code or address.",
                max_length=1000,
                verbose_name="address for those screened out",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="task_kinds",
            field=models.JSONField(
                default=survey.models.study.every_task_kind, verbose_name="kinds of task"
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="task_sets",
            field=models.PositiveSmallIntegerField(
                default=0,
                help_text="For each part. A set has one task of each kind on each of two formulas.",
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(6),
                ],
                verbose_name="sets of tasks",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="texts",
            field=models.JSONField(
                blank=True, default=dict, help_text="In place of the catalogue's."
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="version",
            field=models.PositiveSmallIntegerField(
                default=2, editable=False, help_text="That of the protocol's rules."
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="within",
            field=models.BooleanField(
                default=False,
                help_text="In counterbalanced order. Otherwise each person gets one condition.",
                verbose_name="Everyone takes every condition",
            ),
        ),
        migrations.AddField(
            model_name="studypart",
            name="grids",
            field=models.JSONField(
                default=dict, help_text="The values that tasks give each variable."
            ),
        ),
        migrations.AlterField(
            model_name="baseline",
            name="rival",
            field=models.CharField(
                blank=True,
                choices=[("size", "size"), ("phi", "φ"), ("yoked", "another participant")],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="blinditem",
            name="other",
            field=models.JSONField(
                help_text="Empty once the person whose model it was has withdrawn."
            ),
        ),
        migrations.AlterField(
            model_name="blinditem",
            name="rival",
            field=models.CharField(
                choices=[("size", "size"), ("phi", "φ"), ("yoked", "another participant")],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="participant",
            name="condition",
            field=models.ForeignKey(
                help_text="Their first, if they take all.",
                on_delete=django.db.models.deletion.CASCADE,
                related_name="participants",
                to="survey.condition",
            ),
        ),
        migrations.AlterField(
            model_name="participant",
            name="order",
            field=models.PositiveSmallIntegerField(help_text="Which order of the parts, from 0."),
        ),
        migrations.AlterField(
            model_name="participant",
            name="responses",
            field=models.JSONField(
                default=dict, help_text='By question key, as "q1", or with the round, as "q3.2".'
            ),
        ),
        migrations.AlterField(
            model_name="question",
            name="options",
            field=models.TextField(blank=True, help_text="One on each line.", max_length=4000),
        ),
        migrations.AlterField(
            model_name="round",
            name="run",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="round",
                to="runs.run",
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="instructions",
            field=models.TextField(
                help_text="Markdown: # Heading, - item, **bold**, [words](https://example.org).",
                max_length=20000,
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="min_answers",
            field=models.PositiveSmallIntegerField(
                default=20,
                help_text="For each search, not counting the extra pairs below.",
                validators=[
                    django.core.validators.MinValueValidator(3),
                    django.core.validators.MaxValueValidator(300),
                ],
                verbose_name="least answers",
            ),
        ),
        migrations.AlterField(
            model_name="studypart",
            name="introduction",
            field=models.TextField(
                blank=True,
                help_text="What participants read first. Markdown: # Heading, - item, **bold**, [words](https://example.org).",
                max_length=5000,
            ),
        ),
        migrations.AddConstraint(
            model_name="baseline",
            constraint=models.UniqueConstraint(
                fields=("part", "condition", "rival", "seed"), name="one_baseline"
            ),
        ),
        migrations.AddField(
            model_name="comprehensiontask",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="survey.round"
            ),
        ),
        migrations.AddField(
            model_name="listedpair",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="listed_pairs",
                to="survey.round",
            ),
        ),
        migrations.AddConstraint(
            model_name="comprehensiontask",
            constraint=models.UniqueConstraint(
                fields=("round", "position"), name="one_task_a_position"
            ),
        ),
        migrations.AddConstraint(
            model_name="listedpair",
            constraint=models.UniqueConstraint(
                fields=("round", "position"), name="one_pair_a_position"
            ),
        ),
    ]
