"""Join what is known about the samples to the expression's samples."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.annotations import Annotations
from rfbridge.io.cells import cell_text, fold, identifiers, without_missing
from rfbridge.io.headings import is_identifier_heading, is_subject_heading
from rfbridge.io.matrix import Matrix
from rfbridge.options import listed
from rfbridge.study.joins import Link, best_link, joined_rows, rows_by_position
from rfbridge.study.ledger import Ledger
from rfbridge.study.names import Names, find_column, sample_key
from rfbridge.study.settings import StudySettings
from rfbridge.text import quoted


@dataclass(frozen=True, eq=False)
class Column:
    """A text for each sample, empty where it is missing. ``levels`` holds a Categorical's own order.

    ``classes`` are labels that the file declares, and ``by_patient`` says that the texts describe patients.
    """

    name: str
    source: str
    texts: pd.Series
    levels: tuple[str, ...] | None = None
    separator: str = ""
    classes: tuple[str, ...] = ()
    by_patient: bool = False

    def __str__(self) -> str:
        return f"{self.name!r} in {self.source}"


@dataclass(frozen=True, eq=False)
class Joined:
    """Annotations, and the rows of them that belong to each sample."""

    annotations: Annotations
    rows: list[list[int]]
    samples: pd.Index
    by_patient: bool = False

    def column(self, name: str, *, used: bool = True) -> Column:
        """Where a sample's rows disagree, a column that is ``used`` is refused, and any other has a gap."""
        table = self.annotations
        values = table.table[name]
        levels = tuple(map(cell_text, values.cat.categories)) if isinstance(values.dtype, pd.CategoricalDtype) else None
        texts = without_missing([cell_text(value) for value in values], table.classes)
        aligned = [texts[rows[0]] if rows else "" for rows in self.rows]
        for sample, rows in enumerate(self.rows):
            if len(rows) > 1 and len(set(map(fold, found := identifiers(texts[row] for row in rows)))) > 1:
                if used:
                    raise InputError(
                        f"In {table.name}, a sample name is used more than once: {self.samples[sample]!r}, with "
                        f"different values of {name!r} ({quoted(found)}). Keep only the row that is meant."
                    )
                aligned[sample] = ""
        series = pd.Series(aligned, self.samples, dtype=object)
        return Column(name, table.name, series, levels, table.separator, table.classes, self.by_patient)


