import json

import numpy as np
import pytest

from mlpie.errors import InputError
from mlpie.regression.data import Data

X = np.arange(40.0).reshape(20, 2)


def test_a_split_is_seeded_and_keeps_rows_whole():
    data = Data.from_arrays(X, X[:, 0] * 3, weights=X[:, 1])
    train, test = data.split(1)
    assert (train.rows, test.rows) == (14, 6)
    assert sorted([*train.y, *test.y]) == data.y.tolist()
    np.testing.assert_array_equal([train.y / 3, train.weights], train.x)
    assert train.x.flags.c_contiguous
    assert test.y.tolist() == data.split(1)[1].y.tolist() != data.split(2)[1].y.tolist()


def test_stored_data_is_the_same_and_versioned(tmp_path):
    data = Data.from_arrays(X, X[:, 0], ["a", "б"], X[:, 1], target="t")
    data.save(tmp_path)
    loaded = Data.load(tmp_path)
    assert (loaded.variables, loaded.target) == (data.variables, "t")
    np.testing.assert_array_equal([*loaded.x, loaded.y, loaded.weights], [*X.T, *X.T])
    (tmp_path / "data.json").write_text(json.dumps({"version": 99}))
    with pytest.raises(InputError, match="newer version"):
        Data.load(tmp_path)


def test_rows_of_weight_zero_are_left_out():
    assert Data.from_arrays(X, X[:, 0], weights=[0, 1] * 10).y.tolist() == X[1::2, 0].tolist()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": [1, 2]}, "one value for each row"),
        ({"y": [np.nan] * 20}, "NaN"),
        ({"names": ["a", "a"]}, "different names"),
        ({"weights": [1]}, "one weight for each row"),
        ({"weights": [-1] * 20}, "not negative"),
        ({"weights": [0] * 20}, "above zero"),
    ],
)
def test_bad_arrays(change, cause):
    with pytest.raises(InputError, match=cause):
        Data.from_arrays(**{"X": X, "y": X[:, 0]} | change)
