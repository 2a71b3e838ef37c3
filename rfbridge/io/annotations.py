"""Tables of text: sample tables, cBioPortal clinical files, and chip files that map probes to genes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import cell_text, heading_key, is_missing, may_be_gene, text_index
from rfbridge.io.expression import PARQUET, frame_labels, read_parquet
from rfbridge.io.files import suffixes
from rfbridge.io.headings import is_gene_heading, is_identifier_heading, may_be_row_numbers
from rfbridge.io.matrix import label_table
from rfbridge.io.repositories import is_series_matrix, series_annotations
from rfbridge.io.sheet import Sheet, read_sheet
from rfbridge.io.table import full_header, mostly_numbers
from rfbridge.text import counted, quoted

_TOP = 200
_SYMBOL_HEADINGS = ("genesymbol", "symbol", "hgncsymbol", "hugosymbol", "genename", "gene", "geneassignment")


@dataclass(frozen=True, eq=False)
class Annotations:
    """Columns of text. Where ``by_position``, the rows have no names and follow the expression's samples.

    ``classes`` are the labels that the file declares, which are never missing values. ``indexed`` says that the
    first column is the index of a pandas object, whose numbers are labels.
    """

    name: str
    table: pd.DataFrame
    by_position: bool = False
    separator: str = ""
    notes: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    indexed: bool = False

    def transposed(self) -> Annotations:
        rows = [list(self.table.columns), *self.table.to_numpy().tolist()]
        columns = ((cell_text(cells[0]), cells[1:]) for cells in rows)
        note = f"The samples of {self.name} are in its columns, so it was transposed."
        return replace(self, table=label_table(pd.RangeIndex(len(rows[0]) - 1), columns), notes=(*self.notes, note))


def frame_annotations(frame: pd.DataFrame, name: str) -> Annotations:
    """A DataFrame, with its index as the first column."""
    table = frame_labels(frame)
    columns = [(table.index.name, table.index), *table.items()]
    return Annotations(name, label_table(pd.RangeIndex(len(table)), columns), indexed=True)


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
        rest = [cell for cell in cells[1:] if cell]
        # In a table that is the other way round, a wanted name starts a row of values.
        values = len(rest) > 3 and (2 * len(set(rest)) <= len(rest) or mostly_numbers(rest))
        named = len(wanted.intersection(map(heading_key, cells[values:]))) if filled >= min(2, usual - 1) else 0
        full = filled >= max(usual - 1, min(2, usual)) or (filled > 2 and 3 * filled > 2 * usual)
        return named, not cells[0].startswith(("#", "!", "^")), full or (not cells[0] and len(cells) == usual == 2)

    return max(range(min(len(sheet), _TOP)), key=score)


def read_chip(path: Path) -> pd.Series:
    """Gene symbols by probe, from a GSEA chip file, a GEO platform table or a table of two columns."""
    table = read_annotations(path, _SYMBOL_HEADINGS).table
    if table.shape[1] > 2 and may_be_row_numbers(table.columns[0], table.iloc[:, 0]) and _has_probes(table.iloc[:, 1:]):
        table = table.iloc[:, 1:]
    keys = [heading_key(name) for name in table.columns]
    symbol = _symbol_column(keys)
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


def _symbol_column(keys: list[str]) -> int | None:
    usual = [keys.index(key) for key in _SYMBOL_HEADINGS if key in keys]
    others = [at for at, key in enumerate(keys) if re.search("symbol|genename", key)]
    return next(iter(usual + others), None)


def _has_probes(table: pd.DataFrame) -> bool:
    """Whether a table's first column could name the probes, as it is not one of genes or their descriptions."""
    return not is_gene_heading(table.columns[0]) and _symbol_column([heading_key(table.columns[0])]) is None


def chip_series(probes: Sequence[object], symbols: Sequence[object]) -> pd.Series:
    """One entry a probe: several symbols are joined as ``A /// B``.

    In a record of fields, ``accession // symbol // title``, the symbol is the second.
    """
    genes: dict[str, dict[str, None]] = {}
    cells = text_index(symbols)
    counts = Counter(cells)
    for probe, cell in zip(text_index(probes), cells, strict=True):
        records = [record.split(" // ") for record in cell.split(" /// ")]
        for symbol in [fields[1].strip() for fields in records if len(fields) > 1] or [cell]:
            if not is_missing(symbol) or (may_be_gene(symbol) and counts[symbol] == 1):
                genes.setdefault(probe, {})[symbol] = None
    return pd.Series([" /// ".join(names) for names in genes.values()], text_index(genes), dtype=object)
