import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator import Body, InputError, as_robot, load_robot, random_robot
from simulator.mesh import mesh_of


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        ([[3, 0], [0, 3]], "disconnected: the voxel in row 2, column 2"),
        ([[0, 0]], "empty"),
        (np.zeros((0, 3)), "empty"),
        ([[1, 2]], "no actuator"),
        (np.full((33, 2), 3), "too large: 33×2"),
        ([[3, 7]], "unknown voxel code 7"),
        ([[3, 1.5]], "unknown voxel code 1.5"),
        ([[3, np.nan]], "unknown voxel code nan"),
        ([3, 3], "two-dimensional"),
        ([["3"]], "grid of numbers"),
        ([[3, 3], [3]], "differ in length"),
    ],
)
def test_a_bad_robot_is_refused_with_its_cause(grid, cause):
    with pytest.raises(InputError, match=cause):
        as_robot(grid)


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        ([[0], [1]], "disconnected"),
        ([[0], [4]], "outside the grid"),
        ([[1], [2]], "cells 1 and 2 are linked, but"),
        ([[0], [3]], "cells 0 and 3 are linked, but"),
        ([[0, 1]], r"shape \(2"),
    ],
)
def test_bad_links_are_refused(links, cause):
    with pytest.raises(InputError, match=cause):
        Body.of([[3, 3], [3, 3]], links)


def test_a_body_keeps_no_tie_to_the_grid_that_it_was_made_from():
    grid = np.array([[3, 4]])
    body = Body.of(grid)
    grid[0, 0] = 1
    assert {body} == {Body.of([[3.0, 4.0]])}


def test_robot_files_are_evogyms(tmp_path):
    path = tmp_path / "robot.npz"
    np.savez(path, np.array([[3.0, 2.0], [4.0, 1.0]]), np.array([[0, 1, 2, 3], [1, 0, 0, 1]]))
    body = load_robot(path)
    assert body.links.T.tolist() == [[0, 1], [0, 2], [1, 3]]
    body.save(path)
    with np.load(path) as saved:
        assert saved["arr_0"].tolist() == [[3, 2], [4, 1]]
        assert saved["arr_1"].shape == (2, 3)
    assert load_robot(path) == body


@pytest.mark.parametrize("links", [(), (np.empty((0, 0)),), (np.empty((2, 0)),)])
def test_a_file_without_links_has_them_all(tmp_path, links):
    np.savez(tmp_path / "robot.npz", np.array([[3, 2], [4, 1]]), *links)
    assert load_robot(tmp_path / "robot.npz") == Body.of([[3, 2], [4, 1]])


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_text("3 3 3"), "not a zip file"),
        (lambda path: np.savez(path, body=[[3]]), "no array arr_0"),
        (lambda path: np.savez(path, np.array([[3, None]])), "Object arrays"),
        (lambda path: np.savez_compressed(path, np.full((900, 900), 3)), "too large"),
        (lambda path: np.savez(path, [[3, 0, 3]]), "disconnected"),
    ],
)
def test_a_malformed_robot_file_is_refused(tmp_path, write, cause):
    write(tmp_path / "robot.npz")
    with pytest.raises(InputError, match=f"robot.npz is not a usable robot file: .*{cause}"):
        load_robot(tmp_path / "robot.npz")


def test_a_damaged_robot_file_is_read_right_or_refused(tmp_path):
    path, body = tmp_path / "robot.npz", Body.of([[3, 2], [4, 1]])
    np.savez_compressed(path, body.voxels, body.links)
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert load_robot(path) == body
        except InputError as error:
            assert "not a usable robot file" in str(error)


def test_voxels_that_touch_only_diagonally_have_two_points_there():
    assert len(mesh_of(Body.of([[3, 3], [3, 0]])).points) == 8
    ring = mesh_of(Body.of([[0, 3, 3], [3, 0, 3], [3, 3, 3]]))
    assert ring.points[ring.twin == 1].tolist() == [[1, 2]]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 5))
def test_springs_of_one_group_share_no_point_even_across_cracks(seed, rows, columns):
    """A GPU's threads add a group's forces to the points at the same time."""
    rng = np.random.default_rng(seed)
    body = random_robot(rng, (rows, columns))
    for _ in range(body.links.shape[1] // 2):
        try:
            body = Body.of(body.voxels, np.delete(body.links, rng.integers(len(body.links.T)), 1))
        except InputError:
            continue
    mesh = mesh_of(body)
    assert len(mesh.ends) == 6 * body.filled.sum() - len(body.links.T)
    for group in np.unique(mesh.group):
        ends = mesh.ends[mesh.group == group]
        assert len(np.unique(ends)) == ends.size
    spans = np.diff(mesh.points[mesh.ends], axis=1)[:, 0]
    np.testing.assert_allclose(np.linalg.norm(spans, axis=1), mesh.natural_length)
