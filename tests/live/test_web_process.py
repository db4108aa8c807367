import re

from tests.live.owner import start_run
from tests.programs import until

HEAVY = ("torch", "taichi", "llvmlite", "pandas", "pyarrow", "sklearn")


def test_the_web_process_loads_no_heavy_library(server):
    client = server.client()
    run = start_run(client, preset="thesis", alone="")
    page = until(
        lambda: "Gradient boosting<" in (text := client.get(f"/runs/{run}/").text) and text
    )
    for path in [
        "/",
        "/tastes/",
        "/studies/",
        "/admin/",
        *re.findall('"(/runs/[^"]*/models/[^"]+)"', page),
    ]:
        client.get(path).raise_for_status()
    (web,) = server.children("web")
    loaded = {region.path for region in web.memory_maps()}
    assert any("/numpy/" in path for path in loaded)
    assert [path for path in loaded if any(f"/{name}/" in path for name in HEAVY)] == []
    assert web.memory_info().rss < 200 * 2**20
