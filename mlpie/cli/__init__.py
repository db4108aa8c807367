"""The mlpie command. Each subcommand is a module with ``add_arguments`` and ``run``."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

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
ON_SITE = ("serve", "link", "worker", "account", "backup", "restore")  # They import its models.


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = _ArgumentParser(prog="mlpie", description="Find accurate formulas that you can read.")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(
                name, help=summary, description=summary.capitalize() + "."
            )
            if name in arguments[:1]:  # The others may take seconds to import.
                if name in ON_SITE:
                    import_module("mlpie.cli.site").open_site(migrate=False)
                module = import_module(f"mlpie.cli.{name}")
                module.add_arguments(command)
                command.set_defaults(run=module.run, typed=arguments)
        args = parser.parse_args(arguments or ["--help"])
        args.run(args)
    except InputError as error:
        print("mlpie:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 2
    except KeyboardInterrupt as interruption:
        print(interruption, file=sys.stderr)
        return 130
    return 0
