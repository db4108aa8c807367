"""A study under load and through crashes, on a throwaway server on loopback.

    python -m benchmarks.study_load [--celery] [--only searching|connected|crashes] [--json]

With --celery it starts its own PostgreSQL and Redis. The bots share the cores with the server.
MLPIE_WEB_PROCESSES sets the number of web processes.
"""

import argparse
import asyncio
import json
import math
import os
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import psutil

from mlpie.cli.site import open_site
from survey.rehearsal.bots import ARRIVALS, Tally, await_study, percentile, rehearse
from survey.rehearsal.sandbox import allow_sockets, sandbox
from tests.programs import Postgres, Redis

if TYPE_CHECKING:
    from survey.rehearsal.stage import ThrowawayServer

THINK_SECONDS = 4.0
HOLD_SECONDS = 25  # After the last has joined. Their questions and practice take about 16.
LEAST_BUDGET = 2000

Figures = dict[str, Any]


@dataclass(frozen=True)
class Drill:
    stage: "ThrowawayServer"
    redis: Redis | None
    bots: int | None
    arrivals: float
    seconds: float

    def processes(self, word: str) -> list[psutil.Process]:
        """The server's processes that were started with ``word``, such as "web"."""
        found = []
        for child in psutil.Process(self.stage.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [child] if word in child.cmdline() else []
        return found

    async def load(self, link: str, bots: int, enough: Callable[[Tally], bool]) -> Figures:
        """Latencies, CPU time and memory, from the first arrival until it is ``enough``."""
        await await_study(link)
        groups = {name: self.processes(name) for name in ("web", "interactive")}
        groups["bots"] = [psutil.Process()]
        before = {name: cpu_seconds(group) for name, group in groups.items()}
        tally, begun = Tally(), time.monotonic()
        crowd = asyncio.create_task(rehearse(link, bots, THINK_SECONDS, tally, self.arrivals))
        while not (crowd.done() or enough(tally) or time.monotonic() > begun + self.seconds):
            await asyncio.sleep(0.5)
        figures = {
            "joined": len(tally.tokens),
            "stuck": tally.failures.total(),
            "answers": len(tally.ack_ms),
            "seconds": round(time.monotonic() - begun),
            **{f"ack_p{p}_ms": percentile(tally.ack_ms, p) for p in (50, 99)},
            **{f"first_pair_p{p}_ms": percentile(tally.first_pair_ms, p) for p in (50, 95)},
            **{f"next_pair_p{p}_ms": percentile(tally.next_pair_ms, p) for p in (50, 95)},
            **{f"survey_wait_p{p}_ms": percentile(tally.survey_wait_ms, p) for p in (50, 95)},
        }
        for name, group in groups.items():
            figures[f"{name}_cpu_s"] = round(cpu_seconds(group) - before[name], 1)
            figures[f"{name}_mb_each"] = round(max(p.memory_info().rss for p in group) / 1e6)
        crowd.cancel()
        await asyncio.wait([crowd])
        return figures


def cpu_seconds(some: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in some)


def searching(drill: Drill) -> Figures:
    """All have the default search, and go on until the last has reached the blind survey."""
    link, bots = drill.stage.link(drill.stage.new_study(answers=20)), drill.bots or 100
    return asyncio.run(drill.load(link, bots, lambda tally: len(tally.survey_wait_ms) >= bots))


def connected(drill: Drill) -> Figures:
    """Those who get a seat answer, with the default search. The rest are in the waiting room."""
    link, bots = drill.stage.link(drill.stage.new_study(answers=100)), drill.bots or 1000
    all_in: list[float] = []

    def enough(tally: Tally) -> bool:
        if len(tally.tokens) < bots:
            return False
        all_in.append(time.monotonic())
        return all_in[-1] - all_in[0] > HOLD_SECONDS

    return asyncio.run(drill.load(link, bots, enough))


def crashes(drill: Drill) -> Figures:
    """Each part is killed with SIGKILL while answers are coming in."""
    from survey.rehearsal.stage import exported

    stage, redis = drill.stage, drill.redis

    def kill(word: str) -> None:
        victims = drill.processes(word)
        assert victims, f"No {word} process is running."
        for process in victims:
            with suppress(psutil.NoSuchProcess):  # The supervisor clears up after the first.
                process.kill()

    def restart_redis() -> None:
        assert redis
        redis.kill()
        time.sleep(1)
        redis.start()

    blows: dict[str, Callable[[], None]] = {"worker": lambda: kill("interactive")}
    blows |= {"web server": lambda: kill("web")} | ({"Redis": restart_redis} if redis else {})
    count, answers, tally = drill.bots or 12, 12, Tally()
    link = stage.link(stage.new_study(answers, LEAST_BUDGET))
    killed = []

    async def strike() -> None:
        crowd = asyncio.create_task(rehearse(link, count, 0.2, tally))
        for number, (name, blow) in enumerate(blows.items(), 1):
            while len(tally.acknowledged) < count * answers * number / 4 and not crowd.done():
                await asyncio.sleep(0.01)
            await asyncio.to_thread(blow)
            killed.append(name)
        await crowd

    asyncio.run(strike())
    acknowledged = Counter((*key, choice) for key, choice in tally.acknowledged.items())
    rows = Counter(exported(tally.tokens))
    return {
        "killed": killed,
        "participants": len(tally.tokens),
        "completed": tally.completed,
        "acknowledged": acknowledged.total(),
        "missing_from_export": (acknowledged - rows).total(),
        "surplus_in_export": (rows - acknowledged).total(),
    }


def main() -> None:
    # In this order, since the last leaves searches under way.
    phases = {phase.__name__: phase for phase in (crashes, searching, connected)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--celery", action="store_true", help="on PostgreSQL, Redis and Celery")
    parser.add_argument("--only", choices=phases, action="append", help="may be given again")
    parser.add_argument("--bots", type=int, help="instead of 12, 100 and 1,000")
    parser.add_argument("--seats", type=int, default=100, help="on the server (100)")
    usual = ARRIVALS / THINK_SECONDS
    parser.add_argument("--arrivals", type=float, default=usual, help=f"a second ({usual:g})")
    parser.add_argument("--seconds", type=float, default=math.inf, help="end each load after these")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()

    allow_sockets()
    os.environ["MLPIE_SEATS"] = str(args.seats)
    for name in ("DATABASE_URL", "REDIS_URL"):
        os.environ.pop(name, None)
    results, redis = {}, None
    with ExitStack() as stack:
        if args.celery:
            stack.callback((postgres := Postgres()).stop)
            stack.callback((redis := Redis()).kill)
            os.environ.update(DATABASE_URL=postgres.new_database("load"), REDIS_URL=redis.url)
        stack.enter_context(sandbox())
        open_site()
        from survey.models import Participant
        from survey.rehearsal.stage import staged

        drill = Drill(
            stack.enter_context(staged()),
            redis,
            args.bots,
            args.arrivals * THINK_SECONDS,
            args.seconds,
        )
        for name in (name for name in phases if name in (args.only or phases)):
            Participant.objects.update(seated=False)  # The bots before have left.
            results[name] = phases[name](drill)
            figures = (f"  {key}: {value}" for key, value in results[name].items())
            print(name, *figures, sep="\n", file=sys.stderr if args.json else None, flush=True)
    if args.json:
        print(json.dumps(results))


if __name__ == "__main__":
    main()
