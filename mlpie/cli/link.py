"""mlpie link."""

import argparse

from django.conf import settings
from django.contrib.auth.models import User

from mlpie.cli.site import ADDRESS_FILE
from mlpie.errors import InputError
from mlpie.site.signin import OWNER, link_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("account", nargs="?", help="whom it signs in (default: the owner)")


def run(args: argparse.Namespace) -> None:
    address = settings.HOME / ADDRESS_FILE
    if not address.exists():
        raise InputError(f"No server has run on {settings.HOME} yet. Start one with mlpie serve.")
    user = User.objects.filter(username=args.account or OWNER, is_active=True).first()
    if user is None:
        raise InputError(f"There is no active account {args.account or OWNER!r}.")
    print(address.read_text() + link_path(user))
