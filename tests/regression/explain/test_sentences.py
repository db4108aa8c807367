"""Each kind of sentence is read back, and its claim is put to the model itself."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from mlpie.regression.classes import ClassModel
from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.outcome import COUNT, NUMBER, YES_NO, Outcome
from tests.regression.explain.fits import FUELS, inputs, model_of, rows_for

N = r"([+−]?[\d,.]*\d%?|under 0\.1%|over 99\.9%)"
VALUE = r"([\w−.,-]*\w)(?: kg)?"
GOES = rf"As \w+ goes from {VALUE} to {VALUE}, the predicted (?:y|chance that y is \w+)"


def amount(text):
    text = text.split()[-1].replace(",", "").replace("−", "-")
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


class Reader:
    """Asks the model about the cases that the sentences name, by the sentences' words alone."""

    def __init__(self, model, data):
        self.model, self.data, self.explanation = model, data, Explanation(model, data)
        stated = re.search(r"typical values: (.*?)\. ", self.explanation.basis)
        pairs = re.findall(rf"(\w+) {VALUE}", stated[1].replace(" and ", ", ")) if stated else []
        self.typical, self.output = dict(pairs), None

    def told(self, column):
        return {s.kind: s.text for s in next(
            told for each, told in self.explanation.columns.items() if each.column == column
        )}  # fmt: skip

    def at(self, **changes):
        columns = {}
        for name, text in (self.typical | changes).items():
            if name == "fuel":
                columns |= {f"[fuel = {level}]": [1.0 * (level == text)] for level in FUELS}
            elif name == "sold":
                columns["sold_days"] = [(date.fromisoformat(text) - date(2020, 1, 1)).days]
            else:
                columns[name] = [1.0 * (text == "yes") if name == "new" else amount(str(text))]
        if self.output is not None:
            return self.model.predict(columns)[0, self.output]
        return self.data.outcome.predict(self.model.whole.evaluate(columns)).item()

    def says(self, text, **changes):
        """Whether the number, to the digits that it shows, is the prediction."""
        slack = 0.0051 if "%" in text else 0
        return amount(text) == pytest.approx(self.at(**changes), rel=0.005, abs=slack)


def reader(text, outcome=NUMBER, **fuel):
    model = model_of(text, outcome, **fuel)
    return Reader(model, rows_for(model, outcome))


@pytest.mark.parametrize(
    ("text", "outcome", "column"),
    [
        ("3 + 2 * a - 5 * b", NUMBER, "a"),
        ("3 + 2 * a - 5 * b", NUMBER, "b"),
        ("1000000 + 0.5 * a", NUMBER, "a"),
        ("40 - 0.01 * sold_days + b", NUMBER, "sold"),
        ("0.08 * a - 0.4 * b", YES_NO, "b"),
        ("0.03 * a + 0.2 * c", COUNT, "c"),
    ],
)
def test_direction_and_size_over_the_usual_range(text, outcome, column):
    read = reader(text, outcome)
    found = re.fullmatch(rf"{GOES} (rises|falls) from {N} to {N}\.", read.told(column)["change"])
    low, high, verb, start, end = found.groups()
    assert read.says(start, **{column: low}) and read.says(end, **{column: high})
    assert (verb == "rises") == (read.at(**{column: high}) > read.at(**{column: low}))
    assert start != end
    if column != "sold":
        values = read.data.columns[column]
        inside = (amount(low) <= values) & (values <= amount(high))
        assert inside.mean() == pytest.approx(0.8, abs=0.03)


def test_importance_follows_the_effect_and_not_the_weight():
    overview = reader("0.5 * a + 1.5 * b + 0.3 * c").explanation.overview.text
    assert overview == "The prediction depends most on a, then on b and c."
    assert "about equally on" in reader("a / 14.1 + b / 2.02").explanation.overview.text


def test_a_formula_of_no_column_says_so():
    read = reader("0.85", YES_NO)
    assert read.explanation.overview.text.endswith("y is yes is 70% for every row.")
    assert (read.explanation.curves, read.explanation.basis) == ([], "")


def odds(chance):
    return chance / (1 - chance)


@pytest.mark.parametrize(
    ("text", "outcome", "sentence", "measure"),
    [
        ("b - 0.3 * a", NUMBER, rf"That is {N} less for each step of 10 kg\.",
         lambda f: f(a=20) - f(a=30)),
        ("b * a^0.75", NUMBER, rf"That is {N} higher for each doubling of a\.",
         lambda f: f(a=14) / f(a=7) - 1),
        ("b * a^2", NUMBER, rf"That is {N} times as high for each doubling of a\.",
         lambda f: f(a=14) / f(a=7)),
        ("b + 4 * log(a)", NUMBER, rf"That is {N} more for each doubling of a\.",
         lambda f: f(a=14) - f(a=7)),
        ("3 - 0.04 * a", COUNT, rf"That is {N} lower for each step of 10 kg\.",
         lambda f: 1 - f(a=30) / f(a=20)),
        ("0.05 * a - 0.3 * b", YES_NO, rf"The odds are {N} higher for each step of 10 kg\.",
         lambda f: odds(f(a=30)) / odds(f(a=20)) - 1),
    ],
)  # fmt: skip
def test_a_rate_holds_all_along(text, outcome, sentence, measure):
    read = reader(text, outcome)
    stated = re.fullmatch(sentence, read.told("a")["rate"])[1]
    assert amount(stated) == pytest.approx(measure(read.at), rel=0.02)


