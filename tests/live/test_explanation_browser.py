"""The set-up form and the explanation in Chromium, with names that are long or look like markup."""

import re

from playwright.sync_api import expect

from tests.live.test_main_path import fits_a_phone
from tests.runs.tools import cars

POWER = "<b>power</b>_" + "at_the_wheels_measured_on_the_bench_".replace("_", "") * 2
USE = "use_" + "inlitresforeachhundredkilometres" * 2


def test_from_the_form_to_the_report(page, server):
    text = cars(200).replace("power", POWER).replace("use", USE)
    page.goto(server.link)
    page.get_by_label("Your own table").set_input_files(
        {"name": f"{USE}.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )
    page.get_by_role("button", name="Upload").click()
    page.get_by_label("What fuel means").fill("what it burns")
    page.get_by_label(f"The unit of {POWER}").fill("kW")
    page.keyboard.press("Enter")
    first = page.url
    page.get_by_text("Read the file in another way").click()
    page.get_by_role("button", name="Read it again").click()
    page.wait_for_url(lambda url: url != first)
    expect(page.get_by_label("What fuel means")).to_have_value("what it burns")
    fits_a_phone(page)

    page.get_by_label("What should the formula predict?").select_option("fuel")
    page.get_by_label("It is", exact=True).select_option("auto")
    expect(page.get_by_text("“fuel” is taken as yes or no")).to_be_visible()
    page.get_by_label("What should the formula predict?").select_option(USE)
    page.get_by_text("Advanced").click()
    page.get_by_label("Search method").select_option("thesis")
    page.get_by_role("button", name="Search without me").click()
    expect(page.locator("#state")).to_have_text("Done")
    expect(page.locator("#model .meaning")).to_contain_text(re.compile(r"to [\d.]+ kW"))
    expect(page.locator("#model .overview")).to_be_in_viewport()
    expect(page.locator("#curves .xtitle", has_text="<b>power</b>")).to_have_count(1)

    before = page.locator(".outcome").inner_text()
    page.get_by_label(f"{POWER}, slider").press("End")
    expect(page.locator(".outcome")).not_to_have_text(before)
    page.get_by_role("spinbutton", name=POWER).fill("900")
    expect(page.locator(".worked .notice")).to_contain_text("outside the fitted range")
    expect(page.get_by_role("columnheader", name="Chosen in")).to_be_visible()
    fits_a_phone(page)

    page.get_by_role("link", name="Simpler").click()
    expect(page.get_by_role("heading", name="Chosen formula")).to_be_visible()
    chosen = page.locator("#model").get_attribute("data-key")
    with page.expect_navigation():
        page.get_by_role("button", name="Search longer").click()
    assert page.locator("#model").get_attribute("data-key") == chosen

    page.get_by_role("link", name="Get the report").first.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the report").click()
    page.goto("about:blank")
    page.set_content(download.value.path().read_text("utf-8"))
    assert page.locator("img").evaluate_all("all => all.every((image) => image.naturalWidth)")
    fits_a_phone(page)
