"""The arguments of the commands that use the site, whose own modules need Django set up first."""

import argparse
from pathlib import Path

USUAL_PORT = 8000
ACTIONS = {
    "add": "make an account for a researcher, and print its sign-in link",
    "disable": "sign an account out and keep it out; its data stays",
    "enable": "let a disabled account sign in again",
    "list": "list the accounts",
}


def serve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help=f"default: {USUAL_PORT}, or any if that is taken")
    parser.add_argument("--no-browser", action="store_true", help="only print the sign-in link")
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (%(default)s)")
    parser.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="workers for people who are answering (default: one a core, at most 4); "
        "0 starts no workers of any kind",
    )
    parser.add_argument(
        "--web",
        type=int,
        metavar="N",
        help="web processes (default: 2 from four cores on, and else 1)",
    )


def link(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("account", nargs="?", help="whom it signs in (default: the owner)")


def worker(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "queue",
        choices=["interactive", "background", "gpu"],
        help="interactive serves people who are answering; gpu takes the robot jobs that ask for "
        "it; background does all the rest",
    )
    parser.add_argument("--processes", type=int, metavar="N", help="default: 2, or 1 for gpu")


def account(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    for name, summary in ACTIONS.items():
        action = actions.add_parser(name, help=summary)
        if name != "list":
            action.add_argument("account", metavar="NAME")


def backup(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", type=Path, help="the .zip file to write; it must not exist")


def restore(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", type=Path, help="a file that mlpie backup wrote")
    parser.add_argument(
        "--replace",
        action="store_true",
        help="replace the data that is there, after saving it to an archive of its own",
    )


ON_SITE = {add.__name__: add for add in (serve, link, worker, account, backup, restore)}
