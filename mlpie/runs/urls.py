from django.urls import path

from mlpie.runs.views import controls, result, steering, tastes

urlpatterns = [
    path("runs/<uuid:run_id>/", result.result, name="result"),
    path("runs/<uuid:run_id>/models/<slug:key>/<slug:form>/", result.download, name="download"),
    path("runs/<uuid:run_id>/formula/", controls.add_formula, name="add-formula"),
    path("runs/<uuid:run_id>/delete/", controls.delete, name="run-delete"),
    path("runs/<uuid:run_id>/control/<slug:action>/", controls.control, name="control"),
    path("runs/<uuid:run_id>/limit/", steering.limit, name="set-limit"),
    path("runs/<uuid:run_id>/trait/", steering.correct_trait, name="correct-trait"),
    path("runs/<uuid:run_id>/finalist/", steering.choose_finalist, name="choose-finalist"),
    path("runs/<uuid:run_id>/undo/", steering.undo_step, name="undo-step"),
    path("tastes/", tastes.tastes, name="tastes"),
    path("tastes/import/", tastes.import_file, name="taste-import"),
    path("tastes/pool/", tastes.pool, name="taste-pool"),
    path("tastes/<uuid:taste_id>/", tastes.export, name="taste-export"),
    path("tastes/<uuid:taste_id>/delete/", tastes.delete, name="taste-delete"),
]
