"""The Celery application. `mlpie worker` starts workers on it."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "mlpie.site.settings")

app = Celery("mlpie", include=["mlpie.work.turns"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # The web server sends tasks from several threads.
