from django.urls import path

from survey.comparison.consumer import ComparisonConsumer
from survey.comparison.views import compare

urlpatterns = [
    path("runs/<uuid:run_id>/compare/", compare, name="compare"),
]

websocket_urlpatterns = [
    path("ws/runs/<uuid:run_id>/compare/", ComparisonConsumer.as_asgi()),
]
