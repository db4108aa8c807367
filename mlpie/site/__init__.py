"""Settings, URLs, and the entry points of the web server and of Celery."""

from mlpie.site.celery import app as celery_app

__all__ = ["celery_app"]
