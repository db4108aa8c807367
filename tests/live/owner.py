"""An owner who uses a real server over plain HTTP."""

import re

from tests.programs import until
from tests.runs.tools import FEATURES, cars

SETTINGS = {
    "target": "use",
    "features": FEATURES,
    "operators": ["add", "sub", "mul", "div", "sqrt"],
    "max_size": 15,
    "effort": 1,
    "outcome": "auto",
    "hold_out": "auto",
    "loss": "auto",
    "units": "on",
    "preset": "default",
    "seed": 0,
    "estimator": "bayes",
    "encoding": "counts",
    "warm_up": "phi",
}


def start_run(client, **changes):
    """Upload a table, start a run on it, and return the run's id."""
    table = client.post("/tables/", files={"file": ("cars.csv", cars())}).url
    until(lambda: "What should the formula predict?" in client.get(table).text)
    return re.search("/runs/([^/]+)/", str(client.post(table, data=SETTINGS | changes).url))[1]
