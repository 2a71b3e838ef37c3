"""What all plots share: colour-blind safe colours, the axes, samples marked by outcome, and names as plain text."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from rfbridge.stats.descriptive import outcome_groups
from rfbridge.stats.outcomes import Outcome
from rfbridge.text import printable

# Okabe and Ito's palette. Classes also differ in marker, so colour is never the only cue.
BLUE, RED, GREEN, PINK, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
INK, GREY, PALE = "#22303C", "#7A8691", "#D5DBE0"
COLOURS = (BLUE, RED, GREEN, PINK, ORANGE, SKY, INK)
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
SIZE = (5.6, 3.8)

_MANY_POINTS = 300
_MOST_ENTRIES = 12
_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("PingFang SC", "Hiragino Sans", "Arial Unicode MS", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
)
_EVERY_GLYPH = "Last Resort High-Efficiency"  # ships with matplotlib, which warns unless it is asked for by name


def canvas(ax: Axes | None, size: tuple[float, float] = SIZE) -> Axes:
    """The axes to draw on. Only when none is given does pyplot make a figure, of ``size`` inches."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def rows_size(rows: int, width: float = 8.0) -> tuple[float, float]:
    """The inches that a plot with this many named rows needs."""
    return width, 1.3 + 0.29 * max(rows, 3)


def looks() -> Iterator[tuple[str, str]]:
    """A colour and a marker for each class in turn."""
    return zip(itertools.cycle(COLOURS), itertools.cycle(MARKERS))


def dots(count: int, **changes: Any) -> dict[str, Any]:
    """Arguments of ``ax.plot`` for a cloud of points. A large one is smaller, fainter, and pixels even in SVG."""
    many = count > _MANY_POINTS
    size, alpha = (2.5, 0.6) if many else (5, 0.85)
    return {"ls": "", "ms": size, "mew": 0, "alpha": alpha, "rasterized": many, **changes}


def plain(*texts: str) -> dict[str, Any]:
    """Text properties under which these strings are never mathematics, and no letter lacks a font."""
    properties: dict[str, Any] = {"parse_math": False, "usetex": False}
    if not all(text.isascii() for text in texts):
        installed = set(font_manager.get_font_names())
        fallbacks = [name for name in ("DejaVu Sans", *_CJK_FONTS) if name in installed]
        properties["fontfamily"] = [*rcParams["font.family"], *fallbacks, _EVERY_GLYPH]
    return properties


