"""The formats of repositories: GenePattern's GCT 1.2, GCT 1.3 and RES, and GEO's series matrix."""

from __future__ import annotations

import re

import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import heading_key, text_index
from rfbridge.io.files import ROWS, SAMPLES
from rfbridge.io.matrix import Matrix, label_table, read_body
from rfbridge.io.sheet import Sheet
from rfbridge.text import counted, distinct

_NULLS = {"-666", "-666.0"}


def declared_counts(sheet: Sheet, row: int) -> list[int]:
    """The whole numbers that make up a row, or nothing if it holds anything else."""
    words = re.findall(r"[^\s,;]+", " ".join(sheet.cells(row)))
    matches = [re.fullmatch(r"([0-9]{1,15})(\.0+)?", word) for word in words]
    return [int(match[1]) for match in matches if match] if all(matches) else []


def is_gct(sheet: Sheet) -> bool:
    return re.fullmatch(r"#\s*1[.,][23][\s,;]*", sheet.lines[0]) is not None


def is_res(sheet: Sheet) -> bool:
    """Whether the header leaves a column for calls after each sample, and a count of rows follows it."""
    header = sheet.cells(0)
    return len(header) > 4 and not any(header[3::2]) and any(len(declared_counts(sheet, row)) == 1 for row in (1, 2))


def _check_count(sheet: Sheet, row: int, declared: int, found: int, noun: str) -> None:
    if declared != found:
        raise InputError(
            f"{sheet.place(row)} declares {counted(declared, noun)}, but the file has {found:,}. "
            "If the file is whole, correct the count on that line."
        )


def read_gct(sheet: Sheet) -> Matrix:
    counts = declared_counts(sheet, 1)
    if len(counts) not in (2, 4):
        raise InputError(
            f"{sheet.place(1)}: the second line of a GCT file holds its numbers of rows and of samples. Add them."
        )
    genes, samples, row_labels, column_labels = [*counts, 1, 0][:4]
    ROWS.check(genes, sheet.name)
    SAMPLES.check(samples, sheet.name)
    header = sheet.cells(2)
    if (
        len(counts) == 2
        and len(header) == samples + 1
        and "".join(header[1:2]).lower() not in ("description", "desc", "")
    ):
        row_labels = 0
    first = 1 + row_labels
    _check_count(sheet, 1, samples, max(0, len(header) - first), "sample")

    notes = sheet.notes
    present = len(sheet) - 3 - genes
    if 0 <= present < column_labels and _annotations_end(sheet, 3 + present, first):
        notes += (f"{sheet.name} declares {column_labels} sample annotations and holds {present}.",)
        column_labels = present
    start = 3 + column_labels
    _check_count(sheet, 1, genes, max(0, len(sheet) - start), "row")
    values, rows = read_body(sheet, range(start, len(sheet)), header, range(first), range(first, len(header)))
    annotations = []
    for cells in map(sheet.cells, range(3, start)):
        padded = (cells + [""] * len(header))[: len(header)]
        annotations.append((padded[0], ["" if cell in _NULLS else cell for cell in padded[first:]]))
    columns = label_table(text_index(header[first:]), annotations)
    return Matrix(sheet.name, values, rows.mask(rows.isin(_NULLS), ""), columns, notes)


def _annotations_end(sheet: Sheet, row: int, first: int) -> bool:
    """Whether ``row`` is a gene's: it fills the gene annotations, which sample annotations leave blank."""
    return any(cell.lower() not in {"", "na", *_NULLS} for cell in sheet.cells(row)[1:first])


def read_res(sheet: Sheet) -> Matrix:
    names = sheet.cells(0)
    count_row = 2 if len(declared_counts(sheet, 2)) == 1 else 1
    _check_count(sheet, count_row, declared_counts(sheet, count_row)[0], len(sheet) - count_row - 1, "row")
    header = [*names, ""]
    values, rows = read_body(sheet, range(count_row + 1, len(sheet)), header, (1, 0), range(2, len(header), 2))
    return Matrix(sheet.name, values, rows, label_table(text_index(names[2::2])), sheet.notes)


def is_series_matrix(sheet: Sheet) -> bool:
    return sheet.lines[0].lower().startswith(("!series_", "!sample_"))


def _find(sheet: Sheet, marker: str) -> int:
    row = next((row for row, line in enumerate(sheet.lines) if line[:40].lower().startswith(marker)), None)
    if row is None:
        raise InputError(f"{sheet.name} has no line {marker!r}, so it is cut short. Download the series matrix again.")
    return row


def series_annotations(sheet: Sheet) -> pd.DataFrame:
    """A row per sample. Each ``key: value`` characteristic is a column, whichever line or spelling a sample has."""
    begin = _find(sheet, "!series_matrix_table_begin")
    names = sheet.cells(begin + 1)[1:]
    lines = [cells for cells in map(sheet.cells, range(begin)) if cells[0].lower().startswith("!sample_")]
    characteristics: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    others = []
    for field, cells in zip(distinct(cells[0][len("!sample_") :] for cells in lines), lines, strict=True):
        values = (cells[1:] + [""] * len(names))[: len(names)]
        if not field.lower().startswith("characteristics") or not all(":" in value for value in values if value):
            others.append((field, values))
            continue
        for sample, value in enumerate(values):
            if value:
                key, _, text = value.partition(": " if ": " in value else ":")
                key = key.strip() + (":ch2" if "_ch2" in field else "")
                column = characteristics.setdefault(spellings.setdefault(heading_key(key), key), [""] * len(names))
                if column[sample]:  # A sample with both spellings shows that they are two characteristics.
                    column = characteristics.setdefault(key, [""] * len(names))
                column[sample] = f"{column[sample]}; {text}" if column[sample] else text
    return label_table(text_index(names), [*characteristics.items(), *others])


def read_series_matrix(sheet: Sheet) -> Matrix:
    begin, end = _find(sheet, "!series_matrix_table_begin"), _find(sheet, "!series_matrix_table_end")
    if end <= begin + 2:
        raise InputError(
            f"{sheet.name} describes its samples, but its expression table is empty, as is usual for sequencing "
            "series. Give the series' supplementary file of counts as --data, and this file as --samples."
        )
    header = sheet.cells(begin + 1)
    values, rows = read_body(sheet, range(begin + 2, end), header, (0,), range(1, len(header)))
    return Matrix(sheet.name, values, rows, series_annotations(sheet), sheet.notes)
