"""Join what is known about the samples to the expression's samples, and choose among them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.annotations import Annotations
from rfbridge.io.cells import cell_text, fold, identifiers, is_missing, without_missing
from rfbridge.io.matrix import Matrix
from rfbridge.io.table import is_identifier_heading
from rfbridge.options import listed
from rfbridge.study.joins import Link, best_link, joined_rows
from rfbridge.study.ledger import Ledger
from rfbridge.study.names import Names, find_column, sample_key
from rfbridge.text import quoted

Where = Mapping[str, Any] | Iterable[str] | None


@dataclass(frozen=True, eq=False)
class Column:
    """A text for each sample, empty where it is missing. ``levels`` holds a Categorical's own order."""

    name: str
    source: str
    texts: pd.Series
    levels: tuple[str, ...] | None = None
    separator: str = ""

    def __str__(self) -> str:
        return f"{self.name!r} in {self.source}"


@dataclass(frozen=True, eq=False)
class Joined:
    """Annotations, and the row of them that belongs to each sample, or -1."""

    annotations: Annotations
    rows: np.ndarray
    samples: pd.Index

    def column(self, name: str) -> Column:
        values = self.annotations.table[name]
        levels = tuple(map(cell_text, values.cat.categories)) if isinstance(values.dtype, pd.CategoricalDtype) else None
        texts = without_missing([cell_text(value) for value in values])
        aligned = pd.Series(np.array([*texts, ""], dtype=object)[self.rows], self.samples, dtype=object)
        return Column(name, self.annotations.name, aligned, levels, self.annotations.separator)


class SampleTables:
    """Every column that describes the samples: the given tables first, then the expression file's own."""

    def __init__(self, matrix: Matrix, tables: Sequence[Annotations], ledger: Ledger) -> None:
        self.matrix, self.ledger = matrix, ledger
        self.samples = matrix.columns.index
        self._names = list(self.samples)
        self.not_genes: list[int] = []
        own = Annotations(matrix.name, matrix.columns)
        self.joined = [Joined(own, np.arange(len(self.samples)), self.samples)]
        pending = list(tables)
        while pending:  # A patient file can be joined only after the sample file that names the patients.
            links = [best_link(table, self._names, self._other_names()) for table in pending]
            best = max(range(len(pending)), key=lambda at: links[at].score)
            self.joined.insert(-1, self.join(pending.pop(best), links[best]))

    def _other_names(self) -> dict[str, list[str]]:
        return {
            name: identifiers(joined.column(name).texts)
            for joined in self.joined
            for name in joined.annotations.table
            if name == "title" or is_identifier_heading(name)
        }

    def join(self, table: Annotations, link: Link | None = None) -> Joined:
        """Align a table with the samples. By default, its column without a heading names them."""
        rows = joined_rows(table, link or Link(self._names, ""), self._names, self.matrix.name, self.ledger)
        return Joined(table, rows, self.samples)

    def table(self) -> pd.DataFrame:
        """Every column as text. Of two with one heading, the first table's is kept."""
        columns: dict[str, pd.Series] = {}
        for joined in self.joined:
            columns = {name: joined.column(name).texts for name in joined.annotations.table if name} | columns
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

    def choose(self, where: Where, exclude: Any) -> pd.Series:
        """For each sample, the reason why the user leaves it out, or an empty text."""
        reasons = pd.Series("", self.samples, dtype=object)
        for (name, negated), values in conditions(where).items():
            column = self.column(name, "--where")
            present = Names(identifiers(column.texts), fold)
            wanted = set()
            for value in identifiers(values):
                if not (spellings := present.by_key.get(fold(value)) or [""] * is_missing(value)):
                    raise InputError(
                        f"No sample has the value {value!r} for {column}. "
                        f"Give --where one of {quoted(sorted(filter(None, present.exact)), 12)}."
                    )
                wanted.update(spellings)
            out = np.array([(text in wanted) == negated for text in identifiers(column.texts)]) & (reasons == "")
            reasons[out] = [f"{column.name} is {text or 'missing'}" for text in column.texts[out]]
        reasons[find_samples(exclude, self.samples)] = "excluded by name"
        return reasons


def find_samples(names: Any, samples: Iterable[str]) -> list[str]:
    known = Names(samples, sample_key)
    given = [part for name in identifiers(listed(names)) for part in ([name] if name in known else name.split(","))]
    found = {name: known.find(name, "the samples") for name in identifiers(given)}
    if absent := [name for name, match in found.items() if match is None]:
        raise InputError(
            f"There is no sample {quoted(absent)} to leave out. Use the expression data's names: {quoted(known.exact)}."
        )
    return [match for match in found.values() if match]


def conditions(where: Where) -> dict[tuple[str, bool], list[Any]]:
    """The values given for each column, apart for ``=`` and ``!=``."""
    if isinstance(where, Mapping):
        return {(cell_text(name), False): listed(values) or [""] for name, values in where.items()}
    result: dict[tuple[str, bool], list[Any]] = {}
    for condition in listed(where):
        if not (match := re.fullmatch(r"([^=]+?)\s*(!=|==?)(.*)", cell_text(condition))):
            raise InputError(f"--where {condition!r} is not a condition. Write COLUMN=VALUE or COLUMN!=VALUE.")
        result.setdefault((match[1], match[2] == "!="), []).append(match[3])
    return result
