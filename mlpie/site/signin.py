"""Signing in with a link that the command line prints."""

from datetime import timedelta

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_GET

OWNER = "owner"
LINK_LIFETIME = timedelta(hours=12)
_SALT = "mlpie.sign-in"


def owner() -> User:
    """The account of whoever runs the server. It has no password until they set one."""
    return User.objects.filter(username=OWNER).first() or User.objects.create_superuser(OWNER)


def link_path(user: User) -> str:
    """A path that signs ``user`` in until it expires or their password changes."""
    token = signing.dumps([user.pk, user.get_session_auth_hash()[:16]], salt=_SALT)
    return reverse("sign-in-link", args=[token])


def _user_of(token: str) -> User | None:
    try:
        pk, stamp = signing.loads(token, salt=_SALT, max_age=LINK_LIFETIME)
    except signing.BadSignature:
        return None
    user = User.objects.filter(pk=pk, is_active=True).first()
    valid = user and constant_time_compare(stamp, user.get_session_auth_hash()[:16])
    return user if valid else None


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    user = _user_of(token)
    if user is None:
        messages.error(request, "That sign-in link has expired, or was not copied whole.")
        return redirect("sign-in")
    login(request, user)
    return redirect("home")
