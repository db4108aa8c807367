"""The comparison page in Chromium, off the straight path."""

from playwright.sync_api import expect

from tests.live.owner import start_run


def test_selecting_text_is_no_answer_and_a_paused_run_resumes_from_here(server, page):
    client = server.client()
    run = start_run(client, preset="thesis")
    page.goto(server.link)
    page.goto(f"{server.url}/runs/{run}/compare/")
    formula, count = page.locator(".side .formula").first, page.locator("#count")
    expect(formula.locator("math").first).to_be_visible()
    page.evaluate("document.fonts.ready")
    first, last = (each.bounding_box() for each in (formula.locator("mi, mn").first, formula))
    page.mouse.move(first["x"] + 1, first["y"] + first["height"] / 2)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"] - 2, last["y"] + last["height"] - 2, steps=4)
    page.mouse.up()

    client.post(f"/runs/{run}/control/pause/")
    with page.expect_navigation():
        page.get_by_role("button", name="Resume").click()
    expect(formula.locator("math").first).to_be_visible()
    expect(count).to_contain_text("0 of")
    formula.click()
    expect(count).to_contain_text("1 of")