def test_a_date_has_a_rate_for_each_year():
    assert reader("0.01 * sold_days").told("sold")["rate"] == "That is 3.65 more for each year."


def test_names_that_are_no_columns_are_explained():
    key = reader("0.001 * sold_days + [fuel = gas]", COUNT).explanation.key
    assert key.endswith(
        "exp(formula). sold_days counts the days from 2020-01-01. "
        "[fuel = gas] is 1 where that holds, and else 0."
    )


def test_levelling_off():
    read = reader("200 * a^3 / (900 + a^3) + b")
    where, value = re.fullmatch(
        rf"It levels off: at {VALUE} it is already {N}\.", read.told("a")["shape"]
    ).groups()
    low, high = re.match(GOES, read.told("a")["change"]).groups()
    done = (read.at(a=where) - read.at(a=low)) / (read.at(a=high) - read.at(a=low))
    assert read.says(value, a=where) and done > 0.85 and amount(where) < 30


@pytest.mark.parametrize(("text", "side"), [("min(a, 30)", "above"), ("max(a, 30)", "below")])
def test_a_flat_stretch(text, side):
    read = reader(f"b + 2 * {text}")
    edge = amount(re.search(rf"flat {side} about {VALUE}\.", read.told("a")["shape"])[1])
    step = 1 if side == "above" else -1
    assert read.at(a=edge + step) == read.at(a=edge + 9 * step) != read.at(a=edge - 2 * step)


def test_a_slow_start():
    read = reader("b + exp(0.2 * a)")
    where, value = re.search(rf"at {VALUE} it is still {N}\.", read.told("a")["shape"]).groups()
    assert amount(value) == pytest.approx(read.at(a=where), rel=0.01)
    assert read.at(a=where) < 0.15 * read.at(a=45)


def test_a_peak():
    read = reader("500 + b - (a - 20)^2")
    sentence = rf"{GOES} rises from {N} to a peak of {N} near {VALUE}, then falls to {N}\."
    low, high, start, top, where, end = re.fullmatch(sentence, read.told("a")["turn"]).groups()
    assert read.says(start, a=low) and read.says(top, a=where) and read.says(end, a=high)
    assert amount(where) == pytest.approx(20, abs=1)


def test_a_wave_has_no_direction():
    told = reader("10 + 3 * sin(a)").told("a")
    assert list(told) == ["turn"] and told["turn"].endswith("up and down between 7 and 13.")


def test_categories():
    read = reader("a + fuel - 4 * new", gas=7, petrol=-3)
    sentence = rf"highest where fuel is (\w+) \({N}\), and lowest where it is (\w+) \({N}\)"
    top, high, bottom, low = re.search(sentence, read.told("fuel")["levels"]).groups()
    assert (top, bottom) == ("gas", "petrol")
    assert read.says(high, fuel=top) and read.says(low, fuel=bottom)
    sentence = rf"y is {N} where new is no, and {N} where it is yes\."
    no, yes = re.search(sentence, read.told("new")["levels"]).groups()
    assert read.says(no, new="no") and read.says(yes, new="yes")
    assert "where it is diesel or petrol" in reader("a + fuel", gas=7).told("fuel")["levels"]


@pytest.mark.parametrize("text", ["a * b + c", "a * c + b", "a * fuel + b"])
def test_dependence_on_another_column(text):
    read = reader(text, diesel=1, gas=0.9, petrol=0.4)
    told = read.told("a")
    low, high = re.match(GOES, told["change"]).groups()
    sentence = rf".* depends on (\w+): it is {N} where \1 is {VALUE}, and {N} where it is {VALUE}\."
    other, *claims = re.fullmatch(sentence, told["dependence"]).groups()
    for change, value in (claims[:2], claims[2:]):
        real = read.at(a=high, **{other: value}) - read.at(a=low, **{other: value})
        assert amount(change) == pytest.approx(real, rel=0.005)


@pytest.mark.parametrize("outcome", [NUMBER, YES_NO, COUNT])
def test_a_sum_has_no_dependence_whatever_its_link(outcome):
    read = reader("0.05 * a - 0.5 * b + c", outcome)
    assert not any("dependence" in read.told(column) for column in "abc")


def test_several_classes_speak_of_the_chance_that_moves_most():
    outcome = Outcome("class", ("ash", "birch", "cedar"))
    model = ClassModel((model_of("2 - 0.2 * a"), model_of("1.5 * c")), outcome)
    data = inputs()
    read = Reader(
        model, replace(data, y=1.0 * model.predict(data.columns).argmax(1), outcome=outcome)
    )
    for column in "ac":
        text = read.told(column)["change"]
        read.output = outcome.classes.index(re.search(r"that y is (\w+)", text)[1])
        low, high, start, end = re.fullmatch(rf"{GOES} \w+ from {N} to {N}\.", text).groups()
        assert read.says(start, **{column: low}) and read.says(end, **{column: high})


def test_a_range_stops_short_of_a_pole_that_no_row_is_near():
    data, model = inputs(), model_of("1 / (b - a)")
    data.x[1] += data.x[0]  # b is always well above a.
    read = Reader(model, replace(data, y=model.whole.evaluate(data.columns)))
    low, high, start, end = re.fullmatch(
        rf"{GOES} rises from {N} to {N}\.", read.told("a")["change"]
    ).groups()
    assert read.says(start, a=low) and read.says(end, a=high)
    assert all(read.at(a=a) > 0 for a in np.linspace(amount(low), amount(high), 50))
