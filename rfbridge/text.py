"""Users' names and counts, made fit for a message, a page or a plot."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with a space for each character that XML forbids or that would break a line."""
    return _UNPRINTABLE.sub(" ", text)


def quoted(names: Iterable[Any], most: int = 4) -> str:
    """The first few names, for a message."""
    first = [text if len(text) <= 60 else text[:57] + "..." for text in map(str, islice(names, most + 1))]
    return ", ".join(map(repr, first[:most])) + (", ..." if len(first) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with ``(2)``, ``(3)`` and so on after those that repeat."""
    names = list(names)
    taken, last = set(names), dict.fromkeys(names, 0)
    result = []
    for name in names:
        last[name] += 1
        label = name
        if last[name] > 1:
            while (label := f"{name} ({last[name]})") in taken:
                last[name] += 1
        result.append(label)
    return result
