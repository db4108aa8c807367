"""A job in a maze, from the form to the player."""

import pytest
from django.urls import reverse

from mlpie.control.presets import read_spec
from mlpie.runs.models import Run
from tests.control.test_mazes import ROUTE
from tests.problems.robots import as_sent, make_run
from tests.problems.test_robot_pages import played, result
from tests.runs.tools import caught_up

SMALL = {"evaluations": 64, "task": {"steps": 30}, "algorithm": {"cells": 16, "offspring": 16}}


@pytest.mark.parametrize(("preset", "lasers"), [("point-maze", 0), ("robot-maze", 3)])
def test_a_maze_job_has_a_replay_archives_and_a_policy(alice, signed_in, preset, lasers):
    spec = read_spec({"preset": preset, **SMALL})
    signed_in.post(f"/robots/new/?preset={preset}", as_sent(alice, spec))
    run = caught_up(Run.objects.get())
    page = result(signed_in, run)
    chosen, [recording] = page.context["chosen"], played(signed_in, page)
    assert (recording["kind"], len(recording["lasers"])) == ("maze", lasers)
    assert recording["reward"] == pytest.approx(chosen.quality)
    assert "On other tasks" not in page.text and "With one sensor disabled" in page.text
    assert 'id="arrivals">0%' in page.text and "Each sensor in turn reads zero" in page.text
    archives = signed_in.get(f"/robots/runs/{run.pk}/archives/").json()
    assert set(archives) == {"position", "brain"}
    assert "def play(" in signed_in.get(f"/runs/{run.pk}/models/{chosen.key}/policy-py/").text


def test_a_written_route_is_said_to_arrive_and_its_symbols_are_explained(alice, signed_in):
    run = caught_up(make_run(alice, task="point-maze", evaluations=16))
    signed_in.post(reverse("add-formula", args=[run.pk]), {"formula": "; ".join(ROUTE)})
    models = result(signed_in, caught_up(run)).context["models"]
    key = next(each.card.key for each in models if each.typed)
    page = result(signed_in, run, f"?model={key}")
    formulas = signed_in.get(f"/runs/{run.pk}/models/{key}/formulas-txt/")
    assert 'id="arrivals">100%' in page.text
    for text in (page.text, formulas.text):
        assert "1 if a is less than b" in text and "natural logarithm" not in text
