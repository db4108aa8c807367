from django.urls import include, path

from mlpie.problems.robots import bodies, jobs, results, worlds

pages = [
    path("", jobs.robots, name="robots"),
    path("new/", jobs.new_job, name="new-job"),
    path("new/estimate/", jobs.estimate, name="job-estimate"),
    path("body/read/", bodies.read_body, name="read-body"),
    path("body/write/", bodies.write_body, name="write-body"),
    path("world/read/", worlds.read_world, name="read-world"),
    path("compare/", results.compare, name="compare-jobs"),
    path("compare/file/", results.curves_file, name="jobs-file"),
    path("analyse/", results.analyse, name="analyse-jobs"),
    path("jobs/<uuid:job_id>/", results.job, name="job"),
    path("jobs/<uuid:job_id>/control/<slug:action>/", jobs.control, name="job-control"),
    path("jobs/<uuid:job_id>/repeat/", jobs.repeat, name="job-repeat"),
    path("jobs/<uuid:job_id>/delete/", jobs.delete, name="job-delete"),
    path("runs/<uuid:run_id>/recordings/<slug:key>/", results.recording, name="recording"),
    path("runs/<uuid:run_id>/archives/", results.archives, name="archives"),
    path(
        "runs/<uuid:run_id>/analyses/<uuid:task_id>.png",
        results.analysis_picture,
        name="analysis-picture",
    ),
    path("runs/<uuid:run_id>/cell/", results.choose_cell, name="choose-cell"),
    path("runs/<uuid:run_id>/tests/<slug:kind>/", results.test, name="robot-test"),
    path("runs/<uuid:run_id>/stop/<slug:work>/", results.stop, name="robot-stop"),
    path("jobs/<uuid:job_id>/stop-analyses/", results.stop_analyses, name="stop-analyses"),
    path("runs/<uuid:run_id>/distil/<slug:key>/", results.distil, name="distil"),
]
urlpatterns = [path("robots/", include(pages))]
