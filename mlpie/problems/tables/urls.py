from django.urls import path

from mlpie.problems.tables import editing, promises, results, views

urlpatterns = [
    path("", views.home, name="home"),
    path("tables/", views.add_table, name="add-table"),
    path("tables/examples/<slug:key>.csv", views.download_example, name="example-file"),
    path("tables/<uuid:dataset_id>/", views.table, name="dataset"),
    path("tables/<uuid:dataset_id>/advice/", views.advice, name="advice"),
    path("starting/<uuid:task_id>/", views.starting, name="starting"),
    path("tables/<uuid:dataset_id>/read/", views.read_again, name="read-again"),
    path("tables/<uuid:dataset_id>/delete/", views.delete_table, name="dataset-delete"),
    path("runs/<uuid:run_id>/cases/<slug:key>/", results.case, name="case"),
    path("runs/<uuid:run_id>/refits/<slug:key>/", results.refit, name="refit"),
    path("runs/<uuid:run_id>/reports/<slug:key>/", results.report, name="report"),
    path("runs/<uuid:run_id>/reports/<slug:key>/file/", results.report_file, name="report-file"),
    path("runs/<uuid:run_id>/editing/<slug:key>/", editing.editing, name="editing"),
    path("runs/<uuid:run_id>/edit/", editing.edit, name="edit"),
    path("runs/<uuid:run_id>/direction/", promises.promise_direction, name="promise-direction"),
    path("runs/<uuid:run_id>/bounds/", promises.promise_bounds, name="promise-bounds"),
    path("runs/<uuid:run_id>/predict/", views.predict, name="predict"),
    path("predictions/<uuid:task_id>/", views.predictions, name="predictions"),
    path("predictions/<uuid:task_id>/file/", views.download_predictions, name="predictions-file"),
]
