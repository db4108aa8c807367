import numpy as np
from mlxtend.data import autompg_data, boston_housing_data

from mlpie.regression.example_tables import read_example
from mlpie.regression.examples import AUTO_MPG, BOSTON


def data_of(example):
    return read_example(example).prepare(example.target, meanings=example.meanings)


def test_boston_leaves_out_race_and_says_so():
    data, (X, y) = data_of(BOSTON), boston_housing_data()
    np.testing.assert_allclose([*data.x, data.y], [*np.delete(X, 11, axis=1).T, y], rtol=1e-15)
    assert list(data.names) == BOSTON.features
    assert "race" in BOSTON.description
    assert "race" in data.notes[0]
    assert read_example(BOSTON).prepare("MEDV", ["B"]).names == ("B",)


def test_auto_mpg_names_its_regions():
    data, (X, y) = data_of(AUTO_MPG), autompg_data()
    np.testing.assert_allclose([*data.x[:6], data.y], [*X.T[:6], y], rtol=1e-15)
    np.testing.assert_array_equal(data.columns["[origin = Japan]"], X[:, 6] == 3)
    assert all(variable.meaning for variable in data.variables)
