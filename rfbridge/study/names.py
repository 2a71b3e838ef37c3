"""Match names that are the same but for what R, a spreadsheet or a typist did to them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from rfbridge.errors import InputError
from rfbridge.io.cells import fold, heading_key
from rfbridge.text import quoted

_PUNCTUATION = re.compile(r"[^\w+]|_")
_SHARED = re.compile(r"\s*(?:///|;|\|)\s*")
_ENSEMBL = r"ENS[A-Z]*\d{6,}(?:\.\d+)?"
# A symbol and an identifier: in brackets, as R's make.names leaves those, or joined to an Ensembl accession.
_TWO_NAMES = re.compile(
    rf"(\S+) \((\d+|ENS[\w.]+)\)|(\S+)\.\.(\d+|{_ENSEMBL})\."
    rf"|({_ENSEMBL})(?:[-_:, ]+\(?|\.+(?=[A-Za-z]))(?!PAR_Y|\d+$)([^\s()]+)\)?|(\S+?)[-_:,. ]+({_ENSEMBL})"
)
_VERSIONED = re.compile(r"^(ens[a-z]*\d{6,}|[nx][mr] \d+)\.\d+$")


def gene_key(name: str) -> str:
    """A gene's name without case, an accession's version, or what R's ``make.names`` changes."""
    if name.isalnum() and name.isascii() and name[0] != "X":
        return name.lower()
    return re.sub(r"^x(?=\d)", "", _PUNCTUATION.sub(" ", _VERSIONED.sub(r"\1", fold(name))))


def genes_of(label: str) -> list[str]:
    """The names in a row's label, as in ``DDR1 /// MIR4640``, ``TP53|7157``, ``TP53 (7157)`` and ``ENSG..._TP53``."""
    if label.isalnum():
        return [label]
    parts = [part for part in _SHARED.split(label) if part]
    matches = [_TWO_NAMES.fullmatch(part) for part in parts]
    return [
        name for part, two in zip(parts, matches, strict=True) for name in (two.groups() if two else [part]) if name
    ]


def sample_key(name: str) -> str:
    """A sample's name as `gene_key` gives it, and without leading zeros or a raw data file's extension."""
    bare = re.sub(r"\.(cel|bam|fastq|fq)(\.gz)?$", "", name, flags=re.IGNORECASE)
    words = re.findall(r"\d+|[^\d\s]+", gene_key(bare))
    return " ".join(word.lstrip("0") or "0" if word.isdigit() else word for word in words)


class Names:
    """A set of names in which near spellings can be looked up. An exact match always wins."""

    def __init__(self, names: Iterable[str], key: Callable[[str], str]) -> None:
        self.exact = dict.fromkeys(names)
        self.key = key

    @cached_property
    def by_key(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in self.exact:
            groups.setdefault(self.key(name), []).append(name)
        groups.pop("", None)
        return groups

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(self.candidates(name))

    def candidates(self, name: str) -> list[str]:
        return [name] if name in self.exact else self.by_key.get(self.key(name), [])

    def find(self, name: str, where: str) -> str | None:
        """The one name that is meant, or None. Two readings are refused."""
        found = self.candidates(name)
        if len(found) > 1:
            raise InputError(
                f"{name!r} is not in {where}, but {quoted(found)} are, and differ from it only in case, punctuation "
                "or numbering. Spell it exactly as the one that is meant."
            )
        return found[0] if found else None


def find_column(name: str, columns: Iterable[str], where: str) -> str | None:
    return Names(columns, heading_key).find(name, f"the columns of {where}")


def refuse_repeats(names: Sequence[str], where: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"In {where}, a sample name is used more than once: {quoted(repeated)}. "
            "Give each sample its own name, or remove the repeats."
        )
