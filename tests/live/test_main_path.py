"""The main job in Chromium, against a real server."""

import io
import re
import runpy

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from sklearn.metrics import r2_score

from mlpie import Formula
from mlpie.preference.people import Person
from tests.programs import until
from tests.runs.tools import cars


def start(page, server):
    page.goto(server.link)
    table = {"name": "cars.csv", "mimeType": "text/csv", "buffer": cars(200).encode()}
    page.get_by_label("Your own table").set_input_files(table)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Read 200 rows and 4 columns")).to_be_visible()
    page.get_by_role("button", name="Start", exact=True).click()


def shown(page):
    page.locator("#pair[data-id]:not(.sent)").wait_for()
    return [math.get_attribute("aria-label") for math in page.locator("#pair .math").all()]


def answered(page, count):
    expect(page.locator("#count")).to_have_text(re.compile(rf"^{count} "))


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.wait_for_function("document.documentElement.scrollWidth <= 360", timeout=20_000)
    page.set_viewport_size({"width": 1280, "height": 800})


def test_upload_answer_and_download_a_model_with_the_stated_score(page, server):
    start(page, server)
    person, seen = Person("W", seed=1), set()
    for number in range(1, 31):
        pair = shown(page)
        seen.add(frozenset(pair))
        choice = person.answer(*map(Formula.parse, pair))
        if number % 2 or choice == "tie":
            page.keyboard.press(
                {"left": "ArrowLeft", "right": "ArrowRight"}.get(choice, "ArrowDown")
            )
        else:
            page.locator(f"[data-choice={choice}]").click()
        answered(page, number)
    assert len(seen) == 30
    shown(page)
    sizes = page.locator("#pair .math").evaluate_all(
        "ms => ms.map(m => getComputedStyle(m).fontSize)"
    )
    assert sizes == ["28px", "28px"]
    expect(page.get_by_role("heading", name="What your choices show")).to_be_visible()
    fits_a_phone(page)

    page.get_by_role("button", name="Finish").click()
    expect(page.locator("#state")).to_have_text("Done")
    expect(page.get_by_role("rowheader", name="Gradient boosting")).to_be_visible()
    expect(page.locator("#diagnostics .plot").last.locator(".point")).to_have_count(60)
    assert float(page.locator("#held-out-score").inner_text()) > 0.95
    assert_download_reproduces_the_page(page)

    page.locator("#front-chart").scroll_into_view_if_needed()
    easiest = page.locator("#front-chart .trace").first.locator(".point").first.bounding_box()
    page.mouse.move(easiest["x"] + 4, easiest["y"] + 4, steps=3)
    expect(page.locator("#front-chart .hovertext")).to_be_visible()
    page.mouse.click(easiest["x"] + 4, easiest["y"] + 4)
    expect(page.get_by_role("heading", name="Chosen formula")).to_be_visible()
    assert_download_reproduces_the_page(page)

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy Text").click()
    formula = page.locator("#model .math").get_attribute("aria-label")
    assert until(lambda: page.evaluate("navigator.clipboard.readText()")) == formula
    fits_a_phone(page)

    page.get_by_label("Formula", exact=True).fill("power + 100 * [fuel = petrol]")
    page.get_by_role("button", name="Add it").click()
    expect(page.get_by_role("heading", name="Your formula")).to_be_visible()
    assert_download_reproduces_the_page(page)
    formulas, scores = (th.bounding_box()["width"] for th in page.locator("#models th").all())
    assert formulas > 2 * scores

    page.get_by_role("link", name="Your taste").click()
    page.set_viewport_size({"width": 360, "height": 740})
    expect(page.get_by_role("link", name="Forget").first).to_be_in_viewport(ratio=0.99)


def assert_download_reproduces_the_page(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download Python").click()
    predict = runpy.run_path(download.value.path())["predict"]
    held_out = np.random.default_rng(0).permutation(200)[140:]
    rows = pd.read_csv(io.StringIO(cars(200))).iloc[held_out]
    stated = page.locator("#held-out-score").inner_text().replace("−", "-")
    assert f"{r2_score(rows['use'], predict(rows)):.3f}" == stated


def test_without_websockets_undo_and_reload_still_work(page, server):
    page.route_web_socket("**/ws/**", lambda socket: socket.close())
    start(page, server)
    first = shown(page)
    page.get_by_role("button", name="Can’t tell").click()
    answered(page, 1)
    second = shown(page)
    page.reload()
    assert shown(page) == second
    page.keyboard.press("Backspace")
    answered(page, 0)
    assert shown(page) == first
    page.locator("[data-choice=left]").dblclick(delay=150)
    page.reload()
    answered(page, 1)


def test_an_answer_given_while_the_server_is_down_arrives_once(page, server):
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket))
    start(page, server)
    shown(page)
    (web,) = server.children("web")
    web.kill()
    page.keyboard.press("ArrowLeft")
    answered(page, 1)
    while all(socket.is_closed() for socket in sockets):
        page.wait_for_event("websocket")
    page.reload()
    answered(page, 1)


def test_a_visitor_gets_the_sign_in_page(page, server):
    page.goto(server.url)
    expect(page.get_by_role("heading", name="Sign in", exact=True)).to_be_visible()
