"""What one cell says: its text, whether it is missing, and which spellings count as the same."""

from __future__ import annotations

import datetime
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

# As R, pandas, databases, spreadsheets in several languages, TCGA and cBioPortal write a missing value.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "null", "<na>", "\\n", ".", "-", "--", "---", "'--", "–", "—", "?"}
    | {"#n/a", "#na", "#nv", "#n/d", "#n/b"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]", "[pending]"}
)
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"
_PLAIN = str.maketrans("‐‑‒–—−‘’“”", "------''\"\"", _INVISIBLE)
_JOINERS = re.compile(r"(?<=[^\W_])[ _-]+(?=[^\W_])")
_WHOLE = re.compile(r"^(\d+)\.0+$")


def cell_text(value: Any) -> str:
    """A value as a file would hold it: whole numbers have no ``.0``, and other numbers read back exactly."""
    if isinstance(value, str):
        return value.strip().strip(_INVISIBLE)
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        number = float(value)
        if number.is_integer() and abs(number) < 1e16:
            return str(int(number))
        return "" if np.isnan(number) else repr(number)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


def identifiers(values: Iterable[Any]) -> list[str]:
    """Names as text: ``7157.0``, which a column of numbers with a gap turns into, is ``7157``."""
    return [_WHOLE.sub(r"\1", text) if ".0" in text else text for text in map(cell_text, values)]


def text_index(values: Iterable[Any], name: Any = None) -> pd.Index:
    return pd.Index(identifiers(values), dtype=object, name=cell_text(name))


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def without_missing(labels: Sequence[str]) -> list[str]:
    """Labels with an empty text for each missing one. Beside ``+``, a dash is a class."""
    signs = ("-", "--", "–") if "+" in labels or "++" in labels else ()
    return ["" if is_missing(label) and label not in signs else label for label in labels]


def fold(text: str) -> str:
    """Text without what typing changes: case, spacing, Unicode form, joiners and a final full stop.

    Signs stay, so ``ER+`` and ``ER-`` differ.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    return _JOINERS.sub(" ", " ".join(text.casefold().split())).removesuffix(".")


def heading_key(text: str) -> str:
    """A column name as letters and digits alone, so that ``OS time``, ``os.time`` and ``OsTime`` agree."""
    return re.sub(r"[^\w+]|_", "", fold(text))
