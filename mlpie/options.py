"""Every setting is declared once, as an option of a ``Part``.

Its check and its JSON follow here, its flag in ``cli/flags.py``, its form field in
``runs/fields.py``, and its scikit-learn parameter in ``parameters_of``.

>>> class Walk(Part):
...     steps: int = option(10, "How many steps to take.", Whole(1, 99))
>>> Walk.from_json({"steps": 0})
Traceback (most recent call last):
mlpie.options.OptionError: steps: must be a whole number from 1 to 99, not 0.
"""

from __future__ import annotations

import numbers
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, make_dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self, cast, dataclass_transform

from mlpie.errors import InputError


class OptionError(InputError):
    """``field`` is the option's dotted path, such as "task.body.width"."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(f"{field}: {cause}" if field else cause)
        self.field, self.cause = field, cause

    def __reduce__(self) -> tuple[Any, ...]:
        return OptionError, (self.field, self.cause)

    def within(self, name: str) -> OptionError:
        return OptionError(f"{name}.{self.field}" if self.field else name, self.cause)


class Domain(ABC):
    """The values that an option allows. A form chooses its control by the subclass."""

    @property
    @abstractmethod
    def allowed(self) -> str:
        """Completes "must be ..."."""

    @abstractmethod
    def read(self, value: Any) -> Any:
        """The value as a part holds it, which is hashable. Raises OptionError."""

    def write(self, value: Any) -> Any:
        """The JSON of a value that a part holds."""
        return [self.write(each) for each in value] if isinstance(value, tuple) else value

    def load(self, data: Any, default: Any, stored: bool) -> Any:
        """What ``read`` takes, from JSON. Only a domain of parts tells the two apart."""
        return data

    def parse(self, texts: Sequence[str]) -> Any:
        """What ``read`` takes, from the texts that followed each use of a flag."""
        return texts[-1]

    def refusal(self, value: Any) -> OptionError:
        found = "" if value is None else f", not {reprlib.repr(value)}"
        return OptionError("", f"must be {self.allowed}{found}.")


@dataclass(frozen=True)
class Real(Domain):
    least: float = 0.0
    most: float = 1.0
    _accepts: ClassVar[type] = numbers.Real
    _holds: ClassVar[type] = float

    @property
    def allowed(self) -> str:
        return f"a number from {self.least:g} to {self.most:g}"

    def read(self, value: Any) -> Any:
        number = isinstance(value, self._accepts) and not isinstance(value, bool)
        if not number or not self.least <= value <= self.most:
            raise self.refusal(value)
        return self._holds(value)

    def parse(self, texts: Sequence[str]) -> Any:
        try:
            return self._holds(texts[-1])
        except ValueError:
            raise self.refusal(texts[-1]) from None


class Whole(Real):
    _accepts, _holds = numbers.Integral, int

    @property
    def allowed(self) -> str:
        return f"a whole number from {self.least:,} to {self.most:,}"


class Flag(Domain):
    allowed = "true or false"

    def read(self, value: Any) -> bool:
        if not isinstance(value, bool):
            raise self.refusal(value)
        return value


@dataclass(frozen=True)
class Choice(Domain):
    """``labels`` has the words that a menu shows in place of a name."""

    names: Collection[str]
    labels: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def labelled(cls, labels: Mapping[str, str]) -> Self:
        return cls(labels, labels)

    @property
    def allowed(self) -> str:
        shown = (name if name[:1].isalnum() else repr(name) for name in self.names if name)
        return f"one of {', '.join(shown)}"

    def read(self, value: Any) -> str:
        if not isinstance(value, str) or value not in self.names:
            raise self.refusal(value)
        return str(value)

    def parse(self, texts: Sequence[str]) -> str:
        return "\t" if texts[-1] == "tab" else texts[-1]


@dataclass(frozen=True)
class Text(Domain):
    """Plain text, which is never run. A form gives it several lines if it may have ``lines``."""

    most: int
    lines: bool = True

    @property
    def allowed(self) -> str:
        return f"a text of at most {self.most:,} characters"

    def read(self, value: Any) -> str:
        if not isinstance(value, str) or len(value) > self.most or "\0" in value:
            raise self.refusal(value)
        return str(value)


NAME = Text(10_000, lines=False)  # Of a column, a sheet or a unit.


@dataclass(frozen=True)
class OrNone(Domain):
    """A value, or None. An empty form field gives None."""

    domain: Domain

    @property
    def allowed(self) -> str:
        return self.domain.allowed

    def read(self, value: Any) -> Any:
        return None if value is None else self.domain.read(value)

    def write(self, value: Any) -> Any:
        return None if value is None else self.domain.write(value)

    def parse(self, texts: Sequence[str]) -> Any:
        return self.domain.parse(texts)


@dataclass(frozen=True)
class Several(Domain):
    """A list. A text or a choice that is given twice counts once, and one alone is a list."""

    each: Domain
    least: int = 0
    most: int = 100

    @property
    def allowed(self) -> str:
        return f"a list of {self.least} to {self.most:,} items, each {self.each.allowed}"

    def read(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, Mapping) or not isinstance(value, Iterable):
            raise self.refusal(value)
        given = [value] if isinstance(value, str) else list(value)
        if not self.least <= len(given) <= self.most:
            raise self.refusal(value)
        items = map(self.each.read, given)
        return tuple(dict.fromkeys(items) if isinstance(self.each, Choice | Text) else items)

    def parse(self, texts: Sequence[str]) -> list[Any]:
        if isinstance(self.each, Choice):
            texts = [name.strip() for text in texts for name in text.split(",")]
        return [self.each.parse([text]) for text in texts]


@dataclass(frozen=True)
class ByName(Domain):
    """A value for each of some names, held as sorted pairs."""

    each: Domain

    @property
    def allowed(self) -> str:
        return f"a name and {self.each.allowed} for each"

    def read(self, value: Any) -> tuple[tuple[str, Any], ...]:
        try:
            pairs = dict(() if value is None else value)
        except (TypeError, ValueError):
            raise self.refusal(value) from None
        return tuple(sorted((NAME.read(name), self.each.read(pairs[name])) for name in pairs))

    def parse(self, texts: Sequence[str]) -> Any:
        if not all("=" in text for text in texts):
            raise OptionError("", "must be written as NAME=VALUE.")
        pairs = (text.rsplit("=", 1) for text in texts)
        return {name: self.each.parse([value]) for name, value in pairs}


@dataclass(frozen=True)
class Nested(Domain):
    """A part of one kind."""

    kind: type[Part]
    allowed = "a table of names and values"

    def read(self, value: Any) -> Part:
        if not isinstance(value, self.kind):
            raise self.refusal(value)
        return value

    def write(self, value: Part) -> dict[str, Any]:
        return value.to_json()

    def load(self, data: Any, default: Any, stored: bool) -> Any:
        return self.kind.from_json(data, stored) if isinstance(data, dict) else data


@dataclass(frozen=True)
class Section(Domain):
    """A part of one of several ``kinds``: a table with its "kind", or only the kind's name."""

    kinds: Mapping[str, type[Part]]

    @property
    def allowed(self) -> str:
        return f"a table whose kind is one of {', '.join(self.kinds)}"

    def read(self, value: Any, stored: bool = False) -> Part:
        if isinstance(value, Part) and type(value) in self.kinds.values():
            return value
        if not isinstance(value, str | dict):
            raise self.refusal(value)
        options = {"kind": value} if isinstance(value, str) else dict(value)
        try:
            kind = Choice(self.kinds).read(options.pop("kind", None))
        except OptionError as error:
            raise error.within("kind") from None
        return self.kinds[kind].from_json(options, stored)

    def write(self, value: Part) -> dict[str, Any]:
        return {"kind": self.kind_of(value), **value.to_json()}

    def load(self, data: Any, default: Any, stored: bool) -> Any:
        if not isinstance(data, dict):
            return data
        return self.read({"kind": self.kind_of(default), **data}, stored)

    def kind_of(self, part: Part) -> str:
        return next(name for name, kind in self.kinds.items() if kind is type(part))


