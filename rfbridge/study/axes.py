"""Decide which axis of a matrix holds the genes, and which of its labels name the genes and the samples."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import identifiers, is_missing, text_index
from rfbridge.io.files import ROWS, SAMPLES
from rfbridge.io.headings import (
    counts_rows,
    is_flag_heading,
    is_gene_heading,
    is_identifier_heading,
    is_no_sample,
    is_numbering,
    is_unnamed,
    may_be_row_numbers,
)
from rfbridge.io.matrix import Matrix
from rfbridge.io.numbers import looks_numeric
from rfbridge.study.ledger import Ledger
from rfbridge.study.names import Names, find_column, genes_of, refuse_repeats
from rfbridge.study.settings import StudySettings
from rfbridge.text import quoted

_ID_COLUMN = re.compile(r"entrez|ncbi|gene.?id|^(gene|id|description)s?$", re.IGNORECASE)
_HEADING = re.compile(r"\D*(gene|probe|protein|transcript|mirna|feature|metabolite|\bref\b)\D*", re.IGNORECASE)


def _hits(labels: Iterable[object], genes: Names) -> int:
    return sum(any(name in genes for name in genes_of(label)) for label in set(identifiers(labels)))


def are_feature_numbers(index: pd.Index) -> bool:
    """Whether an axis is numbered, and is not headed as one of genes."""
    return counts_rows(index) and not is_gene_heading(index.name or "")


def _gene_labels(labels: pd.DataFrame, genes: Names, *, probes: bool) -> tuple[int, str | None]:
    """How many genes an axis names, and the column that does so if that is to be used in place of the index.

    Row numbers, lengths and ages match Entrez identifiers by chance, and so are no evidence.
    """
    index = labels.index
    unnamed = may_be_row_numbers(index.name, index)
    numbered = are_feature_numbers(index) and (unnamed or not probes)
    own = 0 if numbered or (is_numbering(index) and not probes) else _hits(index, genes)
    if not unnamed and 2 * own >= min(len(labels), len(genes.exact)):
        return own, None
    others = {
        name: _hits((text for text in identifiers(column) if _ID_COLUMN.search(name) or not text.isdigit()), genes)
        for name, column in labels.items()
    }
    best = max(others, key=others.__getitem__, default=None)
    return (others[best], best) if best is not None and others[best] > own * (0.5 if unnamed else 2) else (own, None)


def names_genes(matrix: Matrix, genes: Names, *, beside: Collection[str]) -> bool:
    """Whether some labels of the matrix name more than a few of these genes, other than the labels ``beside``."""
    hits = max(_gene_labels(axis, genes, probes=False)[0] for axis in (matrix.rows, matrix.columns))
    return hits > max(_hits(beside, genes), min(len(beside), len(genes.exact)) / 10)


def orient(
    matrix: Matrix, genes: Names, samples: Names, settings: StudySettings, ledger: Ledger, *, file: bool, probes: bool
) -> Matrix:
    """The matrix as genes by samples, with its rows indexed by the names that the gene sets or the chip use.

    The rows' own labels are kept as the column ``id``, and the heading under which a row is flagged as ``flag``.
    """
    down, by_rows = _gene_labels(matrix.rows, genes, probes=probes)
    across, by_columns = _gene_labels(matrix.columns, genes, probes=probes)
    if samples.exact and (across or not down):
        down += sum(name in samples for name in matrix.columns.index)
        across += sum(name in samples for name in matrix.rows.index)
    if across > down:
        matrix, by_rows = matrix.transposed(), by_columns
        ledger.note(f"The names in {matrix.name} show that it is the other way round, so it was transposed.")
    ROWS.check(len(matrix.rows), matrix.name)
    SAMPLES.check(len(matrix.columns), matrix.name)

    index = matrix.rows.index
    if settings.gene_column is not None:
        headings = [index.name, *matrix.rows.columns]
        if (by_rows := find_column(settings.gene_column, headings, matrix.name)) is None:
            raise InputError(
                f"{matrix.name} has no column of gene names called {settings.gene_column!r}. "
                f"Give --gene-column one of {quoted(headings, 12)}."
            )
    elif by_rows is None and not probes and (file or matrix.rows.shape[1]):
        _refuse_feature_numbers(matrix, genes)
    rows = pd.DataFrame({"id": index, "flag": _flags(matrix.rows)}).set_axis(index)
    if by_rows in matrix.rows.columns:
        ledger.note(f"Genes are named by column {by_rows!r} of {matrix.name}.")
        rows = rows.set_axis(text_index(matrix.rows[by_rows]))
    matrix = replace(matrix, columns=_named_samples(matrix, samples, settings.sample_column, file=file))
    _refuse_missing_header(matrix, genes, samples)
    return replace(_only_samples(matrix, samples, ledger), rows=rows)


def _refuse_feature_numbers(matrix: Matrix, genes: Names) -> None:
    """Numbered rows are names only if they do not count from near 1, and the sets name little else."""
    index = matrix.rows.index
    if not are_feature_numbers(index) or not (hits := _hits(index, genes)):
        return
    numbers = index.astype(int)
    if numbers.min() <= max(1, numbers.max() / 10) or 2 * hits < len(genes.exact):
        say_so = f"give --gene-column {index.name!r}" if index.name else "head their column 'gene'"
        raise InputError(
            f"The rows of {matrix.name} are numbered ({quoted(index)}), and such numbers match the sets' Entrez "
            f"identifiers by chance. Map them to genes with --chip or, if the sets do use these numbers, {say_so}."
        )


def _flags(rows: pd.DataFrame) -> np.ndarray:
    flags = np.full(len(rows), "", dtype=object)
    for heading in filter(is_flag_heading, rows):
        unset = [
            is_missing(text) or text.lower() in ("0", "false", "f", "no", "n") for text in identifiers(rows[heading])
        ]
        flags[~np.array(unset)] = heading
    return flags


def _named_samples(matrix: Matrix, known: Names, sample_column: str | None, *, file: bool) -> pd.DataFrame:
    """The samples' labels, indexed by the chosen column, or by one of names in place of row numbers or repeats."""
    samples = matrix.columns
    chosen = sample_column and find_column(sample_column, samples, matrix.name)
    if not chosen and samples.index.is_unique and not may_be_row_numbers(samples.index.name, samples.index):
        return samples
    if chosen:
        names = text_index(samples[chosen], chosen)
        return samples.set_axis(names) if names.is_unique else samples

    def fit(names: pd.Index) -> int:
        return sum(name in known for name in names)

    columns = [text_index(column, heading) for heading, column in samples.items()]
    candidates = [
        names
        for names in columns
        if names.is_unique
        and (
            is_identifier_heading(names.name)
            or (not any(map(looks_numeric, names)) and (names is columns[0] or fit(names)))
        )
    ]
    if not candidates:
        return samples
    best, own = max(candidates, key=fit), fit(samples.index)
    # The index of a pandas object may be how its outcome is labelled, and so gives way only on evidence.
    numbered = is_numbering(samples.index) or (file and counts_rows(samples.index) and not own)
    return samples.set_axis(best) if numbered or fit(best) >= max(own, 1) else samples


