"""A browser's tab without a browser: the page that it last loaded, and that page's controls."""

import json
import re
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import urljoin

from django.contrib.messages import ERROR
from django.db import transaction

VOID = {"input", "br", "img", "meta", "link", "hr", "col", "wbr"}


@dataclass(frozen=True)
class Control:
    label: str
    url: str
    fields: dict | None = None  # Of a form.
    message: dict | None = None  # Of the comparison page. With neither, it is a link.


class Controls(HTMLParser):
    """The links and the POST buttons in a page's main part that a person can see and use.

    ``typed`` is what they write in empty fields. A form with any other empty one is left out.
    """

    def __init__(self, url, html, typed):
        super().__init__()
        self.url, self.typed = url, typed
        self.found, self.hidden, self.form, self.open = [], [], None, None
        self.feed(html[html.find("<main") :])

    def handle_starttag(self, tag, attributes):
        given = {name: value or "" for name, value in attributes}
        if tag not in VOID:
            self.hidden.append("hidden" in given)
        if any(self.hidden) or "disabled" in given:
            return
        if tag == "form" and given.get("method") == "post":
            self.form = {"action": given.get("action", ""), "fields": {}, "buttons": []}
        elif tag == "a" and given.get("href", "").startswith("/"):
            self.found.append(Control("link", given["href"]))
        elif self.form and tag == "button" and given.get("type", "submit") == "submit":
            self.form["buttons"].append(button := given | {"label": ""})
            self.open = button
        elif self.form and tag in ("input", "textarea", "select") and "name" in given:
            unticked = given.get("type") in ("checkbox", "radio") and "checked" not in given
            if not unticked or "required" in given:
                empty = "" if given.get("type") == "hidden" else self.typed.get(given["name"])
                self.form["fields"][given["name"]] = given.get("value") or empty

    def handle_data(self, data):
        if self.open:
            self.open["label"] += data

    def handle_endtag(self, tag):
        if tag not in VOID and self.hidden:
            self.hidden.pop()
        if tag == "button":
            self.open = None
        if tag == "form" and (form := self.form):
            self.form = None
            for button in form["buttons"] if None not in form["fields"].values() else ():
                own = {button["name"]: button.get("value", "")} if "name" in button else {}
                url = urljoin(self.url, button.get("formaction", form["action"]))
                self.found.append(Control(button["label"].strip(), url, form["fields"] | own))


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


class Tab:
    def __init__(self, client, typed):
        self.client, self.typed = client, typed
        self.controls = []

    def load(self, url):
        return self._show(self.client.get(url, follow=True), url)

    def use(self, control):
        """However stale the page is, the server must not fail."""
        if control.message:
            reply = self.client.post(control.url, control.message, "application/json")
            assert reply.status_code in (200, 404)
            return self.load(control.url)
        return self._show(self.client.post(control.url, control.fields, follow=True), control.url)

    def offered(self, label):
        return next((each for each in self.controls if re.match(label, each.label)), None)

    def refusal(self, control):
        """Why the control does not work, if so. Whatever it does is undone."""
        cookies = deepcopy(self.client.cookies)
        with undone():
            if control.message:
                reply = self.client.post(control.url, control.message, "application/json")
            elif control.fields is None:
                reply = self.client.get(control.url)
            else:
                reply = self.client.post(control.url, control.fields)
        self.client.cookies = cookies
        if reply.status_code >= 400:
            return reply.status_code
        if control.message:
            return reply.json().get("error")
        said = reply.wsgi_request._messages._queued_messages
        return [message.message for message in said if message.level == ERROR]

    def _show(self, page, url):
        assert page.status_code < 500
        self.page = page
        self.url = urljoin(url, page.redirect_chain[-1][0]) if page.redirect_chain else url
        self.controls = Controls(self.url, page.text, self.typed).found
        self.state = None
        if first := re.search('id="first-state"[^>]*>(.*?)</script>', page.text):
            self.state = json.loads(first[1])
            self.controls += self._messages(self.state)
        return self

    def _messages(self, state):
        offers = {
            "answer": state["pair"] and {"pair": state["pair"]["id"], "choice": "left"},
            "undo": state["undo"] and {"pair": state["undo"]},
            "finish": state["can_finish"] and {"id": 1},
        }
        return [
            Control(action.capitalize(), self.url, message={"action": action, **details})
            for action, details in offers.items()
            if details
        ]
