"""Where a checkpoint's state is kept: in its row or, if it is large, compressed and in parts.

Parts are rows and not files, so that a backup's snapshot holds those that its checkpoint names.
"""

import zlib

from django.db.models import F

from mlpie.runs.models import Checkpoint, Run, StatePart

PART_BYTES = 1 << 19


def stored_state(run: Run) -> bytes:
    """The packed state of the latest checkpoint. It is empty before the first."""
    while row := Checkpoint.objects.filter(run=run).values_list("state", "parts").first():
        if row[1] is None:
            return bytes(row[0])
        # One statement, so it sees all the parts of one checkpoint, even as the next is committed.
        parts = run.state_parts.filter(lease=F("run__checkpoint__parts")).order_by("pk")
        if data := b"".join(parts.values_list("data", flat=True)):
            return zlib.decompress(data)
    return b""


def attach_state(checkpoint: Checkpoint, state: bytes) -> None:
    """Give the checkpoint its state: under the lease, outside the transaction that saves it."""
    run = checkpoint.run
    assert run.lease is not None
    if len(state) <= PART_BYTES:
        checkpoint.state = state
        return
    checkpoint.state, checkpoint.parts = b"", run.lease
    data = zlib.compress(state, 1)
    for start in range(0, len(data), PART_BYTES):
        part = data[start : start + PART_BYTES]
        run.state_parts.create(lease=run.lease, slices=checkpoint.slices, data=part)


def drop_old_parts(checkpoint: Checkpoint) -> None:
    """Once it is committed. Later parts may be those of the worker that has the next turn."""
    old = StatePart.objects.filter(run=checkpoint.run, slices__lte=checkpoint.slices)
    for pk, lease in list(old.values_list("pk", "lease")):
        if lease != checkpoint.run.lease:
            StatePart.objects.filter(pk=pk).delete()