def _refuse_missing_header(matrix: Matrix, genes: Names, samples: Names) -> None:
    """Numbers are the samples' names only if a sample table has them, or the cell before them is a heading."""
    names = matrix.columns.index
    corner = matrix.rows.index.name or ""
    no_heading = matrix.plain and not (
        is_unnamed(corner) or is_identifier_heading(corner) or _HEADING.fullmatch(corner)
    )
    unconfirmed = no_heading and 2 * sum(name in samples for name in names) < len(names)
    if (unconfirmed or (corner or names.name) in genes.exact) and all(map(looks_numeric, names)):
        raise InputError(
            f"{matrix.name} has no sample names: where they should be, it has the values of the gene "
            f"{corner or names.name!r} ({quoted(names)}). Add a row of the samples' names or, if those numbers are "
            "their names, head the first column 'gene'."
        )


def _only_samples(matrix: Matrix, samples: Names, ledger: Ledger) -> Matrix:
    """Without spacers, rows of units, and the columns under one heading that stand beside each known sample."""
    names = matrix.columns.index
    if not any(names):
        raise InputError(f"The samples of {matrix.name} have no names. Add them.")
    nameless = np.flatnonzero(names == "")
    if len(filled := nameless[~np.isnan(matrix.values[:, nameless]).all(axis=0)]):
        raise InputError(f"In {matrix.name}, sample number {filled[0] + 1} has no name. Name it, or remove it.")
    counts = names.value_counts()
    beside = [name for name in counts.index[counts > 2] if name and is_no_sample(name, counts.index, samples)]
    if beside:
        ledger.note(f"In {matrix.name}, the columns headed {quoted(beside)} are not samples.")
    if (gone := names.isin(["", *beside])).any():
        matrix = replace(matrix, values=matrix.values[:, ~gone], columns=matrix.columns[~gone])
    refuse_repeats(list(matrix.columns.index), matrix.name)
    return matrix
