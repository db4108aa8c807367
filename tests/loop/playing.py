"""A simulated person at a loop, for tests and benchmarks."""

from collections.abc import Callable

from mlpie.formula import Shown
from mlpie.loop.loop import Loop
from mlpie.loop.pacing import Event, Verdict
from mlpie.search.engine import Candidate


def play(loop: Loop, person: Callable[[Shown, Shown], Verdict], answers: int) -> list[Candidate]:
    """Run a new loop to its end with a simulated person, and return the front."""
    loop.step()
    for number in range(1, answers + 1):
        if number > len(loop.progress.pairs):
            break
        loop.step(Event("answer", number, person(*loop.pairs[number - 1])))
    if loop.progress.asking:
        loop.step(Event("finish"))
    while not loop.idle:
        loop.step()
    return loop.front()
