"""A study is designed and taken in Chromium, on a real server."""

import csv
import json
import shutil
import subprocess
import sys

from playwright.sync_api import expect

from tests import readme
from tests.programs import ROOT

REHEARSE, REPRODUCE = readme.commands("Run a study")


def design(page, server):
    page.goto(server.link)
    page.get_by_role("link", name="Studies").click()
    page.get_by_label("Participants read").select_option("de")
    page.get_by_role("button", name="understand their own model").click()
    page.get_by_role("link", name="Edit the texts and rules").click()
    for label, value in [
        ("Least answers", "4"),
        ("Most answers", "9"),
        ("Attention checks", "1"),
        ("Repeated pairs", "1"),
        ("Validation pairs", "0"),
        ("Sets of tasks", "1"),
        ("Searches for each baseline", "2"),
        ("Quota", "1"),
        ("Completion code", "PHONE1"),
    ]:
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Edit ML-PIE").click()
    page.get_by_label("Formulas to try").fill("3000")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Add a question").click()
    page.get_by_label("Question", exact=True).fill("Sind Sie volljährig?")
    page.get_by_label("Options", exact=True).fill("Ja\nNein")
    page.get_by_label("Asked").select_option("screening")
    page.get_by_label("Eligible options").fill("Ja")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Edit Auto MPG").click()
    page.get_by_label("Introduction").fill("# Autos\n\n- Es geht um Verbrauch.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#needed")).to_contain_text("participants")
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
    command = [link if word == "TEST_LINK" else word for word in REHEARSE]
    return subprocess.run(
        [sys.executable, "-m", *command, "--bots", "2", "--think", "0", "--json"],
        cwd=ROOT,
        env=server.environment,
        capture_output=True,
        text=True,
    )


def reproduce(page, folder):
    """The export's script gives the accuracy and the time that Results shows."""
    for link in ("Review and export", "Include them", "Results"):
        page.get_by_role("link", name=link, exact=True).click()
    headline = page.locator(".finding").first.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("link", name="Export", exact=True).click()
    page.get_by_role("button", name="Prepare the export").click()
    with page.expect_download() as download:
        page.locator("#download").click()
    shutil.unpack_archive(download.value.path(), folder, "zip")
    printed = subprocess.check_output([sys.executable, *REPRODUCE[1:]], cwd=folder, text=True)
    figures = {row["figure"]: float(row["value"]) for row in csv.DictReader(printed.splitlines())}
    assert f"got {figures['accuracy on own models']:.0%} (" in headline
    assert f"took {figures['time on own models']:.1f} s (" in headline


def test_a_study_is_designed_rehearsed_taken_on_a_phone_in_german_and_reproduced(
    page, server, tmp_path
):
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
    press_on(page, page.get_by_label("Ich habe dies gelesen"), "Space")
    press_on(page, page.get_by_role("button", name="Beginnen"))
    for option in ("Ja", "1 Nie"):
        press_on(page, page.get_by_label(option, exact=True), "Space")
        press_on(page, page.get_by_role("button", name="Weiter"))
    expect(page.locator("#count")).to_have_text("0 von 3 beantwortet")
    for key in ("ArrowLeft", "ArrowRight", "ArrowDown"):
        answer(page, key)
    expect(page.get_by_role("heading", name="Autos")).to_be_visible()
    press_on(page, page.get_by_role("button", name="Starten"))
    for count in range(6):
        expect(page.locator("#count")).to_have_text(f"{count} von mindestens 6 beantwortet")
        expect(page.locator("#finish")).to_have_attribute("aria-disabled", "true")
        answer(page, "ArrowLeft")
        if count == 2:
            page.reload()
    press_on(page, page.get_by_role("button", name="Diesen Teil beenden", disabled=False))
    page.wait_for_url(lambda url: not url.endswith("/pairs/"))
    while page.locator("#pair[data-id], #task").get_attribute("id") == "pair":
        answer(page, "ArrowRight")
    count = int(page.get_by_text("Aufgabe 1 von").inner_text().split()[3].strip("."))
    for number in range(1, count + 1):
        expect(page.get_by_text(f"Aufgabe {number} von")).to_be_visible()
        press_on(page, page.locator("[name=response]").first, "Space")
        press_on(page, page.get_by_label("Geraten"), "Space")
        press_on(page, page.get_by_role("button", name="Weiter"))
    press_on(page, page.get_by_label("Nein"), "Space")
    press_on(page, page.get_by_role("button", name="Weiter"))
    expect(page.get_by_label("Ihr Abschlusscode")).to_have_value("PHONE1")
    personal = page.url

    page.goto(server.link)
    page.goto(overview)
    expect(page.get_by_text("1 of 1 completed")).to_be_visible()
    reproduce(page, tmp_path)
    page.goto(personal)
    press_on(page, page.get_by_role("link", name="Von der Studie zurücktreten"))
    press_on(page, page.get_by_role("button", name="Zurücktreten und meine Daten löschen"))
    expect(page.get_by_role("heading", name="Sie sind zurückgetreten")).to_be_visible()
    page.goto(overview)
    expect(page.get_by_text("1 withdrew")).to_be_visible()
