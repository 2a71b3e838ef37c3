"""What a page is made of: tables, charts and sections."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rfbridge.plots.style import SIZE
from rfbridge.report.meanings import LABELS, MEANINGS


@dataclass(frozen=True)
class Column:
    """Cells are escaped on the page, unless they are `markupsafe.Markup`. ``style`` is a CSS class.

    ``label`` is the heading in plain words, which the page shows above it.
    """

    heading: str
    cells: Sequence[str]
    style: str = ""
    meaning: str = ""
    label: str = ""


@dataclass(frozen=True)
class Table:
    """A ``browsable`` table spans the page, shows its first rows, and can be searched and sorted.

    ``keywords`` gives each row more words, between spaces, that a search finds when they are typed in full.
    ``whole`` is what a download holds, if that is more than the page shows. ``printed`` limits the rows on paper.
    """

    title: str
    caption: str
    columns: Sequence[Column]
    browsable: bool = False
    keywords: Sequence[str] = ()
    whole: Sequence[Column] = ()
    printed: int | None = None


def number(value: float, digits: int = 3) -> str:
    """So many significant digits, or every digit before the point."""
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value:#.{digits}g}".rstrip(".")


def _numbers(values: np.ndarray) -> list[str]:
    """With three digits, and up to two more for a column whose values all start alike."""
    finite, digits = values[np.isfinite(values)], 3
    if len(finite):
        digits += sum(0 < np.ptp(finite) < np.abs(finite).max() * share for share in (0.1, 0.01))
    small, form = 10 ** (digits - 1) - 0.5, f"%#.{digits}g"  # most need no more than this, which is far quicker
    return [form % value if -small < value < small else number(value, digits) for value in values.tolist()]


def columns_of(frame: pd.DataFrame, meanings: Mapping[str, str] | None = None) -> list[Column]:
    known, columns = {**MEANINGS, **(meanings or {})}, []
    for name, values in frame.items():
        kind = values.dtype.kind
        if kind == "f":
            cells = _numbers(values.to_numpy(float))
        elif kind in "iu":
            cells = ["" if value is pd.NA else f"{value:,}" for value in values.tolist()]
        elif kind == "b":
            cells = ["yes" if value else "" for value in values]
        else:
            cells = list(map(str, values.to_numpy(object, na_value="")))
        style = "number" if kind in "iuf" else str(name) if name in ("pathway", "gene") else ""
        columns.append(Column(str(name), cells, style, known.get(str(name), ""), LABELS.get(str(name), "")))
    return columns


def numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with each row's place, from 1, in front."""
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="#")).reset_index()


SMALL = (4.2, 3.2)
PANEL = (2.6, 2.6)
"""The inches of a chart that is repeated, three or four to a line."""


@dataclass(frozen=True)
class Chart:
    """A figure: ``draw`` is called with ``ax=``, so a `functools.partial` of a plot will do.

    ``size`` is in inches. The page draws no figure wider than a phone can show, whatever its size says.
    """

    title: str
    caption: str
    draw: Callable[..., Axes]
    size: tuple[float, float] = SIZE


@dataclass(frozen=True)
class Section:
    """A card with a heading. If ``pathway`` is given, that name links here from the tables and the figures."""

    title: str
    blocks: Sequence[Chart | Table] = ()
    sentences: Sequence[str] = ()
    figures: Mapping[str, str] = field(default_factory=dict)
    pathway: str | None = None


@dataclass(frozen=True)
class Content:
    """What one kind of result adds to the summary, the table of pathways and the list of what was left out.

    ``reading`` stands beside the verdict, and says what was asked and what to quote. ``overview`` comes before the
    table, and ``sections`` after it, led by the sentences of ``guide``. ``methods`` are sentences, and ``references``
    what they cite. ``meanings`` explains columns that are new or differ here.
    """

    title: str = "Pathway analysis"
    overview: Sequence[Chart | Table] = ()
    sections: Sequence[Section] = ()
    guide: Sequence[str] = ()
    methods: Sequence[str] = ()
    references: Sequence[str] = ()
    meanings: Mapping[str, str] = field(default_factory=dict)
    network: bool = False
    reading: Sequence[str] = ()
