"""A protocol as one JSON file, and a new draft from such a file.

The file names its tables and starting tastes and does not hold them: they are people's data.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models, transaction

from mlpie.errors import InputError
from mlpie.options import OptionError
from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.tables import uploads
from mlpie.problems.tables.spec import TableSpec
from mlpie.regression.examples import EXAMPLES
from mlpie.regression.settings import SearchSettings
from survey.design.listed import MOST_PAIRS, check_range
from survey.design.robots import MOST_EVALUATIONS
from survey.models import Condition, Question, Study, StudyPart
from survey.models.questions import SETTINGS
from survey.models.study import MOST, PROTOCOL, PROTOCOL_FIELDS
from survey.models.subjects import SUBJECTS, RobotSubject

Path = Sequence[str | int]

MOST_CHARACTERS = 2_000_000
_DERIVED = (
    "format",
    "version",
    "consent_version",
    "taus",
    "task_tau",
)  # They follow from the rest.
_LISTS = {"tables": "parts", "conditions": "conditions", "questions": "questions"}
_NOUNS = {str: "a text", int: "a whole number", float: "a number", bool: "true or false"}
_NOUNS |= {list: "a list", dict: "an object"}
_GAP = re.compile(r"[\s,:]*")


class _Fault(Exception):
    def __init__(self, path: Path, cause: str) -> None:
        self.path, self.cause = path, cause


def protocol_text(study: Study) -> str:
    return json.dumps(study.describe(), indent=2, ensure_ascii=False) + "\n"


def import_protocol(text: str, owner: Any) -> Study:
    """A new draft, also from an export's protocol.json. Raises InputError, with the line."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"A protocol may have at most {MOST_CHARACTERS:,} characters.")
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"Line {error.lineno}: This is not JSON. {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InputError("Line 1: This is nested too deeply, or has too long a number.") from None
    root = ["protocol"] if isinstance(data, dict) and "protocol" in data else []
    try:
        with transaction.atomic():
            return _study(data["protocol"] if root else data, owner)
    except _Fault as fault:
        name = next((f"{key}: " for key in fault.path[::-1] if isinstance(key, str)), "")
        raise InputError(f"Line {_line(text, [*root, *fault.path])}: {name}{fault.cause}") from None


def _study(data: Any, owner: Any) -> Study:
    with _at():
        PROTOCOL.check(data)
    study = _filled(Study(), data, PROTOCOL_FIELDS, (), (*_DERIVED, *_LISTS))
    study.owners.add(owner)
    for key, read in zip(_LISTS, (_part, _condition, _question), strict=True):
        entries = _typed(data.get(key, []), list, [key])
        if len(entries) > (most := MOST[_LISTS[key]]):
            raise _Fault([key], f"A study has at most {most} of these.")
        for index, entry in enumerate(entries):
            path: Path = [key, index]
            name = _typed(entry, dict, path).get("name")
            if name is not None and name in [each.get("name") for each in entries[:index]]:
                raise _Fault([*path, "name"], "This name is already in use in this study.")
            with _at(*path):
                read(study, entry, path, owner)
    return study


def _part(study: Study, entry: dict[str, Any], path: Path, owner: Any) -> None:
    problem = entry.get("problem", "robot" if "robot" in entry else "table")
    if _typed(problem, str, [*path, "problem"]) not in SUBJECTS:
        raise _Fault([*path, "problem"], f"Choose from {', '.join(SUBJECTS)}.")
    part = StudyPart(study=study, problem=problem)
    for name, meaning in _typed(entry.get("meanings", {}), dict, [*path, "meanings"]).items():
        part.meanings[name] = _typed(meaning, str, [*path, "meanings", name])
    keys = {"table": _table, "robot": _robot, "formulas": _listing}[problem](
        part, entry, path, owner
    )
    _filled(part, entry, ("name", "introduction"), path, ("problem", "meanings", *keys))


def _table(part: StudyPart, entry: dict[str, Any], path: Path, owner: Any) -> list[str]:
    known = [name for name in TableSpec.options() if name not in ("search", "split_seed")]
    spec = TableSpec.from_json({"outcome": "number"} | {k: entry[k] for k in known if k in entry})
    if spec.hold_out.kind in ("file", "auto"):
        raise _Fault([*path, "hold_out"], "A study holds out at random, by group, by time or not.")
    part.spec = spec.to_json()
    if (example := _typed(entry.get("example", ""), str, [*path, "example"])) in EXAMPLES:
        part.dataset = uploads.example(owner, example)
    else:
        title, wanted = entry.get("table", entry.get("name")), {spec.target, *spec.features}
        alike = owner.datasets.filter(rows=_typed(entry.get("rows"), int, [*path, "rows"]))
        fitting = [each for each in alike if wanted <= {c.name for c in each.table.columns}]
        named = [each for each in fitting if each.title == title] or fitting
        if not named:
            raise InputError(
                f"Upload “{title}” on Tables first: none of your tables has its "
                f"{entry['rows']:,} rows and its columns."
            )
        part.dataset = named[0]
    if part.dataset and part.dataset.ready:
        spec.variables(part.dataset.table)
    return [*known, "table", "example", "rows", "held_out"]


def _robot(part: StudyPart, entry: dict[str, Any], path: Path, owner: Any) -> list[str]:
    part.spec = {"search": _typed(entry.get("robot"), dict, [*path, "robot"]), "gpu": False}
    with _at(*path, "robot"):
        spec = RobotSubject(part).spec
        spec.spec(EstimatorSettings(), 0, asking=True)
        if spec.search.evaluations > MOST_EVALUATIONS:
            raise OptionError("evaluations", f"must be at most {MOST_EVALUATIONS:,}.")
    return ["robot", "pacing"]


