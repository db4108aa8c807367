"""A real table, steered in Chromium by pairs, a promise and an edit, through a restart."""

import io
import re
import runpy

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from mlpie import Formula
from mlpie.preference.people import Person
from mlpie.regression.examples import AUTO_MPG
from tests.live.legibility import faint_texts
from tests.live.test_main_path import answered, fits_a_phone, shown
from tests.server import Server

KEYS = {"left": "ArrowLeft", "right": "ArrowRight", "tie": "ArrowDown"}
PERSON = Person("shape", seed=1)


def legible(page):
    assert not faint_texts(page)
    fits_a_phone(page)


def formulas(page, where):
    texts = page.locator(f"{where} .math").evaluate_all("all => all.map((m) => m.ariaLabel)")
    return [Formula.parse(text) for text in texts]


def press(page, button):
    button.focus()
    page.keyboard.press("Enter")


def answer_pairs(page, numbers):
    for number in numbers:
        page.keyboard.press(KEYS[PERSON.answer(*map(Formula.parse, shown(page)))])
        answered(page, number)


def steer_the_search(page, server):
    page.goto(server.link)
    page.locator("button[value=auto-mpg]").click()
    page.get_by_label("The prediction as weight rises").select_option("decreasing")
    page.get_by_text("Bounds, and what may be given up").click()
    page.get_by_label("Within this % of the best").fill("4")
    legible(page)
    page.get_by_role("button", name="Start", exact=True).click()
    answer_pairs(page, range(1, 9))
    page.get_by_text("Not right?").first.click()
    legible(page)
    page.get_by_role("button", name="It makes a formula harder").first.click()
    expect(page.get_by_text("Corrected:")).to_be_visible()

    page.get_by_role("link", name="Say what you know").click()
    page.get_by_label("Never below").fill("100")
    page.keyboard.press("Enter")
    expect(page.locator("#steering [data-refusal]")).to_contain_text("No formula can keep that")
    page.get_by_label("As this column rises").select_option("year")
    press(page, page.get_by_role("button", name="Promise"))
    expect(page.locator("#steps")).to_contain_text("never falls as year rises")
    page.reload()
    page.get_by_role("link", name="Go on answering").click()
    answer_pairs(page, range(9, 13))
    page.get_by_role("button", name="Finish").click()


def choose_among_the_finalists(page):
    expect(page.locator("#final .final")).to_be_visible()
    expect(page.locator("#state")).to_have_text("Done")
    legible(page)
    seen = []
    while page.locator("#final .final").count():
        seen += (pair := formulas(page, "#final"))
        name = {"left": "A is easier", "right": "B is easier", "tie": "Can’t tell"}
        logged = page.locator("#final [name=logged]").input_value()
        press(page, page.get_by_role("button", name=name[PERSON.answer(*pair)]))
        expect(page.locator(f"#final [name=logged][value='{logged}'], #final .sent")).to_have_count(
            0
        )
    expect(page.locator("#state")).to_have_text("Done")
    expect(page.locator(".by-size")).to_contain_text("You chose this formula")
    expect(page.locator("[data-refusal]:visible")).to_have_count(0)
    assert formulas(page, ".headline")[0].size in [formula.size for formula in seen]
    legible(page)


def edit_by_keyboard(page):
    """Returns the number that was fixed."""
    press(page, page.get_by_role("link", name="Edit", exact=True))
    expect(page.get_by_role("heading", name="Edit the formula")).to_be_visible()
    before = formulas(page, "#edited")
    press(page, page.get_by_role("button", name="Ban the column weight"))
    expect(page.locator(".cost")).to_contain_text(re.compile(r"Banned the column weight.*\(−0"))
    assert page.evaluate("document.activeElement.id") == "tools"
    press(page, page.locator("#undo"))
    expect(page.locator(".cost")).not_to_contain_text("Banned")
    assert formulas(page, "#edited") == before
    rounding = page.get_by_role("button", name="Round to").first
    number = float(rounding.get_attribute("value"))
    press(page, rounding)
    expect(page.locator(".cost")).to_contain_text("Fixed the number")
    assert "unseen" not in page.inner_text("main")
    legible(page)
    return number


def test_pairs_a_promise_and_an_edit_outlast_a_reload_and_a_restart(page, tmp_path):
    with (server := Server(tmp_path)):
        steer_the_search(page, server)
        choose_among_the_finalists(page)
        number = edit_by_keyboard(page)
        edited, result = formulas(page, "#edited"), page.url.partition("editing/")[0]
    with server:
        page.reload()
        assert formulas(page, "#edited") == edited
        page.goto(result)
        expect(page.get_by_role("heading", name="Your formula", exact=True)).to_be_visible()
        expect(page.locator("#status")).to_contain_text("12 answers")
        expect(page.locator("#model")).to_contain_text("and never rises as weight rises")
        expect(page.locator("#steps li")).to_have_count(3)
        expect(page.locator("#state")).to_have_text("Done")
        assert number in [node.value for node in formulas(page, ".headline")[0].walk()]
        legible(page)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download Python").click()
    predict, rng = runpy.run_path(download.value.path())["predict"], np.random.default_rng(0)
    cars = pd.read_csv(io.StringIO(AUTO_MPG.as_csv())).dropna()
    mixed = pd.DataFrame({name: rng.permutation(cars[name]) for name in cars})
    here = np.asarray(predict(mixed))
    assert np.all(predict(mixed.assign(weight=cars.weight.max())) <= here + 1e-9)
    assert np.all(predict(mixed.assign(year=cars.year.max())) >= here - 1e-9)