class Option(NamedTuple):
    """The declaration of one setting.

    default: REQUIRED if there is none.
    help: a sentence for users.
    label: its name on a form, and ``flag`` its flags and placeholder on the command line, such as
        "--require COLUMN". Both follow from the field's name unless given.
    unset: how a menu offers None.
    before: what stored data means by leaving the option out. Give it when a new option's default
        is not what earlier releases did.
    offered: whether it has a flag and a parameter. If not, only stored data or ``check`` sets it.
    """

    default: Any
    help: str
    domain: Domain
    label: str = ""
    flag: str = ""
    unset: str = "None"
    before: Any = MISSING
    offered: bool = True


REQUIRED: Any = MISSING


def option(default: Any, help: str, domain: Domain, **more: Any) -> Any:
    """Declare a field of a part as an option. ``more`` are the other fields of ``Option``."""
    return field(default=default, metadata={"option": Option(default, help, domain, **more)})


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Part:
    """Every subclass is a frozen dataclass, whose options are checked whenever one is made."""

    label: ClassVar[str]  # A few words for a menu.

    def __init_subclass__(cls, kw_only: bool = True) -> None:
        dataclass(frozen=True, kw_only=kw_only)(cls)

    def __post_init__(self) -> None:
        for name, declared in self.options().items():
            try:
                self.settle(name, declared.domain.read(getattr(self, name)))
            except OptionError as error:
                raise error.within(name) from None
        self.check()

    def check(self) -> None:
        """Raise InputError if options that are each allowed do not go together."""

    def settle(self, name: str, value: Any) -> None:
        """For ``check``: fix an option whose value follows from the others."""
        object.__setattr__(self, name, value)

    @classmethod
    def options(cls) -> dict[str, Option]:
        return _options(cast(Hashable, cls))

    @classmethod
    def from_json(cls, data: Mapping[str, Any], stored: bool = False) -> Self:
        """What is left out takes its default, or its ``before`` if the data was ``stored``."""
        if not isinstance(data, Mapping):
            raise Nested(cls).refusal(data)
        options = cls.options()
        given = {n: o.before for n, o in options.items() if stored and o.before is not MISSING}
        for name, value in data.items():
            if name not in options:
                known = f"the options are {', '.join(options)}" if options else "there are none"
                raise OptionError(str(name)[:60], f"no such option; {known}.")
            try:
                given[name] = options[name].domain.load(value, options[name].default, stored)
            except OptionError as error:
                raise error.within(name) from None
        return cls(**given)

    def to_json(self) -> dict[str, Any]:
        """Every option, so that the result keeps its meaning if a default changes."""
        return {name: o.domain.write(getattr(self, name)) for name, o in self.options().items()}

    @classmethod
    def from_attributes(cls, source: object, **changes: Any) -> Self:
        """The part whose options are the attributes of ``source``, such as an estimator."""
        names = (name for name, declared in cls.options().items() if declared.offered)
        return cls(**{name: getattr(source, name) for name in names} | changes)


def parameters_of(*kinds: type[Part], **defaults: Any) -> Any:
    """A base class for a scikit-learn estimator, whose parameters are the options of ``kinds``.

    Its ``__init__`` stores them unchecked. ``defaults`` adds parameters or replaces a default.
    """
    every = {n: o.default for kind in kinds for n, o in kind.options().items() if o.offered}
    every |= defaults
    declared = [(name, Any, field(default=default)) for name, default in every.items()]
    return make_dataclass("Parameters", declared, kw_only=True, repr=False, eq=False)


@cache
def _options(kind: Any) -> dict[str, Option]:
    return {each.name: each.metadata["option"] for each in fields(kind) if each.metadata}
