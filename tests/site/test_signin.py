import time

import pytest
from django.test import Client

from mlpie.runs.throttle import network_of
from mlpie.site.signin import ATTEMPTS, BAD_LINKS, GUESSES, LINK_LIFETIME, link_path, owner

PASSWORD = "seven quiet formulas"


@pytest.fixture
def bob(django_user_model):
    return django_user_model.objects.create_user("bob", password=PASSWORD, is_staff=True)


def sign_in(password=PASSWORD, name="bob", address="192.0.2.1", client=None):
    form = {"username": name, "password": password}
    return (client or Client()).post("/sign-in/", form, REMOTE_ADDR=address)


def use_up_guesses(**options):
    for _ in range(GUESSES.amount):
        assert sign_in("wrong", **options).status_code == 200


def test_past_the_limit_even_the_right_guess_is_refused(bob):
    use_up_guesses()
    for name in ("bob", " bob ", "ｂｏｂ"):  # The form reads all three as one.
        refusal = sign_in(name=name)
        assert refusal.status_code == 429 and 0 < int(refusal["Retry-After"]) <= GUESSES.seconds


def test_a_stranger_cannot_lock_a_researcher_out(bob):
    own_browser = Client()
    sign_in(client=own_browser)
    own_browser.post("/sign-out/")
    use_up_guesses()
    network = network_of(sign_in(name="nobody").wsgi_request)
    while not ATTEMPTS.take(network):
        pass
    assert sign_in(name="anybody").status_code == 429
    for number in range(BAD_LINKS.amount + 1):
        last = Client().get(f"/sign-in/{number}/", REMOTE_ADDR="192.0.2.1")
    assert last.status_code == 429

    assert sign_in(client=own_browser).url == "/"
    assert sign_in(address="192.0.2.2").url == "/"
    assert Client().get(link_path(bob), REMOTE_ADDR="192.0.2.1").url == "/"


def test_a_known_browser_gains_no_guesses_at_another_account_or_without_limit(bob, alice):
    browser = Client()
    browser.get(link_path(alice))
    use_up_guesses()
    assert sign_in(client=browser).status_code == 429
    use_up_guesses(name="alice", client=browser)
    assert sign_in("wrong", name="alice", client=browser).status_code == 429


def test_a_class_of_200_signs_in_from_one_address(bob):
    browser = Client()
    for _ in range(200):
        browser.cookies.clear()
        assert sign_in(client=browser).status_code == 302


def test_the_admin_has_no_sign_in_form_of_its_own(bob, client):
    chain = client.get("/admin/", follow=True).redirect_chain
    assert chain[-1][0] == "/sign-in/?next=%2Fadmin%2F"
    client.post("/admin/login/", {"username": "bob", "password": PASSWORD})
    assert "_auth_user_id" not in client.session


def test_a_link_ends_with_age_or_with_the_account(db, bob, monkeypatch):
    owners, bobs = link_path(owner()), link_path(bob)
    assert Client().get(owners).url == "/"
    bob.is_active = False
    bob.save()
    assert Client().get(bobs).url == "/sign-in/"
    later = time.time() + LINK_LIFETIME.total_seconds() + 5
    monkeypatch.setattr(time, "time", lambda: later)
    assert Client().get(owners).url == "/sign-in/"


def test_the_link_on_a_browser_s_command_line_works_once(db):
    link, lasting, browser = link_path(owner(), once=True), link_path(owner()), Client()
    assert [browser.get(link).url, browser.get(link).url] == ["/", "/"]
    assert [Client().get(link).url, Client().get(lasting).url] == ["/sign-in/", "/"]
