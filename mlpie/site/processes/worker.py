"""A worker process. It reports the leases that it holds, for the supervisor to renew."""

from collections.abc import Callable
from typing import Any

from mlpie.work.leases import Leased
from mlpie.work.process import serve
from mlpie.work.turns import holding


def run(report: Callable[[object], None], queue: str) -> None:
    def tell(rows: list[Leased], **_: Any) -> None:
        report(
            [
                [row._meta.label, {"pk": str(row.pk), "lease": str(row.lease), "queue": queue}]
                for row in rows
            ]
        )

    holding.connect(tell)
    serve(queue)
