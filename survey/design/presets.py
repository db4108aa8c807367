"""What a new study starts from."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction

from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.tables import uploads
from mlpie.problems.tables.spec import TableSpec
from mlpie.regression.examples import EXAMPLES
from mlpie.regression.settings import SearchSettings
from mlpie.runs.models import Dataset
from survey.models import Study, StudyPart
from survey.models.parts import USUAL_BUDGETS

INSTRUCTIONS = """\
You will see two formulas at a time. Choose the one that you find easier to understand. You need \
not work out whether either is correct: only your own impression counts.

A short practice comes first. If a pair tells you which side to choose, please do so: it checks \
that you are reading."""

CONSENT = """\
This study asks which mathematical formulas people find easy to understand. Taking part is \
voluntary.

We store your choices, how long each takes, how often you leave the page, your answers to any \
background questions, and the id from the site that sent you, if there is one. We store neither \
your name nor your IP address. Results are reported under a random code.

You can stop at any time. The link "Withdraw" on every page deletes all of that from this server, \
also after you have finished."""


@dataclass(frozen=True)
class StudyTemplate:
    label: str
    description: str
    example: str
    condition: str
    estimator: str
    search: str
    fields: dict[str, Any] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)
    advice: str = ""

    def create(self, owner: Any) -> Study:
        dataset = uploads.example(owner, self.example)
        with transaction.atomic():
            study = Study.objects.create(
                title="Which formulas are easy to understand?",
                instructions=INSTRUCTIONS,
                consent=CONSENT,
                completion_code=secrets.token_hex(4).upper(),
                **self.fields,
            )
            study.owners.add(owner)
            new_table(study, dataset).save()
            study.conditions.create(
                name=self.condition,
                estimator=EstimatorSettings(self.estimator).to_json(),
                search=SearchSettings(self.search).to_json(),
                budget=USUAL_BUDGETS[self.search],
            )
            for text, options in self.questions.items():
                study.questions.create(text=text, options=options)
        return study


PRESETS = {
    "short": StudyTemplate(
        label="A short study",
        description=(
            "About five minutes for each person: one table of cars, 20 to 30 pairs with a few "
            "checks, and the blind survey. It uses ML-PIE's own estimator and search."
        ),
        example="auto-mpg",
        condition="ML-PIE",
        estimator="bayes",
        search="default",
    ),
    "thesis": StudyTemplate(
        label="The thesis's survey",
        description=(
            "The protocol of section 8.5.5: the neural estimator on counts of symbols, random "
            "pairs and plain NSGA-II, with a blind survey after each table. No extra pairs."
        ),
        example="boston",
        condition="Thesis",
        estimator="thesis",
        search="thesis",
        fields={
            "min_answers": 30,
            "max_answers": 100,
            "attention_checks": 0,
            "repeated_pairs": 0,
            "validation_pairs": 0,
            "quota": 42,
        },
        questions={"Which degree are you studying for?": "B.Sc.\nM.Sc.\nPh.D.\nNone of these"},
        advice=(
            "The thesis used a second table, on the heating load of buildings (UCI's Energy "
            "Efficiency). Upload it on the Tables page, then add it here."
        ),
    ),
}


def new_table(study: Study, dataset: Dataset) -> StudyPart:
    """Not yet saved. Only an example's columns are known before its file is read."""
    if example := EXAMPLES.get(dataset.example):
        spec = TableSpec(example.target, example.features).to_json()
    else:
        spec = {"target": "", "features": list(dataset.table.default_features())}
    about = {"name": dataset.title, "meanings": dataset.meanings}
    return StudyPart(study=study, dataset=dataset, spec=spec, **about)
