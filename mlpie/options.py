"""Parts whose options are declared once. Specs, their errors and forms all follow from that.

>>> class Walk(Part):
...     steps: int = option(10, "How many steps to take.", Whole(1, 99))
>>> Walk.from_json({"steps": 0})
Traceback (most recent call last):
mlpie.options.OptionError: steps: must be a whole number from 1 to 99, not 0.
"""

from __future__ import annotations

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, fields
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

    def refusal(self, value: Any) -> OptionError:
        return OptionError("", f"must be {self.allowed}, not {reprlib.repr(value)}.")


@dataclass(frozen=True)
class Whole(Domain):
    least: int
    most: int

    @property
    def allowed(self) -> str:
        return f"a whole number from {self.least:,} to {self.most:,}"

    def read(self, value: Any) -> int:
        if type(value) is not int or not self.least <= value <= self.most:
            raise self.refusal(value)
        return value


@dataclass(frozen=True)
class Real(Domain):
    least: float = 0.0
    most: float = 1.0

    @property
    def allowed(self) -> str:
        return f"a number from {self.least:g} to {self.most:g}"

    def read(self, value: Any) -> float:
        if type(value) not in (int, float) or not self.least <= value <= self.most:
            raise self.refusal(value)
        return float(value)


class Flag(Domain):
    allowed = "true or false"

    def read(self, value: Any) -> bool:
        if not isinstance(value, bool):
            raise self.refusal(value)
        return value


@dataclass(frozen=True)
class Choice(Domain):
    names: Collection[str]

    @property
    def allowed(self) -> str:
        return f"one of {', '.join(self.names)}"

    def read(self, value: Any) -> str:
        if not isinstance(value, str) or value not in self.names:
            raise self.refusal(value)
        return value


@dataclass(frozen=True)
class Text(Domain):
    """Lines of plain text, which are never run."""

    most: int

    @property
    def allowed(self) -> str:
        return f"a text of at most {self.most:,} characters"

    def read(self, value: Any) -> str:
        if not isinstance(value, str) or len(value) > self.most or "\0" in value:
            raise self.refusal(value)
        return value


@dataclass(frozen=True)
class Several(Domain):
    """A list. A choice that is made twice counts once."""

    each: Domain
    least: int = 0
    most: int = 100

    @property
    def allowed(self) -> str:
        return f"a list of {self.least} to {self.most:,} items, each {self.each.allowed}"

    def read(self, value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple) or not self.least <= len(value) <= self.most:
            raise self.refusal(value)
        items = map(self.each.read, value)
        return tuple(dict.fromkeys(items) if isinstance(self.each, Choice) else items)


@dataclass(frozen=True)
class Section(Domain):
    """A part of one of several ``kinds``: a table with its "kind", or only the kind's name."""

    kinds: Mapping[str, type[Part]]

    @property
    def allowed(self) -> str:
        return f"a table whose kind is one of {', '.join(self.kinds)}"

    def read(self, value: Any) -> Part:
        if isinstance(value, Part) and type(value) in self.kinds.values():
            return value
        if not isinstance(value, str | dict):
            raise self.refusal(value)
        options = {"kind": value} if isinstance(value, str) else dict(value)
        try:
            kind = Choice(self.kinds).read(options.pop("kind", None))
        except OptionError as error:
            raise error.within("kind") from None
        return self.kinds[kind].from_json(options)

    def kind_of(self, part: Part) -> str:
        return next(name for name, kind in self.kinds.items() if kind is type(part))


class Option(NamedTuple):
    default: Any
    help: str
    domain: Domain


def option(default: Any, help: str, domain: Domain) -> Any:
    """Declare a field of a part as an option. ``help`` is a sentence for users."""
    return field(default=default, metadata={"option": Option(default, help, domain)})


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Part:
    """Every subclass is a frozen dataclass, whose options are checked whenever one is made."""

    label: ClassVar[str]  # A few words for a menu.

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    def __post_init__(self) -> None:
        for name, declared in self.options().items():
            try:
                object.__setattr__(self, name, declared.domain.read(getattr(self, name)))
            except OptionError as error:
                raise error.within(name) from None
        self.check()

    def check(self) -> None:
        """Raise OptionError if options that are each allowed do not go together."""

    @classmethod
    def options(cls) -> dict[str, Option]:
        return _options(cast(Hashable, cls))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Options that are left out take their defaults. Raises OptionError."""
        options, given = cls.options(), dict(data)
        for name, value in data.items():
            if name not in options:
                known = f"the options are {', '.join(options)}" if options else "there are none"
                raise OptionError(str(name)[:60], f"no such option; {known}.")
            domain = options[name].domain
            if isinstance(domain, Section) and isinstance(value, dict):
                given[name] = {"kind": domain.kind_of(options[name].default), **value}
        return cls(**given)

    def to_json(self) -> dict[str, Any]:
        """Every option, so that the result keeps its meaning if a default changes."""
        return {
            name: _written(getattr(self, name), declared.domain)
            for name, declared in self.options().items()
        }


@cache
def _options(kind: Any) -> dict[str, Option]:
    return {each.name: each.metadata["option"] for each in fields(kind) if each.metadata}


def _written(value: Any, domain: Domain) -> Any:
    if isinstance(domain, Section):
        return {"kind": domain.kind_of(value), **value.to_json()}
    return [_written(each, domain) for each in value] if isinstance(value, tuple) else value
