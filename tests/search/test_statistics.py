import pytest

from mlpie.search.statistics import Curve, at_equal_budget, mann_whitney, quartile_curve


def run(*rows):
    return [{"evaluations": evaluations, "best": best} for evaluations, best in rows]


def test_a_curve_holds_each_value_until_the_next_and_ends_with_the_shortest_run():
    runs = [run((10, 0), (20, 4), (40, 9)), run((10, 2), (30, 6)), run((5, 1), (25, 8), (50, 8))]
    assert quartile_curve(runs, points=3) == Curve(
        [10, 20, 30], lower=[0.5, 1.5, 5], median=[1, 2, 6], upper=[1.5, 3, 7]
    )


@pytest.mark.parametrize("runs", [[], [[]], [run((10, 1)), run((20, 1))]])
def test_runs_with_nothing_in_common_have_no_curve(runs):
    assert quartile_curve(runs) == Curve([], [], [], [])


def test_runs_are_compared_at_the_budget_that_all_have_reached():
    groups = {
        "long": [run((10, 1), (20, 2), (90, 9))],
        "short": [run((10, 3), (25, 4)), []],
        "": [],
    }
    assert at_equal_budget(groups) == (25, {"long": [2], "short": [4]})


def test_five_runs_that_all_beat_five_others_do_so_by_chance_twice_in_252():
    low, high = [1, 2, 3, 4, 5], [6, 7, 8, 9, 10]
    apart, _, same = mann_whitney({"high": high, "low": low, "again": low})
    assert (apart.u, apart.superiority, apart.significant) == (25, 1, True)
    assert (apart.p, apart.adjusted) == pytest.approx((2 / 252, 6 / 252))
    assert (same.superiority, same.adjusted, same.significant) == (0.5, 1, False)


def test_equal_rewards_do_not_differ():
    [difference] = mann_whitney({"a": [1, 1], "b": [1, 1, 1]})
    assert (difference.p, difference.superiority) == (1, 0.5)
