"""EvoGym's robot files, in and out of the body editor."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST

import simulator
from mlpie.control.bodies.fixed import Drawn
from mlpie.control.tasks.voxels.export import saved
from mlpie.control.tasks.voxels.own_world import is_json, load_body
from mlpie.errors import InputError
from mlpie.runs.views.common import bytes_download
from simulator.body import MAX_ROBOT_FILE_BYTES

FILENAME = "body.npz"


def _refusal(cause: str) -> HttpResponse:
    return JsonResponse({"error": cause}, status=400)


def read_upload(
    request: HttpRequest, what: str, most: int, read: Callable[[Path], dict[str, Any]]
) -> HttpResponse:
    """Reply with what ``read`` makes of the request's file, or with an "error" that names it."""
    file = request.FILES.get("file")
    if file is None or (file.size or 0) > most:
        return _refusal(f"Choose {what} of at most {most:,} bytes.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload.json" if is_json(str(file.name)) else "upload")
        path.write_bytes(file.read())
        try:
            return JsonResponse(read(path))
        except (simulator.InputError, InputError) as error:
            cause = str(error) if str(path) in str(error) else f"{path} cannot be used: {error}"
            return _refusal(cause.replace(str(path), str(file.name)))


@require_POST
def read_body(request: HttpRequest) -> HttpResponse:
    return read_upload(
        request,
        "a robot file (npz or JSON)",
        MAX_ROBOT_FILE_BYTES,
        lambda path: Drawn.of(load_body(path)).to_json(),
    )


@require_POST
def write_body(request: HttpRequest) -> HttpResponse:
    try:
        options = {name: json.loads(request.POST.get(name, "")) for name in Drawn.options()}
        body = Drawn.from_json(options).build(None)
    except InputError as error:
        return _refusal(str(error))
    except (ValueError, RecursionError):
        return _refusal("The voxels and the links must be lists, in square brackets.")
    return bytes_download(saved(body.save), FILENAME)
