"""Tables, runs and answers in the admin. Everyone sees their own, and the record is read-only."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html

from mlpie.runs.models import Answer, Checkpoint, Dataset, Run
from mlpie.runs.templatetags.formulas import score, stored_mathml


class OwnRecords(admin.ModelAdmin):
    """Rows are deleted on their own pages, where the consequences are explained."""

    owner_lookup = "owner"

    class Media:
        css = {"all": ["css/formulas.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(**{self.owner_lookup: request.user})

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_module_permission = has_view_permission
    has_change_permission = has_delete_permission = has_add_permission


@admin.register(Dataset)
class DatasetAdmin(OwnRecords):
    list_display = ["title", "rows", "created_at"]
    fields = ["title", "filename", "rows", "created_at", "options", "meanings"]
    search_fields = ["title"]


@admin.register(Run)
class RunAdmin(OwnRecords):
    list_display = ["title", "status", "answered", "evaluations", "created_at"]
    list_filter = ["status"]
    search_fields = ["title"]
    fields = [
        "title",
        "dataset",
        "status",
        "error",
        "created_at",
        "answer_list",
        "evaluations",
        "budget",
        "front",
        "specification",
    ]

    @admin.display(description="Answers")
    def answer_list(self, run: Run) -> str:
        url = reverse("admin:runs_answer_changelist", query={"run__id__exact": run.pk})
        return format_html('<a href="{}">{}</a>', url, run.answered)

    def front(self, run: Run) -> str:
        checkpoint = Checkpoint.objects.defer("state").filter(run=run).first()
        context = {"front": checkpoint.front if checkpoint else [], "problem": run.problem}
        return render_to_string("runs/admin_front.html", context)

    def specification(self, run: Run) -> str:
        spec = run.setup.spec
        prior = spec["estimator"]["prior"] and "a saved taste"
        return str({**spec, "estimator": {**spec["estimator"], "prior": prior}})


@admin.register(Answer)
class AnswerAdmin(OwnRecords):
    owner_lookup = "run__owner"
    list_display = shown = ("pair", "run", "choice", "left", "right", "prediction", "retracted_at")
    list_filter = ["choice"]
    list_select_related = ["run", "pair"]
    fields = [*shown, "created_at", "think_ms", "wait_ms", "blurs"]

    def left(self, answer: Answer) -> str:
        return stored_mathml(answer.pair.left)

    def right(self, answer: Answer) -> str:
        return stored_mathml(answer.pair.right)

    @admin.display(description="Predicted for left")
    def prediction(self, answer: Answer) -> str:
        return score(answer.pair.prediction)
