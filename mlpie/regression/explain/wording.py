"""Numbers as a sentence gives them."""

import math

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_DIGITS = 12


def digits_for(value: float, step: float, least: int = 3) -> int:
    """The significant digits that tell ``value`` from a neighbour ``step`` away."""
    if not (value and step and math.isfinite(value) and math.isfinite(step)):
        return least
    needed = math.floor(math.log10(abs(value))) - math.floor(math.log10(abs(step))) + 1
    return min(max(needed, least), _MOST_DIGITS)


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def number(value: float, digits: int = 3) -> str:
    """Four-digit numbers have no separator, since they may be years.

    >>> number(215432.1), number(1961, 4), number(-0.000012345), number(2.5e12)
    ('215,000', '1961', '−1.23 × 10⁻⁵', '2.5 × 10¹²')
    """
    if not math.isfinite(value):
        return "undefined"
    value = rounded(value, digits) + 0.0
    if value and not 1e-4 <= abs(value) < 1e12:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        text = f"{float(mantissa):.{digits}g} × 10{str(int(exponent)).translate(_RAISED)}"
    else:
        text = f"{value:{',' * (abs(value) >= 10_000)}.15g}"
    return text.replace("-", "−")


def with_unit(text: str, unit: str) -> str:
    return f"{text}{' ' * (unit not in ('', '%', '°'))}{unit}"


def percent(share: float) -> str:
    """A probability, which never reads as certain."""
    if not math.isfinite(share):
        return "undefined"
    if not 0.001 <= share <= 0.999:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{round(100 * share, 0 if 0.1 <= share <= 0.99 else 1):g}%"


def share(part: float) -> str:
    """A part of some rows, which may be all or none of them."""
    return f"{part:.0%}" if part in (0, 1) else percent(part)


def score(value: float) -> str:
    """An R² or a log loss, to three places."""
    return (f"{value:z.3f}" if abs(value) < 1000 else f"{value:.2g}").replace("-", "−")
