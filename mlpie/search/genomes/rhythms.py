"""Rhythms: the parts sin(w * time + shift) of a controller.

Random trees seldom spell one. Where they do, it is often in a form that misleads, such as
sin(sin(53 * time)), or with a frequency that the decisions are too far apart to follow.
"""

import math

from mlpie.formula import Formula, const, var
from mlpie.search.genomes.base import Clock, Rng

SHORTEST_DECISIONS = 3  # In a cycle. With two or fewer, it acts as a slower rhythm than it reads.
LARGEST_WEIGHT = 100  # Larger ones change nothing once tanh has squashed them, and so would drift.


def weighted(weight: float, formula: Formula) -> Formula:
    return Formula("mul", (const(weight).rounded(2), formula))


def drawn(rng: Rng, clock: Clock, sensor: Formula | None = None) -> Formula:
    """One whose phase the sensor shifts."""
    shortest, longest = clock.cycles
    stretch = max(1.0, SHORTEST_DECISIONS * clock.tick / shortest)
    cycle = stretch * shortest * (longest / shortest) ** rng.random()
    phase = weighted(math.tau / cycle, var(clock.inputs[0]))
    if sensor is not None:
        shift = weighted(10 ** rng.uniform(-0.5, 0.6), sensor)
        phase = Formula("add" if rng.random() < 0.5 else "sub", (phase, shift))
    return Formula("sin", (phase,))


def frequency(formula: Formula, clock: Clock) -> float:
    """The w of a sine or cosine of w * time + shift, in radians a second; or else 0."""
    if formula.op not in ("sin", "cos"):
        return 0.0
    terms = [term for _, term in formula.args[0].parts("add", "sub")]
    timed = [term for term in terms if set(term.variables) & set(clock.inputs)]
    if len(timed) != 1 or timed[0].op != "mul":
        return 0.0
    weight, time = sorted(timed[0].args, key=lambda factor: factor.op != "const")
    return weight.value if weight.op == "const" and time == var(clock.inputs[0]) else 0.0


def strays(formula: Formula, clock: Clock, free_sines: bool) -> int:
    """The parts outside its rhythms that are readings of the clock, very large constants, or
    sines unless those are free.
    """
    if formula.op == "const":
        return abs(formula.value) > LARGEST_WEIGHT
    if 0 < frequency(formula, clock) < clock.fastest:
        return 0
    own = formula.name in clock.inputs or (formula.op == "sin" and not free_sines)
    return own + sum(strays(arg, clock, free_sines) for arg in formula.args)
