import re
import uuid
from typing import Any

from django import forms

from survey.models import Study

# It rules out a placeholder that the recruiter failed to fill, such as %SURVEY_CODE%: everyone
# who came with that would be one participant.
RECRUITER_ID = re.compile(r"\A[A-Za-z0-9_.@+=-]{1,200}\Z")


class ConsentForm(forms.Form):
    # Drawn when the page is made and stored only on consent, so a double click joins once.
    token = forms.UUIDField(initial=uuid.uuid4, widget=forms.HiddenInput)
    recruiter_id = forms.RegexField(
        RECRUITER_ID,
        strip=True,
        label="Your participant id",
        help_text="The one that the site which sent you here gave you.",
        error_messages={"invalid": "An id has letters, digits and _ . @ + = - only."},
    )
    agree = forms.BooleanField(
        label="I have read this, and I agree to take part.",
        error_messages={"required": "Tick the box to take part."},
    )

    def __init__(self, data: Any, recruiter_id: str, ask_id: bool) -> None:
        """The id is asked for only if it is needed and the link did not bring it."""
        super().__init__(data)
        if recruiter_id or not ask_id:
            del self.fields["recruiter_id"]
        if data and "returning" in data:  # They consented when they began.
            del self.fields["agree"]


class BackgroundForm(forms.Form):
    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data)
        for key, question in study.keyed_questions().items():
            options = [(option, option) for option in question.option_list]
            self.fields[key] = (
                forms.ChoiceField(choices=options, widget=forms.RadioSelect, required=False)
                if options
                else forms.CharField(max_length=500, required=False)
            )
            self.fields[key].label = question.text
