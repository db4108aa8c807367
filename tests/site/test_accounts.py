import os
import re
import subprocess
import sys

import pytest
from django.contrib.auth.models import User
from django.test import Client

from mlpie.cli import main
from mlpie.site.signin import GUESSES, link_path, owner

FIRST, SECOND = "seven quiet formulas", "another long phrase"


def set_password(client, new, **more):
    return client.post("/password/", {"new_password1": new, "new_password2": new, **more})


@pytest.fixture
def bob(signed_in):
    signed_in.post("/admin/auth/user/add/", {"username": "bob", "is_superuser": "on"})
    return User.objects.get(username="bob")


def test_an_invited_researcher_chooses_a_password_which_ends_the_link(signed_in, client):
    page = signed_in.post("/admin/auth/user/add/", {"username": "bob"}, follow=True)
    link = re.search(r">(http\S+)</code>", page.text)[1]
    assert client.get(link).url == "/password/"
    assert "too short" in set_password(client, "few letters").text
    assert set_password(client, FIRST).url == "/"
    assert client.get("/admin/").status_code == 200
    assert Client().login(username="bob", password=FIRST)
    assert Client().get(link).url == "/sign-in/"


def test_a_researcher_reviews_but_manages_no_accounts(bob, client):
    assert bob.is_staff and not bob.get_all_permissions() and not bob.has_usable_password()
    client.force_login(bob)
    assert client.get("/admin/runs/run/").status_code == 200
    for page in ("", "add/", f"{owner().pk}/change/", f"{owner().pk}/history/"):
        assert client.get(f"/admin/auth/user/{page}").status_code == 403


def test_no_account_is_deleted_and_the_owner_stays(signed_in, bob):
    assert signed_in.post(f"/admin/auth/user/{bob.pk}/delete/", {"post": "yes"}).status_code == 403
    for user in (owner(), bob):
        signed_in.post(f"/admin/auth/user/{user.pk}/change/", {"username": f"new{user.pk}"})
    assert list(User.objects.filter(is_active=False)) == [bob]
    assert User.objects.filter(username="owner").exists()


def test_a_new_password_needs_the_old_one_or_a_fresh_link(bob, client):
    client.get(link_path(bob))
    set_password(client, FIRST)
    assert client.get("/admin/password_change/").url == "/password/"
    for _ in range(GUESSES.amount):
        assert set_password(client, SECOND, old_password="wrong").status_code == 200
    assert set_password(client, SECOND, old_password=FIRST).status_code == 429
    bob.refresh_from_db()
    client.get(link_path(bob))
    assert set_password(client, SECOND).url == "/"


def test_the_command(home, capsys, client):
    (home / "address").write_text("http://testserver")
    assert main(["account", "add", "bob"]) == 0
    assert client.get(capsys.readouterr().out.strip()).url == "/password/"
    assert main(["account", "disable", "bob"]) == main(["account", "list"]) == 0
    assert capsys.readouterr().out == "bob (disabled)\nowner\n"
    assert client.get("/").url.startswith("/sign-in/")
    for wrong in (["add", "bob"], ["add", "a b"], ["disable", "owner"], ["enable", "eve"]):
        assert main(["account", *wrong]) == 2
        assert capsys.readouterr().err.count("\n") == 1


def test_a_link_names_a_server_that_runs(home, capsys):
    owner()
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as ended:
        pass
    (home / "address").write_text(f"http://first {os.getpid()}\nhttp://second {ended.pid}")
    assert main(["link"]) == 0
    assert capsys.readouterr().out.startswith("http://first/sign-in/")