def label(name: object, width: int = 40, lines: int = 1) -> str:
    """A name that fits: folded at a separator, and cut in the middle, since similar names differ at their ends."""
    text = printable(str(name))
    if any(unicodedata.east_asian_width(letter) == "W" for letter in text):
        width = width * 3 // 5
    if len(text) <= width:
        return text
    if lines == 1:
        return f"{text[: width // 2]}…{text[-((width - 1) // 2) :]}"
    ends = [found.end() for found in re.finditer(r"[ _/-]", text[:width]) if found.end() > width // 2]
    cut = ends[-1] if ends else width
    return f"{text[:cut].rstrip()}\n{label(text[cut:], width, lines - 1)}"


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label rows 0, 1, ... from the top down. In a narrow figure the names fold sooner."""
    width = 40 if ax.figure.bbox.width / ax.figure.dpi > 5 else 26
    labels = [label(name, width, 2) for name in names]
    ax.set_yticks(range(len(labels)), labels, fontsize="small", linespacing=1.05, **plain(*labels))
    for text, name in zip(ax.get_yticklabels(), names, strict=True):
        text.set_label(name)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def named_rows(ax: Axes) -> list[tuple[Text, str]]:
    """Each row's label, with the whole name that `name_rows` gave it."""
    return [(tick.label1, str(tick.label1.get_label())) for tick in ax.yaxis.majorTicks]


def name_axes(ax: Axes, x: str = "", y: str = "", title: str = "") -> None:
    ax.set_xlabel(x, **plain(x))
    ax.set_ylabel(y, **plain(y))
    if title:
        ax.set_title(label(title, 52, 2), fontsize="medium", **plain(title, "…"))


def key(ax: Axes, entries: Sequence[tuple[Artist, str]], columns: int = 4, **options: Any) -> None:
    """A legend between the axes and their title, where it hides no data, in as many columns as fit."""
    if len(entries) > _MOST_ENTRIES:
        entries = [
            *entries[: _MOST_ENTRIES - 1],
            (Line2D([], [], ls=""), f"and {len(entries) - _MOST_ENTRIES + 1} more"),
        ]
    letters = ax.bbox.width * 72 / ax.figure.dpi / (0.5 * rcParams["font.size"])
    widths = sorted((len(name) + 5 for _, name in entries), reverse=True)
    while columns > 1 and sum(widths[:columns]) > letters:
        columns -= 1
    placing: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": columns, "borderaxespad": 0.1}
    spacing: dict[str, Any] = {"handlelength": 1.3, "handletextpad": 0.4, "columnspacing": 1.1, "labelspacing": 0.25}
    handles = [handle for handle, _ in entries]
    options = placing | spacing | options
    legend = ax.legend(handles, ["."] * len(handles), frameon=False, fontsize="small", **options)
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, **plain(name))
    for handle in legend.legend_handles:
        if isinstance(handle, Line2D):
            handle.set(alpha=1, markersize=max(handle.get_markersize(), 4.5))
    if ax.get_title() and options["loc"] == placing["loc"]:
        height = 1.25 * rcParams["font.size"] * -(-len(entries) // columns)
        lift = (options["bbox_to_anchor"][1] - 1) * ax.bbox.height * 72 / ax.figure.dpi
        ax.set_title(ax.get_title(), pad=10 + lift + height, fontsize="medium")


def say(ax: Axes, message: str) -> Axes:
    """Words in place of a plot that has nothing to show."""
    ax.text(0.5, 0.5, message, ha="center", va="center", color=GREY, transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def groups_of(outcome: Outcome) -> list[tuple[str, np.ndarray, str, str]]:
    """Each group's short name, which samples are in it, its colour and its marker."""
    codes, names, _ = outcome_groups(outcome)
    styled = enumerate(zip(names, looks(), strict=False))
    return [(label(name, 16), codes == code, *look) for code, (name, look) in styled if (codes == code).any()]


def places_of(outcome: Outcome) -> np.ndarray:
    """Each sample's place, from 0, in order of outcome."""
    return np.argsort(outcome_groups(outcome)[2])


def group_points(ax: Axes, outcome: Outcome, x: np.ndarray, y: np.ndarray) -> list[tuple[Artist, str]]:
    """Draw a point for each sample, and return the entries of a key."""
    return [
        (ax.plot(x[own], y[own], color=colour, marker=marker, **dots(len(x)))[0], name)
        for name, own, colour, marker in groups_of(outcome)
    ]


def group_strip(ax: Axes, outcome: Outcome) -> None:
    """A coloured band and a key above a heat map whose columns are the samples in order of outcome."""
    places, entries = places_of(outcome), []
    for name, own, colour, _ in groups_of(outcome):
        span = places[own].min() - 0.5, places[own].max() + 0.5
        entries.append((ax.axvspan(*span, 1.005, 1.03, color=colour, lw=0, clip_on=False), name))
    ax.set(xticks=[], frame_on=False)
    key(ax, entries, bbox_to_anchor=(0, 1.03))


_FONT_SIZE = 7.5
_LETTER_WIDTH = 0.68 * _FONT_SIZE
_STEPS = (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5)
_AROUND = [(side * (4 + 3 * abs(step)), 9 * step) for step in _STEPS for side in (1, -1)]
_ABOVE = [(side * 3, 9 * step) for side in (-1, 1) for step in range(1, 7)]


def name_points(
    ax: Axes, names: Iterable[str], x: Iterable[float], y: Iterable[float], *, raised: bool = False
) -> None:
    """Call this last, when the limits are set. The first names get the best places; one with no place is dropped.

    ``raised`` names stay clear of a rising line through the points.
    """
    ax.autoscale_view()
    scale = 72 / ax.figure.dpi
    places = list(zip(x, y, strict=True))
    points = ax.transData.transform(np.reshape(places, (-1, 2))) * scale
    frame = Bbox(ax.bbox.get_points() * scale)
    taken = [Bbox([point - 2, point + 2]) for point in points]
    for name, place, (across, up) in zip(names, places, points, strict=True):
        text = label(name, 20)
        width = _LETTER_WIDTH * len(text)
        for right, above in _ABOVE if raised else _AROUND:
            box = Bbox.from_bounds(across + right - width * (right < 0), up + above - 4.2, width, 8.4)
            if frame.contains(*box.p0) and frame.contains(*box.p1) and not box.count_overlaps(taken):
                taken.append(box)
                line = {"arrowstyle": "-", "color": GREY, "lw": 0.5, "shrinkA": 0, "relpos": (int(right < 0), 0.5)}
                ax.annotate(
                    text,
                    place,
                    (right, above),
                    textcoords="offset points",
                    ha="left" if right > 0 else "right",
                    va="center",
                    fontsize=_FONT_SIZE,
                    arrowprops=line | {"patchA": None} if above else None,
                    in_layout=False,
                    **plain(text),
                )
                break
