"""The share of textbook laws that the default search suggests, in their own units and ranges.

python -m benchmarks.laws [--seconds S] [--rows N] [--noise X ...] [--log FILE]

No units are declared. The noise is a share of each value.
"""

import argparse

from benchmarks import search_runs
from benchmarks.recovery import Law, report

LAWS = [
    Law("pendulum", "2*pi*sqrt(l/g)", {"l": (0.1, 3), "g": (1.6, 25)}),
    Law("Kepler", "2*pi*sqrt(a**3/(6.674e-11*M))", {"a": (5e10, 6e12), "M": (1e29, 5e31)}),
    Law("Coulomb", "8.988e9*p*q/r**2", {"p": (1e-9, 1e-6), "q": (1e-9, 1e-6), "r": (0.01, 1)}),
    Law("Stefan", "5.67e-8*A*T**4", {"A": (0.01, 2), "T": (250, 3000)}),
    Law(
        "Poiseuille",
        "pi*p*r**4/(8*e*l)",
        {"p": (100, 5000), "r": (5e-4, 5e-3), "e": (1e-3, 0.1), "l": (0.1, 2)},
    ),
    Law("drag", "0.235*d*A*v**2", {"d": (0.4, 1.3), "A": (0.1, 3), "v": (1, 60)}),
    Law("Kleiber", "3.4*m**(3/4)", {"m": (0.02, 4000)}),
    Law("Manning", "R**(2/3)*sqrt(S)/n", {"R": (0.2, 4), "S": (1e-4, 1e-2), "n": (0.01, 0.06)}),
    Law("adiabat", "101325*(V/2)**-1.4", {"V": (0.2, 5)}),
    Law("Du Bois", "0.007184*w**0.425*h**0.725", {"w": (3, 140), "h": (50, 200)}),
    Law("decay", "N*exp(-0.121*t)", {"N": (100, 5000), "t": (0, 30)}),
    Law("Arrhenius", "2e9*exp(-6000/T)", {"T": (280, 420)}),
    Law("barometric", "101325*exp(-0.03416*h/T)", {"h": (0, 12000), "T": (220, 310)}),
    Law("cooling", "21+68*exp(-0.05*t)", {"t": (0, 90)}),
    Law("Michaelis", "42*E*S/(0.8+S)", {"E": (0.1, 2), "S": (0.05, 8)}),
    Law("Hill", "100*L**2/(9+L**2)", {"L": (0.3, 15)}),
    Law("logistic", "800/(1+40*exp(-0.3*t))", {"t": (0, 30)}),
    Law("parallel", "a*b/(a+b)", {"a": (10, 1000), "b": (10, 1000)}),
    Law("series", "I*(a+b)", {"I": (0.01, 1), "a": (10, 1000), "b": (10, 1000)}),
    Law("fall", "v*t+4.905*t**2", {"v": (0, 30), "t": (0.2, 8)}),
    Law("energy", "m*v**2/2+9.81*m*h", {"m": (1, 80), "v": (0, 30), "h": (1, 50)}),
    Law("impedance", "sqrt(R**2+X**2)", {"R": (5, 200), "X": (5, 200)}),
    Law("rocket", "v*log(m/e)", {"v": (2000, 4500), "m": (200, 900), "e": (20, 150)}),
    Law("range", "v**2*sin(2*a)/9.81", {"v": (5, 60), "a": (0.1, 1.45)}),
    Law("Doppler", "f*343/(343-v)", {"f": (100, 4000), "v": (0, 250)}),
    Law(
        "conduction",
        "k*A*(a-b)/d",
        {"k": (0.03, 2), "A": (1, 20), "a": (300, 400), "b": (250, 295), "d": (0.02, 0.4)},
    ),
    Law("Carnot", "1-c/h", {"c": (250, 350), "h": (400, 1200)}),
    Law("escape", "sqrt(2*6.674e-11*M/r)", {"M": (1e22, 1e27), "r": (1e6, 7e7)}),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--noise", type=float, nargs="+", default=[0.0, 0.02])
    parser.add_argument("--only", nargs="*", default=(), help="the names of some laws")
    search_runs.add_arguments(parser, seconds=4.0)
    report(LAWS, parser.parse_args(), relative=True, early=False)


if __name__ == "__main__":
    main()
