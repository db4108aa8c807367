"""Command-line flags for the options that a part declares."""

import argparse
from collections.abc import Collection
from typing import Any, TypeVar

from mlpie.errors import InputError
from mlpie.options import REQUIRED, Choice, Domain, Flag, OptionError, OrNone, Part, Real, Whole

P = TypeVar("P", bound=Part)

SEEDS, CORES = Whole(0, 2**63 - 1), Whole(1, 1024)


def flags_of(kind: type[Part], name: str) -> list[str]:
    words = kind.options()[name].flag.split()
    return [word for word in words if word.startswith("--")] or ["--" + name.replace("_", "-")]


def add_flags(parser: Any, kind: type[Part], but: Collection[str] = (), **defaults: Any) -> None:
    """Add a flag for each option to a parser or a group. One that takes a list is repeated.

    ``defaults`` are those that the command has in place of the part's, for its help.
    """
    for name, option in kind.options().items():
        if name in but or not option.offered:
            continue
        domain = option.domain.domain if isinstance(option.domain, OrNone) else option.domain
        words = option.help[0].lower() + option.help[1:].removesuffix(".")
        if isinstance(domain, Choice):
            words += "; " + domain.allowed.replace(r"'\t'", "tab")
        if (default := defaults.get(name, option.default)) not in (None, (), "", False, REQUIRED):
            words += f" ({default})"
        placeholders = [word for word in option.flag.split() if not word.startswith("--")]
        metavar = placeholders[0] if placeholders else "N" if isinstance(domain, Real) else None
        how: dict[str, Any] = {"action": "append", "metavar": metavar}
        if isinstance(domain, Flag):
            how = {"action": argparse.BooleanOptionalAction}
        how["required"] = default is REQUIRED
        parser.add_argument(*flags_of(kind, name), dest=name, help=words.replace("%", "%%"), **how)


def read_flags(args: argparse.Namespace, kind: type[P], **values: Any) -> P:
    """The part that the flags describe, with ``values`` in place of some. Errors name the flag."""
    try:
        for name, option in kind.options().items():
            if name in values or (given := getattr(args, name, None)) is None:
                continue
            try:
                values[name] = option.domain.parse(given) if isinstance(given, list) else given
            except OptionError as error:
                raise error.within(name) from None
        return kind(**values)
    except OptionError as error:
        flag = flags_of(kind, error.field.split(".")[0])[0]
        raise InputError(f"{flag} {error.cause}") from error


def check_flags(args: argparse.Namespace, **domains: Domain) -> None:
    """Refuse a value outside its domain, for each flag that is a command's own and no part's."""
    for name, domain in domains.items():
        try:
            OrNone(domain).read(getattr(args, name))
        except OptionError as error:
            raise InputError(f"--{name} {error.cause}") from error
