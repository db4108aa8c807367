"""Researchers' accounts: the owner's page for them, and the page that sets one's password."""

import time
from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.views import PasswordChangeView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse_lazy
from django.utils.html import format_html

from mlpie.runs.throttle import too_many
from mlpie.site.signin import GUESSES, LINK_OPENED, OWNER, link_path

RESET_SECONDS = 3600


def enrol(user: User) -> None:
    """Save a new researcher, who may review their own records and has no other permission."""
    user.is_staff = True
    user.set_unusable_password()
    user.save()


class AccountAdmin(admin.ModelAdmin):
    """An account is switched off and never deleted, since its tables and studies would go too."""

    list_display = ["username", "email", "is_active", "last_login"]
    search_fields = ["username", "email"]
    ordering = ["username"]

    def get_fields(self, request: HttpRequest, obj: User | None = None) -> list[Any]:
        later = ["is_active", "last_login", "sign_in_link"] if obj else []
        return ["username", "email", *later]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        kept = ["username", "is_active"] if obj and obj.username == OWNER else []
        return ["last_login", "sign_in_link", *kept]

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        user = super().get_object(request, object_id, from_field)
        if user:  # A read-only field is not given the request.
            user.link = request.build_absolute_uri(link_path(user))
        return user

    @admin.display(description="Sign-in link")
    def sign_in_link(self, user: Any) -> str:
        if not user.is_active:
            return "None, as the account is not active."
        return format_html(
            '<code style="word-break: break-all; user-select: all">{}</code><br>'
            "Send it to this person alone. It lets them choose a password, "
            "and works for 12 hours or until they do.",
            user.link,
        )

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if change:
            obj.save()
        else:
            enrol(obj)

    def response_post_save_add(self, request: HttpRequest, obj: User) -> Any:
        return redirect("admin:auth_user_change", obj.pk)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False


class SetPassword(PasswordChangeView):
    """Asks for the old password, unless there is none or a link has just been opened."""

    template_name = "password.html"
    success_url = reverse_lazy("home")

    def get_form_class(self) -> Any:
        by_link = time.time() - self.request.session.get(LINK_OPENED, 0) < RESET_SECONDS
        has_one = self.request.user.has_usable_password()  # type: ignore[union-attr]
        return PasswordChangeForm if has_one and not by_link else SetPasswordForm

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        guessing = self.get_form_class() is PasswordChangeForm
        if guessing and (wait := GUESSES.take("old password", request.user.pk)):
            return too_many(request, wait)
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        self.request.session.pop(LINK_OPENED, None)
        messages.success(self.request, "Your password is set.")
        return super().form_valid(form)