def _listing(part: StudyPart, entry: dict[str, Any], path: Path, owner: Any) -> list[str]:
    part.spec = {
        key: _typed(entry.get(key, usual), type(usual), [*path, key])
        for key, usual in (("formulas", ""), ("ranges", {}), ("pairs", 20))
    }
    if not 0 <= part.spec["pairs"] <= MOST_PAIRS:
        raise _Fault([*path, "pairs"], f"This must be from 0 to {MOST_PAIRS}.")
    for name, ends in part.spec["ranges"].items():
        where = [*path, "ranges", name]
        if len(_typed(ends, list, where)) != 2:
            raise _Fault(where, "A range is a list of its least and its most.")
        with _at(*where):
            check_range(name, *(_typed(end, float, where) for end in ends))
    with _at(*path, "formulas"):
        part.subject.summary()
    return list(part.spec)


def _condition(study: Study, entry: dict[str, Any], path: Path, owner: Any) -> None:
    estimator, search, pacing = (
        _typed(entry.get(key, {}), dict, [*path, key]) for key in ("estimator", "search", "pacing")
    )
    condition = Condition(study=study)
    with _at(*path, "search"):
        condition.search = SearchSettings.from_json(search).to_json()
    with _at(*path, "estimator"):
        prior = None
        if estimator.get("prior"):
            named = _typed(estimator["prior"], dict, [*path, "estimator", "prior"]).get("name")
            condition.prior_name = _typed(named, str, [*path, "estimator", "prior", "name"])
            if not (saved := owner.tastes.filter(name=named).first()):
                raise OptionError("prior", f"is “{named}”. Import that taste first, or write null.")
            prior = saved.data
        condition.estimator = EstimatorSettings.from_json(estimator | {"prior": prior}).to_json()
    budget = {"budget": pacing["budget"]} if "budget" in pacing else {}
    _filled(condition, budget | entry, ("name", "budget"), path, ("estimator", "search", "pacing"))


def _question(study: Study, entry: dict[str, Any], path: Path, owner: Any) -> None:
    question = Question(study=study, kind="choice" if entry.get("options") else "text")
    if entry.get("part") is not None:
        question.part = study.parts.filter(name=_typed(entry["part"], str, [*path, "part"])).first()
        if question.part is None:
            raise _Fault([*path, "part"], "No part has this name.")
    lines = {
        key: "\n".join(
            _typed(each, str, [*path, key]) for each in _typed(entry[key], list, [*path, key])
        )
        for key in ("options", "eligible")
        if key in entry
    }
    _filled(question, entry | lines, SETTINGS, path, ("key", "part"))


def _filled(
    row: Any, entry: dict[str, Any], names: Sequence[str], path: Path, others: Sequence[str]
) -> Any:
    """The row, saved with the entries of those ``names``. It ignores the ``others``."""
    for name, value in entry.items():
        if name in names:
            field = row._meta.get_field(name)
            if value is not None:  # An export leaves out the codes, and so may anyone.
                setattr(row, name, _typed(value, _json_type(field), [*path, name]))
        elif name not in others:
            raise _Fault([*path, name], "There is no such setting.")
    with _at(*path):
        row.clean_fields(
            exclude=[field.name for field in row._meta.fields if field.name not in names]
        )
        for name in names:  # Django checks the length of a long text in forms only.
            most = row._meta.get_field(name).max_length
            if most and len(getattr(row, name)) > most:
                raise _Fault([*path, name], f"This may have at most {most:,} characters.")
        row.clean()
    row.save()
    return row


def _json_type(field: Any) -> type:
    if isinstance(field, models.JSONField):
        return type(field.get_default())
    kinds = {models.BooleanField: bool, models.IntegerField: int, models.FloatField: float}
    return next((json_type for kind, json_type in kinds.items() if isinstance(field, kind)), str)


def _typed(value: Any, kind: type, path: Path) -> Any:
    number = kind is float and type(value) is int
    if not (type(value) is kind or number) or (kind in (int, float) and not abs(value) < 2**63):
        raise _Fault(path, f"This must be {_NOUNS[kind]}.")
    if kind is str and re.search("[\0\ud800-\udfff]", value):
        raise _Fault(path, "This has a character that no text may have.")
    return value


@contextmanager
def _at(*path: str | int) -> Iterator[None]:
    """Gives a place to the errors of whatever checks the entry at ``path``."""
    try:
        yield
    except OptionError as error:
        raise _Fault([*path, *error.field.split(".")], f"This {error.cause}") from None
    except InputError as error:
        raise _Fault(path, str(error)) from None
    except ValidationError as error:
        name, causes = next(iter(error.message_dict.items()))
        raise _Fault([*path, name], " ".join(causes)) from None


def _line(text: str, path: Path) -> int:
    """That of the entry at ``path`` in valid JSON or, if it is missing, of what should hold it."""
    decode = json.JSONDecoder().raw_decode

    def skip(at: int) -> int:
        return _GAP.match(text, at).end()  # type: ignore[union-attr]

    start = skip(0)
    for wanted in path:
        if text[start] not in "{[":
            break
        at, index = skip(start + 1), 0
        while text[at] not in "}]":
            key, end = decode(text, at) if text[start] == "{" else (index, at)
            at = skip(end)
            if key == wanted:
                break
            at, index = skip(decode(text, at)[1]), index + 1
        else:
            break
        start = at
    return text.count("\n", 0, start) + 1
