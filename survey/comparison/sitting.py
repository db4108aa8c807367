"""One person at the comparison page: what they are shown, and what their messages do."""

import json
from typing import Any, Self

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.urls import reverse

from mlpie.errors import InputError
from mlpie.formula.tree import shown_from_json
from mlpie.runs.models import INTERACTIVE, Answer, Pair, Run, Setup, Worker
from mlpie.runs.templatetags.formulas import mathml

Message = dict[str, Any]

MAX_MESSAGE_BYTES = 4096
LARGEST_INTEGER = 2**31 - 1
SUGGESTED_ANSWERS = 25


class Sitting:
    """The owner of a run, answering its pairs. A study's participant is a subclass.

    The browser sends ``{"action": "answer" | "undo" | "finish" | "look", ...}``. Each reply holds
    the whole ``state``, and ``ack`` with the message's ``id`` once its effect is committed.
    Sending a message twice does no more than sending it once.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self._legend: dict[str, str] = {}

    @classmethod
    def open(cls, user: Any, session: Any, **route: Any) -> Self:
        """``route`` holds the URL's arguments. Raises Http404 for anyone but the right person."""
        if not user.is_authenticated:
            raise Http404
        return cls(get_object_or_404(Run, pk=route["run_id"], owner=user))

    def receive(self, text: str | bytes) -> Message:
        """Act on a message and return the reply. Raises Run.DoesNotExist if the run is gone."""
        message: Message = {}
        try:
            message = _decode(text)
            self.act(message)
        except InputError as error:
            return {"refused": message.get("id"), "error": str(error), **self.look()}
        if message["action"] == "look":
            self.run.refresh_from_db()
        return {"ack": message.get("id"), "state": self.state()}

    def look(self) -> Message:
        self.run.refresh_from_db()
        return {"state": self.state()}

    def act(self, message: Message) -> None:
        match message:
            case {"action": "answer", "pair": int(pair), "choice": str(choice)} if (
                choice in Answer.Choice.values
            ):
                timing = {name: _count(message.get(name)) for name in ("think_ms", "wait_ms")}
                self.answer(pair, choice, **timing, blurs=_count(message.get("blurs")) or 0)
            case {"action": "undo", "pair": int(pair)}:
                self.undo(pair)
            case {"action": "finish"}:
                self.finish()
            case {"action": "look"}:
                pass
            case _:
                raise InputError("That message is not one that this page sends.")

    def answer(self, pair_id: int, choice: str, **timing: int | None) -> None:
        self.run.answer(pair_id, choice, **timing)

    def undo(self, pair_id: int) -> None:
        self.run.undo(pair_id)

    def finish(self) -> None:
        self.run.finish()

    def state(self) -> Message:
        """The page goes to ``next``, or asks ``pair``, or else shows ``notice``."""
        run = self.run
        pair = run.current_pair() if run.listening else None
        last = run.last_answer() if run.listening else None
        return {
            "version": run.version,
            "pair": pair and self.describe(pair),
            "waiting": pair is None and run.busy,
            "notice": "" if pair else self.notice(),
            "next": None if run.asking else self.next_url(),
            "answered": run.answered,
            "goal": SUGGESTED_ANSWERS,
            "undo": last and last.pair_id,
            "can_finish": run.listening,
            "insights": self.insights(),
        }

    def describe(self, pair: Pair) -> Message:
        """What the browser learns of a pair. Never why it is asked, or what is expected."""
        sides = shown_from_json(pair.left), shown_from_json(pair.right)
        if not self._legend:
            self._legend = Setup.objects.values_list("legend", flat=True).get(run=self.run)
        # In alphabetical order, which favours neither side.
        names = sorted({name for side in sides for f in side for name in f.variables})
        return {
            "id": pair.pk,
            "left": mathml(sides[0]),
            "right": mathml(sides[1]),
            "legend": [[name, self._legend.get(name, "")] for name in names],
            "instruction": "",
        }

    def notice(self) -> str:
        run = self.run
        if run.status == Run.Status.FAILED:
            return f"This run has failed. {run.error}"
        if run.status != Run.Status.ACTIVE:
            return f"This run is {run.status}."
        if not run.busy:
            return "There are no new pairs left to ask about. You can finish now."
        if run.slices:
            return "Finding the next pair…"
        if Worker.alive(INTERACTIVE).exists():
            return "Searching for the first formulas…"
        return "Waiting for the search to start. After installing, this takes about a minute."

    def next_url(self) -> str:
        return reverse("result", args=[self.run.pk])

    def insights(self) -> str:
        """HTML for "What your choices show", or "" to hide it."""
        return render_to_string("runs/insights.html", {"insights": self.run.insights}).strip()


def _decode(text: str | bytes) -> Message:
    try:
        message = json.loads(text) if len(text) <= MAX_MESSAGE_BYTES else None
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise InputError(f"A message is a JSON object of at most {MAX_MESSAGE_BYTES:,} bytes.")
    return message


def _count(value: object) -> int | None:
    """A measurement from the browser. A senseless one is dropped, and the answer kept."""
    return value if type(value) is int and 0 <= value <= LARGEST_INTEGER else None
