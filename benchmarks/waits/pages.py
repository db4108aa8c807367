"""The pages' waits, through Django's whole stack and the workers' code, in one process."""

import html
import json
import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from statistics import median
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.urls import Resolver404, resolve, reverse

from benchmarks.waits import sizes
from benchmarks.waits.commands import upkeep
from benchmarks.waits.stopwatch import Wait, clocked, report, timed
from mlpie.cli.site import open_site

open_site()

from benchmarks.simulated_study import empty_study, fill_study  # noqa: E402
from mlpie.control.presets import read_spec  # noqa: E402
from mlpie.preference.settings import EstimatorSettings  # noqa: E402
from mlpie.problems.robots.spec import RobotSpec, start_job  # noqa: E402
from mlpie.problems.tables.spec import PACINGS, TableSpec  # noqa: E402
from mlpie.runs.models import Dataset, Run  # noqa: E402
from mlpie.site.signin import owner  # noqa: E402
from mlpie.work.leases import BACKGROUND, INTERACTIVE  # noqa: E402
from mlpie.work.process import warming_up  # noqa: E402
from mlpie.work.registry import load_worker_code  # noqa: E402
from mlpie.work.turns import work_once  # noqa: E402
from survey.comparison.session import RunSession  # noqa: E402

_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")
_NOTABLE_SECONDS = 0.1  # Of work that a page starts.


def drain() -> None:
    while work_once([INTERACTIVE, BACKGROUND]):
        pass


class Owner:
    """Someone at the pages, whose workers have warmed up."""

    def __init__(self) -> None:
        self.user, self.client = owner(), Client(SERVER_NAME="localhost")
        self.client.force_login(self.user)
        import_module("mlpie.site.urls")
        load_worker_code()

    def get(self, address: str) -> tuple[int, str]:
        page: Any = self.client.get(address)
        with warnings.catch_warnings(action="ignore"):  # That a download is meant for ASGI.
            content = b"".join(page)
        return page.status_code, content.decode() if "html" in page["Content-Type"] else ""

    def post(self, name: str, *args: Any, **data: Any) -> str:
        """Send a form, let the workers finish, and return the address that it leads to."""
        page = self.client.post(reverse(name, args=args), data)
        assert page.status_code == 302, (name, page.status_code)
        drain()
        return page["Location"]

    def visit(self, starts: Iterable[str], wanted: Callable[[str], object] = _ID.search) -> None:
        """Time one page of each kind that the ``starts`` lead to, and the work that it starts."""
        waiting, seen = list(starts), set()
        for address in waiting:  # The list grows as it is read.
            with suppress(Resolver404):
                route = resolve(address.partition("?")[0])
                name = " ".join(filter(None, [route.url_name, route.kwargs.get("form")]))
                if name in seen:
                    continue
                seen.add(name)
                cold, (status, _) = clocked(partial(self.get, address))
                work, _ = clocked(drain)
                later = [clocked(partial(self.get, address)) for _ in range(3)]
                assert status < 500, address
                if status not in (200, 202):
                    continue
                report(Wait(f"Page `{name}`", cold, median(seconds for seconds, _ in later)))
                if work > _NOTABLE_SECONDS:
                    report(Wait(f"The work that `{name}` starts", work, None))
                links = re.findall(r'="(/[^"#]*)', html.unescape(later[-1][1][1]))
                waiting += filter(wanted, links)


def _table() -> SimpleUploadedFile:
    return SimpleUploadedFile(sizes.TABLE.name, sizes.TABLE.read_bytes())


def run(scale: int) -> None:
    me = Owner()
    timed("A worker warms up", lambda: warming_up.send(None, interactive=True), again=False)
    timed("Upload and read a table", lambda: me.post("add-table", file=_table()))
    dataset = Dataset.objects.latest("created_at")
    table = TableSpec(sizes.TARGET, tuple(dataset.table.default_features(sizes.TARGET)))

    def start() -> Run:
        spec = table.spec(EstimatorSettings(), PACINGS["default"], 0)
        started = Run.start(spec, owner=me.user, dataset=dataset, title=sizes.TARGET)
        drain()
        return started

    session = RunSession(timed("Start, to the first pair", start))
    own, clicks = session.run, list[tuple[float, float]]()
    while len(clicks) < sizes.ANSWERS * scale and (pair := session.look()["state"]["pair"]):
        choice = "left" if len(pair["left"]) < len(pair["right"]) else "right"
        answer = json.dumps({"action": "answer", "pair": pair["id"], "choice": choice})
        clicks.append((clocked(partial(session.receive, answer))[0], clocked(drain)[0]))
    for label, times in zip(
        ("An answer", "The work it starts"), zip(*clicks, strict=True), strict=True
    ):
        report(Wait(label, times[0], median(times[-10:])))
    me.visit([reverse("compare", args=[own.pk])], lambda link: False)
    timed("Finish the search", partial(me.post, "control", own.pk, "finish"), again=False)
    advice = f"{reverse('advice', args=[dataset.pk])}?target={sizes.TARGET}"
    me.visit([own.get_absolute_url(), "/", reverse("tastes"), advice, "/admin/runs/answer/"])

    key = re.findall(r'data-key="(\w+)"', me.get(own.get_absolute_url())[1])[0]
    timed("Predict a file", lambda: me.post("predict", own.pk, model=key, file=_table()))
    steps = {
        "Refit to all rows": partial(me.post, "refit", own.pk, key),
        "Try a formula": partial(me.post, "add-formula", own.pk, formula="x0 + x1"),
        "Edit a formula": partial(me.post, "edit", own.pk, source=key, edit="remove 0"),
    }
    for label, step in steps.items():
        timed(label, step, again=False)
    timed("Delete the run", partial(me.post, "run-delete", own.pk), again=False)


def job(scale: int) -> None:
    me = Owner()
    search = {"preset": "biped", "evaluations": sizes.ROBOT_EVALUATIONS, "task": {"steps": 100}}
    spec = RobotSpec(read_spec(search)).spec(EstimatorSettings("size"), 0, False)
    jobs = [start_job(me.user, "Biped", spec, seeds) for seeds in (sizes.SEEDS * scale, 1)]
    timed("Search with every seed", drain, again=False)
    first, ticked = jobs[0].runs.earliest("created_at"), "&".join(f"job={j.pk}" for j in jobs)
    starts = [jobs[0].get_absolute_url(), first.get_absolute_url(), reverse("robots")]
    starts += [f"{reverse('new-job')}?preset=biped", f"{reverse('compare-jobs')}?{ticked}"]
    me.visit(starts)
    timed("Test the sensors", partial(me.post, "robot-test", first.pk, "sensors"), again=False)


def study(scale: int) -> None:
    me = Owner()
    own = empty_study(me.user, sizes.ANSWERS)
    fill_study(own, sizes.PARTICIPANTS * scale, sizes.ANSWERS)
    starts = [reverse("studies"), reverse("study", args=[own.pk])]
    me.visit([*starts, reverse("admin:review_live", args=[own.pk])])
    timed("Export", partial(me.post, "admin:review_export", own.pk), again=False)
    connection.close()
    upkeep()
