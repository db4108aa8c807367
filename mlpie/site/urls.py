from django.conf import settings
from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import Group, User
from django.contrib.auth.views import LogoutView
from django.urls import include, path
from django.views.generic import RedirectView

from mlpie.site.accounts import AccountAdmin, SetPassword
from mlpie.site.health import health
from mlpie.site.signin import SignIn, sign_in_by_link

admin.site.site_header = admin.site.site_title = "ML-PIE"
admin.site.index_title = "Review"
admin.site.unregister([Group, User])
admin.site.register(User, AccountAdmin)
to_sign_in = login_not_required(RedirectView.as_view(pattern_name="sign-in", query_string=True))

urlpatterns = [
    path("sign-in/", SignIn.as_view(), name="sign-in"),
    path("sign-in/<str:token>/", sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", SetPassword.as_view(), name="password"),
    path("health/", health, name="health"),
    path("health/<slug:part>/", health),
    # The admin's own two forms would take guesses without a limit.
    path("admin/login/", to_sign_in),
    path("admin/password_change/", RedirectView.as_view(pattern_name="password")),
    path("admin/", admin.site.urls),
    path("", include("survey.urls")),
    path("", include("mlpie.runs.urls")),
    *(path("", include(f"{problem}.urls")) for problem in settings.PROBLEMS),
]
