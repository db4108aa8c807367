"""The time from pressing an edit's button in Chromium to the frame that shows the new formula.

python -m benchmarks.edit_speed [--rows 10000]
"""

import argparse
import shutil
import time

import numpy as np
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.main_path import PATIENCE_MS, serving

STOPWATCH = """(button) => new Promise((resolve, reject) => {
    const key = () => document.getElementById("edited").dataset.key;
    const [before, pressed] = [key(), performance.now()];
    addEventListener("refreshed", () => {
        if (key() !== before) requestAnimationFrame(() => resolve(performance.now() - pressed));
    });
    setTimeout(() => reject(new Error(document.querySelector("main").innerText)), 20000);
    button.click();
})"""


def table(rows: int) -> bytes:
    rng = np.random.default_rng(0)
    a, b, c, d, *_ = x = rng.uniform(1, 5, (8, rows))
    y = 3.17 * a * b + 7.3 * np.log(c) - 4.6 / d + 0.83 * x[4] + rng.normal(0, 1, rows)
    lines = (",".join(f"{value:.4f}" for value in row) for row in np.vstack([x, y]).T)
    return "\n".join(["a,b,c,d,e,f,g,h,y", *lines]).encode()


def timed(page: Page, buttons: str, pause: float) -> list[float]:
    """Each of these edits, undone after it. A person's ``pause`` lets the search catch up."""
    waits = []
    for place in range(page.locator(buttons).count()):
        waits.append(page.locator(buttons).nth(place).evaluate(STOPWATCH))
        page.locator("#pending:not([data-again])").wait_for(state="attached")
        page.locator("#undo").evaluate(STOPWATCH)
        time.sleep(pause)
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--pause", type=float, default=2.0, help="seconds between edits")
    arguments = parser.parse_args()
    with serving() as (_, link), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(link)
        page.get_by_label("Your own table").set_input_files(
            {"name": "law.csv", "mimeType": "text/csv", "buffer": table(arguments.rows)}
        )
        page.get_by_role("button", name="Upload").click()
        page.get_by_label("What should the formula predict?").select_option("y")
        page.get_by_role("button", name="Search without me").click()
        expect(page.locator("#state")).to_have_text("Done", timeout=PATIENCE_MS)
        page.get_by_role("link", name="Edit", exact=True).click()
        print(page.locator("#edited .math").get_attribute("aria-label"))
        kinds = {"Remove": "[id^=remove-]", "Round": "[id^=round-]", "Ban": ".bans button"}
        for kind, buttons in kinds.items():
            waits = timed(page, buttons, arguments.pause)
            print(
                f"{kind}: median {np.median(waits):.0f} ms, slowest {max(waits):.0f} ms", flush=True
            )


if __name__ == "__main__":
    main()
