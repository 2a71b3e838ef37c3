"""CLS files: a class or a number for each sample, in the expression file's order."""

from __future__ import annotations

import re
from pathlib import Path

import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.annotations import Annotations
from rfbridge.io.cells import fold, identifiers, is_missing, without_missing
from rfbridge.io.matrix import label_table
from rfbridge.io.repositories import declared_counts
from rfbridge.io.sheet import Sheet, read_sheet
from rfbridge.text import counted, quoted


def read_cls(path: Path) -> Annotations:
    """One Categorical column ``class``, or a column for each profile of a ``#numeric`` file."""
    sheet = read_sheet(path)
    if re.fullmatch(r"#\s*numeric[\s,;]*", sheet.lines[0], re.IGNORECASE):
        return _profiles(sheet)
    counts = declared_counts(sheet, 0)
    if len(counts) not in (2, 3) or len(sheet) < 2:
        raise InputError(
            f"{sheet.place(0)}: a CLS file starts with its numbers of samples and classes, as in '50 2 1', or with "
            "'#numeric', and its labels follow. Give a table of samples with --samples and --outcome instead."
        )
    named = sheet.lines[1].startswith("#")
    names = [name for word in _words(sheet, 1) if (name := word.lstrip("# "))] if named else []
    labels = identifiers(word for row in range(1 + named, len(sheet)) for word in _words(sheet, row))
    if len(labels) != counts[0]:
        raise InputError(
            f"{sheet.place(0)} declares {counted(counts[0], 'sample')}, but the file has "
            f"{counted(len(labels), 'label')}. Give one label a sample, without spaces in it, and correct the count."
        )
    declared = {label for label in labels if fold(label) in map(fold, names)}
    found = list(dict.fromkeys(filter(None, without_missing(labels, declared))))
    meaning = _class_names(sheet, found, names)
    classes = pd.Categorical([meaning.get(label) for label in labels], sorted(set(meaning.values())))
    notes = []
    if len(classes.categories) != counts[1]:
        notes.append(f"{sheet.name} declares {counted(counts[1], 'class')} and has {len(classes.categories)}.")
    if renamed := [f"{label} is {name}" for label, name in sorted(meaning.items()) if label != name]:
        notes.append(f"In {sheet.name}, {', '.join(renamed)}.")
    table = pd.DataFrame({"class": classes})
    return Annotations(sheet.name, table, by_position=True, notes=tuple(notes), classes=tuple(names))


def _words(sheet: Sheet, row: int) -> list[str]:
    cells = [cell for cell in sheet.cells(row) if cell]
    return cells[0].split() if len(cells) == 1 else cells


def _class_names(sheet: Sheet, labels: list[str], names: list[str]) -> dict[str, str]:
    """The class of each label. ``labels`` are distinct and in order of appearance."""
    if not names:
        return {label: label for label in labels}
    by_key = {fold(name): name for name in names} | {name: name for name in names}
    spelled = {label: by_key[key] for label in labels if (key := label if label in by_key else fold(label)) in by_key}
    if len(spelled) == len(labels):
        return spelled
    for first in (0, 1):
        codes = {str(code): name for code, name in enumerate(names, first)}
        if codes.keys() >= set(labels):
            for label, name in zip(labels, names, strict=False):
                if codes[label] != name:
                    raise InputError(
                        f"{sheet.place(2)}: code {label} is class {name!r} by order of appearance, as GSEA reads it, "
                        f"but {codes[label]!r} by its number, as GenePattern does. Write the class names in place of "
                        "the codes."
                    )
            return {label: codes[label] for label in labels}
    keys = list(dict.fromkeys(map(fold, labels)))
    if len(keys) != len(names):
        raise InputError(
            f"{sheet.place(1)} names {counted(len(names), 'class')} ({quoted(names)}), but the samples have "
            f"{counted(len(keys), 'different label')} ({quoted(labels, 6)}). Correct the labels or the names."
        )
    in_order = dict(zip(keys, names, strict=True))
    for key, name in in_order.items():
        resembled = [other for other in names if fold(other).startswith(key)]
        if resembled and name not in resembled and len(resembled) == 1:
            raise InputError(
                f"{sheet.place(1)}: by order of appearance, label {key!r} is class {name!r}, but it looks like "
                f"{resembled[0]!r}. Use the class names as labels, or list them in the order in which they appear."
            )
    return {label: in_order[fold(label)] for label in labels}


def _profiles(sheet: Sheet) -> Annotations:
    profiles: list[tuple[str, list[str]]] = []
    for row in range(1, len(sheet)):
        words = _words(sheet, row)
        if words and words[0].startswith("#") and not is_missing(words[0]):
            profiles.append((" ".join(words).lstrip("# ") or "value", []))
        elif profiles:
            profiles[-1][1].extend(words)
        else:
            profiles.append(("value", words))
    lengths = {len(values) for _, values in profiles}
    if len(lengths) != 1 or 0 in lengths:
        raise InputError(
            f"{sheet.name}: after '#numeric', each '#name' line needs one number for each sample, but they have "
            f"{' and '.join(map(str, sorted(lengths))) or 'none'}. Complete them, with NA for gaps."
        )
    return Annotations(sheet.name, label_table(pd.RangeIndex(lengths.pop()), profiles), by_position=True)
