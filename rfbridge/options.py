"""Declare an option once, as a field of a `Settings` class. Flags, keywords and ``run.json`` all derive from that.

A check gives the plain value, or an error that names the option. Nothing heavy is imported, so that --help is instant.
"""

from __future__ import annotations

import difflib
import functools
import math
import numbers
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Annotated, Any, Literal, Self, get_type_hints

from rfbridge.errors import InputError

LARGEST_SEED = 714024  # randomForestSRC wraps its seed at 714025, and takes 0 to mean a random one
MOST_TREES = 10_000_000
_LARGEST_R_INTEGER = 2**31 - 1
Check = Callable[[str, Any], Any]


def whole_number(name: str, value: Any, low: int, high: int = _LARGEST_R_INTEGER) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value > high or not low <= value or value % 1:  # type: ignore[operator]
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")
    return int(float(value))


def positive_number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)


def checked_seed(value: Any) -> int:
    return whole_number("seed", value, 1, LARGEST_SEED)


def truth(name: str, value: Any) -> bool:
    if not isinstance(value, Collection) and value in (True, False):
        return bool(value)
    raise InputError(f"{name} must be true or false, not {value!r}.")


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")
    return value


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence, led by a space, that offers the nearest known names; empty if none is near."""
    by_fold = {other.casefold(): other for other in known}
    near = difflib.get_close_matches(name.casefold(), by_fold, 3) or [key for key in by_fold if name.casefold() in key]
    return f" Did you mean {' or '.join(repr(by_fold[key]) for key in near[:3])}?" if near else ""


def whole(low: int, high: int = _LARGEST_R_INTEGER) -> Check:
    return partial(whole_number, low=low, high=high)


def choice(*choices: str) -> Check:
    return partial(one_of, choices=choices)


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def listed(value: Any) -> list[Any]:
    """An argument that may be one thing, several or None, as a list. A table is one thing."""
    if value is None:
        return []
    return [value] if is_path(value) or hasattr(value, "columns") or not isinstance(value, Iterable) else [*value]


def each(check: Check) -> Check:
    """A check of one value or several, which gives a list."""
    return lambda name, value: [check(name, item) for item in listed(value)]


@dataclass(frozen=True)
class Option:
    """What an annotated field adds to its type and default.

    On the command line, values are read as numbers if the ``metavar`` is N or X. With ``many`` the flag may "repeat",
    or also take "several" values. ``flag`` replaces the flag's name, and is False for an option only Python has.
    """

    help: str
    check: Check = lambda _, value: value
    metavar: str = "N"
    many: Literal["repeat", "several"] | None = None
    flag: str | bool = True


Seed = Annotated[int, Option(f"the random seed, from 1 to {LARGEST_SEED}", whole(1, LARGEST_SEED))]


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


_hints: Callable[..., dict[str, Any]] = functools.cache(get_type_hints)


def options_of(settings: type[Settings]) -> dict[str, Option]:
    hints = _hints(settings, include_extras=True)
    return {item.name: hints[item.name].__metadata__[0] for item in fields(settings) if item.kw_only}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Options that were checked when the object was made. None stands for an option's default."""

    def __post_init__(self) -> None:
        options = options_of(type(self))
        for item in fields(self):
            value = getattr(self, item.name)
            checked = item.default if value is None else options[item.name].check(flag_of(item.name), value)
            object.__setattr__(self, item.name, checked)

    @property
    def uses_r(self) -> bool:
        """Whether an analysis with these settings needs the engine."""
        return True

    def record(self) -> dict[str, Any]:
        """The plain values that ``run.json`` keeps."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        return cls(**record)

    def pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def __getitem__(self, name: str) -> Any:
        """A setting as ``run.json`` has it."""
        return self.record()[name]


def split_options(options: Mapping[str, Any], *classes: type[Settings]) -> list[dict[str, Any]]:
    """The keywords that belong to each class. ``use.uno`` stands for ``use_uno``, and any other name is refused."""
    given = {name.replace(".", "_"): value for name, value in options.items()}
    known = [name for settings in classes for name in options_of(settings)]
    for name in given:
        if name not in known:
            hint = suggestion(name, known) or f" The options are: {', '.join(known)}."
            raise InputError(f"{name!r} is not an option here.{hint}")
    return [{name: given[name] for name in options_of(settings) if name in given} for settings in classes]
