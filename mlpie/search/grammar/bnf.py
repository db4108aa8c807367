"""Read the text of a grammar into rules. What the rules' own text means is not looked at here."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from mlpie.errors import InputError

MAX_CHARACTERS = 20_000
MAX_RULES = 100
VAR, CONST = "<var>", "<const>"  # Rules that a grammar may use without defining them.

_NAME = r"<[^\W\d][\w-]*(?: [\w-]+)*>"
_HEAD = re.compile(rf"\s*({_NAME})\s*::=(.*)")
_TOKEN = re.compile(
    rf"(?P<rule>{_NAME})|(?P<bar>\|)|(?P<comment>#.*)"
    r"""|\s*(?:"(?P<quoted>[^"]*)"|'(?P<single>[^']*)'|[“‘](?P<curly>[^”’]*)[”’])\s*"""
    r"|(?P<text>`(?:[^`]|``)*`|\[[^\[\]`]* = [^\[\]`]*\]|.)"
)


class Item(NamedTuple):
    text: str
    is_rule: bool = False


class Alternative(NamedTuple):
    items: tuple[Item, ...]
    line: int

    @property
    def rules(self) -> list[str]:
        return [item.text for item in self.items if item.is_rule]

    def fault(self, cause: str) -> InputError:
        text = " ".join("".join(item.text for item in self.items).split())
        shown = text if len(text) <= 60 else text[:59] + "…"
        return InputError(f"Line {self.line} of the grammar, in “{shown}”: {cause}")


Rules = dict[str, list[Alternative]]  # The first is the whole formula's.


def load(path: str | PathLike[str]) -> str:
    """The text of a grammar's file. Raises InputError."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"Cannot read the grammar {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"The grammar {path} is not text in UTF-8. Save it as that.") from error
    read_rules(text)
    return text


def text_of(grammar: str | PathLike[str] | None) -> str:
    """The text of a grammar that is given as itself or as a path. Raises InputError."""
    if isinstance(grammar, str) and grammar.strip() and not {"<", "\n"} & set(grammar):
        return load(grammar)
    return load(grammar) if isinstance(grammar, PathLike) else grammar or ""


def read_rules(text: str) -> Rules:
    """The rules of a grammar in BNF. Raises InputError, with the line and the cause."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A grammar may have at most {MAX_CHARACTERS:,} characters.")
    bodies: list[tuple[str, int, list[tuple[int, str]]]] = []
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        if head := _HEAD.match(line):
            bodies.append((head[1], number, [(number, head[2])]))
        elif not (code := line.partition("#")[0].strip()):
            continue
        elif bodies and "::=" not in code:
            bodies[-1][2].append((number, line))
        else:
            raise InputError(f"Line {number} of the grammar should begin like “<name> ::= ”.")
    rules: Rules = {}
    for name, number, lines in bodies:
        rules.setdefault(name, []).extend(_alternatives(number, lines))
    if not rules:
        raise InputError("The grammar has no rule. Write one like “<f> ::= <const> * <var>”.")
    if len(rules) > MAX_RULES:
        raise InputError(f"A grammar may have at most {MAX_RULES} rules.")
    _check_names(rules)
    _check_ends(rules)
    return rules


def _alternatives(start: int, lines: list[tuple[int, str]]) -> Iterator[Alternative]:
    items: list[Item] = []
    for number, line in lines:
        for token in _TOKEN.finditer(f"{line} "):
            kind = str(token.lastgroup)
            if kind == "bar":
                yield _alternative(items, start)
                items = []
            elif kind != "comment" and (items or kind != "text" or not token[0].isspace()):
                start = start if items else number
                items.append(Item(token[kind], kind == "rule"))
    yield _alternative(items, start)


def _alternative(items: list[Item], line: int) -> Alternative:
    """Neighbouring pieces of text become one."""
    if not items:
        raise InputError(f'Line {line} of the grammar has an empty choice. For nothing, write "".')
    joined: list[Item] = []
    for item in items:
        if joined and not (item.is_rule or joined[-1].is_rule):
            joined[-1] = Item(joined[-1].text + item.text)
        else:
            joined.append(item)
    if not joined[-1].is_rule:
        joined[-1] = Item(joined[-1].text.rstrip())
    return Alternative(tuple(joined), line)


def _check_names(rules: Rules) -> None:
    names = [*rules, VAR, CONST]
    known = {name.lower(): name for name in names}
    for alternative in (each for choices in rules.values() for each in choices):
        for name in alternative.rules:
            if name not in names:
                close = get_close_matches(name.lower(), known, 1)
                hint = f" Did you mean {known[close[0]]}?" if close else ""
                raise alternative.fault(f"There is no rule {name}.{hint}")


def check_used(rules: Rules, starts: Sequence[str]) -> None:
    """A rule that nothing leads to is a slip, most often of the rules' order. Raises InputError."""
    first = next(iter(rules))
    used = list(dict.fromkeys([first, *starts]))
    for name in used:  # The list grows as it is read.
        used += {n: None for each in rules.get(name, ()) for n in each.rules if n not in used}
    if unused := [name for name in rules if name not in used]:
        raise InputError(
            f"Line {rules[unused[0]][0].line} of the grammar: {unused[0]} is never used. The first "
            f"rule, {first}, is the whole formula, and must lead to every other."
        )


def _check_ends(rules: Rules) -> None:
    endless = set(rules)
    while ending := {n for n in endless if any(endless.isdisjoint(a.rules) for a in rules[n])}:
        endless -= ending
    if endless:
        name = [name for name in rules if name in endless][-1]
        raise InputError(
            f"Line {rules[name][0].line} of the grammar: {name} never ends, as each of its "
            "choices needs a rule that goes on for ever. Give it a choice that does not."
        )
