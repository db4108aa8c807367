"""As much of a browser as a participant needs: cookies, redirects, forms, and trying again."""

import asyncio
import json
import ssl
from contextlib import suppress
from functools import cache
from html.parser import HTMLParser
from typing import Any

import httpx

RETRY_SECONDS = 0.3
PATIENCE_SECONDS = 120  # With a server that does not answer.


class Stuck(Exception):
    """Why a simulated participant could not go on."""


class Page(HTMLParser):
    """``hidden`` and ``options`` are its forms' fields; ``texts`` is by element id."""

    def __init__(self, response: httpx.Response) -> None:
        super().__init__()
        self.url = response.url
        self.hidden: dict[str, str] = {}
        self.options: dict[str, list[str]] = {}
        self.texts: dict[str, str] = {}
        self._inside = ""
        self.feed(response.text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        self._inside = given.get("id", "")
        self.texts[self._inside] = ""
        if tag not in ("input", "textarea") or "name" not in given:
            return
        if given.get("type") == "hidden":
            self.hidden[given["name"]] = given.get("value", "")
        else:
            number = given.get("min") or given.get("max") or "1"
            typed = number if given.get("type") == "number" else "simulated"
            self.options.setdefault(given["name"], []).append(given.get("value", typed))

    def handle_data(self, data: str) -> None:
        self.texts[self._inside] = self.texts.get(self._inside, "") + data

    def handle_endtag(self, tag: str) -> None:
        self._inside = ""

    @property
    def state(self) -> dict[str, Any] | None:
        """A comparison page's first state."""
        return json.loads(self.texts.get("first-state", "null"))


@cache
def tls_context() -> ssl.SSLContext:
    """Shared, since making one costs more than a whole participant's pages."""
    return httpx.create_ssl_context()


class Browser:
    def __init__(self, link: str) -> None:
        url = httpx.URL(link)
        self.origin = f"{url.scheme}://{url.netloc.decode()}"
        self.client = httpx.AsyncClient(
            base_url=self.origin,
            verify=tls_context(),
            follow_redirects=True,
            timeout=PATIENCE_SECONDS,
            trust_env=False,
        )

    async def request(self, url: httpx.URL | str, **content: Any) -> httpx.Response:
        """Make an ``attempt`` until the server answers. Raises Stuck."""
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not (response := await self.attempt(url, **content)):
                    pass
                return response
        raise Stuck(f"The server did not answer for {PATIENCE_SECONDS} seconds.")

    async def open(self, url: httpx.URL | str) -> Page:
        return Page(await self.request(url))

    async def submit(self, page: Page, fields: dict[str, str]) -> Page:
        return Page(await self.request(page.url, data=page.hidden | fields))

    async def post(self, page: Page, fields: dict[str, str]) -> str:
        """Return once the form is acknowledged, with the address to which the server sends on."""
        sent = await self.request(page.url, data=page.hidden | fields, follow_redirects=False)
        if not sent.is_redirect:
            raise Stuck("A form was refused.")
        return sent.headers["Location"]

    async def attempt(
        self, url: httpx.URL | str, accept: str = "text/html", **content: Any
    ) -> httpx.Response | None:
        """GET or, with content, POST. None, after a pause, if it must be sent again."""
        headers = {"Accept": accept}
        if content:
            token = self.client.cookies.get("csrftoken") or ""
            headers |= {"Origin": self.origin, "X-CSRFToken": token}
        pause = RETRY_SECONDS
        with suppress(httpx.TransportError):
            method = "POST" if content else "GET"
            response = await self.client.request(method, url, headers=headers, **content)
            if response.status_code == 429:
                pause = float(response.headers.get("Retry-After", 1))
            elif response.is_client_error:
                raise Stuck(f"The server answered {response.status_code} {response.reason_phrase}.")
            elif response.is_success or response.is_redirect:
                return response
        await asyncio.sleep(pause)
        return None
