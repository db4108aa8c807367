"""The world of the job form: EvoGym's file on its way in, and the picture."""

from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

import simulator
from mlpie.control.bodies.base import BodyPlan
from mlpie.control.tasks.voxels import own_world
from mlpie.control.tasks.voxels.replay import finish_line
from mlpie.control.tasks.voxels.surroundings import OWN_OPTIONS, TERRAIN_OPTIONS, Surroundings
from mlpie.control.tasks.voxels.task import Voxels
from mlpie.errors import InputError
from mlpie.problems.robots.bodies import read_upload
from simulator.world import MAX_WORLD_FILE_BYTES


@require_POST
def read_world(request: HttpRequest) -> HttpResponse:
    """The reply has the text of the option "objects"."""
    return read_upload(
        request,
        "a world file (JSON)",
        MAX_WORLD_FILE_BYTES,
        lambda path: {"objects": own_world.packed(simulator.load_world(path))},
    )


def picture_of(task: dict[str, Any]) -> dict[str, Any] | None:
    """What the form draws for these options of a task: as much as is right of them, or None.

    It has the "objects" as ``own_world`` writes them, the "package", the "finish" line, and the
    "robot" as the column, row, height and width of its grid. A robot that was "drawn" is named.
    """
    if task["kind"] != "voxels":
        return None
    names = ("world", *OWN_OPTIONS, *TERRAIN_OPTIONS)
    with suppress(InputError):
        where = Surroundings.from_json({name: task[name] for name in names if name in task})
        with suppress(InputError):
            body = Voxels.options()["body"].domain.read(task["body"])
            assert isinstance(body, BodyPlan)
            course = where.course_for(body.shape)
            drawn = own_world.unpacked(where.objects) if where.objects else course.world
            return {
                "drawn": own_world.robot_in(drawn, where.package),
                "objects": own_world.rows_of(course.world),
                "package": course.package,
                "finish": finish_line(course),
                "robot": [*course.start, *body.shape],
            }
        if where.objects:
            return {"objects": own_world.rows_of(own_world.unpacked(where.objects))}
    return None
