"""How soon the result page explains a model that is chosen in Chromium, on a long table.

python -m benchmarks.explanation_speed
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect, sync_playwright

from benchmarks.main_path import PATIENCE_MS, serving

# Timed inside the page: from the click to the frame that shows the model's sentences.
CHOOSE = """(key) => new Promise((resolve) => {
    const began = performance.now();
    addEventListener("refreshed", function shown() {
        if (document.getElementById("model").dataset.key !== key) return;
        removeEventListener("refreshed", shown);
        requestAnimationFrame(() => resolve(performance.now() - began));
    });
    document.getElementById(`pick-${key}`).click();
})"""


def houses(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 9, (rows, 10)).round(3)).add_prefix("x")
    table["town"] = rng.choice(list("ABCDEF"), rows)
    premium = table["town"].map(dict(zip("ABCDEF", np.linspace(1, 1.5, 6), strict=True)))
    base = 40 * table.x0**0.8 + 9 * table.x1 * np.log(table.x2) - 6 * table.x3 + 90 / table.x4
    return table.assign(price=((base + 80) * premium * rng.lognormal(0, 0.1, rows)).round(2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--models", type=int, default=12, help="to choose, spread over the front")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        serving() as (server, link),
        sync_playwright() as playwright,
    ):
        houses(args.rows).to_csv(path := Path(folder, "houses.csv"), index=False)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(link)
        page.get_by_label("Your own table").set_input_files(path)
        page.get_by_role("button", name="Upload").click()
        page.get_by_role("button", name="Search without me").click()
        expect(page.locator("#state")).to_have_text("Done", timeout=PATIENCE_MS)
        began = time.perf_counter()
        expect(page.locator("#status[data-again]")).to_have_count(0, timeout=PATIENCE_MS)
        print(f"baselines and resampling done {time.perf_counter() - began:.0f} s after the search")
        web = next(child for child in server.children() if "web" in child.cmdline())
        keys = page.locator("#models tr[data-model]:not([aria-current])").evaluate_all(
            "rows => rows.map((row) => row.dataset.model)"
        )
        waits, work = [], []
        for key in keys[:: -(-len(keys) // args.models)]:
            spent = sum(web.cpu_times()[:2])
            waits.append(page.evaluate(CHOOSE, key))
            work.append(1000 * (sum(web.cpu_times()[:2]) - spent))
            expect(page.locator(".plot:empty")).to_have_count(0, timeout=PATIENCE_MS)
        for name, times in [("click to explanation", waits), ("the web process's CPU", work)]:
            print(f"{name}: median {np.median(times):.0f} ms, most {max(times):.0f} ms")
        print(f"web process, resident {web.memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
