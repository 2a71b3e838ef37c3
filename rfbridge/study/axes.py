"""Decide which axis of a matrix holds the genes, and which of its labels name them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import identifiers, text_index
from rfbridge.io.files import ROWS, SAMPLES
from rfbridge.io.matrix import Matrix
from rfbridge.io.numbers import looks_numeric
from rfbridge.io.table import is_identifier_heading
from rfbridge.study.ledger import Ledger
from rfbridge.study.names import Names, find_column, is_numbering, refuse_repeats
from rfbridge.text import quoted

_SHARED = re.compile(r"\s*(?:///|;|\|)\s*")
_ID_COLUMN = re.compile(r"entrez|ncbi|gene.?id|^(gene|id|description)s?$", re.IGNORECASE)
_WITH_ID = re.compile(r"(\S+) \((\d+|ENS\w+)\)")


def genes_of(label: str) -> list[str]:
    """The names in a row's label, as in ``DDR1 /// MIR4640``, ``TP53|7157`` and ``TP53 (7157)``."""
    if label.isalnum():
        return [label]
    if match := _WITH_ID.fullmatch(label):
        return list(match.groups())
    return [name for name in _SHARED.split(label) if name]


def _hits(labels: Iterable[object], genes: Names) -> int:
    return sum(any(name in genes for name in genes_of(label)) for label in set(identifiers(labels)))


def _gene_labels(labels: pd.DataFrame, genes: Names) -> tuple[int, str | None]:
    """How many genes an axis names, and the column that does so if it names far more than the index.

    Row numbers, lengths and ages match Entrez identifiers by chance, and so are no evidence.
    """
    own = 0 if is_numbering(labels.index) else _hits(labels.index, genes)
    if 2 * own >= min(len(labels), len(genes.exact)):
        return own, None
    others = {
        name: _hits((text for text in identifiers(column) if _ID_COLUMN.search(name) or not text.isdigit()), genes)
        for name, column in labels.items()
    }
    best = max(others, key=others.__getitem__, default=None)
    return (others[best], best) if best is not None and others[best] > 2 * own else (own, None)


def _named_samples(samples: pd.DataFrame) -> pd.DataFrame:
    """Replace row numbers, as R and pandas write them, by the first column if that names the samples."""
    if samples.index.name or not samples.shape[1] or not is_numbering(samples.index):
        return samples
    first = text_index(samples.iloc[:, 0], samples.columns[0])
    names = is_identifier_heading(first.name) or not any(map(looks_numeric, first))
    return samples.set_axis(first) if names and first.is_unique else samples


def orient(matrix: Matrix, genes: Names, samples: Names, gene_column: str | None, ledger: Ledger) -> Matrix:
    """The matrix as genes by samples, with its rows indexed by the names that the gene sets or the chip use.

    The rows' own labels are kept as the column ``id``.
    """
    (down, by_rows), (across, by_columns) = _gene_labels(matrix.rows, genes), _gene_labels(matrix.columns, genes)
    if samples.exact and (across or not down):
        down += sum(name in samples for name in matrix.columns.index)
        across += sum(name in samples for name in matrix.rows.index)
    if across > down:
        matrix, by_rows = matrix.transposed(), by_columns
        ledger.note(f"The names in {matrix.name} show that it is the other way round, so it was transposed.")
    ROWS.check(len(matrix.rows), matrix.name)
    SAMPLES.check(len(matrix.columns), matrix.name)

    if gene_column is not None:
        headings = [matrix.rows.index.name, *matrix.rows.columns]
        if (by_rows := find_column(gene_column, headings, matrix.name)) is None:
            raise InputError(
                f"{matrix.name} has no column of gene names called {gene_column!r}. "
                f"Give --gene-column one of {quoted(headings, 12)}."
            )
    if by_rows in matrix.rows.columns:
        ledger.note(f"Genes are named by column {by_rows!r} of {matrix.name}.")
        rows = pd.DataFrame({"id": matrix.rows.index}).set_axis(text_index(matrix.rows[by_rows]))
    else:
        rows = pd.DataFrame({"id": matrix.rows.index}).set_axis(matrix.rows.index)
    columns = _named_samples(matrix.columns)
    corner = matrix.rows.index.name or columns.index.name
    if corner in genes.exact and all(map(looks_numeric, columns.index)):
        raise InputError(
            f"{matrix.name} has no sample names: where they should be, it has the values of the gene {corner!r} "
            f"({quoted(columns.index)}). Add the samples' names."
        )
    if not any(columns.index):
        raise InputError(f"The samples of {matrix.name} have no names. Add them.")
    nameless = np.flatnonzero(columns.index == "")
    if len(filled := nameless[~np.isnan(matrix.values[:, nameless]).all(axis=0)]):
        raise InputError(f"In {matrix.name}, sample number {filled[0] + 1} has no name. Name it, or remove it.")
    if len(nameless):  # Spacers and rows of units.
        matrix, columns = replace(matrix, values=np.delete(matrix.values, nameless, 1)), columns.drop(index="")
    refuse_repeats(list(columns.index), matrix.name)
    return replace(matrix, rows=rows, columns=columns)
