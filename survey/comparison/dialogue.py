"""What any comparison page does with the browser's messages, whatever its pairs come from."""

import json
from abc import ABC, abstractmethod
from typing import Any, Self
from uuid import UUID

from django.utils.encoding import force_str

from mlpie.control.notation import notes
from mlpie.errors import InputError
from mlpie.formula.tree import shown_from_json
from mlpie.runs.models import Answer
from mlpie.runs.wiring import ModelWiring

Message = dict[str, Any]

MAX_MESSAGE_BYTES = 4096
LARGEST_INTEGER = 2**31 - 1
LARGEST_ID = 2**63 - 1

# The only numbers in a message are integers that a database can hold. Others are left as text.
_DECODER = json.JSONDecoder(
    parse_int=lambda digits: int(digits) if len(digits) <= 18 else digits,
    parse_float=str,
    parse_constant=str,
)


class Dialogue(ABC):
    """The browser sends ``{"action": "answer" | "undo" | "finish" | "look", ...}``.

    Each reply holds the whole ``state``, and ``ack`` with the message's ``id`` once its effect is
    committed. Sending a message twice does no more than sending it once.
    """

    key: UUID  # Rate limits count by it.
    watched = False  # Whether ``key`` is that of a run, whose changes are pushed to the page.
    by_account = True  # Whether the right person is known by their account, or by the address.

    @classmethod
    @abstractmethod
    def open(cls, user: Any, session: Any, **route: Any) -> Self:
        """``route`` holds the URL's arguments.

        Raises Http404 or ObjectDoesNotExist for anyone but the right person.
        """

    @abstractmethod
    def refresh(self) -> None:
        """Read again what others may have changed. Raises ObjectDoesNotExist if it is gone."""

    @abstractmethod
    def answer(self, pair_id: int, choice: str, **timing: int | None) -> None: ...

    @abstractmethod
    def undo(self, pair_id: int) -> None: ...

    @abstractmethod
    def finish(self) -> None: ...

    @abstractmethod
    def state(self) -> Message:
        """The page goes to ``next``, or asks ``pair``, or else shows ``notice``."""

    def rests(self, state: Message) -> bool:
        """Whether nothing that a worker does could change this state."""
        return False

    def receive(self, text: str | bytes) -> Message:
        """Act on a message and return the reply. Raises as ``refresh`` does."""
        return self.reply(self.take(text))

    def take(self, text: str | bytes) -> Message:
        """Act on a message. Returns the receipt, which holds only once the effect is committed."""
        message: Message = {}
        try:
            message = _decode(text)
            self.act(message)
        except InputError as error:
            self.refresh()
            return {"refused": message.get("id"), "error": str(error)}
        return {"ack": message.get("id")}

    def reply(self, receipt: Message) -> Message:
        return {**receipt, "state": self.state()}

    def look(self) -> Message:
        self.refresh()
        return {"state": self.state()}

    def act(self, message: Message) -> None:
        match message:
            case {"action": "answer", "pair": int(pair), "choice": str(choice)} if (
                choice in Answer.Choice.values and 0 <= pair <= LARGEST_ID
            ):
                timing = {name: _count(message.get(name)) for name in ("think_ms", "wait_ms")}
                self.answer(pair, choice, **timing, blurs=_count(message.get("blurs")) or 0)
            case {"action": "undo", "pair": int(pair)}:
                self.undo(pair)
            case {"action": "finish"}:
                self.finish()
            case {"action": "look"}:
                self.refresh()
            case _:
                raise InputError("That message is not one that this page sends.")


def page_state(**values: Any) -> Message:
    """A state with every key that the page reads."""
    return {
        "version": 0,
        "pair": None,
        "waiting": False,
        "notice": "",
        "next": None,
        "answered": 0,
        "goal": 1,
        "undo": None,
        "can_finish": False,
        "insights": "",
        **values,
    }


def describe_pair(
    pair_id: int,
    left: list[Any],
    right: list[Any],
    legend: dict[str, str],
    instruction: str = "",
    wiring: ModelWiring | None = None,
) -> Message:
    """What the browser learns of two stored models. Never why they are asked, or whose they are."""
    sides = shown_from_json(left), shown_from_json(right)
    wiring = wiring or ModelWiring()
    # In alphabetical order, which favours neither side.
    names = sorted({name for side in sides for f in side for name in f.names})
    meanings = [[name, legend.get(name, "")] for name in (*wiring.outputs, *names)]
    symbols = [[note.typeset, note.meaning] for note in notes(sides[0] + sides[1])]
    return {
        "id": pair_id,
        "left": wiring.mathml(sides[0]),
        "right": wiring.mathml(sides[1]),
        "legend": meanings + symbols,
        "diagram": wiring.diagram(names),
        "instruction": instruction,
    }


def _decode(text: str | bytes) -> Message:
    try:
        message = _DECODER.decode(force_str(text)) if len(text) <= MAX_MESSAGE_BYTES else None
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise InputError(f"A message is a JSON object of at most {MAX_MESSAGE_BYTES:,} bytes.")
    return message


def _count(value: object) -> int | None:
    """A measurement from the browser. A senseless one is dropped, and the answer kept."""
    return value if type(value) is int and 0 <= value <= LARGEST_INTEGER else None
