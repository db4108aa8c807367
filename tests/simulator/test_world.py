import json

import numpy as np
import pytest

import simulator
from simulator import Body, InputError, Placed, Task, World, load_world, terrain_task
from simulator.scene import scene_of


def corner_world():
    """Three voxels in an L, in a grid four wide: row 0 is at the bottom."""
    neighbors = {"1": [2, 5], "2": [1], "5": [1]}
    entry = {"indices": [1, 2, 5], "types": [5, 2, 1], "neighbors": neighbors}
    return {"grid_width": 4, "grid_height": 3, "objects": {"mur été": entry}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_evogyms_world_file_is_read(tmp_path, encoding):
    (tmp_path / "w.json").write_text(json.dumps(corner_world(), ensure_ascii=False), encoding)
    objects = load_world(tmp_path / "w.json").objects
    assert objects == {"mur été": Placed(Body.of([[1, 0], [5, 2]]), column=1, row=0)}


def test_whole_numbers_may_have_a_point(tmp_path):
    (tmp_path / "w.json").write_text(json.dumps(corner_world()).replace("[5, 2, 1]", "[5.0, 2, 1]"))
    assert load_world(tmp_path / "w.json").objects == World.from_json(corner_world()).objects


@pytest.mark.parametrize("task", ["Walker-v0", "Carrier-v0", "CaveCrawler-v0", "Traverser-v0"])
def test_a_saved_world_loads_as_it_was(tmp_path, task):
    cracked = Placed(Body.of([[2, 2], [1, 1]], [[0, 0, 1], [1, 2, 3]]), 10, 20)
    world = World({**simulator.get_task(task).world.objects, "cracked": cracked})
    world.save(tmp_path / "w.json")
    assert load_world(tmp_path / "w.json").objects == world.objects


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"indices": [1, 2, 12]}, "holds 12, not a whole number from 0 to 11"),
        ({"indices": [1, 2, 2]}, "lists a cell twice"),
        ({"indices": "1, 2, 5"}, "'indices' is not a list"),
        ({"types": [5, 2]}, "one entry for each"),
        ({"types": [5, 2, 6]}, "holds 6"),
        ({"types": [5, 2, True]}, "holds True"),
        ({"neighbors": {"1": [2], "2": [1], "5": []}}, "disconnected"),
        ({"neighbors": {"1": [2, 5], "2": [5], "5": [1]}}, "2 is linked to 5"),
        ({"neighbors": {"1": [2, [5]], "2": [], "5": []}}, r"1 is linked to \[5\]"),
        ({"indices": [3, 4], "types": [2, 2], "neighbors": {"3": [4], "4": [3]}}, "3 is linked"),
        ({"indices": [], "types": [], "neighbors": {}}, "empty"),
    ],
)
def test_a_malformed_object_is_refused_by_name(changes, cause):
    content = corner_world()
    content["objects"]["mur été"] |= changes
    with pytest.raises(InputError, match=f"object 'mur été': .*{cause}"):
        World.from_json(content)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"grid_width": 4,', "line 1"),
        ("[]", "'grid_width' is missing"),
        ('{"grid_width": 4, "grid_height": 4}', "'objects' is missing"),
        ('{"grid_width": "4", "grid_height": 4}', "not a whole number"),
        ('{"grid_width": 99999, "grid_height": 4}', "may be 1 to 2000 wide"),
        ('{"objects": {"a": {}, "a": {}}}', "'a' appears twice"),
        ("[" * 100_000, "recursion"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_world_file_is_refused(tmp_path, text, cause):
    (tmp_path / "w.json").write_text(text)
    with pytest.raises(InputError, match=f"w.json is not a usable world file: .*{cause}"):
        load_world(tmp_path / "w.json")


def test_objects_may_not_overlap_or_be_too_many_to_move():
    bar = Body.of([[2, 2]])
    with pytest.raises(InputError, match="'a' and 'b' overlap in column 1, row 0"):
        World({"a": Placed(bar, 0, 0), "b": Placed(bar, 1, 0)})
    jelly = World({"jelly": Placed(Body.of(np.full((30, 70), 2)), 0, 0)})
    with pytest.raises(InputError, match="2100 movable voxels"):
        scene_of(Task("jelly", jelly, start=(0, 30)))


def heights(kind, **options):
    task = terrain_task(kind, **options)
    tops = task.world.objects["ground"].body.filled.sum(axis=0)
    assert len(tops) == 100
    assert (tops[:12] == task.start[1]).all()
    return tops


def test_each_terrain_has_its_profile():
    assert np.ptp(heights("flat")) == 0
    up, down = (np.diff(heights(kind, height=1, spacing=8)) for kind in ("uphill", "downhill"))
    assert (up.min(), up.sum(), down.max(), down.sum()) == (0, 11, 0, -11)
    assert set(np.diff(heights("stepped", height=2))) == {-2, 0, 2}
    hills = heights("hilly", height=3)
    assert set(np.diff(hills)) == {-1, 0, 1}
    assert 2 <= np.ptp(hills) <= 5
    assert "11" not in "".join(map(str, cracks := 2 - heights("cracked"))) and cracks.sum() > 5
    assert np.ptp(heights("broken")) in (4, 5)


def test_a_seed_fixes_the_terrain():
    assert (heights("hilly", seed=1) == heights("hilly", seed=1)).all()
    assert (heights("hilly", seed=1) != heights("hilly", seed=2)).any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "icy"}, "unknown terrain"),
        ({"kind": "hilly", "spacing": 0}, "spacing 1 to"),
        ({"kind": "uphill", "height": 400}, "over 500 voxels high"),
    ],
)
def test_impossible_terrain_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        terrain_task(**options)


@pytest.mark.parametrize("kind", list(simulator.TERRAINS))
def test_a_robot_stays_on_top_of_each_terrain(taichi, kind):
    task = terrain_task(kind, spacing=4)
    tops = heights(kind, spacing=4)
    shifts = {"robot": (29.3, tops[30:34].max() - task.start[1])}
    brain = simulator.Phases([0, 1, 2])
    [episode] = simulator.run(task, [[[3, 4, 3]]], [brain], steps=200, shifts=shifts)
    x, y = episode.com.T
    assert (y > tops[x.astype(int)]).all()
    assert episode.touching.any()
