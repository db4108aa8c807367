"""The contract of an engine, under both presets, and then what the default search adds."""

import numpy as np
import pytest
from sklearn.metrics import r2_score

from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.formula.rewrite.simplify import simplify
from mlpie.regression import engine as engines
from mlpie.regression.data import Data
from mlpie.regression.engine import RegressionEngine
from mlpie.regression.model import Model
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import SearchSettings, sources_of
from mlpie.search.readability import by_size
from mlpie.stored import pack, unpack

both_presets = pytest.mark.parametrize("preset", ["default", "thesis"])


def table(law="a * b + 3 * log(c)", rows=120, noise=0.3, seed=0, weights=None):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 5, (4, rows))
    y = Formula.parse(law).evaluate(dict(zip("abcd", x, strict=True)))
    return Data.from_arrays(x.T, y + noise * rng.normal(size=rows), "abcd", weights)


def searched(data, evaluations=8000, readability=by_size, **settings):
    engine = RegressionEngine(data, SearchSettings(**settings), 0)
    engine.advance(evaluations, readability)
    engine.finish(readability)
    return engine, engine.front(readability)


def r2_of(candidate, data):
    predicted = Model.of(candidate).predict(data.columns)
    return r2_score(data.y, predicted, sample_weight=data.weights)


def disliking(*kinds):
    def readability(models):
        nodes = (model[0].walk() for model in models)
        return -np.array([sum(1.0 + 20 * ((n.name or n.op) in kinds) for n in m) for m in nodes])

    return readability


@both_presets
def test_checkpoints_threads_and_looking_change_nothing(preset):
    data, settings = table(), SearchSettings(preset, population=30)
    calls = [
        lambda engine: engine.advance(301, by_size),
        lambda engine: engine.add((Formula.parse("a * b + 2 * c"),)),
        lambda engine: engine.advance(250, disliking("mul")),
        lambda engine: engine.finish(disliking("add")),
        lambda engine: engine.advance(3, disliking("c")),
    ]
    steady, state = RegressionEngine(data, settings, 5), None
    for call in calls:
        rebuilt = RegressionEngine(data, settings, 5, 3, state and unpack(state))
        rebuilt.pool(disliking("b"))
        for engine in steady, rebuilt:
            call(engine)
        state = pack(rebuilt.state())
        assert state == pack(steady.state())
        assert rebuilt.front(by_size) == steady.front(by_size)
    assert steady.evaluations == 554


@both_presets
def test_the_front_and_the_pool_are_as_stated(preset):
    data = table(weights=np.linspace(0.1, 3, 120))
    readability = disliking("log", "plog")
    engine = RegressionEngine(data, SearchSettings(preset), 0)
    assert engine.front(readability) == engine.pool(readability) == []
    engine.advance(1500, readability)
    for _ in range(2):
        front, pool = engine.front(readability), engine.pool(readability)
        assert np.all(np.diff([each.quality for each in front]) > 0)
        assert np.all(np.diff([each.readability for each in front]) < 0)
        assert 0 <= engine.suggest(front) < len(front) < len(pool)
        assert len({each.formulas for each in pool}) == len(pool)
        for each in front + pool:
            assert each.quality == pytest.approx(r2_of(each, data), abs=1e-7)
            assert each.readability == readability([each.formulas])[0]
        for each in pool:
            assert any(
                f.quality >= each.quality and f.readability >= each.readability for f in front
            )
            assert set(simplify(each.formulas[0]).variables) == set(each.formulas[0].variables)
        engine.finish(readability)


@both_presets
@pytest.mark.parametrize(
    "limits",
    [
        {"operators": ["add", "mul"], "max_size": 8},
        {"operators": ["sub", "div", "max"], "max_depth": 2},
        {"operators": ["log", "square"]},
        {"max_size": 3},
        {"required": ["a", "b", "c"], "max_depth": 2},
        {"required": ["a", "b"], "operators": ["div"]},
        {"required": ["d", "a"], "forbidden": ["b"]},
        {"max_nesting": 1, "nested": [("mul", "mul", 0), ("add", "log", 0)]},
    ],
)
def test_every_model_obeys_the_settings(preset, limits):
    data, readability = table(), disliking("sub")
    engine, front = searched(data, 400, readability, preset=preset, **limits)
    assert front
    for each in front + engine.pool(readability):
        SearchSpace(engine.settings, sources_of(data.variables)).check_formula(each.formulas[0])


@both_presets
def test_a_typed_formula_is_fitted_and_stays_until_it_is_beaten(preset):
    data = table("a / (b + 2.5) + 0.2 * c * d", noise=0)
    engine, front = searched(
        data, 300, preset=preset, errors="absolute", start=["a / (b + 1) + 3 * c * d"]
    )
    assert front[-1].quality == pytest.approx(1, abs=1e-12)
    assert front[-1].formulas[0].size <= 11
    before = pack(engine.state())
    assert engine.assess((Formula.parse("a"),), by_size).quality == pytest.approx(
        np.corrcoef(data.x[0], data.y)[0, 1] ** 2
    )
    with pytest.raises(InputError, match="no finite value"):
        engine.add((Formula.parse("a * 1e300 * 1e300"),))
    with pytest.raises(InputError, match="uses hyperbolic"):
        engine.add((Formula.parse("tanh(a)"),))
    assert pack(engine.state()) == before


