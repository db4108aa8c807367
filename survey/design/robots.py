"""The form for a robot that takes a table's place in a study."""

from dataclasses import replace
from typing import Any

from django import forms

from mlpie.control.presets import presets
from mlpie.problems.robots.jobs import FEATURED
from mlpie.problems.robots.spec import RobotSpec
from mlpie.runs.models import Setup
from survey.design.forms import KEEP, Lines, unique_name
from survey.models import Study, StudyTable
from survey.models.study import between

USUAL_EVALUATIONS = 4000
LATEST_JOBS = 30
INTRODUCTION = """\
A soft robot is made of square cells, called voxels. Each voxel senses how it and its neighbours \
are moving, and a formula tells it when to stretch and when to shrink. With the right formula, \
the robot walks."""


def new_robot(study: Study) -> StudyTable:
    """Not yet saved."""
    search = replace(presets()[FEATURED[0]].spec, evaluations=USUAL_EVALUATIONS)
    return StudyTable(
        study=study, robot=search.to_json(), name="A walking robot", introduction=INTRODUCTION
    )


class RobotForm(forms.ModelForm):
    search = forms.ChoiceField(
        label="Robot and search",
        help_text="For another task, body or brain, first start a job with it under Robots. Its "
        "settings are copied.",
    )
    evaluations = forms.IntegerField(
        label="Controllers to try",
        validators=between(100, 100_000),
        help_text="For each person. More makes participants wait longer.",
    )

    class Meta:
        model = StudyTable
        fields = ("name", "introduction")
        field_classes = {"introduction": Lines}
        widgets = {"introduction": forms.Textarea({"rows": 4})}
        help_texts = {"introduction": "What participants read before this robot's pairs."}

    def __init__(self, user: Any, table: StudyTable, data: Any) -> None:
        present = table.robot_spec.search
        super().__init__(data, instance=table, initial={"evaluations": present.evaluations})
        self.searches = {KEEP: ("As it is", present)} if table.pk else {}
        self.searches |= {name: (presets()[name].title, presets()[name].spec) for name in FEATURED}
        for job in user.jobs.all()[:LATEST_JOBS]:
            spec = Setup.objects.filter(run__job=job).values_list("spec", flat=True).first()
            if spec and (search := RobotSpec.from_json(spec["task"]).search).readable:
                self.searches[str(job.pk)] = (f"{job.title} (your job)", search)
        field = self.fields["search"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(key, label) for key, (label, _) in self.searches.items()]

    def clean_name(self) -> str:
        return unique_name(self, self.instance.study.tables)

    def clean(self) -> None:
        if not self.errors:
            _, search = self.searches[self.cleaned_data["search"]]
            evaluations = self.cleaned_data["evaluations"]
            self.instance.robot = replace(search, evaluations=evaluations).to_json()
