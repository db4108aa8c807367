"""mlpie study rehearse."""

import argparse
import asyncio
import json
import os
import signal
from contextlib import suppress
from typing import Any

import httpx

from mlpie.cli.flags import check_flags
from mlpie.cli.site import open_site
from mlpie.errors import InputError
from mlpie.options import Real, Whole
from mlpie.progress import say, waiting
from survey.rehearsal.bots import Tally, await_study, percentile, rehearse
from survey.rehearsal.sandbox import allow_sockets, sandbox

PEOPLE = Whole(1, 2000)
USUAL_ANSWERS = 12
PROGRESS_SECONDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", required=True, metavar="ACTION")
    summary = "send simulated participants through a study over HTTP and websockets"
    add = actions.add_parser("rehearse", help=summary, description=f"S{summary[1:]}.").add_argument
    add("--bots", type=int, default=10, metavar="N", help="how many (default: %(default)s)")
    add("--think", type=float, default=4.0, metavar="S", help="mean seconds an answer (default: 4)")
    add("--link", metavar="URL", help="your own study's test link (default: a throwaway study)")
    add("--answers", type=int, metavar="N", help=f"in the throwaway study ({USUAL_ANSWERS})")
    add("--seats", type=int, metavar="N", help="on the throwaway server (25 a core)")
    add("--json", action="store_true", help="print the figures as JSON")


def run(args: argparse.Namespace) -> None:
    _check(args)
    allow_sockets()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that all is cleared away.
    figures = _rehearsal(args)
    print(json.dumps(figures) if args.json else _in_words(figures))
    agrees = figures["exported"] in (None, figures["acknowledged"])
    if figures["completed"] < args.bots or not agrees:
        raise SystemExit(1)


def _check(args: argparse.Namespace) -> None:
    check_flags(args, bots=PEOPLE, think=Real(0, 60), answers=Whole(5, 300), seats=PEOPLE)
    if args.link is None:
        return
    if args.answers or args.seats:
        raise InputError("--answers and --seats are for the throwaway study, not for a --link.")
    with suppress(httpx.InvalidURL):
        url = httpx.URL(args.link)
        if url.scheme in ("http", "https") and url.host and url.path.startswith("/join/"):
            return
    raise InputError("--link must be a study's test link, such as https://HOST/join/KEY/.")


def _rehearsal(args: argparse.Namespace) -> dict[str, Any]:
    if args.link:
        open_site(migrate=False)
        return _figures(args.link, args)
    if args.seats:
        os.environ["MLPIE_SEATS"] = str(args.seats)
    say("Starting a throwaway server.")
    with sandbox():
        open_site()
        from survey.rehearsal.stage import staged

        with staged() as stage:
            return _figures(stage.link(stage.new_study(args.answers or USUAL_ANSWERS)), args)


def _figures(link: str, args: argparse.Namespace) -> dict[str, Any]:
    from survey.rehearsal.stage import exported

    with waiting("Waiting for the study's baselines"):
        asyncio.run(await_study(link))
    tally = Tally()
    try:
        asyncio.run(_rehearse(link, args, tally))
    except KeyboardInterrupt:
        if not tally.tokens:
            raise
        say("Stopped. These are the figures so far.")
    for cause, count in tally.failures.items():
        say(f"{count} could not finish: {cause}")
    rows = exported(tally.tokens)
    return {
        "participants": len(tally.tokens),
        "completed": tally.completed,
        "acknowledged": len(tally.acknowledged),
        "exported": None if rows is None else len(rows),
        "ack_p99_ms": percentile(tally.ack_ms, 99),
        "next_pair_p95_ms": percentile(tally.next_pair_ms, 95),
        "survey_wait_p95_ms": percentile(tally.survey_wait_ms, 95),
        "waited_for_a_seat": len(tally.waiting_room_ms),
        "waiting_room_max_ms": percentile(tally.waiting_room_ms, 100),
    }


async def _rehearse(link: str, args: argparse.Namespace, tally: Tally) -> None:
    crowd = asyncio.create_task(rehearse(link, args.bots, args.think, tally))
    while not (await asyncio.wait([crowd], timeout=PROGRESS_SECONDS))[0]:
        joined, answers = len(tally.tokens), len(tally.acknowledged)
        say(f"{joined} joined, {answers:,} answers, {tally.completed} of {args.bots} completed.")
    await crowd


def _in_words(figures: dict[str, Any]) -> str:
    labels = {
        "participants": "Simulated participants",
        "completed": "Completed",
        "acknowledged": "Answers acknowledged",
        "exported": "Answers in the export",
        "ack_p99_ms": "Acknowledgement, p99 (ms)",
        "next_pair_p95_ms": "Next pair, p95 (ms)",
        "survey_wait_p95_ms": "Wait for the blind survey, p95 (ms)",
        "waited_for_a_seat": "Waited for a seat",
        "waiting_room_max_ms": "Longest wait for a seat (ms)",
    }
    known = {name: value for name, value in figures.items() if value is not None}
    return "\n".join(f"{labels[name]:<37}{value:>9,.0f}" for name, value in known.items())
