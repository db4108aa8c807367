"""The pairs that the thesis's network trains on before it meets a person."""

from collections.abc import Sequence

import numpy as np

from mlpie.formula import Formula
from mlpie.formula.operators import PLAIN
from mlpie.formula.sampling import random_formula
from mlpie.preference.phi import phi

PAIRS = 20

# Laws of school physics, without their constants of nature.
_LAWS = (
    "m * a",  # Newton's second law
    "m * g * h",  # Potential energy
    "0.5 * m * (v * v)",  # Kinetic energy
    "a * b / (r * r)",  # Gravitation
    "q / c",  # Voltage of a capacitor
    "n * t / v",  # Pressure of an ideal gas
    "1.5 * p * v",  # Energy of a monatomic gas
    "u + a * t",  # Uniform acceleration
    "a * b / (a + b)",  # Resistors in parallel
    "k * (a - b) / d",  # Conduction of heat
    "1 - c / h",  # Carnot's efficiency
    "(u + v) / (1 + u * v)",  # Relativistic addition of velocities
    "f / (1 - v / c)",  # Doppler shift
    "(m * a + n * b) / (m + n)",  # Centre of mass
    "n * t * log(b / a)",  # Work of isothermal expansion
    "v * log(a / b)",  # The rocket equation
    "p / r^3",  # Field of a dipole
    "m / sqrt(1 - (v / c)^2)",  # Relativistic mass
    "n * exp(h / t)",  # The barometric formula
    "q * v * b * sin(a)",  # Lorentz force
    "a * b * cos(t)",  # Work of a force at an angle
)


def warm_up_pairs(
    kind: str, rng: np.random.Generator, variables: Sequence[str], operators: Sequence[str]
) -> list[tuple[Formula, Formula]]:
    """Pairs of (preferred, other). The loss is the same with the sides and the label swapped."""
    if kind == "none":
        return []
    if kind == "phi":
        drawn = ([random_formula(rng, variables, operators) for _ in "ab"] for _ in range(PAIRS))
        return [(a, b) if phi(a) >= phi(b) else (b, a) for a, b in drawn]
    laws = [Formula.parse(text) for text in _LAWS]
    known = {"var", "const", *(PLAIN.get(op, op) for op in operators)}
    laws = [law for law in laws if all(node.op in known for node in law.walk())] or laws
    pairs = []
    for index in np.resize(rng.permutation(len(laws)), PAIRS):
        names = [variables[i] for i in rng.permutation(len(variables))]
        law = laws[index]
        law = law.renamed({old: names[i % len(names)] for i, old in enumerate(law.variables)})
        larger = law
        while larger.size <= law.size:
            larger = _grafted(law, random_formula(rng, variables, operators, 2), rng)
        pairs.append((law, larger))
    return pairs


def _grafted(tree: Formula, graft: Formula, rng: np.random.Generator) -> Formula:
    """Subtree mutation: ``graft`` takes the place of a node, each being as likely."""
    chosen = rng.integers(tree.size)
    if chosen == 0:
        return graft
    side = int(chosen > tree.args[0].size)
    args = list(tree.args)
    args[side] = _grafted(args[side], graft, rng)
    return tree.with_args(args)
