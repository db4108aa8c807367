"""mlpie link."""

import argparse
import sys

from django.conf import settings
from django.contrib.auth.models import User

from mlpie.errors import InputError
from mlpie.site.addresses import latest_address
from mlpie.site.signin import OWNER, link_path


def run(args: argparse.Namespace) -> None:
    address, running = latest_address()
    if not address:
        raise InputError(f"No server has run on {settings.HOME} yet. Start one with mlpie serve.")
    user = User.objects.filter(username=args.account or OWNER, is_active=True).first()
    if user is None:
        raise InputError(f"There is no active account {args.account or OWNER!r}.")
    print(address + link_path(user))
    if not running and not settings.PUBLIC_URL:
        print("No server is running. The link names the port of the last.", file=sys.stderr)
