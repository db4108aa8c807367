"""The form for a robot that takes a table's place in a study."""

from dataclasses import replace
from typing import Any

from django import forms

from mlpie.control.presets import presets
from mlpie.control.spec import Spec
from mlpie.problems.robots.jobs import FEATURED
from mlpie.problems.robots.spec import RobotSpec
from mlpie.runs.models import Setup
from survey.design.forms import KEEP, PartForm
from survey.models import Study, StudyPart
from survey.models.study import between

USUAL_EVALUATIONS = 4000
MOST_EVALUATIONS = 100_000
LATEST_JOBS = 30
INTRODUCTION = """\
A soft robot is made of square cells, called voxels. Each voxel senses how it and its neighbours \
are moving, and a formula tells it when to stretch and when to shrink. With the right formula, \
the robot walks."""


def new_robot(study: Study) -> StudyPart:
    """Not yet saved."""
    search = replace(presets()[FEATURED[0]].spec, evaluations=USUAL_EVALUATIONS)
    about = {"name": "A walking robot", "introduction": INTRODUCTION}
    return StudyPart(study=study, problem="robot", spec=_spec(search), **about)


def _spec(search: Spec) -> dict[str, Any]:
    return {"search": search.to_json(), "gpu": False}


class RobotForm(PartForm):
    search = forms.ChoiceField(
        label="Robot and search",
        help_text="For another task, body or brain, first start a job with it under Robots. Its "
        "settings are copied.",
    )
    evaluations = forms.IntegerField(
        label="Controllers to try",
        validators=between(100, MOST_EVALUATIONS),
        help_text="For each person. More makes participants wait longer.",
    )

    def __init__(self, user: Any, table: StudyPart, data: Any) -> None:
        present = RobotSpec.from_json(table.spec).search
        super().__init__(user, table, data, initial={"evaluations": present.evaluations})
        self.searches = {KEEP: ("As it is", present)} if table.pk else {}
        self.searches |= {name: (presets()[name].title, presets()[name].spec) for name in FEATURED}
        for job in user.jobs.all()[:LATEST_JOBS]:
            spec = Setup.objects.filter(run__job=job).values_list("spec", flat=True).first()
            if spec and (search := RobotSpec.from_json(spec["task"]).search).readable:
                self.searches[str(job.pk)] = (f"{job.title} (your job)", search)
        field = self.fields["search"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(key, label) for key, (label, _) in self.searches.items()]

    def clean(self) -> None:
        if not self.errors:
            _, search = self.searches[self.cleaned_data["search"]]
            evaluations = self.cleaned_data["evaluations"]
            self.instance.spec = _spec(replace(search, evaluations=evaluations))
