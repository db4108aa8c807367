"""A grammar over the columns of a table. Light enough for the web process."""

from functools import lru_cache
from itertools import islice

from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.formula.operators import PLAIN_OPERATORS, describe
from mlpie.formula.rewrite.signs import sign_spellings
from mlpie.search.grammar.language import Language

_SPELLINGS = 1024  # All those of a formula with ten signs.


@lru_cache(maxsize=16)
def language_of(
    text: str, sources: tuple[tuple[str, str], ...], forbidden: tuple[str, ...], max_size: int
) -> Language:
    """``sources`` are (variable, column). A text column's name is any one of its indicators."""
    usable = {name: column for name, column in sources if not {name, column} & set(forbidden)}
    groups: dict[str, list[str]] = {}
    for name, column in usable.items():
        if column not in usable:
            groups.setdefault(column, []).append(name)
    language = Language(text, list(usable), groups=groups)
    for op in language.operators:
        if op not in PLAIN_OPERATORS:
            what = describe([op])
            raise InputError(f"The grammar uses {what}, which only a controller's grammar may.")
    if not language.variables:
        raise InputError("The grammar uses no column. Name one, or write <var> for any.")
    if (least := language.shortest[language.starts[0]].size) > max_size:
        raise InputError(
            f"The grammar's shortest formula has {least} nodes, and the size limit is {max_size}."
        )
    return language


def in_form(language: Language, formula: Formula) -> Formula:
    """With its signs where the grammar has them, so that a formula can be typed as it is shown."""
    spellings = islice(sign_spellings(formula), _SPELLINGS + 2)
    return next((each for each in spellings if language.match(language.starts[0], each)), formula)


def check_form(language: Language, formula: Formula) -> None:
    if not language.match(language.starts[0], formula):
        raise InputError(
            "The formula does not have the grammar's form. Keep its order and brackets, "
            "and write a number for each <const>."
        )
