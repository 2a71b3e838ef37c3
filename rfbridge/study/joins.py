"""Find which column of a table names the samples, and which of its rows belong to each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rfbridge.errors import InputError
from rfbridge.io.annotations import Annotations
from rfbridge.io.cells import heading_key, identifiers, is_missing
from rfbridge.io.headings import (
    counts_rows,
    is_identifier_heading,
    is_numbering,
    is_subject_heading,
    may_be_row_numbers,
)
from rfbridge.study.ledger import Ledger
from rfbridge.study.names import find_column
from rfbridge.study.sample_names import Matches, inner_names, same_names
from rfbridge.study.settings import StudySettings
from rfbridge.text import counted, quoted


@dataclass(frozen=True)
class Link:
    """A table's column, a name for each sample to look up in it, and what that finds.

    ``weight`` is 2 for a column that is headed as one of names.
    """

    heading: str
    keys: Sequence[str]
    matches: Matches
    weight: int = 1

    @cached_property
    def found(self) -> set[tuple[str, ...]]:
        return {tuple(names) for names in self.matches.names if names}

    @cached_property
    def score(self) -> int:
        """How well it fits. A name that is spelled exactly counts twice."""
        return self.weight * (len(self.found) + len(self.found & {(key,) for key in self.keys}))


def name_columns(table: Annotations, sample_column: str | None = None) -> dict[str, list[str]]:
    """The column chosen to name the samples; or else the first, those headed so, and those of distinct words."""
    columns = {heading: identifiers(column) for heading, column in table.table.items()}
    if chosen := sample_column and find_column(sample_column, columns, table.name):
        return {chosen: columns[chosen]}
    named = [heading for heading, own in columns.items() if not may_be_row_numbers(heading, own)]
    headed = [heading for heading in named if is_identifier_heading(heading) or is_subject_heading(heading)]
    worded = [heading for heading in named if _are_distinct_words(columns[heading])]
    first = [heading for heading in list(columns)[:1] if not headed and not counts_rows(columns[heading])]
    return {heading: columns[heading] for heading in (*first, *named[:1], *headed, *worded)}


def _are_distinct_words(names: Sequence[str]) -> bool:
    return len(set(names)) == len(names) and all(any(map(str.isalpha, name)) for name in names)


def best_link(
    table: Annotations, samples: Sequence[str], other_names: Mapping[str, Sequence[str]], settings: StudySettings
) -> Link | None:
    """The column that names the samples best. One that names samples goes before one that names their patients.

    ``other_names`` holds, by heading, what else they go by: a GEO title, or the patient whom a sample file gives.
    """
    columns = {heading: identifiers(column) for heading, column in table.table.items()}
    naming = name_columns(table, settings.sample_column)
    by_number = None
    if settings.sample_column and find_column(settings.sample_column, columns, table.name):
        columns = naming
    elif numbers := [name for name, own in columns.items() if may_be_row_numbers(name, own) and counts_rows(own)]:
        by_number = _numbered_link(table, numbers[0], samples, naming)
        columns = {name: own for name, own in columns.items() if name not in numbers}
        if by_number and samples[0] == "0" and is_numbering(samples):  # The samples have no names at all.
            return by_number
    whole = {heading: own for heading, own in columns.items() if set(own).issuperset(samples)}
    if any(map(is_identifier_heading, whole)):  # No other column can fit as well.
        columns = whole
    links = _links(table.name, columns, naming, samples, other_names, settings.subject)
    if not (found := [link for link in links if link.found]):
        return by_number
    most = max(len(link.found) for link in found)
    found = [link for link in found if not link.matches.by_patient and 2 * len(link.found) >= most] or found
    best, *others = sorted(found, key=lambda link: (-link.score, is_subject_heading(link.heading)))
    for other in others:
        tied = other.score == best.score and is_subject_heading(other.heading) == is_subject_heading(best.heading)
        if tied and other.heading != best.heading and _rows(table, other) != _rows(table, best):
            return _in_doubt(
                best,
                f"In {table.name}, the columns {best.heading!r} and {other.heading!r} both name the samples, on "
                f"different rows. Choose one, as with --sample-column {best.heading or other.heading!r}.",
            )
    return best


def _numbered_link(
    table: Annotations, heading: str, samples: Sequence[str], naming: Mapping[str, Sequence[str]]
) -> Link | None:
    """Row numbers as the last resort. Unbroken, they must cover every sample; in a file, there must be no names."""
    numbers = identifiers(table.table[heading])
    link = Link(heading, samples, same_names(samples, numbers, table.name))
    if not link.found or (is_numbering(numbers) and not set(numbers) >= set(samples)):
        return None
    for name, own in naming.items():
        distinct = len(set(own)) == len(own) if is_identifier_heading(name) else _are_distinct_words(own)
        if distinct and not table.indexed:
            return _in_doubt(
                link,
                f"The samples ({quoted(samples)}) match only the row numbers of {table.name}, and not its column "
                f"{name!r} ({quoted(own)}). Give the samples the same names in both or, if the numbers are "
                "their names, head that column 'sample'.",
            )
    return link


def _in_doubt(link: Link, doubt: str) -> Link:
    return replace(link, matches=replace(link.matches, doubt=doubt))


def _links(
    where: str,
    columns: Mapping[str, Sequence[str]],
    naming: Mapping[str, Sequence[str]],
    samples: Sequence[str],
    other_names: Mapping[str, Sequence[str]],
    subject: str | None,
) -> Iterator[Link]:
    """Every way to look the samples up. Parts of names are tried only in a column where no whole name is found."""
    for heading, own in columns.items():
        names = dict.fromkeys(name for name in own if not is_missing(name))
        weight = 2 if is_identifier_heading(heading) or (not heading and heading in naming) else 1
        link = Link(heading, samples, same_names(samples, names, where), weight)
        # Ages match a few numbered samples by chance, and short names a few words.
        sure = bool(link.found) and (heading in naming or not all(map(str.isdigit, samples)))
        if not link.found and heading in naming and not counts_rows(names):
            of_patients = is_subject_heading(heading) or heading_key(heading) == heading_key(subject or "none")
            link = Link(heading, samples, inner_names(samples, names, where, of_patients=of_patients))
        if sure or 2 * len(link.found) >= min(len(samples), len(own)):
            yield link
        for name, keys in other_names.items():
            if heading_key(name) in ("title", heading_key(heading)):
                shared = is_subject_heading(name) or len(set(keys) - {""}) < sum(map(bool, keys))
                yield Link(heading, keys, replace(same_names(keys, names, where), by_patient=shared), weight)


def _rows(table: Annotations, link: Link) -> list[list[int]]:
    position: dict[str, list[int]] = {}
    for row, name in enumerate(identifiers(table.table[link.heading])):
        position.setdefault(name, []).append(row)
    return [[row for name in names for row in position[name]] for names in link.matches.names]


def rows_by_position(table: Annotations, samples: Sequence[str], source: str) -> list[list[int]]:
    if len(table.table) != len(samples):
        raise InputError(
            f"There are {counted(len(table.table), 'label')} in {table.name}, but {counted(len(samples), 'sample')} in "
            f"{source}, from {quoted(samples, 6)} to {samples[-1]!r}. Give one for each sample, in the same order. "
            "If some of those are not samples, remove them, or name the samples in a table given as --samples."
        )
    return [[row] for row in range(len(samples))]


def joined_rows(
    table: Annotations, link: Link | None, samples: Sequence[str], source: str, ledger: Ledger
) -> list[list[int]]:
    """The table's rows for each sample: none, one, or several that repeat it. ``source`` names the expression data."""
    if link is None:
        shown = next(iter(name_columns(table).values()), table.table.iloc[:, 0])
        raise InputError(
            f"No sample of {source} ({quoted(samples)}) is named in {table.name} ({quoted(shown)}). "
            "Give the samples the same names in both."
        )
    if link.matches.doubt:
        raise InputError(link.matches.doubt)
    own, rows = identifiers(table.table[link.heading]), _rows(table, link)
    unnamed = may_be_row_numbers(link.heading, own) and (is_numbering(own) or ("0" in own and is_numbering(samples)))
    if unnamed and set(own) == set(samples) and own != list(samples):
        raise InputError(
            f"The rows of {table.name} are numbered {quoted(own)}, and the samples of {source} {quoted(samples)}, so "
            "position and label disagree. Put both in one order (in pandas, with .loc[expression.index] to go by "
            "label, or .set_axis(expression.index) to go by position), or name the samples in both."
        )
    pairs = zip(link.keys, link.matches.names, strict=True)
    if near := [(key, names[0]) for key, names in pairs if names and names != [key]]:
        ledger.note(
            f"{counted(len(near), 'sample name')} matched another spelling in {table.name}, "
            f"such as {near[0][0]!r} and {near[0][1]!r}."
        )
    if repeated := sum(len(found) > 1 for found in rows):
        ledger.note(f"{table.name} has several rows for {counted(repeated, 'sample')}; rows that agree count once.")
    if link.keys is samples:
        used = {name for names in link.matches.names for name in names}
        unused = (name for name in dict.fromkeys(own) if name not in used and not is_missing(name))
        ledger.skip("sample", unused, f"in {table.name}, but not in {source}")
    return rows
