"""A robot job in Chromium: the body editor, the player and the downloads."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import simulator
from tests.control.tools import yard
from tests.live.test_main_path import fits_a_phone

pytestmark = pytest.mark.skipif(not simulator.available(), reason="Taichi is not installed")

PAINTED = [[2, 1, 3], [4, 0, 4]]


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path()


def picture(page):
    return page.locator("#player canvas").first.evaluate("canvas => canvas.toDataURL()")


def test_paint_a_body_evolve_it_watch_it_and_take_it_away(page, server, tmp_path):
    page.goto(server.link)
    page.get_by_role("link", name="Robots").click()
    page.get_by_role("link", name="Try Biped").click()
    expect(page.locator("#estimate")).to_contain_text("It will take")

    (tmp_path / "notes.npz").write_text("no robot")
    with page.expect_response("**/estimate/**"):  # Its answer must not clear the message.
        page.locator(".editor [type=file]").set_input_files(tmp_path / "notes.npz")
        expect(page.locator(".editor [role=alert]")).to_contain_text("notes.npz")
        page.locator("[name=evaluations]").fill("193")
    expect(page.locator("#estimate")).to_contain_text("It will take")
    expect(page.locator(".editor [role=alert]")).to_contain_text("notes.npz")

    simulator.Body.of([[3, 3, 3], [4, 0, 4]]).save(tmp_path / "arch.npz")
    page.locator(".editor [type=file]").set_input_files(tmp_path / "arch.npz")
    cells = page.locator(".voxels td")
    expect(cells).to_have_count(6)
    cells.nth(1).click()
    page.keyboard.press("0")
    expect(page.locator(".editor [role=alert]")).to_contain_text("connected")
    page.keyboard.press("1")
    page.get_by_label("Soft (2)").check()
    cells.first.click()
    expect(page.locator(".editor [role=alert]")).to_be_hidden()
    for columns in ("1", "3"):
        page.locator("[data-size=columns]").fill(columns)
        page.keyboard.press("Enter")
    exported = downloaded(page, page.get_by_role("button", name="Export"))
    assert simulator.load_robot(exported).voxels.tolist() == PAINTED

    yard().save(tmp_path / "yard.json")
    page.locator("#world [type=file]").set_input_files(tmp_path / "yard.json")
    expect(page.locator("#world figcaption")).to_contain_text("frame, at column 1, row 3")
    expect(page.locator("#world figcaption")).to_contain_text("package (2 × 1 at column 8, row 3)")
    page.get_by_label("Finish line", exact=True).fill("2")
    expect(page.locator("#world [role=alert]")).to_contain_text("right of the robot")
    page.get_by_label("Finish line", exact=True).fill("500")
    expect(page.locator("#world figcaption")).to_contain_text("finish line is at 500")
    fits_a_phone(page)

    page.locator("[name=evaluations]").fill("192")
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.locator("#state")).to_have_text("Done")
    expect(page.locator("#checked")).not_to_have_text("…")
    page.locator("#player figure[data-ready]").wait_for()
    expect(page.locator("#clock")).not_to_have_text("0.0 s")

    page.locator("#scrub").press("Home")
    expect(page.locator("#play")).to_have_text("Play")
    first = picture(page)
    page.locator("#scrub").press("End")
    reward = page.locator("#reward").inner_text()
    expect(page.locator("#player figcaption")).to_have_text(f"Reward {reward}")
    last = picture(page)
    page.locator("#colouring").select_option("strain")
    assert len({first, last, picture(page)}) == 3

    page.locator("#keep").click()
    page.locator("#models a[id^=pick]").first.click()
    expect(page.locator("#player figure[data-ready]")).to_have_count(2)
    fits_a_phone(page)

    page.locator("#speed").select_option("4")
    page.locator("#colouring").select_option("type")
    with Image.open(downloaded(page, page.locator("#gif"))) as gif:
        assert (gif.size, gif.n_frames) == ((960, 240), 50)
        start = np.array(gif.convert("RGB"), int)
        gif.seek(49)
        assert (start != np.array(gif.convert("RGB"))).any()
    orange = np.abs(start - [0xF2, 0x8E, 0x3C]).max(axis=2) < 8  # The one horizontal actuator.
    assert orange[:, :480].sum() > 200
    assert orange[:, 480:].sum() > 200

    world = downloaded(page, page.locator("#download-world-json"))
    assert simulator.load_world(world).to_json() == yard().to_json()
    body = downloaded(page, page.locator("#download-body-npz"))
    assert simulator.load_robot(body).voxels.tolist() == PAINTED
