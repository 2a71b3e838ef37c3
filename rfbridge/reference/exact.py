"""Read a stage's table whatever the order of its rows and columns, and compare a port's with R's, cell by cell."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import heading_key, identifiers, is_missing
from rfbridge.io.numbers import NotANumberError, to_numbers
from rfbridge.io.sheet import Sheet, read_sheet
from rfbridge.reference.case import Stage, holds_names
from rfbridge.reference.report import Finding
from rfbridge.runs.tables import unguard
from rfbridge.text import counted, quoted

_TITLE_LINES = 20


def _names(cells: Sequence[str]) -> list[str]:
    known = dict.fromkeys(cells, "")
    known.update(zip(known, identifiers(map(unguard, known)), strict=True))
    return [known[cell] for cell in cells]


def _headings(cells: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Each cell as the wanted heading that it spells, allowing for case and for R's ``make.names``."""
    spellings: dict[str, list[str]] = {}
    for name in wanted:
        for key in {heading_key(name), "x" * (not name[:1].isalpha()) + heading_key(name)}:
            spellings.setdefault(key, []).append(name)
    exact = set(wanted)
    near = [[cell] if cell in exact else spellings.get(heading_key(cell), []) for cell in cells]
    return [found[0] if cell and len(found) == 1 else cell for cell, found in zip(cells, near, strict=True)]


def _has_row_names(sheet: Sheet, top: int) -> bool:
    """Whether every row is one cell longer than the header, as R's ``write.table`` leaves them."""
    rows = range(top + 1, len(sheet))
    longer = all(sheet.width(row) == sheet.width(top) + 1 for row in rows)
    return longer and any(len(sheet.cells(row)) > sheet.width(top) for row in rows)


def _header(sheet: Sheet, stage: Stage, wanted: Sequence[str]) -> tuple[int, list[str]]:
    """The header's row and headings. A first column with no heading holds row names, as R and pandas write them."""
    for row in range(min(len(sheet), _TITLE_LINES)):
        header = _headings(_names(sheet.cells(row)), wanted)
        absent = [key for key in stage.keys if key not in header]
        if not set(header) & set(wanted):
            continue
        if header[0] and _has_row_names(sheet, row):
            header.insert(0, "")
        if len(absent) == 1 and not header[0]:
            header[0] = absent.pop()
        if not absent:
            return row, header
    raise InputError(
        f"{sheet.name} needs a header with the column {quoted(stage.keys)}, and begins {quoted(sheet.cells(0))}."
    )


def _present(sheet: Sheet, stage: Stage, header: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """A port may leave columns out or add its own. Both at once is taken for a misspelling."""
    present = pd.Index(header)[pd.Index(header).isin(wanted)]
    if present.has_duplicates:
        raise InputError(f"{sheet.name} has the column {quoted(present[present.duplicated()])} twice.")
    absent = [name for name in wanted if name not in present]
    if (absent and any(name and name not in present for name in header)) or len(present) == len(stage.keys):
        raise InputError(f"{sheet.name} has the columns {quoted(header, 8)}, and lacks {quoted(absent, 8)}.")
    return list(present)


def _values(cells: Sequence[str], name: str, stage: Stage, outcome: str, separator: str) -> np.ndarray:
    if name in stage.lists:
        return np.array(["" if is_missing(cell) else " ".join(identifiers(cell.split())) for cell in cells], object)
    # The other columns of proximity are named by the user's samples.
    if holds_names(name, outcome) and (name in stage.keys or stage.name != "proximity"):
        return np.array(_names(cells), dtype=object)
    return to_numbers(list(cells), separator)


def read_stage(path: Path, stage: Stage, outcome: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """A table indexed by the stage's keys. Names stay text. With ``columns``, those of them that the file has."""
    sheet = read_sheet(path)
    wanted = [*stage.keys, *(_names(sheet.cells(0)) if columns is None else columns)]
    top, header = _header(sheet, stage, wanted)
    present, rows = _present(sheet, stage, header, wanted), [sheet.cells(row) for row in range(top + 1, len(sheet))]
    if wide := [row for row, cells in enumerate(rows, top + 1) if len(cells) > len(header)]:
        raise InputError(f"{sheet.place(wide[0])} has more cells than the header's {len(header)}.")
    if not rows:
        raise InputError(f"{sheet.name} has a header and no rows.")
    cells = {name: column for name, *column in zip_longest(header, *rows, fillvalue="")}
    values = {}
    for name in present:
        try:
            values[name] = _values(cells[name], name, stage, outcome, sheet.separator)
        except NotANumberError as error:
            raise InputError(f"{sheet.place(top + 1 + error.position)} has in column {name!r} {error}") from None
    table = pd.DataFrame(values).set_index(list(stage.keys))
    if len(twice := np.flatnonzero(table.index.duplicated())):
        raise InputError(f"{sheet.place(top + 1 + twice[0])} repeats {place(table, twice[0])}.")
    return table


def place(table: pd.DataFrame, row: int) -> str:
    """A row by its keys, as in ``tree 3, node 7``."""
    keys = (table.index.get_level_values(name)[row] for name in table.index.names)
    return ", ".join(f"{name} {shown(key)}" for name, key in zip(table.index.names, keys, strict=True))


def shown(value: str | float) -> str:
    if isinstance(value, str):
        return quoted([value]) if value else "nothing"
    return "nothing" if np.isnan(value) else repr(float(value)).removesuffix(".0")


DEFAULT_TOLERANCE = 1e-12
_ROUNDING = 1e-5


def _gaps(expected: pd.Series, found: pd.Series) -> np.ndarray:
    """How far each cell is from R's: relative for numbers, and otherwise 0 or infinite."""
    if expected.dtype.kind != "f":
        pairs = zip(expected, found.fillna(""), strict=True)
        return np.array(
            [0 if ours == theirs or (not ours and is_missing(theirs)) else np.inf for ours, theirs in pairs]
        )
    ours, theirs = expected.to_numpy(), found.to_numpy()
    sizes = np.abs(ours[np.isfinite(ours) & (ours != 0)])
    # A sum that all but cancels keeps the rounding error of its terms, so small cells are judged by the usual size.
    scale = np.maximum(np.abs(ours), np.median(sizes) if len(sizes) else 1)
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.nan_to_num(np.abs(ours - theirs) / scale, nan=np.inf, posinf=np.inf)
    return np.where((ours == theirs) | (np.isnan(ours) & np.isnan(theirs)), 0, gaps)


def _cell(column: str, ours: str | float, theirs: str | float, listed: bool) -> str:
    if listed:
        pairs = zip([*str(ours).split(), "nothing"], [*str(theirs).split(), "nothing"], strict=False)
        at, (one, other) = next((at, pair) for at, pair in enumerate(pairs, 1) if pair[0] != pair[1])
        return f"item {at} of {column} is {other}, and R has {one}"
    return f"{column} is {shown(theirs)}, and R has {shown(ours)}"


def row_fault(expected: pd.DataFrame, found: pd.DataFrame) -> str | None:
    """What is wrong with the port's set of rows, if anything."""
    lacking, extra = (
        np.flatnonzero(~expected.index.isin(found.index)),
        np.flatnonzero(~found.index.isin(expected.index)),
    )
    faults = [f"no row for {place(expected, row)} ({len(lacking):,} lacking)" for row in lacking[:1]]
    faults += [f"a row for {place(found, row)}, which R has not ({len(extra):,} such)" for row in extra[:1]]
    return "; ".join(faults) or None


def compare_exactly(
    base: Finding, stage: Stage, expected: pd.DataFrame, found: pd.DataFrame, tolerance: float
) -> Finding:
    """The verdict names the first cell that differs, in R's order of rows and columns."""
    columns = [name for name in expected.columns if name in found.columns]
    shared = expected.loc[expected.index.isin(found.index), columns]
    aligned = found.reindex(shared.index)
    gaps = np.column_stack([_gaps(shared[name], aligned[name]) for name in columns])
    wrong, rows = np.argwhere(gaps > tolerance), row_fault(expected, found)
    if not len(wrong) and not rows:
        return replace(base, status="agrees", detail=f"within {tolerance:g}" if gaps.any() else "bit for bit")
    parts, trees = [], []
    if len(wrong):
        row, column = wrong[0]
        if "variable" in columns and gaps[row, columns.index("variable")]:
            column = columns.index("variable")  # another split also renumbers the daughters
        name = columns[column]
        cell = _cell(name, shared[name].iloc[row], aligned[name].iloc[row], name in stage.lists)
        parts.append(f"at {place(shared, row)}, {cell} ({counted(len(wrong), 'cell')} wrong)")
        if gaps.max() < _ROUNDING:
            parts.append(f"none is off by over {gaps.max():.1e}: write 17 digits, or raise the tolerance")
    if "tree" in stage.keys:
        odd = [*shared.index[wrong[:1, 0]], *expected.index.symmetric_difference(found.index, sort=False)]
        trees = [key[0] for key in odd]
    detail = "; ".join(filter(None, [*parts, rows]))
    return replace(base, status="differs", detail=detail, tree=min(trees, default=None))
