"""A study is designed and taken in Chromium, on a real server."""

import json
import subprocess
import sys

from playwright.sync_api import expect

from tests.programs import ROOT


def design(page, server):
    page.goto(server.link)
    page.get_by_role("link", name="Studies").click()
    page.get_by_role("button", name="A short study").click()
    page.get_by_role("link", name="Edit the texts and rules").click()
    for label, value in [
        ("Least answers", "4"),
        ("Most answers", "9"),
        ("Repeated pairs", "1"),
        ("Validation pairs", "0"),
        ("Quota", "1"),
        ("Completion code", "PHONE1"),
    ]:
        page.get_by_label(label).fill(value)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Edit ML-PIE").click()
    page.get_by_label("Formulas to try").fill("3000")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Add a question").click()
    page.get_by_label("Question", exact=True).fill("Do you like algebra?")
    page.get_by_label("Options").fill("Yes\nNo")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Edit Auto MPG").click()
    page.get_by_label("Introduction").fill("These formulas are about cars.")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Open the study").click()
    expect(page.get_by_text("0 of 1 completed")).to_be_visible()


def press_on(page, target, key="Enter"):
    """Reach ``target`` with Tab alone, on a page that does not scroll sideways."""
    expect(target).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for _ in range(20):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return page.keyboard.press(key)
    raise AssertionError("The keyboard does not reach it.")


def answer(page, key):
    """Returns once the page has gone on, to another pair or another page."""
    shown = page.locator("#pair[data-id]").get_attribute("data-id")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.keyboard.press(key)
    expect(page.locator(f"#pair[data-id='{shown}']")).to_have_count(0)


def rehearse(server, link):
    command = ["study", "rehearse", "--link", link, "--bots", "2", "--think", "0", "--json"]
    return subprocess.run(
        [sys.executable, "-m", "mlpie", *command],
        cwd=ROOT,
        env=server.environment,
        capture_output=True,
        text=True,
    )


def test_a_study_is_designed_rehearsed_and_taken_by_keyboard_on_a_phone(page, server):
    design(page, server)
    overview, link = page.url, page.get_by_label("Link for participants").input_value()
    refused = rehearse(server, link)
    assert (refused.returncode, "not a study's test link" in refused.stderr) == (2, True)
    figures = json.loads(rehearse(server, page.get_by_label("Test link").input_value()).stdout)
    assert (figures["completed"], figures["exported"]) == (2, figures["acknowledged"])

    page.context.clear_cookies()
    page.set_viewport_size({"width": 360, "height": 640})
    # As a proxy might: the table's pairs get no websocket, and the other pages do.
    page.route_web_socket("**/pairs/", lambda socket: socket.close())
    page.goto(link)
    press_on(page, page.get_by_label("I agree"), "Space")
    press_on(page, page.get_by_role("button", name="Begin"))
    press_on(page, page.get_by_label("Yes"), "Space")
    press_on(page, page.get_by_role("button", name="Continue"))
    expect(page.locator("#count")).to_have_text("0 of 3 answered")
    for key in ("ArrowLeft", "ArrowRight", "ArrowDown"):
        answer(page, key)
    expect(page.get_by_text("These formulas are about cars.")).to_be_visible()
    press_on(page, page.get_by_role("button", name="Start"))
    for count in range(6):
        expect(page.locator("#count")).to_have_text(f"{count} of at least 6 answered")
        expect(page.locator("#finish")).to_have_attribute("aria-disabled", "true")
        answer(page, "ArrowLeft")
        if count == 2:
            page.reload()
    press_on(page, page.get_by_role("button", name="End this part", disabled=False))
    page.wait_for_url(lambda url: not url.endswith("/pairs/"))
    code = page.get_by_label("Your completion code")
    while page.locator("#pair[data-id]").or_(code).get_attribute("id") == "pair":
        answer(page, "ArrowRight")
    expect(code).to_have_value("PHONE1")
    personal = page.url

    page.goto(server.link)
    page.goto(overview)
    expect(page.get_by_text("1 of 1 completed")).to_be_visible()
    page.goto(personal)
    press_on(page, page.get_by_role("link", name="Withdraw from the study"))
    press_on(page, page.get_by_role("button", name="Withdraw and delete my data"))
    expect(page.get_by_role("heading", name="You have withdrawn")).to_be_visible()
    page.goto(overview)
    expect(page.get_by_text("1 withdrew")).to_be_visible()
