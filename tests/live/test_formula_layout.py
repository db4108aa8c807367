"""People see the same whole formula, broken at the same places, in every browser engine."""

import numpy as np
import pytest

from mlpie.formula import Formula
from mlpie.formula.operators import PLAIN_OPERATORS, THESIS_OPERATORS
from mlpie.formula.printing.page import to_html
from mlpie.formula.sampling import random_formula
from tests.engines import ENGINES, report_of

WORDY = "`Average number of rooms in a dwelling, as counted at the census of the year`"
SOLID = "total_energy_consumed_by_the_building_during_the_heating_season_in_kilowatt"
WIDE = "acceleration * weight + displacement * horsepower - year * cylinders"
SHORT = "a / b + c / d + 1 / e"
TEXTS = [
    SHORT,
    "2.5 * horsepower * log(weight / year + 1) - 0.31 * max(x0, x1)^2 + sqrt(x0) * x1^(3/2)",
    f"year + ({WIDE}) / weight",
    f"1 / ({WIDE})^2 + sqrt(({WIDE}) / year)",
    f"2 * {WORDY}^2 - exp(-{SOLID} / {WORDY}) + sqrt({'W' * 75})",
    "exp(" * 12 + "1.25e-7 * weight" + ")" * 12,
    "1 / (a + " * 8 + "weight" + ")" * 8,
    f"fuel{{diesel: 1.2, lpg: 1.2, petrol: -30000, {WORDY}: 0}} * weight + pdiv(plog(year), 3)",
]
RNG = np.random.default_rng(0)
NAMES = ["displacement", "weight", "x0", "[origin = United States]"]
FORMULAS = [Formula.parse(text) for text in TEXTS] + [
    random_formula(RNG, NAMES, operators) for operators in [PLAIN_OPERATORS, THESIS_OPERATORS] * 8
]
STYLES = "".join(
    f'<link rel="stylesheet" href="/css/{name}.css">' for name in ("base", "formulas", "compare")
)
# As the comparison page has them, and in a cell beside other columns, as lists of models do.
SIDES = "".join(
    f'<section class="side"><div class="formula">{to_html(f)}</div></section>' for f in FORMULAS
)
CELLS = "".join(
    f'<tr><td><div class="formula">{to_html(f, SOLID)}</div></td><td>0.912</td></tr>'
    for f in FORMULAS
)
PAGES = {
    "/formulas": f'<!doctype html><html style="overflow: hidden">{STYLES}'
    f'<main><div class="pair">{SIDES}</div><table>{CELLS}</table></main>',
    "/": """<!doctype html>
<iframe src="/formulas" width="360"></iframe><iframe src="/formulas" width="1280"></iframe>
<script>
const box = (element) => element.getBoundingClientRect();
// For each item of a row but the first, whether it starts a line.
const breaks = (row) => [...row.children].slice(1).map(
  (item) => box(item).top >= box(item.previousElementSibling).bottom - 1);
const measure = (formula) => ({
  cut: formula.scrollWidth > formula.clientWidth || formula.scrollHeight > formula.clientHeight
    || [...formula.querySelectorAll("span, math, dt")].map(box).some(
      (part) => part.left < box(formula).left - 1 || part.right > box(formula).right + 1),
  offPage: box(formula).right > formula.ownerDocument.defaultView.innerWidth,
  breaks: [...formula.querySelectorAll(".chain")].map(breaks),
  // A row inside another may break only once it has a line of the outer row to itself.
  early: [...formula.querySelectorAll(".chain > * .chain")].filter((row) => {
    const item = row.parentElement.closest(".chain > *");
    return breaks(row).includes(true) && box(item).width < box(item.parentElement).width - 12;
  }).length,
});
onload = async () => {
  const documents = [...document.querySelectorAll("iframe")].map((frame) => frame.contentDocument);
  await Promise.all(documents.map((each) => each.fonts.load('1em "STIX Two Math"')));
  const found = documents.map((each) => [...each.querySelectorAll(".formula")].map(measure));
  fetch("/result", { method: "POST", body: JSON.stringify(found) });
};
</script>""",
}


@pytest.fixture(scope="module")
def layouts(tmp_path_factory):
    """By engine: for a phone and a wide screen, what was measured of each formula."""
    return {engine: report_of(engine, PAGES, tmp_path_factory.mktemp(engine)) for engine in ENGINES}


@pytest.mark.parametrize("engine", ENGINES)
def test_every_formula_is_whole_and_breaks_between_terms_first(layouts, engine):
    for screen in layouts[engine]:
        for fault in ("cut", "offPage", "early"):
            assert [place for place, seen in enumerate(screen) if seen[fault]] == [], fault
        assert screen[TEXTS.index(SHORT)]["breaks"] == [[False, False]]
    assert sum(any(map(any, seen["breaks"])) for seen in layouts[engine][0]) > len(FORMULAS)


@pytest.mark.parametrize("engine", ENGINES[1:])
def test_the_two_sides_of_a_pair_break_where_they_do_in_chromium(layouts, engine):
    for screen, expected in zip(layouts[engine], layouts["chromium"], strict=True):
        triples = zip(FORMULAS, screen, expected, strict=False)
        # Engines' widths of a text differ by up to 1%, which decides a line that only just fits.
        assert sum(seen["breaks"] != same["breaks"] for _, seen, same in triples) <= 2
