"""`mlpie serve` in its own processes, as a user starts it."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import httpx
import psutil

from tests.programs import ROOT, free_port


class Server:
    def __init__(self, home, *arguments, **environment):
        self.home = home
        home.mkdir(exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.arguments = arguments or ("--workers", "1")
        own = {"MLPIE_HOME": str(home), "MLPIE_WEB_PROCESSES": "1"}
        own |= {"DJANGO_SETTINGS_MODULE": "tests.server_settings", "PYTHONPATH": str(ROOT)}
        self.environment = {**os.environ, **own, **environment}

    def __enter__(self):
        command = ["serve", "--no-browser", "--port", str(self.port), *self.arguments]
        self.process = psutil.Popen(
            [sys.executable, "-m", "mlpie", *command],
            cwd=self.home,
            env=self.environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        lines = iter(self.process.stdout.readline, "")
        self.link = next(found[0] for line in lines if (found := re.search(r"http\S+", line)))
        return self

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
        self.process.communicate(timeout=30)

    def children(self, *words):
        """The server's processes that were started with these words, such as "web"."""
        found = []
        for child in self.process.children(recursive=True):
            with suppress(psutil.Error):
                if set(words) <= set(child.cmdline()):
                    found.append(child)
        return found

    def client(self, link=None):
        """An HTTP client that is signed in, and sends its CSRF token."""
        client = httpx.Client(base_url=self.url, follow_redirects=True, timeout=60, trust_env=False)
        client.get(link or self.link).raise_for_status()
        client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        return client

    def manage(self, *arguments):
        """What manage.py prints, run on this server's data."""
        command = [sys.executable, "manage.py", *arguments]
        done = subprocess.run(
            command, cwd=ROOT, env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout
