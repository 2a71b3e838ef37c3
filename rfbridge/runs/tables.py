"""Tables as UTF-8 text that reads back exactly, and in which no name can act as a spreadsheet formula."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

# A leading apostrophe makes a spreadsheet show the cell as text. Plain numbers, such as the class -1, need none.
_FORMULA = r"'*(?![+-][0-9]+(?:\.[0-9]+)?\Z)\s*[=+\-@]"
_NEEDS_GUARD, _GUARDED = re.compile(_FORMULA), re.compile("'" + _FORMULA)
_TYPES = {"i": "integer", "u": "integer", "f": "number", "b": "boolean"}
_DTYPES: dict[str, Any] = {
    "integer": "int64",
    "integer or empty": "Int64",
    "number": "float64",
    "boolean": "bool",
    "text": str,
}


def guard(text: str) -> str:
    return "'" + text if _NEEDS_GUARD.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if _GUARDED.match(text) else text


def write_table(table: pd.DataFrame, path: Path | BinaryIO) -> dict[str, Any]:
    """Write a table, with its index first if that has a name. Return what `read_table` needs to restore it."""
    indexed = table.index.name is not None
    flat = table.reset_index(allow_duplicates=True) if indexed else table
    header = [guard(str(name)) for name in flat.columns]
    types = ["integer or empty" if dtype == "Int64" else _TYPES.get(dtype.kind, "text") for dtype in flat.dtypes]
    flat = flat.set_axis(range(len(header)), axis=1)
    texts = list(header)
    for column in [column for column, kind in enumerate(types) if kind == "text"]:
        flat[column] = [guard(str(text)) for text in flat[column].astype(object).where(flat[column].notna(), "")]
        texts += flat[column].tolist()
    # Minimal quoting leaves a carriage return bare, and readers take that for the end of a row.
    quoting = csv.QUOTE_NONNUMERIC if "\r" in "".join(texts) else csv.QUOTE_MINIMAL
    flat.to_csv(path, sep="\t", header=header, index=False, lineterminator="\n", quoting=quoting, encoding="utf-8")
    return {"columns": [unguard(name) for name in header], "types": types, "indexed": indexed, "rows": len(flat)}


def read_table(path: Path, layout: dict[str, Any]) -> pd.DataFrame:
    types = layout["types"]
    header = pd.read_csv(path, sep="\t", header=None, nrows=1, dtype=str, keep_default_na=False, encoding="utf-8")
    if [unguard(name) for name in header.iloc[0]] != layout["columns"]:
        raise ValueError(f"{path.name} no longer has the columns that it was saved with")
    numbers = [column for column, kind in enumerate(types) if kind == "number"]
    table = pd.read_csv(
        path,
        sep="\t",
        header=0,
        names=range(len(types)),
        dtype={column: _DTYPES[kind] for column, kind in enumerate(types) if kind != "number"},
        converters=dict.fromkeys(numbers, lambda text: float(text or "nan")),  # pandas 2's parser can miss a last bit
        keep_default_na=False,
        na_values={column: [""] for column, kind in enumerate(types) if kind == "integer or empty"},
        skip_blank_lines=False,
        encoding="utf-8",
    ).astype(dict.fromkeys(numbers, _DTYPES["number"]))
    if len(table) != layout["rows"]:
        raise ValueError(f"{path.name} has {len(table):,} rows, and was saved with {layout['rows']:,}")
    for column in [column for column, kind in enumerate(types) if kind == "text"]:
        table[column] = table[column].map(unguard).astype(str)
    if layout["indexed"]:
        return table.set_index(0).rename_axis(layout["columns"][0]).set_axis(layout["columns"][1:], axis=1)
    return table.set_axis(layout["columns"], axis=1)
