"""A researcher reviews a study in Chromium, on a real server."""

import re
from urllib.parse import urljoin
from zipfile import ZipFile

from playwright.sync_api import expect

from tests.live.legibility import faint_texts, overflow

FILL = """
from django.contrib.auth.models import User
from benchmarks.simulated_study import empty_study, fill_study
from mlpie.site.signin import OWNER

study = empty_study(User.objects.get(username=OWNER))
study.conditions.filter(name="Bayesian").update(name="<i>A</i>" + "W" * 52)
fill_study(study, people=10, answers=24)
print(study.pk)
"""


def test_from_the_live_view_to_the_export(server, page):
    study = server.manage("shell", "--no-imports", "-c", FILL).strip()

    def go(tab):
        page.get_by_label("This study").get_by_role("link", name=tab).click()

    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(server.link)
    page.get_by_role("link", name="Review", exact=True).click()
    page.locator(f'a[href*="{study}"]').click()
    expect(page.locator(".figures")).to_contain_text("240")

    go("People")
    page.get_by_role("link", name="Speeding").click()
    page.get_by_label("Tick everyone").check()
    page.get_by_label("Reason").fill("Too fast")
    page.get_by_label("Reason").press("Enter")  # It must not choose between the two buttons.
    page.get_by_role("button", name="Exclude ticked").click()
    expect(page.get_by_role("status")).to_have_text("Excluded 1 participant.")

    page.locator("tbody a").first.click()
    assert page.locator(".pairs .formula").evaluate_all(
        "all => all.length && all.every(each => each.scrollWidth <= each.clientWidth)"
    )

    go("Results")
    findings = page.locator(".finding", has_text="preference for their own model")
    expect(findings).to_have_count(2)  # One for each condition.
    people = re.findall(r"baselines, among (\d+) people", " ".join(findings.all_inner_texts()))
    assert sum(map(int, people)) == 9
    expect(page.locator("#misprediction .legendtext").first).to_contain_text("<i>A</i>W")
    assert (overflow(page), faint_texts(page)) == (0, [])
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.locator("main table").evaluate_all(
        "all => all.length && all.every(each => each.getBoundingClientRect().right <= innerWidth)"
    )

    go("Group taste")
    page.get_by_role("button", name="Pool the accepted answers").click()
    expect(page.locator("#traits .point").first).to_be_visible()

    go("Export")
    page.get_by_role("button", name="Prepare the export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the CSV export").click()
    assert len(ZipFile(download.value.path()).read("answers.csv").splitlines()) == 1 + 240

    (web,) = server.children("web")
    loaded = " ".join(region.path for region in web.memory_maps())
    assert not any(f"/{name}/" in loaded for name in ("torch", "pandas", "sklearn"))


def test_the_stock_admin_pages_are_legible_on_a_phone(server, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(server.link)
    admin = urljoin(page.url, "/admin/")
    for path in ("survey/study/", "runs/run/", "auth/user/", "auth/user/1/change/"):
        page.goto(admin + path)
        assert (path, overflow(page), faint_texts(page)) == (path, 0, [])
    button = page.locator(".object-tools a")
    expect(button).to_have_css("font-size", "14px")
    button.hover()
    assert not faint_texts(page)
