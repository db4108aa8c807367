"""A study under load and through crashes, on a throwaway server on loopback.

    python -m benchmarks.study_load [--celery] [--only connected|searching|crashes] [--json]

With --celery it starts its own PostgreSQL and Redis. The bots share the cores with the server.
"""

import argparse
import asyncio
import json
import os
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import psutil

from mlpie.cli.site import open_site
from survey.rehearsal.bots import ARRIVALS, Tally, await_study, percentile, rehearse
from survey.rehearsal.sandbox import allow_sockets, sandbox
from tests.programs import Postgres, Redis

if TYPE_CHECKING:
    from survey.models import Study
    from survey.rehearsal.stage import ThrowawayServer

THINK_SECONDS = 4.0
PRACTICE_SECONDS = 20  # With the questions and the introduction.
LEAST_BUDGET = 2000

Figures = dict[str, Any]


def processes(stage: "ThrowawayServer", word: str) -> list[psutil.Process]:
    """The server's processes that were started with ``word``, such as "web"."""
    found = []
    for child in psutil.Process(stage.process.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if word in child.cmdline() else []
    return found


def cpu_seconds(some: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in some)


async def steady(stage: "ThrowawayServer", link: str, bots: int, seconds: float | None) -> Figures:
    """Latency from the first arrival on, and CPU once all are in.

    The bots leave that many ``seconds`` later or, with None, complete the study.
    """
    tally = Tally()
    groups = {name: processes(stage, name) for name in ("web", "interactive", "background")}
    await await_study(link)
    crowd = asyncio.create_task(rehearse(link, bots, THINK_SECONDS, tally))
    await asyncio.sleep(bots * THINK_SECONDS / ARRIVALS + PRACTICE_SECONDS)
    before = {name: cpu_seconds(group) for name, group in groups.items()}
    early = len(tally.ack_ms)
    begun = time.monotonic()
    await asyncio.wait([crowd], timeout=seconds)
    seconds = time.monotonic() - begun
    answers = max(len(tally.ack_ms) - early, 1)
    spent = {name: cpu_seconds(group) - before[name] for name, group in groups.items()}
    crowd.cancel()
    await asyncio.wait([crowd])
    while groups["web"][0].cpu_percent(0.5) > 10:  # Requests that are under way still write.
        pass
    return {
        "joined": len(tally.tokens),
        "completed": tally.completed,
        "stuck": tally.failures.total(),
        "answers": len(tally.ack_ms),
        "answers_a_second": round(answers / seconds, 1),
        **{f"ack_p{share}_ms": percentile(tally.ack_ms, share) for share in (50, 99)},
        "ack_p99_ms_once_all_are_in": percentile(tally.ack_ms[early:], 99),
        **{f"next_pair_p{share}_ms": percentile(tally.next_pair_ms, share) for share in (50, 95)},
        "survey_wait_p95_ms": percentile(tally.survey_wait_ms, 95),
        "web_cpu_ms_an_answer": round(1000 * spent["web"] / answers, 1),
        "worker_cpu_ms_an_answer": round(1000 * spent["interactive"] / answers, 1),
        "web_mb_each": round(max(each.memory_info().rss for each in groups["web"]) / 1e6),
        "background_cores": round(spent["background"] / seconds, 2),
    }


def connected(stage: "ThrowawayServer", bots: int | None, _: Redis | None) -> Figures:
    """Those who get a seat answer, with the default search. The rest are in the waiting room."""
    study = stage.new_study(answers=100)
    figures = asyncio.run(steady(stage, stage.link(study), bots or 1000, 20))
    study.delete()
    return figures


def searching(stage: "ThrowawayServer", bots: int | None, _: Redis | None) -> Figures:
    """All have a seat and the default search, beside a background run, and go on to the end."""
    study = stage.new_study(answers=20)
    asyncio.run(await_study(stage.link(study)))
    job = start_background_job(study)
    figures = asyncio.run(steady(stage, stage.link(study), bots or 100, None))
    job.delete()
    study.delete()
    return figures


def start_background_job(study: "Study") -> Any:
    from mlpie.runs.models import Run

    baseline = study.parts.get().baselines.earliest("pk").run
    spec = replace(baseline.spec, pacing=replace(baseline.spec.pacing, budget=10**8))
    return Run.start(spec, dataset=baseline.dataset, title="A long background job")


def crashes(stage: "ThrowawayServer", bots: int | None, redis: Redis | None) -> Figures:
    """Each part is killed with SIGKILL while answers are coming in."""
    from survey.rehearsal.stage import exported

    def kill(word: str) -> None:
        victims = processes(stage, word)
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
    count, answers, tally = bots or 12, 12, Tally()
    link = stage.link(stage.new_study(answers, LEAST_BUDGET))
    killed = []

    async def drill() -> None:
        crowd = asyncio.create_task(rehearse(link, count, 0.2, tally))
        for number, (name, blow) in enumerate(blows.items(), 1):
            while len(tally.acknowledged) < count * answers * number / 4 and not crowd.done():
                await asyncio.sleep(0.01)
            await asyncio.to_thread(blow)
            killed.append(name)
        await crowd

    asyncio.run(drill())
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
    phases = {phase.__name__: phase for phase in (connected, searching, crashes)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--celery", action="store_true", help="on PostgreSQL, Redis and Celery")
    parser.add_argument("--only", choices=phases, action="append", help="may be given again")
    parser.add_argument("--bots", type=int, help="instead of 1,000, 100 and 12")
    parser.add_argument("--seats", type=int, default=100, help="on the server (100)")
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
        from survey.rehearsal.stage import staged

        stage = stack.enter_context(staged())
        for name in args.only or phases:
            results[name] = phases[name](stage, args.bots, redis)
            figures = (f"  {key}: {value}" for key, value in results[name].items())
            print(name, *figures, sep="\n", file=sys.stderr if args.json else None, flush=True)
    if args.json:
        print(json.dumps(results))


if __name__ == "__main__":
    main()
