"""The contract of every algorithm under the engine, on a task that has no voxels."""

import json

import numpy as np
import pytest

from mlpie.control import evaluation
from mlpie.control.algorithms import ALGORITHMS
from mlpie.control.archives import heat_maps
from mlpie.control.engine import ControlEngine
from mlpie.control.presets import read_spec
from mlpie.control.solution import Solution, read_formulas
from mlpie.errors import InputError
from mlpie.loop.loop import Loop
from mlpie.loop.pacing import Pacing
from mlpie.preference.people import Person
from mlpie.preference.settings import EstimatorSettings
from mlpie.search.engine import Candidate
from mlpie.search.readability import by_size
from mlpie.stored import pack, unpack
from tests.control.tools import small
from tests.loop.playing import play

pytestmark = pytest.mark.usefixtures("mimic")

BREEDING = [name for name in ALGORITHMS if name != "cma"]  # That has tests of its own.
NETWORK = {"kind": "mlp", "hidden": [], "sigma": 0.3}


def spec_for(algorithm, brain=None, **options):
    """On formulas, if the algorithm can search them."""
    own = {"archives": ["brain"]} if "archives" in ALGORITHMS[algorithm].options() else {}
    options |= {"task": "mimic", "algorithm": small(algorithm, **own)}
    try:
        return read_spec({"brain": brain or "trees", **options})
    except InputError:
        return read_spec({"brain": NETWORK, **options})


def searched(spec, evaluations, seed=0, **options):
    engine = ControlEngine(spec, seed, **options)
    engine.advance(evaluations)
    return engine


def outcome(engine):
    return json.dumps(engine.state(), default=np.ndarray.tolist)


@pytest.mark.parametrize("algorithm", BREEDING)
def test_it_improves_on_its_first_generation_and_never_loses_its_best(algorithm):
    engine = searched(spec_for(algorithm, NETWORK), 400)
    history = engine.history()
    best = [row["best"] for row in history]
    assert best == sorted(best) and best[-1] == engine.best().reward > best[0] / 2
    assert all(row["median"] <= row["best"] for row in history)
    assert history[-1]["evaluations"] == engine.evaluations == 400


@pytest.mark.parametrize("screening", [1.0, 0.5])
@pytest.mark.parametrize("algorithm", BREEDING)
def test_slices_restarts_and_workers_change_nothing(algorithm, screening):
    def by_workers(batch):
        parts = json.loads(json.dumps(evaluation.split(batch, 3)))
        return json.loads(
            json.dumps([each for part in parts for each in evaluation.evaluate(part)])
        )

    spec, state = spec_for(algorithm, screening=screening), None
    for share in (1, 7, 0, 16, 29, 13, 14):
        engine = ControlEngine(spec, 5, by_workers, state)
        engine.advance(share)
        before = outcome(engine)
        assert engine.front() and engine.history() and engine.suggest(engine.pool()) >= 0
        assert outcome(engine) == before
        state = unpack(pack(engine.state()))
    assert before == outcome(searched(spec, 80, seed=5)) != outcome(searched(spec, 80, seed=6))


def test_a_failed_evaluation_can_be_asked_for_again():
    calls = []

    def flaky(batch):
        calls.append(batch)
        if len(calls) == 3:
            raise ConnectionError
        return evaluation.evaluate(batch)

    engine = ControlEngine(spec := spec_for("ga"), 0, flaky)
    with pytest.raises(ConnectionError):
        engine.advance(50)
    engine = ControlEngine(spec, 0, flaky, unpack(pack(engine.state())))
    engine.advance(50 - engine.evaluations)
    assert calls[2] == calls[3] and outcome(engine) == outcome(searched(spec, 50))


@pytest.mark.parametrize("algorithm", BREEDING)
def test_the_front_is_a_staircase_of_candidates_that_earn_their_rewards(algorithm):
    engine = searched(spec_for(algorithm, screening=0.3), 150)
    front = [Candidate.from_json(json.loads(json.dumps(c.to_json()))) for c in engine.front()]
    assert (np.diff([[-c.readability, c.quality] for c in front], axis=0) > 0).all()
    assert front[-1].quality == engine.best().reward
    for candidate in front:
        solution = Solution.from_detail(candidate.detail)
        assert solution.formulas == candidate.formulas
        assert solution.record()["reward"] == candidate.quality
        assert solution.summary()["size"] == -candidate.readability


@pytest.mark.parametrize("brain", ["trees", "cgp", "lgp"])
def test_formulas_of_each_genome_find_the_answer(brain):
    spec = spec_for("ga", {"kind": brain, "operators": ["add", "sub"], "max_size": 7})
    assert searched(spec, 300).best().reward == pytest.approx(0, abs=1e-6)


def test_a_taste_shapes_the_population():
    def hates_a(models):
        return by_size(models) - 100 * np.array(["a" in model[0].variables for model in models])

    def share_with_a(readability):
        engine = ControlEngine(spec_for("nsga2"), 0)
        engine.advance(240, readability)
        return np.mean(["a" in each.shown[0].variables for each in engine.population.members])

    assert share_with_a(hates_a) < share_with_a(by_size)


@pytest.mark.parametrize("algorithm", BREEDING)
def test_the_loop_drives_it(algorithm):
    spec = spec_for(algorithm)
    engine, settings = ControlEngine(spec, 0), EstimatorSettings("size")
    loop = Loop(engine, settings, Pacing(120, 36, 12, 24, 20), 0, asking=spec.readable)
    front = play(loop, Person("size").answer, answers=3)
    assert front and engine.evaluations == 120
    assert len(loop.progress.outcomes) == 3 * spec.readable


@pytest.mark.parametrize(("brain", "breeds"), [("trees", True), ("cgp", False)])
def test_a_persons_own_formula_joins_the_front(brain, breeds):
    spec = spec_for("ga", {"kind": brain, "operators": ["mul"]})
    engine = searched(spec, 5)
    own = read_formulas(spec, "out = a - b")
    engine.add(own)
    engine = ControlEngine(spec, 0, state=unpack(pack(engine.state())))
    engine.advance(7)
    assert (engine.front()[-1].formulas, engine.front()[-1].quality) == (own, 0)
    assert (engine.population.members[0].shown == own) is breeds


def test_a_network_search_refuses_formulas():
    with pytest.raises(InputError, match="cannot take formulas"):
        ControlEngine(spec_for("es"), 0).add(read_formulas(spec_for("ga"), "a"))


def test_the_suggestion_is_the_most_readable_of_the_nearly_best():
    front = [Candidate((), reward, 0.0) for reward in (0, 9.7, 9.97, 10)]
    assert ControlEngine(spec_for("ga"), 0).suggest(front) == 2


def test_a_heat_map_has_each_elite_in_its_nearest_cell():
    [brain] = heat_maps(searched(spec_for("map-elites"), 100)).values()
    centroids = np.array(json.loads(json.dumps(brain))["centroids"])
    assert len(brain["axes"]) == 2 and len(brain["elites"]) > 1
    assert centroids.shape == (16, 2) and centroids.sum(axis=1).max() < 1
    for elite in brain["elites"]:
        assert np.linalg.norm(centroids - elite["place"], axis=1).argmin() == elite["cell"]
