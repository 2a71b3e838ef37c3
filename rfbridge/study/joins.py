"""Find which row of a table belongs to each sample."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rfbridge.errors import InputError
from rfbridge.io.annotations import Annotations
from rfbridge.io.cells import heading_key, identifiers, is_missing
from rfbridge.io.table import is_identifier_heading
from rfbridge.study.ledger import Ledger
from rfbridge.study.names import Names, is_numbering, refuse_repeats, sample_key
from rfbridge.text import counted, quoted

_BARCODE = re.compile(r"(((TCGA[-._]\w\w[-._]\w{4})[-._]\d\d)[A-Z]?)\b.*", re.IGNORECASE)


@dataclass(frozen=True)
class Link:
    """A name for each sample, and the table's column in which to look it up. A higher ``score`` fits better."""

    keys: Sequence[str]
    heading: str | None
    score: int = 0


def best_link(table: Annotations, samples: Sequence[str], other_names: Mapping[str, Sequence[str]]) -> Link:
    """The column that names the samples best.

    ``other_names`` holds, by heading, what else they go by: a GEO title, or the patient whom a sample file gives.
    """
    best = Link(samples, None)
    nameless = samples[0] == "0" and is_numbering(samples)
    for heading, column in table.table.items():
        own = identifiers(column)
        if not heading and is_numbering(own):
            # Row numbers stand for names only if they cover every sample. Otherwise they match by chance.
            if not set(own) >= set(samples):
                continue
            if nameless:
                return Link(samples, heading, 4 * len(samples))
        names = Names((name for name in own if not is_missing(name)), sample_key)
        weight = 2 if is_identifier_heading(heading) else 1
        related = [keys for name, keys in other_names.items() if heading_key(name) in ("title", heading_key(heading))]
        for keys in [samples, *related]:
            found = {tuple(near) for key in keys if (near := names.candidates(_shortened(key, names)))}
            if (score := weight * (len(found) + len(names.exact.keys() & set(keys)))) > best.score:
                best = Link(keys, heading, score)
        if best.score >= 2 * len(samples) and not all(map(str.isdigit, samples)) and set(own) >= set(samples):
            break
    return best


def joined_rows(table: Annotations, link: Link, samples: Sequence[str], source: str, ledger: Ledger) -> np.ndarray:
    """The table's row for each sample, or -1. ``source`` names the expression data."""
    ledger.note(*table.notes)
    if table.by_position:
        if len(table.table) != len(samples):
            raise InputError(
                f"There are {counted(len(table.table), 'label')} in {table.name}, but "
                f"{counted(len(samples), 'sample')} in {source}. Give one for each sample, in the same order."
            )
        return np.arange(len(samples))
    own = identifiers(table.table.iloc[:, 0] if link.heading is None else table.table[link.heading])
    position = {name: row for row, name in enumerate(own) if not is_missing(name)}
    found = [] if link.heading is None else _matches(link.keys, Names(position, sample_key), table.name)
    if not any(found):
        raise InputError(
            f"No sample of {source} ({quoted(samples)}) is named in {table.name} ({quoted(position)}). "
            "Give the samples the same names in both."
        )
    refuse_repeats([name for name in own if name in position], table.name)
    if near := [(key, name) for key, name in zip(link.keys, found, strict=True) if name not in (None, key)]:
        ledger.note(
            f"{counted(len(near), 'sample name')} matched another spelling in {table.name}, "
            f"such as {near[0][0]!r} and {near[0][1]!r}."
        )
    if link.keys is samples:
        used = set(found)
        ledger.skip("sample", (name for name in position if name not in used), f"in {table.name}, but not in {source}")
    return np.array([position[name] if name else -1 for name in found])


def _matches(keys: Sequence[str], names: Names, where: str) -> list[str | None]:
    """The name that each key means. A name that one key has exactly is not also that of a similar key."""
    shortened = [_shortened(key, names) for key in keys]
    exact = names.exact.keys() & set(shortened)
    rest = Names((name for name in names.exact if name not in exact), sample_key)
    found = [key if key in exact else rest.find(key, where) for key in shortened]
    claimed: dict[str, str] = {}
    for key, name in zip(shortened, found, strict=True):
        if name is not None and claimed.setdefault(name, key) != key:
            raise InputError(
                f"{name!r} in {where} could be sample {claimed[name]!r} or {key!r}, which differ from it only "
                "in case, punctuation or numbering. Spell it exactly as the one that is meant."
            )
    return found


def _shortened(key: str, names: Names) -> str:
    """A TCGA barcode, cut to its vial, sample or patient if that is how ``names`` has it."""
    if key in names.exact or not (match := _BARCODE.fullmatch(key)):
        return key
    return next((part for part in (key, *match.groups()) if part in names), key)
