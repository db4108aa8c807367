"""The main job in Chromium, with a simulated person: speed, memory and held-out accuracy.

python -m benchmarks.main_path heating.csv:heating_load boston.csv:MEDV
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Page, expect, sync_playwright

from mlpie.formula import Formula
from mlpie.preference.people import Person

KEYS = {"left": "ArrowLeft", "right": "ArrowRight", "tie": "ArrowDown"}
PATIENCE_MS = 600_000

# Timed inside the page: from the key going down to the frame that shows the next pair.
STOPWATCH = """() => {
    const pair = document.getElementById("pair");
    let pressed, shown = pair.dataset.id;
    window.waits = [];
    addEventListener("keydown", () => (pressed = performance.now()), true);
    new MutationObserver(() => {
        if (!pair.dataset.id || pair.dataset.id === shown) return;
        shown = pair.dataset.id;
        requestAnimationFrame(() => waits.push(performance.now() - pressed));
    }).observe(pair, { attributes: true });
}"""


@contextmanager
def serving() -> Iterator[tuple[psutil.Process, str]]:
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "mlpie", "serve", "--no-browser", "--port", "0"]
        environment = {**os.environ, "MLPIE_HOME": home}
        with psutil.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield server, next(line.strip() for line in server.stdout if "http" in line)
            finally:
                server.terminate()


def one_run(
    page: Page, target: str, seed: int, args: argparse.Namespace
) -> tuple[float, list[float], float, float]:
    """Seconds to the first pair, each wait in ms, seconds to finish, and the held-out R²."""
    page.get_by_label("What should the formula predict?").select_option(target)
    if page.get_by_label("Taste to start from").count():
        page.get_by_label("Taste to start from").select_option("")
    page.get_by_text("Advanced").click()
    page.get_by_label("Seed").fill(str(seed))
    began = time.perf_counter()
    page.get_by_role("button", name="Start", exact=True).click()
    page.wait_for_function("document.querySelector('#pair[data-id]')")
    first = time.perf_counter() - began

    page.evaluate(STOPWATCH)
    person = Person("W", seed)
    for number in range(1, args.answers + 1):
        time.sleep(args.think)
        texts = [
            str(math.get_attribute("aria-label")) for math in page.locator("#pair .math").all()
        ]
        page.keyboard.press(KEYS[person.answer(*map(Formula.parse, texts))])
        page.wait_for_function(f"waits.length === {number}")
    waits = page.evaluate("waits")

    began = time.perf_counter()
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("#state")).to_have_text("Done", timeout=PATIENCE_MS)
    finish = time.perf_counter() - began
    score = float(page.locator("#held-out-score").inner_text().replace("−", "-"))
    print(f"  seed {seed}: {score:.3f}", page.locator("#model .math").get_attribute("aria-label"))
    page.get_by_role("link", name=re.compile("Start another run")).click()
    return first, waits, finish, score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", metavar="FILE:TARGET")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--answers", type=int, default=30)
    parser.add_argument("--think", type=float, default=0.25, help="seconds before each answer")
    parser.add_argument("--settle", type=float, default=10, help="seconds for workers to load")
    args = parser.parse_args()
    with serving() as (server, link), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(PATIENCE_MS)
        time.sleep(args.settle)
        for table in args.tables:
            path, target = table.rsplit(":", 1)
            print(Path(path).name)
            page.goto(link)
            page.get_by_label("Your own table").set_input_files(path)
            page.get_by_role("button", name="Upload").click()
            runs = [one_run(page, target, seed, args) for seed in range(args.splits)]
            first, waits, finish, scores = zip(*runs, strict=True)
            print(f"  held-out R² of the suggestion, median {np.median(scores):.3f}")
            print(f"  first pair, slowest {max(first):.2f} s")
            print(f"  key to next pair, p95 {np.percentile(waits, 95):.0f} ms")
            print(f"  finish to result, median {np.median(finish):.1f} s", flush=True)
        web = next(child for child in server.children() if "web" in child.cmdline())
        print(f"web process, resident {web.memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
