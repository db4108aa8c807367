"""A study's records as the tidy rows that the codebook describes."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from django.db.models import F

from mlpie.formula.tree import shown_from_json
from mlpie.preference.phi import phi, size
from survey.models import Participant
from survey.review.conduct import FLAGS, conduct_by_person
from survey.review.records import PERSON, Records, Rows

Row = dict[str, Any]

COMPLETED, IN_PROGRESS, DROPPED_OUT = STATUSES = ("completed", "in progress", "dropped out")

_TIMING = ("think_ms", "wait_ms", "excluded", "accepted")


def standings(records: Records, people: Rows) -> Iterator[Any]:
    """Those participants, each with a ``status`` out of STATUSES."""
    gone = set(records.people().dropped_out(records.study).values_list("pk", flat=True))  # type: ignore[attr-defined]
    for person in people:
        away = DROPPED_OUT if person.pk in gone else IN_PROGRESS
        person.status = COMPLETED if person.step == Participant.Step.DONE else away
        yield person


def outcome(identical: bool, choice: str, own_side: str) -> str:
    """Of a pair in the blind survey: own, other, equal, identical, or "" if it is unanswered."""
    if identical:
        return "identical"
    return {"": "", "tie": "equal", own_side: "own"}.get(choice, "other")


def participants(records: Records) -> Iterator[Row]:
    conduct, questions = conduct_by_person(records.answers()), records.study.keyed_questions()
    for person in standings(records, records.people().prefetch_related("condition")):
        yield {
            "participant": person.code,
            "recruiter_id": person.recruiter_id,
            "simulated": person.simulated,
            "condition": person.condition.name,
            "table_order": person.order,
            "status": person.status,
            "step": person.step,
            "consented_at": person.consented_at,
            "consent_version": person.consent_version,
            "last_seen_at": person.seen_at,
            "finished_at": person.finished_at,
            "waiting_room_ms": person.waited_ms,
            **asdict(conduct[person.pk]),
            **{f"flag_{key}": key in conduct[person.pk].flags for key in FLAGS},
            "excluded": person.excluded,
            **{key: person.background.get(key) for key in questions},
        }


def rounds(records: Records) -> Iterator[Row]:
    return _select(
        records.rounds(),
        "started_at",
        **_where(""),
        status="run__status",
        answers_learnt="run__answered",
        evaluations="run__evaluations",
    )


def answers(records: Records) -> Iterator[Row]:
    of_pair = ("number", "purpose", "left", "right", "prediction", "expected")
    for row in _select(
        records.answers(),
        *("pair_id", "choice", *_TIMING),
        **_where("run__round__"),
        **{name: f"pair__{name}" for name in of_pair},
        answer_id="pk",
        repeats_number="pair__repeats",
        answered_at="created_at",
        focus_losses="blurs",
        undone="retracted_at",
    ):
        for side in ("left", "right"):
            model = shown_from_json(row[side])
            row |= {f"{side}_size": size(model), f"{side}_phi": round(phi(model), 6)}
            row[side] = _text(row[side])
        yield row | {"undone": row["undone"] is not None}


def survey(records: Records) -> Iterator[Row]:
    for row in _select(
        records.items(),
        *("position", "tau", "rival", "own", "other", "own_side", "choice", "identical"),
        *("own_r2", "other_r2", "own_test_r2", "other_test_r2", "own_reward", "other_reward"),
        *("answered_at", *_TIMING),
        **_where("round__"),
        item_id="pk",
        answers_learnt="round__run__answered",
        focus_losses="blurs",
    ):
        result = outcome(row.pop("identical"), row["choice"], row["own_side"])
        yield row | {"own": _text(row["own"]), "other": _text(row["other"]), "outcome": result}


def decisions(records: Records) -> Iterator[Row]:
    for entry in records.decisions().annotate(code=F("participant__code")).order_by("pk"):
        yield {
            "decided_at": entry.created_at,
            "researcher": entry.researcher,
            "participant": entry.code,
            "subject": entry.subject,
            "subject_id": None if entry.subject == PERSON else entry.item,
            "action": "exclude" if entry.excludes else "restore",
            "reason": entry.reason,
        }


TABLES = {table.__name__: table for table in (participants, rounds, answers, survey, decisions)}


def _select(rows: Rows, *fields: str, **renamed: str) -> Iterator[Row]:
    names = [*fields, *renamed]
    for values in rows.order_by("pk").values_list(*fields, *renamed.values()).iterator():
        yield dict(zip(names, values, strict=True))


def _where(to_round: str) -> dict[str, str]:
    paths = {
        "participant": "participant__code",
        "simulated": "participant__simulated",
        "condition": "participant__condition__name",
        "round": "position",
        "table": "table__name",
    }
    return {name: to_round + path for name, path in paths.items()}


def _text(stored: list[Any]) -> str:
    return "; ".join(map(str, shown_from_json(stored)))
