"""Fixtures for all the tests."""

import pytest
from django.test import Client

from mlpie import progress
from tests.programs import Postgres, Redis, program
from tests.server import Server

# The two processes start on different compilers, and end on short files, at about the same time.
FIRST = (
    "regression/test_engine.py",
    "simulator/",
    "control/",
    "live/",
    "stored/",
    "site/",
    "walks/",
)


def pytest_collection_modifyitems(items):
    def turn(item):
        path = item.nodeid.removeprefix("tests/")
        return next((n for n, start in enumerate(FIRST) if path.startswith(start)), len(FIRST))

    items.sort(key=turn)


@pytest.fixture(autouse=True)
def no_lines_of_progress(monkeypatch):
    """They come by the clock, so a busy machine would print more."""
    monkeypatch.setattr(progress, "LOG_SECONDS", 3600)


@pytest.fixture
def alice(django_user_model):
    """Owns whatever a test makes."""
    return django_user_model.objects.create_superuser("alice")


@pytest.fixture
def signed_in(alice):
    client = Client()
    client.force_login(alice)
    return client


@pytest.fixture
def outsider(django_user_model):
    """A client for someone else, who may be a superuser and still see nothing of alice's."""
    client = Client()
    client.force_login(django_user_model.objects.create_superuser("outsider"))
    return client


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for the tests that do not harm it."""
    with Server(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """While Playwright runs, Django refuses queries in this thread: keep such tests apart."""
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    """A page on which any script error fails the test."""
    from playwright.sync_api import expect

    expect.set_options(timeout=180_000)  # The first start compiles the search.
    errors = []
    with browser.new_context() as context:
        context.set_default_timeout(180_000)
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
    assert not errors


@pytest.fixture
def redis():
    running = Redis()
    yield running
    running.kill()


@pytest.fixture(scope="session")
def postgres():
    running = Postgres()
    yield running
    running.stop()
