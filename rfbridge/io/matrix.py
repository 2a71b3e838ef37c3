"""An expression matrix as a file holds it, and the reader of the rows of numbers that all text formats share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rfbridge.errors import InputError
from rfbridge.io.cells import cell_text, text_index
from rfbridge.io.files import check_shape
from rfbridge.io.numbers import NotANumberError, decimal_mark, local_numbers, plain_numbers
from rfbridge.io.sheet import Sheet
from rfbridge.text import counted, distinct

_BLOCK_CELLS = 250_000


class CellError(InputError):
    """A cell that is not a number. ``column`` is its place in the header."""

    column: int


@dataclass(frozen=True, eq=False)
class Matrix:
    """Numbers with gaps as NaN, presumed to be genes by samples.

    ``rows`` and ``columns`` are indexed by the names, which may repeat, and hold any other labels as text.
    ``plain`` says that no format marked the header, so that it may be a row of values.
    """

    name: str
    values: np.ndarray
    rows: pd.DataFrame
    columns: pd.DataFrame
    notes: tuple[str, ...] = ()
    plain: bool = False

    def transposed(self) -> Self:
        return replace(self, values=self.values.T, rows=self.columns, columns=self.rows)


def label_table(index: pd.Index, labels: Iterable[tuple[str, Any]] = ()) -> pd.DataFrame:
    """Named columns of labels as text. A Categorical stays one, for the order of its classes."""
    pairs = list(labels)
    columns: Mapping[str, Any] = {
        name: values.array
        if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)
        else pd.Series([cell_text(value) for value in values], dtype=object)
        for name, (_, values) in zip(distinct(name for name, _ in pairs), pairs, strict=True)
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(len(index))).set_axis(index)


def read_body(
    sheet: Sheet, rows: range, header: Sequence[str], labels: Sequence[int], values: Sequence[int]
) -> tuple[np.ndarray, pd.DataFrame]:
    """The numbers in the columns ``values``, and the text in the columns ``labels``, whose first is the index."""
    if not rows or not values:
        raise InputError(f"{sheet.name} holds no expression values. Check that it was saved or downloaded whole.")
    check_shape((len(rows), len(values)), sheet.name)
    width = len(header)
    step = max(1, _BLOCK_CELLS // width)
    blocks = [rows[start : start + step] for start in range(0, len(rows), step)]
    picks = (np.arange(min(step, len(rows)))[:, None] * width + np.asarray(values)).ravel()
    numbers = np.empty((len(rows), len(values)))
    texts = np.empty((len(rows), len(labels)), dtype=object)

    def target(block: range) -> slice:
        return slice(block.start - rows.start, block.stop - rows.start)

    def cells_of(block: range) -> pa.Array:
        split = pc.split_pattern(pa.array(sheet.lines[block.start : block.stop], pa.string()), "\t")
        if (pc.list_value_length(split).to_numpy() != width).any():
            split = pc.split_pattern(pa.array([_fitted(sheet, row, width) for row in block], pa.string()), "\t")
        for position, column in enumerate(labels):
            texts[target(block), position] = pc.list_element(split, column).to_pylist()
        return split.flatten().take(picks[: len(block) * len(values)])

    def read_plain(block: range) -> bool:
        if (parsed := plain_numbers(cells_of(block))) is not None:
            numbers[target(block)] = parsed.reshape(len(block), -1)
        return parsed is not None

    def read_local(block: range) -> None:
        try:
            numbers[target(block)] = local_numbers(cells_of(block), mark).reshape(len(block), -1)
        except NotANumberError as error:
            row, column = divmod(error.position, len(values))
            name = f" of {texts[target(block)][row, 0].strip()!r}" if labels else ""
            place = sheet.place(block[row])
            refusal = CellError(f"{place}: the value{name} for {header[values[column]]!r} is {error}")
            refusal.column = values[column]
            raise refusal from None

    with ThreadPoolExecutor(min(4, pa.cpu_count())) as pool:
        # Where semicolons separate, even numbers that look plain may have points between their thousands.
        if sheet.separator == ";" or not (read_plain(blocks[0]) and all(pool.map(read_plain, blocks[1:]))):
            mark = decimal_mark(map(cells_of, blocks), sheet.separator)
            list(pool.map(read_local, blocks))
    index = text_index(texts[:, 0], header[labels[0]]) if labels else text_index(range(1, len(rows) + 1))
    return numbers, label_table(index, ((header[column], texts[:, at]) for at, column in enumerate(labels) if at))


def _fitted(sheet: Sheet, row: int, width: int) -> str:
    """A row without surplus padding. One that holds only a name or a remark is filled with gaps."""
    cells = sheet.cells(row)
    found = sheet.width(row)
    if len(cells) > width or (found < width and len(cells) > 1):
        cause = "Complete the row, with NA for gaps; if it is the last, the file may be cut short."
        if len(cells) > width:
            found, cause = len(cells), "Remove the extra cells, or put quotes round a cell that holds the separator."
        raise InputError(
            f"{sheet.place(row)}: row {cells[0][:60]!r} has {counted(found, 'cell')}, "
            f"but the header has {width}. {cause}"
        )
    return "\t".join(cells + [""] * (width - len(cells)))
