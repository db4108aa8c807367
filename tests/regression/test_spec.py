"""From a table to the rows that are fitted and held out."""

import json

import numpy as np
import pandas as pd
import pytest

from mlpie.errors import InputError
from mlpie.regression.hold_out import suggest_hold_out
from mlpie.regression.settings import SearchSettings
from mlpie.regression.spec import FitSpec
from mlpie.regression.tables.frames import table_from_frame

RNG = np.random.default_rng(0)
X, Z = RNG.normal(size=(2, 120))
GROUP = np.arange(120) // 4


def table(**columns):
    return table_from_frame(pd.DataFrame({"x": X, **columns}))


def split(rows, **options):
    return FitSpec("y", **{"outcome": "auto", **options}).resolved(rows).split(rows)


@pytest.mark.parametrize(
    ("y", "kind", "classes"),
    [
        (Z, "number", ()),
        (RNG.poisson(np.exp(1 + X)), "count", ()),
        (RNG.integers(1, 6, 120), "number", ()),  # A rating.
        (RNG.integers(50, 900, 120) * 100, "number", ()),  # A price.
        (np.where(Z > 0, "Yes", "No"), "yes-no", ("no", "yes")),
        (np.where(Z > 0, 4, 2), "yes-no", ("2", "4")),
        (np.where(Z > 0, "sick", "healthy"), "yes-no", ("healthy", "sick")),
    ],
)
def test_the_outcome_is_recognised(y, kind, classes):
    train, _ = split(table(y=y), hold_out="none")
    assert (train.outcome.kind, train.outcome.classes) == (kind, classes)
    assert train.y.tolist() == (Z > 0 if classes else y).tolist()
    assert any("is taken as" in note for note in train.notes) == (kind != "number")


def test_a_law_of_whole_numbers_is_no_count_nor_is_what_the_users_own_formula_gives():
    a, b = RNG.integers(0, 9, (2, 120))
    assert split(table(a=a, b=b, y=a * b))[0].outcome.kind == "number"
    own = SearchSettings(start=["exp(x)"])
    assert split(table(y=RNG.poisson(np.exp(X))), search=own)[0].outcome.kind == "number"


def test_a_class_between_two_others_comes_after_one_of_them_and_each_is_on_both_sides():
    y = np.array(["b", "a", "c"])[np.digitize(X, [-0.5, 1.3])]
    train, test = split(table(y=y))
    assert train.outcome.classes[0] != "a"
    for rows in (train, test):
        assert [rows.outcome.classes[int(place)] for place in rows.y] == list(y[rows.lines - 2])
        assert set(rows.y) == {0, 1, 2}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Patient ID": GROUP}, "group:Patient ID"),
        ({"unit": [f"U{g}" for g in GROUP]}, "group:unit"),
        ({"who": [chr(945 + g) + "x" for g in GROUP // 2], "age": X[GROUP // 2]}, "group:who"),
        ({"sold": pd.date_range("2020-01-01", periods=120)[RNG.permutation(120)]}, "time:sold"),
        ({"week": GROUP}, "time:week"),
        ({"id": np.arange(120), "year built": RNG.integers(1900, 2000, 120)}, "random"),
        ({"town": RNG.choice(list("abcdefghijkl"), 120), "household size": GROUP}, "random"),
    ],
)
def test_the_split_follows_a_column_that_groups_or_orders_the_rows(columns, expected):
    chosen, reason = suggest_hold_out(table(y=Z, **columns), "y")
    assert str(chosen) == expected
    assert chosen.source in reason


def test_groups_stay_whole_and_their_column_stays_out_of_the_formula():
    train, test = split(table(y=Z, site=GROUP), hold_out="group:site")
    assert set(GROUP[train.lines - 2]).isdisjoint(GROUP[test.lines - 2])
    assert (train.names, train.rows, test.rows) == (("x",), 84, 36)


def test_the_future_is_held_out_and_a_row_without_a_time_is_named():
    week = np.r_[np.nan, GROUP[:0:-1]]
    train, test = split(table(y=Z, week=week), hold_out="time:week", features=["x"])
    assert week[train.lines - 2].max() < week[test.lines - 2].min()
    assert train.variables[0].span == (train.x.min(), train.x.max())
    assert train.followed_by(test).variables[0].span == (X[1:].min(), X[1:].max())
    assert "Left out 1 row with a missing value in “week” (line 2)." in train.notes


def test_a_second_file_is_read_as_the_first(tmp_path):
    (tmp_path / "more.csv").write_text("y,other,x\nb,0,1\nc,0,2\nnew,0,3\na,0,\n")
    rows = table(y=RNG.choice(list("abc"), 120))
    train, test = split(rows, hold_out=f"file:{tmp_path / 'more.csv'}")
    assert (train.rows, test.x.tolist()) == (120, [[1, 2]])
    assert [test.outcome.classes[int(place)] for place in test.y] == ["b", "c"]
    assert "lines 4 and 5" in test.notes[-1]
    (tmp_path / "more.csv").write_text("y,other\nb,0\nc,1\n")
    with pytest.raises(InputError, match=r"second file.*no column “x”"):
        split(rows, hold_out=f"file:{tmp_path / 'more.csv'}")


def test_a_small_table_or_few_groups_are_cross_validated():
    small = table_from_frame(pd.DataFrame({"x": X[:20], "y": Z[:20]}))
    assert FitSpec("y").resolved(small).cross_validate
    assert split(table(y=Z, site=GROUP // 5), hold_out="group:site")[1] is None
    assert not FitSpec("y").resolved(table(y=Z)).cross_validate


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"y": ["a"] * 120}, {}, "only one class, “a”"),
        ({"y": ["yes"] * 120}, {}, "only one class"),
        ({"y": ["a"] * 60 + ["b"] * 58 + ["c"] * 2}, {}, "class “c” of “y” is too rare.*2 rows"),
        ({"y": ["no"] * 119 + ["yes"]}, {}, "class “yes” of “y” is too rare"),
        ({"y": Z}, {"outcome": "count"}, "no count"),
        ({"y": GROUP}, {"outcome": "yes-no"}, "30 different values"),
        ({"y": Z, "g": GROUP // 10}, {"hold_out": "group:g"}, "“g” has 3 groups"),
        ({"y": Z, "t": ["u", "v"] * 60}, {"hold_out": "time:t"}, "no dates or numbers"),
        ({"y": Z}, {"hold_out": "group:y"}, "is the target"),
        ({"y": Z}, {"hold_out": "group"}, "group:COLUMN"),
    ],
)
def test_a_message_names_the_cause(columns, options, cause):
    with pytest.raises(InputError, match=cause):
        split(table(**columns), **options)


def test_a_spec_of_the_first_release_keeps_its_outcome_and_its_stored_rows():
    stored = {"target": "y", "features": ["x"], "weights": None, "split_seed": 3}
    spec, rows = FitSpec.from_json(stored, stored=True), table(y=Z > 0)
    assert json.dumps(spec.rows_key()) == '["y", ["x"], null, 3]'
    train, _ = spec.split(rows)
    assert train.outcome.kind == "number"
    assert train.y.tolist() == rows.prepare("y").split(3)[0].y.tolist()
