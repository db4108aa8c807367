"""EvoGym's robot files, in and out of the body editor."""

import json
import tempfile
from pathlib import Path

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST

import simulator
from mlpie.control.bodies.fixed import Drawn
from mlpie.control.tasks.voxels.export import saved
from mlpie.errors import InputError
from mlpie.runs.views.common import bytes_download
from simulator.body import MAX_ROBOT_FILE_BYTES

FILENAME = "body.npz"


def _refusal(cause: str) -> HttpResponse:
    return JsonResponse({"error": cause}, status=400)


@require_POST
def read_body(request: HttpRequest) -> HttpResponse:
    file = request.FILES.get("file")
    if file is None or (file.size or 0) > MAX_ROBOT_FILE_BYTES:
        return _refusal(f"Choose a robot file (npz) of at most {MAX_ROBOT_FILE_BYTES:,} bytes.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, FILENAME)
        path.write_bytes(file.read())
        try:
            return JsonResponse(Drawn.of(simulator.load_robot(path)).to_json())
        except (simulator.InputError, InputError) as error:
            return _refusal(str(error).replace(str(path), str(file.name)))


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
