"""Signing in, with a password or with a link that the command line prints."""

import secrets
import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User, update_last_login
from django.contrib.auth.views import LoginView
from django.core import signing
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_GET

from mlpie.runs.throttle import RateLimit, network_of, too_many

OWNER = "owner"
LINK_LIFETIME = timedelta(hours=12)
LINK_OPENED = "link_opened"  # In the session: when, in seconds since the epoch.
BROWSER_COOKIE = "known-browser"
_SALT = "mlpie.sign-in"

GUESSES = RateLimit("guess", 10, 900)  # At one account, from one network or known browser.
ATTEMPTS = RateLimit("sign-in", 400, 600)  # From one network, which may be a class of 200.
BAD_LINKS = RateLimit("link", 30, 600)


def owner() -> User:
    """The account of whoever runs the server. It has no password until they set one."""
    return User.objects.filter(username=OWNER).first() or User.objects.create_superuser(OWNER)


def link_path(user: User, once: bool = False) -> str:
    """A path that signs ``user`` in until it expires or their password changes.

    With ``once``, it also ends as soon as they sign in.
    """
    claims = [user.pk, user.get_session_auth_hash()[:16], *[str(user.last_login)] * once]
    return reverse("sign-in-link", args=[signing.dumps(claims, salt=_SALT)])


def _user_of(token: str, present: Any) -> User | None:
    """A link for one use is used up here. The ``present`` user's browser may open it again."""
    try:
        pk, stamp, *last_login = signing.loads(token, salt=_SALT, max_age=LINK_LIFETIME)
    except signing.BadSignature:
        return None
    with transaction.atomic():
        user = User.objects.select_for_update().filter(pk=pk, is_active=True).first()
        if not user or not constant_time_compare(stamp, user.get_session_auth_hash()[:16]):
            return None
        if last_login not in ([], [str(user.last_login)]) and user != present:
            return None
        update_last_login(User, user)
    return user


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    user = _user_of(token, request.user)
    if user is None:  # Only these count, so that nobody can use up another's way in.
        if wait := BAD_LINKS.take(network_of(request)):
            return too_many(request, wait)
        messages.error(
            request, "That sign-in link has expired, has been used, or was not copied whole."
        )
        return redirect("sign-in")
    login(request, user)
    request.session[LINK_OPENED] = time.time()
    invited = user.username != OWNER and not user.has_usable_password()
    return _remember_browser(redirect("password" if invited else "home"), user.username)


class SignIn(LoginView):
    """The password form.

    Guesses are never counted for an account as a whole, or a stranger could lock it. A browser
    that has signed in to the account before has a count of its own, so that not even a stranger
    on the same network can.
    """

    template_name = "sign_in.html"

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.get_form()
        name = str(form.fields["username"].to_python(request.POST.get("username")))
        browser = request.get_signed_cookie(BROWSER_COOKIE, None, salt=_SALT + name)
        network = network_of(request)
        wait = GUESSES.take(name, browser or network) or (not browser and ATTEMPTS.take(network))
        if wait:
            return too_many(request, wait)
        if not form.is_valid():
            return self.form_invalid(form)
        GUESSES.forget(name, browser or network)
        return _remember_browser(self.form_valid(form), name)


def _remember_browser(response: HttpResponse, name: str) -> HttpResponse:
    response.set_signed_cookie(
        BROWSER_COOKIE,
        secrets.token_hex(16),
        salt=_SALT + name,
        max_age=timedelta(days=365),
        path=reverse("sign-in"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response
