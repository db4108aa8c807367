"""What deploy/ describes, without containers: nginx with TLS, PostgreSQL, Redis and Celery."""

import asyncio
import json
import re
import ssl
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from mlpie.runs.models import Run
from mlpie.site.backup.archive import back_up, restore
from mlpie.site.signin import BAD_LINKS
from tests.programs import ROOT, free_port, listening, program, until
from tests.runs.tools import answer, cars
from tests.server import Server


@contextmanager
def running(command, log, **options):
    with log.open("a") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd=ROOT, **options)
        try:
            yield
        finally:
            process.terminate()
            process.wait()


@contextmanager
def proxy(folder, port, web_port):
    """deploy/nginx.conf with only its ports and paths changed. Yields a context that trusts it."""
    certificate = folder / "fullchain.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    names = ["-addext", "subjectAltName=DNS:localhost"]
    files = ["-out", certificate, "-keyout", folder / "privkey.pem"]
    command = [program("openssl"), *request.split(), *names, *files]
    subprocess.run(command, check=True, capture_output=True)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    text = (ROOT / "deploy" / "nginx.conf").read_text()
    for old, new in {
        "listen 80": f"listen 127.0.0.1:{free_port()}",
        "listen 443": f"listen 127.0.0.1:{port}",
        "web:8000": f"127.0.0.1:{web_port}",
        "/tmp/nginx.pid": f"{folder}/nginx.pid",
        "/etc/nginx/tls": str(folder),
        "http {": "http {" + "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds),
    }.items():
        assert old in text
        text = text.replace(old, new)
    (folder / "nginx.conf").write_text(text)
    nginx = [program("nginx", "/usr/sbin/nginx"), "-e", "stderr", "-c", folder / "nginx.conf"]
    with running([*nginx, "-g", "daemon off; master_process off;"], folder / "proxy.log"):
        until(lambda: listening(port))
        yield ssl.create_default_context(cafile=certificate)


async def use_the_socket(socket, url):
    """Not with the threaded client, whose reader and writer race on one TLS connection."""
    with pytest.raises(InvalidStatus, match="403"):
        await socket("https://other.test")
    async with socket(url) as line:
        state = json.loads(await line.recv())["state"]
        goal = state["answered"] + 4
        while state["answered"] < goal:
            if state["pair"]:
                message = {"action": "answer", "pair": state["pair"]["id"], "choice": "left"}
                await line.send(json.dumps(message))
            state = json.loads(await line.recv())["state"]
        await line.send("x" * 20_000)
        with pytest.raises(ConnectionClosed, match="1009"):
            while True:
                await line.recv()


def test_a_run_moves_to_the_full_deployment_and_back(
    run, signed_in, postgres, redis, tmp_path, capfd
):
    port = free_port()
    url = f"https://localhost:{port}"
    database_url = postgres.new_database("deployment")
    variables = {"MLPIE_URL": url, "DATABASE_URL": database_url, "REDIS_URL": redis.url}
    web = Server(tmp_path / "data", "--workers", "0", **variables)
    mlpie = [sys.executable, "-m", "mlpie"]

    def command(*arguments):
        options = {"env": web.environment, "cwd": ROOT, "capture_output": True, "text": True}
        return subprocess.run([*mlpie, *arguments], **options)

    back_up(tmp_path / "sqlite.zip")
    done = command("restore", tmp_path / "sqlite.zip")
    assert done.returncode == 0, done.stderr

    with ExitStack() as stack:
        stack.enter_context(web)
        for queue in ("interactive", "background"):
            worker = [*mlpie, "worker", queue, "--processes", "1"]
            stack.enter_context(running(worker, tmp_path / "workers.log", env=web.environment))
        trust = stack.enter_context(proxy(tmp_path, port, web.port))
        session = signed_in.cookies["sessionid"].value  # From before the move.
        plain = stack.enter_context(httpx.Client(trust_env=False, timeout=60))
        client = stack.enter_context(
            httpx.Client(base_url=url, verify=trust, trust_env=False, timeout=60)
        )

        until(lambda: plain.get(f"{web.url}/health/").status_code == 200)
        assert list(client.get("/health/").json()) == [
            "database", "redis", "interactive", "background"
        ]  # fmt: skip
        assert plain.get(f"{web.url}/sign-in/").status_code == 301
        assert client.get("/static/js/connection.js").headers["Content-Encoding"] == "gzip"

        # A body that only someone signed in may send.
        upload = {"file": ("more.csv", cars(4000).encode())}
        assert client.post("/sign-in/", content=b"x" * 70_000).status_code == 413
        client.cookies.set("sessionid", session)
        page = client.get("/")
        assert (
            "Secure" in page.headers["Set-Cookie"] and "Strict-Transport-Security" in page.headers
        )
        headers = {"X-CSRFToken": client.cookies["csrftoken"], "Origin": url}
        assert client.post("/tables/", files=upload, headers=headers).status_code == 302

        # It counts the visitor's own address, whatever they claim to the proxy.
        for _ in range(BAD_LINKS.amount):
            client.get("/sign-in/wrong/")
        claim = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}
        assert client.get("/sign-in/wrong/", headers=claim).status_code == 429
        assert plain.get(f"{web.url}/sign-in/wrong/", headers=claim).status_code == 302

        def socket(origin):
            address = f"wss://localhost:{port}/ws/runs/{run.pk}/compare/"
            cookie = {"Cookie": f"sessionid={session}"}
            options = {"ssl": trust, "proxy": None, "open_timeout": 60}
            return connect(address, origin=origin, additional_headers=cookie, **options)

        asyncio.run(asyncio.wait_for(use_the_socket(socket, url), 180))

        redis.kill()
        assert client.get("/health/").json()["redis"] is False
        message = {"id": 1, "action": "look"}
        reply = client.post(f"/runs/{run.pk}/compare/", json=message, headers=headers)
        assert reply.json()["state"]["answered"] == 6

        assert command("backup", tmp_path / "postgres.zip").returncode == 0
        assert "in use" in command("restore", "--replace", tmp_path / "sqlite.zip").stderr
    assert (tmp_path / "proxy.log").read_text() == ""
    assert "192.0.2.1" not in capfd.readouterr().err
    done = command("restore", "--replace", tmp_path / "postgres.zip")
    assert "is saved in" in done.stdout, done.stderr

    restore(tmp_path / "postgres.zip", replace=True)
    restored = answer(Run.objects.get(), 1)
    assert (restored.answered, restored.owner.datasets.filter(rows=4000).count()) == (7, 1)


def test_the_page_lists_every_variable_that_the_settings_read():
    source = "".join(path.read_text() for path in (ROOT / "mlpie" / "site").glob("*.py"))
    names = set(re.findall(r'"(MLPIE_[A-Z_]+|[A-Z]+_URL)"', source))
    page = (ROOT / "docs" / "deployment.md").read_text()
    assert "MLPIE_HOME" in names and not {name for name in names if f"| `{name}`" not in page}


def test_compose_passes_on_every_documented_variable_and_the_image_gets_only_its_sources():
    page, compose, image = (
        (ROOT / name).read_text()
        for name in ("docs/deployment.md", "deploy/compose.yaml", "deploy/Dockerfile")
    )
    names = re.findall(r"^\| `([A-Z_]+)` \|", page, re.M)
    assert len(names) > 10 and not [n for n in names if f" {n}:" not in compose and n not in image]
    copied = {name for line in re.findall("^COPY (.*) ", image, re.M) for name in line.split()}
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in rules and {rule[1:] for rule in rules if rule.startswith("!")} == copied
