"""mlpie account."""

import argparse

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from mlpie.cli import link
from mlpie.cli.site import open_site
from mlpie.errors import InputError
from mlpie.site.accounts import enrol
from mlpie.site.addresses import latest_address
from mlpie.site.signin import OWNER, owner


def run(args: argparse.Namespace) -> None:
    open_site()
    owner()  # So that no researcher can take its name.
    if args.action == "list":
        for user in User.objects.order_by("username"):
            print(user.username if user.is_active else f"{user.username} (disabled)")
    elif args.action != "add":
        _switch(args.account, active=args.action == "enable")
    else:
        args.account = _add(args.account)
        if latest_address()[0]:
            link.run(args)
        else:
            print(f"Once the server runs, `mlpie link {args.account}` prints the sign-in link.")


def _add(name: str) -> str:
    user = User(username=name)
    try:
        user.full_clean(exclude=["password"])
    except ValidationError as error:
        raise InputError(f"Cannot add {name!r}. {error.messages[0]}") from None
    enrol(user)
    return user.username


def _switch(name: str, active: bool) -> None:
    if name == OWNER and not active:
        raise InputError("The owner's account cannot be disabled.")
    if not User.objects.filter(username=name).update(is_active=active):
        raise InputError(f"There is no account {name!r}.")
