"""What the commands that use the database share."""

import os

import django
from django.core.management import call_command
from django.db import OperationalError, connection

from mlpie.errors import InputError
from mlpie.progress import waiting


def open_site(migrate: bool = True) -> None:
    """Set Django up and, unless told not to, bring the database up to date."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "mlpie.site.settings")
    try:
        django.setup()
        connection.ensure_connection()
    except OSError as error:
        raise InputError(
            f"Cannot use {error.filename}: {error.strerror}. Set MLPIE_HOME."
        ) from None
    except OperationalError as error:
        raise InputError(f"Cannot open the database: {error}") from None
    if migrate:
        with waiting("Bringing the database up to date"):
            call_command("migrate", verbosity=0, skip_checks=True)
