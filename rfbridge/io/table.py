"""A plain table: where its header is, and which columns hold labels and which numbers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import is_missing, text_index
from rfbridge.io.files import check_shape
from rfbridge.io.headings import is_identifier_heading, is_no_sample, label_columns
from rfbridge.io.matrix import CellError, Matrix, label_table, read_body
from rfbridge.io.numbers import looks_numeric
from rfbridge.io.sheet import Sheet
from rfbridge.text import counted, quoted


def full_header(sheet: Sheet, top: int, rows: Sequence[int]) -> list[str]:
    """A heading for each column of ``rows``, with the one that R's ``write.table`` leaves out above the row names."""
    header, width = sheet.cells(top), sheet.width(top)
    if not rows:
        return header
    filled = [sheet.lines[row].rstrip().count("\t") + 1 for row in rows]
    usual, usual_filled = (Counter(counts).most_common(1)[0][0] for counts in (map(sheet.width, rows), filled))
    if usual == width + 1 and max(filled) > len(header) and header[0]:
        return ["", *header]
    if usual_filled > width:
        raise InputError(
            f"{sheet.place(top)}: the header has {counted(len(header), 'cell')}, but most rows have {usual_filled}. "
            "Name every column, and put quotes round names or numbers that hold the separator."
        )
    if usual_filled == len(header) + 1 and header[0] and not is_identifier_heading(header[0]):
        raise InputError(
            f"{sheet.place(top)}: the last column has no heading. Name it or, if the headings stand one column too far "
            "left, as when a table from R is saved by a spreadsheet, insert a cell before the first."
        )
    return header + [""] * (min(width, max(filled)) - len(header))


_TOP = 500
_SAMPLED_CELLS = 30_000
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")


def mostly_numbers(cells: Sequence[str]) -> bool:
    """Whether at least half the cells that are not missing are numbers."""
    filled = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(looks_numeric, filled)) >= len(filled)


def read_table(sheet: Sheet, samples: Container[str] = ()) -> Matrix:
    """``samples`` holds the names that the sample tables give, which show what is no sample."""
    middle = sheet.width(len(sheet) // 2)
    check_shape((max(1, len(sheet) - _TOP), max(1, middle - _TOP)), sheet.name)
    # Rows spread evenly from the last one up, without the first, which is never data.
    step = max(1, len(sheet) // max(12, min(200, _SAMPLED_CELLS // middle)))
    sample = {row: sheet.cells(row) for row in range(len(sheet) - 1, 0, -step)}
    kinds = [mostly_numbers(cells) for cells in zip_longest(*sample.values(), fillvalue="")]
    if not any(kinds[1:]):
        raise InputError(
            f"{sheet.name} has no column of numbers beside its names; its last line starts "
            f"{quoted(sheet.cells(len(sheet) - 1))}. "
            "Give a table with a row for each gene and a column for each sample."
        )
    top, start = _find_header(sheet, [column for column, numeric in enumerate(kinds) if column and numeric])
    body = {row: cells for row, cells in sample.items() if row >= start}
    header = full_header(sheet, top, list(body))
    named = not header[0] or is_identifier_heading(header[0])

    names_last = kinds[0] and not kinds[-1] and is_identifier_heading(header[-1])
    row_names = named or not (names_last or _is_fractional([cells[0] for cells in body.values()]))
    described = label_columns(header, samples)
    values = [
        column
        for column in range(row_names, len(header))
        if all(kinds[column : column + 1])
        and column not in described
        and (header[column] or any(any(cells[column : column + 1]) for cells in body.values()))
    ]
    if _is_fractional(names := [header[column] for column in values]) and not named:
        raise InputError(
            f"{sheet.place(top)} should name the columns, but holds numbers: {quoted(names)}. Add a header row."
        )
    numbers, rows, labels, values = _read_columns(sheet, range(start, len(sheet)), header, values, samples)
    names = [header[column] for column in values]
    if not row_names:
        rows = rows.reset_index(allow_duplicates=True).set_axis(text_index(range(1, len(rows) + 1))) if labels else rows

    between = [(cells + [""] * len(header)) for cells in map(sheet.cells, range(top + 1, start))]
    columns = label_table(text_index(names), ((cells[0], [cells[at] for at in values]) for cells in between))
    notes = list(sheet.notes)
    if top:
        notes.append(f"The header of {sheet.name} is on line {sheet.numbers[top]}; the lines above it were not used.")
    if between:
        notes.append(f"In {sheet.name}, {counted(len(between), 'row')} held labels: {quoted(columns.columns)}.")
    if len(labels) > 1:
        notes.append(
            f"In {sheet.name}, {counted(len(labels), 'column')} held labels: "
            f"{quoted(dict.fromkeys(header[at] for at in labels), 12)}."
        )
    return Matrix(sheet.name, numbers, rows, columns, tuple(notes), plain=True)


def _read_columns(
    sheet: Sheet, rows: range, header: list[str], values: list[int], samples: Container[str]
) -> tuple[np.ndarray, pd.DataFrame, list[int], list[int]]:
    """The numbers, the labels, and the columns of each. Text among the numbers of what is no sample makes it labels."""
    while True:
        chosen = set(values)
        labels = [column for column, name in enumerate(header) if column not in chosen and (name or not column)]
        try:
            return *read_body(sheet, rows, header, labels, values), labels, values
        except CellError as error:
            if not is_no_sample(header[error.column], [header[at] for at in values], samples):
                raise
            values = [column for column in values if column != error.column]


def _is_fractional(cells: Sequence[str]) -> bool:
    return 2 * sum(_FRACTION.fullmatch(cell) is not None for cell in cells) > len(cells)


def _find_header(sheet: Sheet, numeric: list[int]) -> tuple[int, int]:
    """The header's row and the first row of numbers.

    The header is the row above the numbers that names the most columns, and is a comment only if no other does.
    Where there is none, or the first row of numbers starts with a heading, the samples' names are numbers.
    """
    numeric = numeric[:1000]
    scores: dict[int, tuple[bool, int]] = {}
    for row in range(min(len(sheet), _TOP)):
        cells = sheet.cells(row)
        under = [cells[column] for column in numeric if column < len(cells)]
        wide = any(under) and 2 * (sum(map(bool, under)) + 1) > len(numeric)
        comment = cells[0].startswith("#") and not is_missing(cells[0])
        if mostly_numbers(under) and (wide and bool(scores) if comment else wide or bool(scores)):
            heads = is_identifier_heading(cells[0]) and not all(map(is_missing, under))
            if not scores or (heads and max(scores.values())[1] < len(set(under))):
                return row, row + 1
            top = max(scores, key=scores.__getitem__)
            # Rows of labels may follow the header. One with a number in it is a gene's, with faults.
            mixed = (at for at in range(top + 1, row) if any(map(looks_numeric, sheet.cells(at)[numeric[0] :])))
            return top, next(mixed, row)
        if wide:
            scores[row] = (not comment, len({cell for cell in cells[1:] if cell}))
    first = max(scores, key=scores.__getitem__, default=0)
    return first, first + 1