@both_presets
def test_going_on_loses_no_model_of_a_finished_front(preset):
    engine, before = searched(table(noise=3), 600, preset=preset)
    engine.advance(1000, by_size)
    engine.finish(by_size)
    after = engine.front(by_size)
    for old in before:
        assert max(n.quality for n in after if n.readability >= old.readability) >= old.quality


@both_presets
def test_a_long_table_is_sampled_and_then_checked_on_every_row(preset, monkeypatch):
    monkeypatch.setattr(engines, "SEARCH_ROWS", 900)
    monkeypatch.setattr(engines, "REFIT_ROWS", 2000)
    data = table("b / a + c", rows=30_000, noise=0.1)
    data.x[0, 17] = 0  # No sample has this row.
    engine, front = searched(data, 1500, preset=preset)
    assert front[-1].quality > 0.7
    for each in front:
        assert each.quality == pytest.approx(r2_of(each, data), abs=1e-9)
    assert len(pack(engine.state())) < 100_000


@pytest.mark.parametrize(
    ("law", "size"),
    [
        ("a * b / c", 5),
        ("a / (b + 2.5)", 5),
        ("max(a, 3) * b + 4 * c", 9),
        ("a * exp(-0.7 * b)", 6),
    ],
)
def test_recovers_a_law_with_its_constants_and_suggests_it(law, size):
    engine, front = searched(table(law, noise=0), 20_000)
    best = front[engine.suggest(front)]
    assert best is front[-1]
    assert best.formulas[0].size <= size
    assert r2_of(best, table(law, noise=0, seed=1)) > 1 - 1e-10


@pytest.mark.parametrize("unit", [1e-150, 1e-9, 1e12, 1e150])
def test_units_do_not_matter(unit):
    plain = table("a / (b + 2.5) + 0.3 * c", noise=0)
    data = Data.from_arrays((plain.x * [[1], [unit], [1 / unit], [1]]).T, plain.y * unit)
    assert r2_of(searched(data, 20_000)[1][-1], data) > 1 - 1e-6


def test_rows_count_by_their_weights():
    data = table("a", noise=0, weights=np.repeat([1, 1e-9], 60))
    data.y[60:] = 50 * data.x[1, 60:]
    assert searched(data, 100)[1][0].formulas == (Formula.parse("a"),)


def test_the_front_is_filled_where_size_pays_and_short_where_it_does_not():
    rich = table("a * b + 5 * sin(c) + d^2 / a + 3 * cos(b * d / 3)", rows=600, noise=0.05)
    sizes = [each.formulas[0].size for each in searched(rich, 25_000)[1]]
    assert np.diff([0, *sizes]).max() <= 6 < 25 < sizes[-1]
    engine, front = searched(table("a", rows=200, noise=1), 25_000)
    unseen = table("a", rows=5000, noise=1, seed=1)
    assert r2_of(front[engine.suggest(front)], unseen) > r2_score(unseen.y, unseen.x[0]) - 0.02


def test_the_suggestion_has_no_pole_between_the_rows():
    data = table("a + b", rows=100, noise=0.3)
    nearest = np.argmin(abs(data.x[2] - 3))
    data.y[nearest] += 6
    typed = f"a + b + 0.001 / (c - {data.x[2, nearest] - 0.0002})"
    engine, front = searched(data, 3000, start=[typed])
    assert front[-1].quality > 0.95
    model = Model.of(front[engine.suggest(front)])
    dense = {"a": 3.0, "b": 3.0, "c": np.linspace(1, 5, 200_001), "d": 3.0}
    assert np.abs(model.whole.evaluate(dense)).max() < 20


def test_the_search_follows_the_taste():
    data, readability = table("a * b", noise=0.1), disliking("a")
    data.x[3] = data.x[0] + np.random.default_rng(1).normal(0, 0.05, 120)
    personal, plain = (searched(data, 5000, each)[1] for each in (readability, by_size))

    def cheapest(front):
        return readability([each.formulas for each in front if each.quality > 0.995]).max()

    assert cheapest(personal) > cheapest(plain) + 10


def test_a_restart_keeps_the_best(monkeypatch):
    monkeypatch.setattr("mlpie.regression.methods.memetic.search.EPOCH", 1000)
    engine, best = RegressionEngine(table(), SearchSettings(), 0), []
    for _ in range(12):
        engine.advance(340, by_size)
        best.append(engine.front(by_size)[-1].quality)
    assert min(best[3:]) > 0.99
