"""Find the names in a table's column that stand for each sample."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from rfbridge.study.names import Names, sample_key
from rfbridge.text import quoted

# Patient, sample type, vial, and the portion, plate and centre that may follow.
_BARCODE = re.compile(r"(TCGA[-._]\w\w[-._][^\W_]{4})(?:[-._](\d\d)([A-Z])?((?:[-._][^\W_]+)*))?", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+\+?")


@dataclass(frozen=True)
class Matches:
    """For each sample, the names that stand for it.

    ``by_patient`` says that those are the names of patients. ``doubt`` is the refusal, if there are two readings.
    """

    names: list[list[str]]
    by_patient: bool = False
    doubt: str = ""


def _barcode(name: str) -> tuple[str, ...]:
    """The parts of a TCGA barcode, from the patient down; nothing for another name."""
    if not (match := _BARCODE.fullmatch(name.upper())):
        return ()
    return tuple(filter(None, (sample_key(match[1]), match[2], match[3], *_WORD.findall(match[4] or ""))))


def is_normal_tissue(name: str) -> bool:
    """Whether a TCGA barcode has one of the sample types 10 to 19."""
    return "".join(_barcode(name)[1:2]).startswith("1")


def same_names(keys: Sequence[str], names: Iterable[str], where: str) -> Matches:
    """Match whole names and barcodes. A name that one key has exactly is not also that of a similar key."""
    own = dict.fromkeys(names)
    exact = own.keys() & set(keys)
    rest = Names((name for name in own if name not in exact), sample_key)
    found = [[key] if key in exact else rest.candidates(key) for key in keys]
    doubt = _doubt(keys, found, where, "differ from it only in case, punctuation or numbering")
    patients: dict[str, dict[str, tuple[str, ...]]] = {}
    for name in own:
        if parts := _barcode(name):
            patients.setdefault(parts[0], {})[name] = parts
    by_patient = False
    for at, key in enumerate(keys):
        if patients and not found[at] and (parts := _barcode(key)):
            # One barcode may be cut shorter than the other. Those that agree furthest are meant.
            depths = {
                name: depth
                for name, other in patients.get(parts[0], {}).items()
                if parts[: (depth := min(len(parts), len(other)))] == other[:depth]
            }
            found[at] = [name for name, depth in depths.items() if depth == max(depths.values())]
            by_patient |= max(depths.values(), default=0) == 1
    return Matches(found, by_patient, doubt)


def inner_names(keys: Sequence[str], names: Collection[str], where: str, *, of_patients: bool) -> Matches:
    """Match names that are whole words within the keys, as in a file's path, or else keys that are so within names.

    Only a patient's name may stand for several samples.
    """
    found = _within(keys, names)
    if not any(found) and not all(map(str.isdigit, keys)):
        holders: dict[str, list[str]] = {key: [] for key in keys}
        for name, inner in zip(names, _within(names, keys), strict=True):
            for key in inner:
                holders[key].append(name)
        found, of_patients = [holders[key] for key in keys], False
    return Matches(found, of_patients, _doubt(keys, found, where, "match only a part", shared=of_patients))


def _within(texts: Iterable[str], names: Iterable[str]) -> list[list[str]]:
    """The names in each text, without those that are part of a longer one there."""
    known = Names(names, sample_key)
    longest = max((len(sample_key(name).split()) for name in known.exact), default=0)
    found = []
    for text in texts:
        words = _WORD.findall(text)
        spans = {
            (start, stop): near
            for start in range(len(words))
            for stop in range(start + 1, min(start + longest, len(words)) + 1)
            if (near := known.candidates(" ".join(words[start:stop])))
        }
        widest = (span for span in spans if sum(start <= span[0] and span[1] <= stop for start, stop in spans) == 1)
        found.append(list(dict.fromkeys(name for span in widest for name in spans[span])))
    return found


def _doubt(keys: Sequence[str], found: list[list[str]], where: str, how: str, *, shared: bool = False) -> str:
    claimed: dict[str, str] = {}
    for key, names in zip(keys, found, strict=True):
        if len(names) > 1:
            return f"{key!r} is not in {where}, but {quoted(names)} are, and {how}. Spell it the same in both."
        if names and not shared and claimed.setdefault(names[0], key) != key:
            return (
                f"{names[0]!r} in {where} could be sample {claimed[names[0]]!r} or {key!r}, which {how}. "
                f"In {where}, spell each sample's name exactly as the one that is meant."
            )
    return ""
