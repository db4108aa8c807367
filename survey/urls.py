from django.urls import path

from survey.comparison.consumer import ComparisonConsumer
from survey.comparison.views import compare
from survey.design import editing, preview
from survey.design import views as design
from survey.taking import public
from survey.taking import views as taking
from survey.taking.entrance import entrance
from survey.taking.flow import FLOW
from survey.taking.steps.base import PairsStep

STUDY = "studies/<uuid:study_id>/"
PREVIEW = f"{STUDY}preview/<int:number>/"
TAKE = f"{public.TAKE}<uuid:token>/"
PAIRS = [step for step in FLOW if isinstance(step, PairsStep)]

urlpatterns = [
    *(
        path(
            TAKE + step.path,
            public.participant_page(compare),
            {"dialogue_class": step.dialogue, "template": f"studies/take/{step.name}.html"},
            name=step.name,
        )
        for step in PAIRS
    ),
    path(TAKE, taking.take, name="take"),
    path(f"{TAKE}withdraw/", taking.withdraw, name="withdraw"),
    path(f"{public.JOIN}<slug:key>/", entrance, name="join"),
    path("runs/<uuid:run_id>/compare/", compare, name="compare"),
    path("studies/", design.studies, name="studies"),
    path(STUDY, design.overview, name="study"),
    path(f"{STUDY}act/", design.act, name="study-act"),
    path(f"{STUDY}delete/", design.delete, name="study-delete"),
    path(f"{STUDY}edit/", editing.edit_study, name="study-edit"),
    path(f"{STUDY}texts/", editing.edit_study, {"name": "texts"}, name="study-texts"),
    path(f"{STUDY}protocol/", design.protocol, name="study-protocol"),
    path("studies/import/", design.import_study, name="study-import"),
    path(PREVIEW, preview.preview, name="study-preview"),
    path(f"{STUDY}parts/choose/", editing.choose_table, name="study-choose-table"),
    path(f"{STUDY}<slug:kind>/new/", editing.edit_part, name="study-add"),
    path(f"{STUDY}<slug:kind>/<int:part_id>/", editing.edit_part, name="study-part"),
    path(f"{STUDY}<slug:kind>/<int:part_id>/remove/", editing.remove_part, name="study-remove"),
]

websocket_urlpatterns = [
    path("ws/runs/<uuid:run_id>/compare/", ComparisonConsumer.as_asgi()),
    *(
        path(f"ws/{TAKE}{step.path}", ComparisonConsumer.as_asgi(dialogue_class=step.dialogue))
        for step in PAIRS
    ),
    path(f"ws/{PREVIEW}", ComparisonConsumer.as_asgi(dialogue_class=preview.PreviewPairs)),
]