class SampleTables:
    """Every column that describes the samples: the given tables first, then the expression file's own."""

    def __init__(self, matrix: Matrix, tables: Sequence[Annotations], settings: StudySettings, ledger: Ledger) -> None:
        self.matrix, self.settings, self.ledger = matrix, settings, ledger
        self.samples = matrix.columns.index
        self._names = list(self.samples)
        self.not_genes: list[int] = []
        own = Annotations(matrix.name, matrix.columns)
        self.joined = [Joined(own, rows_by_position(own, self._names, matrix.name), self.samples)]
        self._require_sample_column(tables)
        pending = list(tables)
        while pending:  # A patient file can be joined only after the sample file that names the patients.
            other_names = self._other_names()
            links = [self._linked(table, other_names) for table in pending]
            scores = [(not link.matches.by_patient, link.score) if link else (False, 0) for _, link in links]
            del pending[best := scores.index(max(scores))]
            self.joined.insert(-1, self._joined(*links[best]))

    def _require_sample_column(self, tables: Sequence[Annotations]) -> None:
        headings = [self.samples.name or "", *self.matrix.columns, *(name for table in tables for name in table.table)]
        if (name := self.settings.sample_column) is not None and not find_column(name, headings, "the sample tables"):
            raise InputError(
                f"There is no column {name!r} to name the samples. "
                f"Give --sample-column one of {quoted(dict.fromkeys(filter(None, headings)), 30) or 'none'}."
            )

    def _other_names(self) -> dict[str, list[str]]:
        return {
            name: identifiers(joined.column(name, used=False).texts)
            for joined in self.joined
            for name in joined.annotations.table
            if name in ("title", self.settings.subject) or is_identifier_heading(name) or is_subject_heading(name)
        }

    def _linked(self, table: Annotations, other_names: dict[str, list[str]]) -> tuple[Annotations, Link | None]:
        """The table with its best link, transposed if only its headings name the samples."""
        if table.by_position:
            return table, None
        if (link := best_link(table, self._names, other_names, self.settings)) is None:
            turned = table.transposed()
            if turned_link := best_link(
                turned, self._names, other_names, replace(self.settings, sample_column=turned.table.columns[0] or None)
            ):
                return turned, turned_link
        return table, link

    def _joined(self, table: Annotations, link: Link | None) -> Joined:
        self.ledger.note(*table.notes)
        if table.by_position:
            return Joined(table, rows_by_position(table, self._names, self.matrix.name), self.samples)
        rows = joined_rows(table, link, self._names, self.matrix.name, self.ledger)
        return Joined(table, rows, self.samples, link is not None and link.matches.by_patient)

    def join(self, table: Annotations) -> Joined:
        """Align one more table with the samples. Unless it goes by position, its first column names them."""
        names = replace(table, table=table.table.iloc[:, :1])
        return self._joined(table, None if table.by_position else best_link(names, self._names, {}, StudySettings()))

    def table(self) -> pd.DataFrame:
        """Every column as text. Of two with one heading, the first table's is kept."""
        columns: dict[str, pd.Series] = {}
        for joined in self.joined:
            columns = {
                name: joined.column(name, used=False).texts for name in joined.annotations.table if name
            } | columns
        return pd.DataFrame(columns, self.samples, dtype=object)

    def has(self, name: str) -> bool:
        return any(name in joined.annotations.table for joined in self.joined)

    def column(self, name: str, flag: str) -> Column:
        """A column by its name. Without a sample table, it may be a column of numbers beside the genes."""
        headings = [heading for joined in self.joined for heading in joined.annotations.table if heading]
        sources = " or ".join(joined.annotations.name for joined in self.joined)
        if heading := find_column(name, headings, sources):
            joined = next(joined for joined in self.joined if heading in joined.annotations.table)
            table = joined.annotations.table
            if (twin := f"{heading} (2)") in table and list(table[twin]) != list(table[heading]):
                raise InputError(f"{joined.annotations.name} has two different columns {heading!r}. Rename one.")
            return joined.column(heading)
        if len(self.joined) == 1 and (columns := self._beside_genes(name)):
            column = next(iter(columns.values()))
            self.withdraw(column)
            return column
        remedy = f"Give {flag} one of {quoted(headings, 30)}." if headings else "Give a sample table with --samples."
        raise InputError(f"There is no column {name!r} in {sources}. {remedy}")

    def _beside_genes(self, name: str) -> dict[int, Column]:
        texts = {
            int(row): [cell_text(value) for value in self.matrix.values[row]]
            for row in np.flatnonzero(self.matrix.rows.index == name)
        }
        return {row: Column(name, self.matrix.name, pd.Series(texts[row], self.samples, object)) for row in texts}

    def withdraw(self, column: Column) -> None:
        """Keep a column that is also among the genes, with the same name and values, from predicting itself."""
        for row, gene in self._beside_genes(column.name).items():
            if row not in self.not_genes and list(gene.texts) == list(column.texts):
                self.not_genes.append(row)
                self.ledger.note(f"{column.name!r} in {self.matrix.name} describes the samples, so it is not a gene.")


def find_samples(names: Any, samples: Iterable[str]) -> list[str]:
    known = Names(samples, sample_key)
    given = [part for name in identifiers(listed(names)) for part in ([name] if name in known else name.split(","))]
    found = {name: known.find(name, "the samples") for name in identifiers(given)}
    if absent := [name for name, match in found.items() if match is None]:
        raise InputError(
            f"There is no sample {quoted(absent)} to leave out. Use the expression data's names: {quoted(known.exact)}."
        )
    return [match for match in found.values() if match]
