"""What a withdrawal leaves behind outside the tables: in the database's files, and in archives."""

import hashlib

from django.db import transaction

from mlpie.runs.models import BackgroundTask
from mlpie.runs.scrubbing import empty_log
from mlpie.work.registry import TaskArguments
from survey.models import Participant


class EraseTraces(TaskArguments, name="studies.erase-traces"):
    """The task deletes itself when it is done. One that fails is queued again at the next start."""

    marks: list[str]


def marks_of(study_id: object, token: object, recruiter_id: str) -> list[str]:
    """Digests by which a person is known in an archive, where they may have had another token."""
    names = filter(None, (token, recruiter_id.casefold()))
    return [hashlib.sha256(f"{study_id} {name}".encode()).hexdigest() for name in names]


def erase_traces(who: Participant) -> None:
    """Have a person's traces erased, once the transaction that deletes them commits."""
    BackgroundTask().start(EraseTraces(marks_of(who.study_id, who.token, who.recruiter_id)))
    transaction.on_commit(empty_log, robust=True)
