"""What a reader might mind in a number."""

from functools import lru_cache

import numpy as np

SHOWN_DIGITS = 3  # Of a constant in a pair.
_UNROUNDED = 9  # A number with so many digits is as it was fitted, and will be shown rounded.

# Each with the words that complete "formulas with ...".
NUMERALS = {
    "decimals": "more numbers that are not whole",
    "places": "more decimal places",
    "digits": "longer numbers",
    "figures": "less round numbers",
    "negatives": "more negative numbers",
}


@lru_cache(maxsize=16384)
def count_numerals(value: float) -> tuple[int, ...]:
    """In the order of NUMERALS. The first digit is free, as every number has one.

    >>> count_numerals(7.0), count_numerals(-0.025), count_numerals(1200.0)
    ((0, 0, 0, 0, 0), (1, 3, 3, 1, 1), (0, 0, 3, 1, 0))
    >>> count_numerals(5e-324)[0]
    1
    """
    if not np.isfinite(value):
        return (0,) * len(NUMERALS)
    mantissa, _, exponent = f"{abs(value):.{_UNROUNDED + 2}e}".partition("e")
    figures = max(len(mantissa.rstrip("0")) - 1, 1)
    rounded = float(f"{value:.{SHOWN_DIGITS}g}")
    if figures >= _UNROUNDED and rounded != value:  # A subnormal number cannot be made rounder.
        return count_numerals(rounded)
    places = max(figures - 1 - int(exponent), 0)
    digits = max(int(exponent), 0) + places
    most = figures + 4  # More zeros are written as a power of ten.
    return int(places > 0), min(places, most), min(digits, most), figures - 1, int(value < 0)
