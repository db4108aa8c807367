"""A study's records as the tidy rows that the codebook describes."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from mlpie.formula.tree import shown_from_json
from mlpie.preference.phi import phi, size
from survey.review import codebook
from survey.review.conduct import FLAGS, conduct_by_person
from survey.review.records import PERSON, Records, Rows

Row = dict[str, Any]

# The columns that have another name in the database. "@" is the way to the row's round.
_PATHS = {
    "participant": "@participant__code",
    "simulated": "@participant__simulated",
    "condition": "@participant__condition__name",
    "round": "@position",
    "table": "@part__name",
    "answers_learnt": "@run__answered",
    "focus_losses": "blurs",
}


def outcome(identical: bool, choice: str, own_side: str) -> str:
    """Of a pair in the blind survey: own, other, equal, identical, or "" if it is unanswered."""
    if identical:
        return "identical"
    return {"": "", "tie": "equal", own_side: "own"}.get(choice, "other")


def participants(records: Records) -> Iterator[Row]:
    conduct, questions = conduct_by_person(records.answers()), records.study.keyed_questions()
    paths = {"participant": "code", "simulated": "simulated", "condition": "condition__name"}
    paths |= {"table_order": "order", "last_seen_at": "seen_at", "waiting_room_ms": "waited_ms"}
    columns = ["id", "recruiter_id", "background", *codebook.PARTICIPANTS]
    for row in _select(records.people(), columns, **paths):
        own, given = conduct[row.pop("id")], row.pop("background")
        flags = {f"flag_{key}": key in own.flags for key in FLAGS}
        yield row | asdict(own) | flags | {key: given.get(key) for key in questions}


def rounds(records: Records) -> Iterator[Row]:
    paths = {"status": "run__status", "evaluations": "run__evaluations"}
    return _select(records.rounds(), codebook.ROUNDS, **paths)


def answers(records: Records) -> Iterator[Row]:
    of_pair = ("number", "purpose", "left", "right", "prediction", "expected")
    paths = {name: f"pair__{name}" for name in of_pair} | {"repeats_number": "pair__repeats"}
    paths |= {"answer_id": "pk", "answered_at": "created_at", "undone": "retracted_at"}
    for row in _select(records.answers(), codebook.ANSWERS, "run__round__", **paths):
        for side in ("left", "right"):
            model = shown_from_json(row[side])
            row |= {f"{side}_size": size(model), f"{side}_phi": round(phi(model), 6)}
            row[side] = _text(row[side])
        yield row | {"undone": row["undone"] is not None}


def survey(records: Records) -> Iterator[Row]:
    for row in _select(records.items(), ["identical", *codebook.SURVEY], "round__", item_id="pk"):
        result = outcome(row.pop("identical"), row["choice"], row["own_side"])
        yield row | {"own": _text(row["own"]), "other": _text(row["other"]), "outcome": result}


def decisions(records: Records) -> Iterator[Row]:
    paths = {"decided_at": "created_at", "subject_id": "item", "action": "excludes"}
    for row in _select(records.decisions(), codebook.DECISIONS, **paths):
        row["subject_id"] = None if row["subject"] == PERSON else row["subject_id"]
        yield row | {"action": "exclude" if row["action"] else "restore"}


TABLES = {table.__name__: table for table in (participants, rounds, answers, survey, decisions)}


def _select(rows: Rows, columns: Iterable[str], to_round: str = "", **paths: str) -> Iterator[Row]:
    """Those of the columns that the database holds: by ``paths``, or else by their own names."""
    fields = {*rows.query.annotations, *(field.attname for field in rows.model._meta.fields)}
    known = {name: name for name in fields} | _PATHS | paths
    wanted = {name: known[name].replace("@", to_round) for name in columns if name in known}
    for values in rows.order_by("pk").values_list(*wanted.values()).iterator():
        yield dict(zip(wanted, values, strict=True))


def _text(stored: list[Any]) -> str:
    return "; ".join(map(str, shown_from_json(stored)))
