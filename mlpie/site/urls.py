from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from mlpie.site.signin import sign_in_by_link

admin.site.site_header = admin.site.site_title = "ML-PIE"
admin.site.index_title = "Review"

urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="sign_in.html"), name="sign-in"),
    path("sign-in/<str:token>/", sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("admin/", admin.site.urls),
    path("", include("survey.urls")),
    path("", include("mlpie.runs.urls")),
]
