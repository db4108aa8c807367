#!/usr/bin/env python
"""Django's command line. Run it with the environment's Python: .venv/bin/python manage.py."""

import os
import sys

from django.core.management import execute_from_command_line

from mlpie.errors import InputError

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "mlpie.site.settings")
    try:
        execute_from_command_line(sys.argv)
    except InputError as error:  # From the settings, such as a malformed DATABASE_URL.
        print(error, file=sys.stderr)
        sys.exit(2)
