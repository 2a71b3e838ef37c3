"""Tables of text: sample tables, cBioPortal clinical files, and chip files that map probes to genes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import heading_key, is_missing, text_index
from rfbridge.io.expression import PARQUET, frame_labels, read_parquet
from rfbridge.io.files import suffixes
from rfbridge.io.matrix import label_table
from rfbridge.io.repositories import is_series_matrix, series_annotations
from rfbridge.io.sheet import Sheet, read_sheet
from rfbridge.io.table import full_header, is_identifier_heading
from rfbridge.text import counted, quoted

_TOP = 200
_SYMBOL_HEADINGS = ("genesymbol", "symbol", "hgncsymbol", "hugosymbol", "genename", "gene")


@dataclass(frozen=True, eq=False)
class Annotations:
    """Columns of text. Where ``by_position``, the rows have no names and follow the expression's samples."""

    name: str
    table: pd.DataFrame
    by_position: bool = False
    separator: str = ""
    notes: tuple[str, ...] = ()


def frame_annotations(frame: pd.DataFrame, name: str) -> Annotations:
    """A DataFrame, with its index as the first column."""
    table = frame_labels(frame)
    columns = [(table.index.name, table.index), *table.items()]
    return Annotations(name, label_table(pd.RangeIndex(len(table)), columns))


def read_annotations(path: Path, wanted: Collection[str] = ()) -> Annotations:
    """Read a table. ``wanted`` names columns that are expected in it, which help to find its header."""
    if suffixes(path)[-1] in PARQUET:
        return frame_annotations(read_parquet(path), path.name)
    sheet = read_sheet(path, wanted=wanted)
    if is_series_matrix(sheet):
        return frame_annotations(series_annotations(sheet), path.name)
    top = _find_header(sheet, set(map(heading_key, wanted)))
    body = range(top + 1, len(sheet))
    if not body:
        raise InputError(f"{sheet.name} has a header and no rows. Check that it was saved whole.")
    header = full_header(sheet, top, body)
    rows = [sheet.cells(row) for row in body]
    for row, cells in zip(body, rows, strict=True):
        # Between spaces an empty cell leaves no trace, so a short row cannot be placed.
        if len(cells) > len(header) or (sheet.separator == " " and 1 < len(cells) < len(header)):
            raise InputError(
                f"{sheet.place(row)} has {counted(len(cells), 'cell')}, but the header has {len(header)}. "
                "Name every column, write NA for gaps, and put quotes round a cell that holds the separator."
            )
    header[0] = header[0].lstrip("# ")
    columns = ((name, [cells[at] if at < len(cells) else "" for cells in rows]) for at, name in enumerate(header))
    return Annotations(sheet.name, label_table(pd.RangeIndex(len(rows)), columns), False, sheet.separator, sheet.notes)


def _find_header(sheet: Sheet, wanted: set[str]) -> int:
    """The row that names the most wanted columns, else the first full one. Comments and titles come last."""
    usual = Counter(len(sheet.cells(row)) for row in range(len(sheet))[-_TOP:]).most_common(1)[0][0]

    def score(row: int) -> tuple[int, bool, bool]:
        cells = sheet.cells(row)
        filled = sum(map(bool, cells))
        named = len(wanted.intersection(map(heading_key, cells))) if filled >= min(2, usual - 1) else 0
        full = filled >= max(usual - 1, min(2, usual)) or (filled > 2 and 3 * filled > 2 * usual)
        return named, not cells[0].startswith(("#", "!", "^")), full or (not cells[0] and len(cells) == usual == 2)

    return max(range(min(len(sheet), _TOP)), key=score)


def read_chip(path: Path) -> pd.Series:
    """Gene symbols by probe, from a GSEA chip file, a GEO platform table or a table of two columns."""
    table = read_annotations(path, _SYMBOL_HEADINGS).table
    keys = [heading_key(name) for name in table.columns]
    symbol = next((keys.index(key) for key in _SYMBOL_HEADINGS if key in keys), None)
    if len(keys) < 2 or (symbol is None and len(keys) > 2):
        raise InputError(
            f"{path.name} has no column 'Gene Symbol' beside its probes; it has {quoted(table.columns, 8)}. "
            "Give a table with probes in its first column and symbols under that heading."
        )
    if symbol is None:  # The first row may be a header or a probe. As a probe, a header matches nothing.
        return chip_series([table.columns[0], *table.iloc[:, 0]], [table.columns[1], *table.iloc[:, 1]])
    probes = [at for at, name in enumerate(table.columns) if at != symbol and is_identifier_heading(name)]
    probe = next((at for at in probes if "probe" in keys[at] or keys[at] in ("id", "idref")), int(symbol == 0))
    return chip_series(table.iloc[:, probe], table.iloc[:, symbol])


def chip_series(probes: Sequence[object], symbols: Sequence[object]) -> pd.Series:
    """One entry a probe: several symbols are joined as ``A /// B``."""
    genes: dict[str, dict[str, None]] = {}
    for probe, symbol in zip(text_index(probes), text_index(symbols), strict=True):
        if not is_missing(symbol):
            genes.setdefault(probe, {})[symbol] = None
    return pd.Series([" /// ".join(names) for names in genes.values()], text_index(genes), dtype=object)
