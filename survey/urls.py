from django.urls import path

from survey.comparison.consumer import ComparisonConsumer
from survey.comparison.views import compare
from survey.design import editing, preview
from survey.design import views as design
from survey.taking import views as taking
from survey.taking.entrance import entrance
from survey.taking.steps.practice import Practice
from survey.taking.steps.comparisons import BlindSurvey, Comparisons

STUDY = "studies/<uuid:study_id>/"
PREVIEW = f"{STUDY}preview/<int:number>/"
TAKE = "take/<uuid:token>/"
# A participant's pages of pairs, by the name of their URL and template.
PAIRS = {
    "practice": (f"{TAKE}practice/", Practice),
    "comparing": (f"{TAKE}<int:position>/pairs/", Comparisons),
    "survey": (f"{TAKE}<int:position>/last-pairs/", BlindSurvey),
}

urlpatterns = [
    *(
        path(
            route,
            taking.pairs,
            {"dialogue_class": dialogue, "template": f"studies/take/{name}.html"},
            name=name,
        )
        for name, (route, dialogue) in PAIRS.items()
    ),
    path(TAKE, taking.take, name="take"),
    path(f"{TAKE}withdraw/", taking.withdraw, name="withdraw"),
    path("join/<slug:key>/", entrance, name="join"),
    path("runs/<uuid:run_id>/compare/", compare, name="compare"),
    path("studies/", design.studies, name="studies"),
    path(STUDY, design.overview, name="study"),
    path(f"{STUDY}act/", design.act, name="study-act"),
    path(f"{STUDY}delete/", design.delete, name="study-delete"),
    path(f"{STUDY}edit/", editing.edit_study, name="study-edit"),
    path(PREVIEW, preview.preview, name="study-preview"),
    path(f"{STUDY}tables/choose/", editing.choose_table, name="study-choose-table"),
    path(f"{STUDY}<slug:kind>/new/", editing.edit_part, name="study-add"),
    path(f"{STUDY}<slug:kind>/<int:part_id>/", editing.edit_part, name="study-part"),
    path(f"{STUDY}<slug:kind>/<int:part_id>/remove/", editing.remove_part, name="study-remove"),
]

websocket_urlpatterns = [
    path("ws/runs/<uuid:run_id>/compare/", ComparisonConsumer.as_asgi()),
    *(
        path(f"ws/{route}", ComparisonConsumer.as_asgi(dialogue_class=dialogue))
        for route, dialogue in [*PAIRS.values(), (PREVIEW, preview.PreviewPairs)]
    ),
]
