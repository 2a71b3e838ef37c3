"""What one cell says: its text, whether it is missing, and which spellings count as the same."""

from __future__ import annotations

import datetime
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

# As R, pandas, databases, spreadsheets in several languages, TCGA and cBioPortal write a missing value.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "null", "<na>", "\\n", ".", "-", "--", "---", "'--", "–", "—", "?"}
    | {"#n/a", "#na", "#nv", "#n/d", "#n/b"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]", "[pending]"}
)
_GENOTYPE = re.compile(r"wt|wild ?type|het(erozygous)?|mut(ant|ated)?|ko|flox(ed)?|missense|present")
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


def may_be_gene(text: str) -> bool:
    """Whether a word for a missing value is also a gene's symbol, as ``nan`` is in flies and ``NA`` in influenza."""
    return text.lower() in ("na", "nan")


def without_missing(labels: Sequence[str], classes: Collection[str] = ()) -> list[str]:
    """Labels with an empty text for each missing one, unless it is among the declared ``classes``.

    Beside ``+``, a dash is a class. So is ``NULL`` beside a genotype, or beside the only other word.
    """
    found = set(labels)
    kept = {label for label in found if not is_missing(label)}
    words = {fold(label) for label in kept}
    if "+" in found or "++" in found:
        kept |= {"-", "--", "–"}
    if any(map(_GENOTYPE.fullmatch, words)) or (len(words) == 1 and next(iter(words))[:1].isalpha()):
        kept |= {label for label in found if label.lower() == "null"}
    kept.update(classes)
    return [label if label in kept else "" for label in labels]


def as_pandas(value: Any) -> Any:
    """A polars frame or series as its pandas counterpart, with unordered categories sorted. Anything else as it is."""
    if type(value).__module__.partition(".")[0] != "polars":
        return value

    def in_order(column: pd.Series) -> pd.Series:
        unordered = isinstance(column.dtype, pd.CategoricalDtype) and not column.cat.ordered
        return column.cat.reorder_categories(sorted(column.cat.categories)) if unordered else column

    converted = (value.collect() if hasattr(value, "collect") else value).to_pandas()
    if isinstance(converted, pd.Series):
        return in_order(converted)
    return converted.assign(**{name: in_order(column) for name, column in converted.select_dtypes("category").items()})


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
