"""The mlpie command. Each subcommand is a module with ``run`` and, unless it uses the site,
``add_arguments``.
"""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from mlpie.cli.site_arguments import ON_SITE
from mlpie.errors import InputError

COMMANDS = {
    "serve": "start the web app and its workers",
    "fit": "find formulas for a table, in the terminal",
    "predict": "predict for the rows of a table, with a saved model",
    "evolve": "evolve a robot or another controller, in the terminal",
    "distil": "turn an evolved controller into short formulas",
    "gpu": "check a GPU against the CPU, and time the robot simulator on both",
    "study": "rehearse a study with simulated participants",
    "link": "print a new sign-in link",
    "worker": "start workers for a server on another machine",
    "account": "add, list, disable or enable researchers' accounts",
    "backup": "save the database and the files to one archive",
    "restore": "bring back the data of an archive",
}


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows gives a file a code page that has no √.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = _ArgumentParser(prog="mlpie", description="Find accurate formulas that you can read.")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(
                name, help=summary, description=summary.capitalize() + "."
            )
            command.set_defaults(command=name, typed=arguments)
            if name in ON_SITE:
                ON_SITE[name](command)
            elif name in arguments[:1]:  # The others may take a second to import.
                import_module(f"mlpie.cli.{name}").add_arguments(command)
        args = parser.parse_args(arguments or ["--help"])
        if args.command in ON_SITE:
            import_module("mlpie.cli.site").open_site(migrate=False)
        import_module(f"mlpie.cli.{args.command}").run(args)
    except InputError as error:
        print("mlpie:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 2
    except KeyboardInterrupt as interruption:
        print(interruption, file=sys.stderr)
        return 130
    return 0
