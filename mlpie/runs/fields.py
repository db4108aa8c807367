"""Form fields for the options that a part declares."""

from typing import Any

from django import forms

from mlpie.options import Choice, Flag, OrNone, Part, Real, Several, Text, Whole


def option_field(kind: type[Part], name: str, **changes: Any) -> forms.Field:
    """The field for one option. ``changes`` replace arguments of the field, such as ``initial``."""
    option = kind.options()[name]
    domain = option.domain.domain if isinstance(option.domain, OrNone) else option.domain
    common: dict[str, Any] = {
        "label": option.label or name.replace("_", " ").capitalize(),
        "help_text": option.help,
        "initial": option.default,
        "required": option.default not in (None, (), "") and not isinstance(domain, Flag),
    } | changes
    match domain:
        case Real(least, most):
            number: Any = forms.IntegerField if isinstance(domain, Whole) else forms.FloatField
            return number(min_value=least, max_value=most, **common)
        case Text(most, lines):
            box = forms.Textarea({"class": "code", "rows": 6, "spellcheck": "false"})
            common.setdefault("widget", box if lines else forms.TextInput)
            return forms.CharField(max_length=most, strip=False, **common)
        case Flag():
            return forms.BooleanField(**common)
        case Choice():
            unset = [("", option.unset)] if option.default is None else []
            common.setdefault("choices", unset + _menu(domain))
            return forms.ChoiceField(**common)
        case Several(Choice() as each):
            common.setdefault("choices", _menu(each))
            return forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, **common)
    common["help_text"] += " Write it as a list, in square brackets."
    return _ListField(widget=forms.TextInput, **common)


def _menu(choice: Choice) -> list[tuple[str, str]]:
    return [(name, choice.labels.get(name, name)) for name in choice.names]


class _ListField(forms.JSONField):
    def to_python(self, value: Any) -> Any:
        try:
            return super().to_python(value) or []
        except (RecursionError, ValueError):
            raise forms.ValidationError("This is too long or too deep.") from None

    def bound_data(self, data: Any, initial: Any) -> Any:
        return forms.fields.InvalidJSONInput(data or "")  # Shown again as it was typed.
