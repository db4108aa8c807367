from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("review", "0002_background_tasks"), ("survey", "0003_parts_and_routes")]
    operations = [migrations.RenameModel("Job", "ReviewJob")]
