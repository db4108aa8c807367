"""Open a page of the test's own in Chromium, Firefox or WebKit, and get what its script reports.

The page posts its result to /result, so no driver is needed. Nothing leaves this computer.
"""

import json
import os
import queue
import signal
import subprocess
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.programs import ROOT, program

ENGINES = ("chromium", "firefox", "webkit")


@contextmanager
def serving(pages):
    """``pages`` maps paths to HTML, and the static files are there too. Yields (port, results)."""
    results = queue.Queue()

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=ROOT / "static")

        def do_GET(self):
            if self.path not in pages:
                return super().do_GET()
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            return self.wfile.write(pages[self.path].encode())

        def do_POST(self):
            if self.path == "/result":
                results.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # A browser hangs up on what it is refused.
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port, results
        server.shutdown()


def command(engine, port, profile):
    """The test's server is also the proxy, so a browser's own requests end there."""
    if engine == "chromium":
        options = ["--headless", "--no-sandbox", "--disable-gpu"]
        options += [f"--user-data-dir={profile}", f"--proxy-server=127.0.0.1:{port}"]
        return [program("chromium", "chromium-browser", "google-chrome"), *options]
    if engine == "firefox":
        settings = {"type": 1, "http": "127.0.0.1", "http_port": port}
        settings |= {"ssl": "127.0.0.1", "ssl_port": port}
        lines = (f'user_pref("network.proxy.{k}", {json.dumps(v)});' for k, v in settings.items())
        (profile / "user.js").write_text("\n".join(lines))
        return [program("firefox-esr", "firefox"), "--headless", "--profile", profile]
    found = [str(path) for path in sorted(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser"))]
    return [program("xvfb-run"), "--auto-servernum", program("MiniBrowser", *found)]


def report_of(engine, pages, profile):
    """What the page at / posts. The time limit only ends a test that hangs."""
    with serving(pages) as (port, results):
        browser = subprocess.Popen(
            [*command(engine, port, profile), f"http://127.0.0.1:{port}/"],
            env=os.environ | {"HOME": str(profile), "WEBKIT_DISABLE_COMPOSITING_MODE": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            return results.get(timeout=180)
        finally:
            os.killpg(browser.pid, signal.SIGTERM)
            browser.wait()
