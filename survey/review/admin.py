"""Studies in the admin. A superuser who is not an owner sees nothing of one."""

from django.contrib import admin
from django.urls import URLPattern, path

from mlpie.runs.admin import OwnRecords
from survey.models import Study
from survey.review.records import Records
from survey.review.views import jobs, overview, people
from survey.review.views.common import View, for_owners

PAGES: dict[str, tuple[View, str]] = {
    "change/": (overview.now, "review_live"),
    "people/": (people.people, "review_people"),
    "people/<slug:code>/": (people.person, "review_person"),
    "people/<slug:code>/withdraw/": (people.withdraw, "review_withdraw"),
    "results/": (overview.results, "review_results"),
    "taste/": (jobs.taste, "review_taste"),
    "export/": (jobs.export, "review_export"),
    "export/file/": (jobs.download, "review_download"),
    "log/": (people.log, "review_log"),
}


@admin.register(Study)
class StudyAdmin(OwnRecords):
    """The list is the admin's own. In place of its form, a study has the review's pages."""

    owner_lookup = "owners"
    list_display = ["title", "status", "joined", "completed", "quota", "opened_at"]
    list_filter = ["status"]
    search_fields = ["title"]
    ordering = ["-created_at"]
    fields = ["title"]

    def get_urls(self) -> list[URLPattern]:
        guard = self.admin_site.admin_view
        pages = [
            path(f"<uuid:study_id>/{route}", guard(for_owners(view)), name=name)
            for route, (view, name) in PAGES.items()
        ]
        return pages + super().get_urls()

    def joined(self, study: Study) -> int:
        return Records(study).people().count()

    def completed(self, study: Study) -> int:
        return Records(study).statuses()["completed"]
