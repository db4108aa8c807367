from django.urls import include, path

from mlpie.problems.tables import views as tables
from mlpie.runs.views import controls, result, tastes

urlpatterns = [
    path("", tables.home, name="home"),
    path("tables/", tables.add_table, name="add-table"),
    path("tables/<uuid:dataset_id>/", tables.table, name="dataset"),
    path("tables/<uuid:dataset_id>/read/", tables.read_again, name="read-again"),
    path("tables/<uuid:dataset_id>/delete/", tables.delete_table, name="dataset-delete"),
    path("runs/<uuid:run_id>/", result.result, name="result"),
    path("runs/<uuid:run_id>/models/<slug:key>/<slug:form>/", result.download, name="download"),
    path("runs/<uuid:run_id>/formula/", controls.add_formula, name="add-formula"),
    path("runs/<uuid:run_id>/predict/", tables.predict, name="predict"),
    path("runs/<uuid:run_id>/delete/", controls.delete, name="run-delete"),
    path("runs/<uuid:run_id>/control/<slug:action>/", controls.control, name="control"),
    path("predictions/<uuid:chore_id>/", tables.predictions, name="predictions"),
    path("predictions/<uuid:chore_id>/file/", tables.download_predictions, name="predictions-file"),
    path("robots/", include("mlpie.problems.robots.urls")),
    path("tastes/", tastes.tastes, name="tastes"),
    path("tastes/import/", tastes.import_file, name="taste-import"),
    path("tastes/pool/", tastes.pool, name="taste-pool"),
    path("tastes/<uuid:taste_id>/", tastes.export, name="taste-export"),
    path("tastes/<uuid:taste_id>/delete/", tastes.delete, name="taste-delete"),
]
