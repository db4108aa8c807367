"""A participant's forms. Every label and message comes in the study's words."""

import re
import uuid
from collections.abc import Mapping
from typing import Any

from django import forms

from survey.models import Question, Study
from survey.stimuli.inputs import written

# It rules out a placeholder that the recruiter failed to fill, such as %SURVEY_CODE%: everyone
# who came with that would be one participant.
RECRUITER_ID = re.compile(r"\A[A-Za-z0-9_.@+=-]{1,200}\Z")
LONGEST_ANSWER = 2000
CONFIDENCE = range(1, 5)


def _messages(study: Study, **keys: str) -> dict[str, str]:
    """For a field's ``error_messages``, in which Django reads % as a placeholder."""
    keys = {"required": "required", "invalid_choice": "invalid", **keys}
    texts = {code: study.say(key).replace("%", "%%") for code, key in keys.items()}
    plain = {"required": study.say(keys["required"])}  # It is given no values, so is not formatted.
    return {
        code: text.replace("{limit}", "%(limit_value)g") for code, text in texts.items()
    } | plain


class ConsentForm(forms.Form):
    # Drawn when the page is made and stored only on consent, so a double click joins once.
    token = forms.UUIDField(initial=uuid.uuid4, widget=forms.HiddenInput)

    def __init__(self, study: Study, data: Any, recruiter_id: str, ask_id: bool) -> None:
        """The id is asked for only if it is needed and the link did not bring it."""
        super().__init__(data)
        if ask_id and not recruiter_id:
            self.fields["recruiter_id"] = forms.RegexField(
                RECRUITER_ID,
                strip=True,
                label=study.say("id"),
                help_text=study.say("id_help"),
                error_messages=_messages(
                    study, invalid="id_invalid", null_characters_not_allowed="id_invalid"
                ),
            )
        if not (data and "returning" in data):  # Whoever returns consented when they began.
            messages = _messages(study, required="agree_missing")
            self.fields["agree"] = forms.BooleanField(
                label=study.say("agree"), error_messages=messages
            )


class QuestionnaireForm(forms.Form):
    """What is left unanswered is cleaned to an empty text, an empty list or None."""

    def __init__(self, study: Study, questions: Mapping[str, Question], data: Any = None) -> None:
        super().__init__(data)
        limits = {"min_value": "too_low", "max_value": "too_high", "max_length": "too_long"}
        messages = _messages(study, invalid="not_a_number", **limits)
        for key, question in questions.items():
            self.fields[key] = _field(
                question,
                label=question.text,
                required=question.required,
                help_text="" if question.required else study.say("optional"),
                error_messages=messages,
            )


def _field(question: Question, **common: Any) -> forms.Field:
    options = [(option, option) for option in question.option_list]
    match question.kind:
        case Question.Form.CHOICE:
            return forms.ChoiceField(choices=options, widget=forms.RadioSelect, **common)
        case Question.Form.SEVERAL:
            boxes = forms.CheckboxSelectMultiple
            return forms.MultipleChoiceField(choices=options, widget=boxes, **common)
        case Question.Form.SCALE:
            points = question.points
            ends = {points[0]: question.low_label, points[-1]: question.high_label}
            labels = [(n, f"{written(n)} {ends.get(n, '')}".strip()) for n in points]
            return _numbered(labels, **common)
        case Question.Form.NUMBER:
            return forms.FloatField(min_value=question.low, max_value=question.high, **common)
    return forms.CharField(max_length=LONGEST_ANSWER, widget=forms.Textarea({"rows": 3}), **common)


def _numbered(labels: list[tuple[int, str]], **common: Any) -> forms.Field:
    return forms.TypedChoiceField(
        choices=labels, coerce=int, empty_value=None, widget=forms.RadioSelect, **common
    )


class BrowserMeasurement(forms.Field):
    """What the page's script measured. A senseless value is dropped, and the answer kept."""

    widget = forms.HiddenInput

    def clean(self, value: Any) -> int | None:
        return int(value) if re.fullmatch("[0-9]{1,9}", value or "") else self.initial


class TaskForm(forms.Form):
    """Its names are those of a ComprehensionTask's fields."""

    think_ms = BrowserMeasurement()
    blurs = BrowserMeasurement(initial=0)

    def __init__(self, study: Study, options: int, data: Any = None) -> None:
        super().__init__(data)
        say, messages = study.say, _messages(study)
        places = [(index, "") for index in range(options)]
        levels = [(level, say(f"confidence_{level}")) for level in CONFIDENCE]
        for name, label, choices in (
            ("response", "your_answer", places),
            ("confidence", "confidence", levels),
        ):
            self.fields[name] = _numbered(choices, label=say(label), error_messages=messages)
