"""A study's records as the tidy rows that the codebook describes."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import starmap
from typing import Any

from django.db.models import Exists, F, OuterRef

from mlpie.formula.tree import shown_from_json
from mlpie.preference.phi import phi, size
from survey.models.participant import GuestLink, Stop
from survey.review import codebook
from survey.review.conduct import FLAGS, conduct_by_person
from survey.review.records import PERSON, Records, Rows

Row = dict[str, Any]

# The columns that have another name in the database. "@" is the way to the row's round.
_PATHS = {
    "participant": "@participant__code",
    "simulated": "@participant__simulated",
    "condition": "@condition__name",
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
    conduct, questions = conduct_by_person(records), records.study.keyed_questions()
    paths = {"participant": "code", "simulated": "simulated", "condition": "condition__name"}
    paths |= {"table_order": "order", "last_seen_at": "seen_at", "waiting_room_ms": "waited_ms"}
    columns = ["id", "recruiter_id", "responses", *codebook.PARTICIPANTS]
    people = records.people().annotate(
        baseline_seed=F("number") % records.study.pool,
        resumed_by_id=Exists(GuestLink.objects.filter(participant=OuterRef("pk"))),
    )
    once = [key for key, question in questions.items() if not question.in_each_part]
    for row in _select(people, columns, **paths):
        own, given = conduct[row.pop("id")], row.pop("responses")
        flags = {f"flag_{key}": key in own.flags for key in FLAGS}
        yield row | asdict(own) | flags | {key: _joined(given.get(key)) for key in once}


def rounds(records: Records) -> Iterator[Row]:
    paths = {"status": "run__status", "evaluations": "run__evaluations"}
    paths["yoked_to"] = "donor__participant__code"
    return _select(records.rounds(), codebook.ROUNDS, **paths)


def answers(records: Records) -> Iterator[Row]:
    of_pair = ("number", "purpose", "left", "right", "prediction", "expected")
    paths = {name: f"pair__{name}" for name in of_pair} | {"repeats_number": "pair__repeats"}
    paths |= {"answer_id": "pk", "answered_at": "created_at", "undone": "retracted_at"}
    for row in _select(records.answers(), codebook.ANSWERS, "run__round__", **paths):
        for side in ("left", "right"):
            model = shown_from_json(row[side])
            row |= {f"{side}_size": size(model), f"{side}_phi": phi(model)}
            row[side] = _text(row[side])
        yield row | {"undone": row["undone"] is not None}


def survey(records: Records) -> Iterator[Row]:
    for row in _select(records.items(), ["identical", *codebook.SURVEY], "round__", item_id="pk"):
        result = outcome(row.pop("identical"), row["choice"], row["own_side"])
        models = ("own", "other", "own_whole", "other_whole")
        yield row | {name: _text(row[name]) for name in models} | {"outcome": result}


def pairs(records: Records) -> Iterator[Row]:
    for row in _select(records.listed_pairs(), codebook.PAIRS, "round__", item_id="pk"):
        yield row | {"left": _text(row["left"]), "right": _text(row["right"])}


def tasks(records: Records) -> Iterator[Row]:
    for row in _select(records.tasks(), codebook.TASKS, "round__", task_id="pk"):
        model = shown_from_json(row["formula"])
        yield row | {
            "formula": _text(row["formula"]),
            "size": size(model) if model else None,
            "phi": phi(model) if model else None,
            "content": json.dumps(row["content"], ensure_ascii=False) if model else None,
            "correct": None if row["response"] is None else row["response"] == row["solution"],
        }


def responses(records: Records) -> Iterator[Row]:
    study = records.study
    questions, parts = study.keyed_questions(), dict(study.parts.values_list("pk", "name"))
    conditions = dict(study.conditions.values_list("pk", "name"))
    for person in records.people().iterator():
        stops = {str(s.position): s for s in starmap(Stop, person.route) if s.part}
        for name, value in person.responses.items():
            key, _, position = name.partition(".")
            stop = stops.get(position)
            row = {
                "participant": person.code,
                "simulated": person.simulated,
                "condition": conditions[(stop and stop.condition) or person.condition_id],
                "round": stop and stop.position,
                "table": stop and parts[stop.part or 0],
                "question": key,
                "text": questions[key].text,
                "when": questions[key].when,
                "accepted": not person.excluded,
            }
            for each in (value or [None]) if isinstance(value, list) else [value]:
                yield row | {"value": each}


def decisions(records: Records) -> Iterator[Row]:
    paths = {"decided_at": "created_at", "subject_id": "item", "action": "excludes"}
    for row in _select(records.decisions(), codebook.DECISIONS, **paths):
        row["subject_id"] = None if row["subject"] == PERSON else row["subject_id"]
        yield row | {"action": "exclude" if row["action"] else "restore"}


TABLES = {
    table.__name__: table
    for table in (participants, rounds, answers, survey, pairs, tasks, responses, decisions)
}


def _select(rows: Rows, columns: Iterable[str], to_round: str = "", **paths: str) -> Iterator[Row]:
    """Those of the columns that the database holds: by ``paths``, or else by their own names."""
    fields = {*rows.query.annotations, *(field.attname for field in rows.model._meta.fields)}
    known = {name: name for name in fields} | _PATHS | paths
    wanted = {name: known[name].replace("@", to_round) for name in columns if name in known}
    for values in rows.order_by("pk").values_list(*wanted.values()).iterator():
        yield dict(zip(wanted, values, strict=True))


def _joined(value: Any) -> Any:
    return " | ".join(value) if isinstance(value, list) else value


def _text(stored: list[Any]) -> str:
    return "; ".join(map(str, shown_from_json(stored)))
