"""Find which column of a table names the samples, and which of its rows belong to each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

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
from rfbridge.text import counted, quoted


@dataclass(frozen=True)
class Link:
    """A table's column, a name for each sample to look up in it, and what that finds. A high ``score`` fits well."""

    heading: str
    keys: Sequence[str]
    matches: Matches
    score: int


def name_columns(table: Annotations, sample_column: str | None = None) -> dict[str, list[str]]:
    """The columns that are there to name something: the one chosen, or else the first and those headed so."""
    columns = {heading: identifiers(column) for heading, column in table.table.items()}
    if chosen := sample_column and find_column(sample_column, columns, table.name):
        return {chosen: columns[chosen]}
    named = [heading for heading, own in columns.items() if not may_be_row_numbers(heading, own)]
    headed = [heading for heading in named if is_identifier_heading(heading) or is_subject_heading(heading)]
    first = [heading for heading in list(columns)[:1] if not headed and not counts_rows(columns[heading])]
    return {heading: columns[heading] for heading in (*first, *named[:1], *headed)}


def best_link(
    table: Annotations, samples: Sequence[str], other_names: Mapping[str, Sequence[str]], sample_column: str | None
) -> Link | None:
    """The column that names the samples best. One that names samples goes before one that names their patients.

    ``other_names`` holds, by heading, what else they go by: a GEO title, or the patient whom a sample file gives.
    """
    chosen = sample_column and find_column(sample_column, table.table, table.name)
    naming = name_columns(table, sample_column)
    columns = naming if chosen else {heading: identifiers(column) for heading, column in table.table.items()}
    numbers = next((name for name, own in columns.items() if not chosen and _are_row_numbers(name, own)), None)
    by_number = None
    if numbers is not None and set(own := columns.pop(numbers)) >= set(samples):  # Short of that, it is chance.
        by_number = _link(numbers, samples, same_names(samples, own, table.name), weight=1)
        if samples[0] == "0" and is_numbering(samples):
            return by_number
    links = [link for link in _links(table.name, columns, naming, samples, other_names) if link.score]
    if not links:
        return by_number and _checked_numbers(by_number, naming, table.name)
    most = max(link.score for link in links)
    links = [link for link in links if not link.matches.by_patient and 4 * link.score >= most] or links
    best, *others = sorted(links, key=lambda link: (-link.score, is_subject_heading(link.heading)))
    for other in others:
        tied = other.score == best.score and is_subject_heading(other.heading) == is_subject_heading(best.heading)
        if tied and other.heading != best.heading and _rows(table, other) != _rows(table, best):
            return _in_doubt(
                best,
                f"In {table.name}, the columns {best.heading!r} and {other.heading!r} both name the samples, on "
                f"different rows. Choose one, as with --sample-column {best.heading or other.heading!r}.",
            )
    return best


def _are_row_numbers(heading: str, names: Sequence[str]) -> bool:
    return may_be_row_numbers(heading, names) and counts_rows(names)


def _checked_numbers(link: Link, naming: Mapping[str, Sequence[str]], where: str) -> Link:
    """Row numbers stand for names only in a table that has no others. From 0, they are an index of pandas."""
    for heading, own in naming.items():
        if is_identifier_heading(heading) and len(set(own)) == len(own) and "0" not in link.keys:
            return _in_doubt(
                link,
                f"The samples ({quoted(link.keys)}) match only the row numbers of {where}, and not its column "
                f"{heading!r} ({quoted(own)}). Give the samples the same names in both or, if the numbers are "
                "their names, head that column 'sample'.",
            )
    return link


def _in_doubt(link: Link, doubt: str) -> Link:
    return replace(link, matches=replace(link.matches, doubt=doubt))


def _link(heading: str, keys: Sequence[str], matches: Matches, weight: int) -> Link:
    found = {tuple(names) for names in matches.names if names}
    return Link(heading, keys, matches, weight * (len(found) + len(found & {(key,) for key in keys})))


def _links(
    where: str,
    columns: Mapping[str, Sequence[str]],
    naming: Mapping[str, Sequence[str]],
    samples: Sequence[str],
    other_names: Mapping[str, Sequence[str]],
) -> Iterator[Link]:
    """Every way to look the samples up. Parts of names are tried only in a column where no whole name is found."""
    for heading, own in columns.items():
        names = dict.fromkeys(name for name in own if not is_missing(name))
        weight = 2 if is_identifier_heading(heading) or (not heading and heading in naming) else 1
        link = _link(heading, samples, same_names(samples, names, where), weight)
        if not link.score and heading in naming and not counts_rows(names):
            of_patients = is_subject_heading(heading)
            link = _link(heading, samples, inner_names(samples, names, where, of_patients=of_patients), weight=1)
        # Ages and grades match a few numbered samples by chance.
        if heading in naming or link.score >= min(len(samples), len(own)) or not all(map(str.isdigit, samples)):
            yield link
        for name, keys in other_names.items():
            if heading_key(name) in ("title", heading_key(heading)):
                matches = same_names(keys, names, where)
                yield _link(heading, keys, replace(matches, by_patient=is_subject_heading(name)), weight)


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
