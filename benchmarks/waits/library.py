"""The waits of a program that imports mlpie. The imports are among them."""

from functools import partial
from importlib import import_module

from benchmarks.waits import sizes
from benchmarks.waits.stopwatch import timed

BIPED = [[3, 3, 3, 3], [3, 3, 3, 3], [4, 0, 0, 4]]


def python(scale: int) -> None:
    mlpie = timed("`import mlpie`", partial(import_module, "mlpie"))
    texts = [f"{n} * x0 + log(x{n % 7}) / x{n % 5}^2" for n in range(2, 2 + 20 * scale)]
    pool = timed("`Formula.parse`, 20 formulas", lambda: [*map(mlpie.Formula.parse, texts)])
    reader = "mlpie.regression.tables.reader"
    timed("`read_table`", lambda: import_module(reader).read_table(sizes.TABLE))
    timed("`from mlpie import SymbolicRegressor`", lambda: mlpie.SymbolicRegressor)

    x = import_module("pandas").read_csv(sizes.TABLE)
    y = x.pop(sizes.TARGET)
    model = mlpie.SymbolicRegressor(evaluations=20_000, random_state=0)
    timed("`fit`, 20,000 formulas", partial(model.fit, x, y))
    for name in ("predict", "predict_interval"):
        timed(f"`{name}`", partial(getattr(model, name), x))
    for name in ("sympy", "latex"):
        timed(f"`{name}`", getattr(model, name))
    for name in ("summary", "plot"):
        timed(f"`{name}`, with baselines", partial(getattr(model, name), x, y))
    timed("`report`", partial(model.report, "report.html"))
    timed("`save`", partial(model.save, "model.json"))
    timed("`load_model`", lambda: mlpie.load_model("model.json"))
    classifier = mlpie.SymbolicClassifier(evaluations=5_000, random_state=0)
    timed("`SymbolicClassifier.fit`, 5,000 formulas", partial(classifier.fit, x, y > y.median()))

    def answer() -> None:
        estimator = mlpie.Estimator(seed=0)
        for _ in range(sizes.ANSWERS):
            estimator.tell(*estimator.ask(pool))

    timed("`Estimator`, 25 answers on those formulas", answer)

    def simulate() -> None:
        simulator, robots = import_module("simulator"), sizes.ROBOTS * scale
        simulator.run("Walker-v0", [BIPED] * robots, [simulator.Phases(range(10))] * robots)

    timed("`simulator.run`, 64 robots", simulate)
    quietly = {"progress": False, "threads": 1}
    evaluations = sizes.ROBOT_EVALUATIONS * scale
    timed(
        "`evolve`, cart-pole",
        lambda: mlpie.evolve("CartPole-v1", evaluations=evaluations, **quietly),
        again=scale == 1,
    )
