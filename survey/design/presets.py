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
from survey.wording import stock
from survey.wording.wording import translated

_STOCK = [text for name, text in vars(stock).items() if name.isupper() and isinstance(text, str)]
_STOCK += stock.CAR_COLUMNS.values()


@dataclass(frozen=True)
class StudyTemplate:
    label: str
    description: str
    example: str = ""  # The table, if it has one.
    condition: str = "ML-PIE"
    estimator: str = "bayes"
    search: str = "default"
    instructions: tuple[str, ...] = (stock.PAIRS, stock.PRACTICE)
    fields: dict[str, Any] = field(default_factory=dict)
    questions: tuple[dict[str, Any], ...] = ()
    advice: str = ""

    def create(self, owner: Any, language: str = "en") -> Study:
        dataset = uploads.example(owner, self.example) if self.example else None
        with transaction.atomic():
            study = Study.objects.create(
                title=stock.TITLE,
                language=language,
                instructions="\n\n".join(self.instructions),
                consent="\n\n".join([stock.PURPOSE, stock.STORED, stock.STOPPING]),
                completion_code=secrets.token_hex(4).upper(),
                screened_code=secrets.token_hex(4).upper(),
                **self.fields,
            )
            study.owners.add(owner)
            if dataset:
                part = new_table(study, dataset)
                if self.example == "auto-mpg":
                    part.introduction = stock.CARS_INTRODUCTION
                    part.meanings = part.meanings | stock.CAR_COLUMNS
                part.save()
            study.conditions.create(
                name=self.condition,
                estimator=EstimatorSettings(self.estimator).to_json(),
                search=SearchSettings(self.search).to_json(),
                budget=USUAL_BUDGETS[self.search],
            )
            for question in self.questions:
                study.questions.create(**question)
            retranslate(study, "en")
        return study


PRESETS = {
    "comprehension": StudyTemplate(
        label="Do people understand their own model better?",
        description=(
            "Each person steers a search on a table of cars with 20 pairs, and then does 16 tasks "
            "with a right answer, half on their own models and half on rivals. With a blind "
            "survey and short questionnaires."
        ),
        example="auto-mpg",
        instructions=(stock.PAIRS, stock.PRACTICE, stock.TASKS),
        fields={"max_answers": 20, "task_sets": 2, "quota": 80},
        questions=(
            {
                "text": stock.HOW_OFTEN,
                "kind": "scale",
                "low_label": stock.NEVER,
                "high_label": stock.DAILY,
                "required": True,
            },
            {
                "text": stock.HOW_HARD,
                "kind": "scale",
                "low_label": stock.EASY,
                "high_label": stock.HARD,
                "when": "closing",
            },
            {"text": stock.ANY_HELP, "options": stock.NO_YES, "when": "closing", "required": True},
            {"text": stock.COMMENTS, "kind": "text", "when": "closing"},
        ),
    ),
    "short": StudyTemplate(
        label="A short study",
        description=(
            "About five minutes for each person: one table of cars, 20 to 30 pairs with a few "
            "checks, and the blind survey. It uses ML-PIE's own estimator and search."
        ),
        example="auto-mpg",
    ),
    "own": StudyTemplate(
        label="Your own formulas",
        description=(
            "No search: people compare formulas or pairs from your file, and do tasks on them."
        ),
        condition="Everyone",
        instructions=(stock.PAIRS, stock.PRACTICE, stock.TASKS),
        fields={"task_sets": 1},
        advice="Begin with “Add your own formulas”, under Parts.",
    ),
    "thesis": StudyTemplate(
        label="The thesis's survey",
        description=(
            "The published protocol: the neural estimator on counts of symbols, random pairs and "
            "plain NSGA-II, with a blind survey after each table. No extra pairs."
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
            "rivals": ["size", "phi"],
            "quota": 42,
        },
        questions=({"text": stock.DEGREE, "options": stock.DEGREES},),
        advice=(
            "The thesis used a second table, on the heating load of buildings (UCI's Energy "
            "Efficiency). Upload it on the Tables page, then add it here."
        ),
    ),
}


def retranslate(study: Study, before: str) -> None:
    """Put each paragraph that is still a template's own into the study's language."""
    swaps = {translated(text, before): translated(text, study.language) for text in _STOCK}

    def swapped(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: swapped(text) for key, text in value.items()}
        return "\n\n".join(swaps.get(paragraph, paragraph) for paragraph in value.split("\n\n"))

    texts: list[tuple[Any, tuple[str, ...]]] = [(study, ("title", "instructions", "consent"))]
    texts += [(part, ("introduction", "meanings")) for part in study.parts.all()]
    for question in study.questions.all():
        texts.append((question, ("text", "options", "low_label", "high_label")))
    for row, names in texts:
        if not getattr(row, "eligible", ""):  # Those options must stay as they were copied.
            for name in names:
                setattr(row, name, swapped(getattr(row, name)))
            row.save(update_fields=names)


def new_table(study: Study, dataset: Dataset) -> StudyPart:
    """Not yet saved. Only an example's columns are known before its file is read."""
    if example := EXAMPLES.get(dataset.example):
        spec = TableSpec(example.target, tuple(example.features)).to_json()
    else:
        spec = {"target": "", "features": list(dataset.table.default_features()), "outcome": "auto"}
    about = {"name": dataset.title, "meanings": dataset.meanings}
    return StudyPart(study=study, dataset=dataset, spec=spec, **about)
