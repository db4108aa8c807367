"""The settings of a fit, as a list that a reader can repeat it from."""

from typing import Any

from mlpie.options import Choice, Domain, OrNone, Part, Several


def setting_rows(part: Part) -> list[tuple[str, str]]:
    """The label and the value of each option that is set, and those of the parts within."""
    rows = []
    for name, option in part.options().items():
        value = getattr(part, name)
        if isinstance(value, Part):
            rows += setting_rows(value)
        elif value is not False and value not in (None, "", ()):
            label = option.label or name.replace("_", " ").capitalize()
            rows.append((label, _words(value, option.domain)))
    return rows


def _words(value: Any, domain: Domain | None) -> str:
    match domain:
        case OrNone(inner):
            return _words(value, inner)
        case Choice():
            return str(domain.labels.get(value, value))
    if isinstance(value, tuple):
        each = domain.each if isinstance(domain, Several) else None
        return (", " if domain else " = ").join(_words(item, each) for item in value)
    return "yes" if value is True else str(value)
