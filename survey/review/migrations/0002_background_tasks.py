from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("review", "0001_initial"), ("runs", "0005_background_tasks")]
    operations = [
        # On SQLite, RenameField leaves the participants' table pointing at the key's old name.
        migrations.RunSQL(
            "ALTER TABLE review_job RENAME COLUMN chore_id TO task_id",
            "ALTER TABLE review_job RENAME COLUMN task_id TO chore_id",
            state_operations=[migrations.RenameField("Job", "chore", "task")],
        )
    ]
