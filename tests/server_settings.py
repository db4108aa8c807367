"""The product's own settings, for a real server whose searches of tables are brief."""

from mlpie.loop.pacing import Pacing
from mlpie.problems.tables.spec import PACINGS
from mlpie.site.settings import *  # noqa: F403

PACINGS["default"] = Pacing(24_000, head_start=4000, per_answer=300, reserve=8000, per_slice=4000)
PACINGS["thesis"] = Pacing(4000, head_start=1000, per_answer=100, reserve=1000, per_slice=1000)
