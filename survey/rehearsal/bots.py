"""Simulated participants. They know only what the pages show."""

import asyncio
import gc
import html
import json
import random
import re
import time
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.preference.people import KINDS, Person
from survey.rehearsal.browser import Browser, Page, Stuck
from survey.rehearsal.connection import LONGEST_WAIT_SECONDS, Connection, Message

SLIPS = 0.1
ARRIVALS = 20  # In the time that one answer takes.


@dataclass
class Tally:
    """What the bots saw. An answer goes by its page's path and its id. Practice has none."""

    tokens: list[str] = field(default_factory=list)
    completed: int = 0
    acknowledged: dict[tuple[str, int], str] = field(default_factory=dict)
    ack_ms: list[float] = field(default_factory=list)
    first_pair_ms: list[float] = field(default_factory=list)
    next_pair_ms: list[float] = field(default_factory=list)
    survey_wait_ms: list[float] = field(default_factory=list)
    waiting_room_ms: list[float] = field(default_factory=list)
    failures: Counter[str] = field(default_factory=Counter)


def percentile(values: list[float], share: float) -> float | None:
    return round(float(np.percentile(values, share)), 1) if values else None


def _ms_since(start: float) -> float:
    return 1000 * (time.monotonic() - start)


class Bot:
    """Has a hidden taste, follows instructions, and stops at the least number of answers.

    It guesses at tasks, and answers questions at random but for those that screen.
    """

    def __init__(self, link: str, number: int, think: float, tally: Tally) -> None:
        self.link, self.think, self.tally = link, think, tally
        self.browser = Browser(link)
        self.person = Person(KINDS[number % len(KINDS)], number, SLIPS)
        self.rng = random.Random(number)

    async def take_part(self) -> None:
        async with self.browser.client:
            try:
                page = await self._join()
                while "completed" not in page.texts:
                    page = await self._step(page)
                self.tally.completed += 1
            except Stuck as cause:
                self.tally.failures[str(cause)] += 1

    async def _pause(self) -> None:
        await asyncio.sleep(self.think * self.rng.gammavariate(4, 1 / 4))

    async def _join(self) -> Page:
        page = await self.browser.submit(await entrance(self.browser, self.link), {"agree": "on"})
        if not (found := re.match("/take/([^/]+)/", page.url.path)):
            raise Stuck(page.texts.get("shut", "The consent was refused."))
        self.tally.tokens.append(found[1])
        return page

    async def _step(self, page: Page) -> Page:
        if state := page.state:
            async with Connection(self.browser, page.url, state) as connection:
                await self._compare(connection)
            return await self.browser.open(connection.state["next"])
        if page.hidden.get("step") == "waiting":
            await self._wait_for_seat(page)
            return await self.browser.open(page.url)
        if "step" not in page.hidden:
            raise Stuck("A page had no way forward.")
        shown = time.monotonic()
        await self._pause()
        filled = {name: self.rng.choice(options) for name, options in page.options.items()}
        filled |= json.loads(page.texts.get("eligible", "{}"))
        if "task" not in page.hidden:
            return await self.browser.open(await self.browser.post(page, filled))
        filled["think_ms"], clicked = str(round(_ms_since(shown))), time.monotonic()
        onward = await self.browser.post(page, filled)
        self.tally.ack_ms.append(_ms_since(clicked))
        where = f"{page.url.path}#{page.hidden['position']}"
        self.tally.acknowledged[where, int(page.hidden["task"])] = filled["response"]
        return await self.browser.open(onward)

    async def _wait_for_seat(self, page: Page) -> None:
        start = moved = time.monotonic()
        place = None
        while time.monotonic() - moved < 6 * LONGEST_WAIT_SECONDS:
            asked = await self.browser.request(
                page.url, accept="application/json", data=page.hidden
            )
            line = asked.json()
            if not line["place"]:
                self.tally.waiting_room_ms.append(_ms_since(start))
                return
            if line["place"] != place:
                place, moved = line["place"], time.monotonic()
            await asyncio.sleep(line["again_ms"] / 1000)
        raise Stuck("The line in the waiting room stood still for an hour.")

    async def _compare(self, connection: Connection) -> None:
        kind = connection.url.path.split("/")[-2]
        since, answers = time.monotonic(), 0
        if kind == "last-pairs":
            while connection.state["waiting"]:
                await connection.wait()
            self.tally.survey_wait_ms.append(_ms_since(since))
        while not connection.state["next"]:
            if connection.state["can_finish"]:
                await connection.send({"action": "finish"})
            elif pair := connection.state["pair"]:
                waited = _ms_since(since)
                if kind == "pairs":
                    waits = self.tally.next_pair_ms if answers else self.tally.first_pair_ms
                    waits.append(waited)
                since = await self._answer(
                    connection, pair, round(waited), stored=kind != "practice"
                )
                answers += 1
            else:
                await connection.wait()

    async def _answer(
        self, connection: Connection, pair: Message, wait_ms: int, stored: bool
    ) -> float:
        """Returns the time of the click."""
        shown = time.monotonic()
        choice = self.choose(pair)
        await self._pause()
        timing = {"think_ms": round(_ms_since(shown)), "wait_ms": wait_ms, "blurs": 0}
        clicked = time.monotonic()
        reply = await connection.send(
            {"action": "answer", "pair": pair["id"], "choice": choice, **timing}
        )
        if "ack" in reply:
            self.tally.ack_ms.append(_ms_since(clicked))
            if stored:
                self.tally.acknowledged[connection.url.path, pair["id"]] = choice
        elif connection.state["pair"] == pair:
            raise Stuck(reply["error"])
        return clicked

    def choose(self, pair: Message) -> str:
        if told := re.findall(r"\b[AB]\b", pair["instruction"]):  # In any language.
            return "left" if told[-1] == "A" else "right"
        sides = [
            tuple(
                Formula.parse(html.unescape(text))
                for text in re.findall('role="math" aria-label="([^"]*)"', pair[side])
            )
            for side in ("left", "right")
        ]
        return self.person.answer(*sides)


async def entrance(browser: Browser, link: str) -> Page:
    """The consent page, once the study's baselines are found. Raises Stuck."""
    for _ in range(LONGEST_WAIT_SECONDS):
        page = await browser.open(link)
        if "test-run" not in page.texts:
            raise Stuck("That is not a study's test link. The study's page gives it.")
        if "shut" not in page.texts:
            return page
        if "again" not in page.texts:
            break
        await asyncio.sleep(1)
    raise Stuck(page.texts["shut"])


async def await_study(link: str) -> None:
    """Return when bots can join. Raises InputError if they never will."""
    browser = Browser(link)
    async with browser.client:
        try:
            if not await browser.attempt(link):
                raise Stuck(f"No ML-PIE server answers at {browser.origin}.")
            await entrance(browser, link)
        except Stuck as cause:
            raise InputError(str(cause)) from None


async def rehearse(
    link: str, bots: int, think: float, tally: Tally, arrivals: float = ARRIVALS
) -> None:
    """Send the bots through the study, each answering every ``think`` seconds on average.

    So many ``arrivals`` come in that time.
    """
    gc.freeze()  # A full collection would stop every bot, and count as the server's delay.
    async with asyncio.TaskGroup() as crowd:
        begun = time.monotonic()
        for number in range(bots):
            await asyncio.sleep(begun + number * think / arrivals - time.monotonic())
            crowd.create_task(Bot(link, number, think, tally).take_part())
