from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True
    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("queues", models.CharField(help_text="Separated by commas.", max_length=100)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
    ]
