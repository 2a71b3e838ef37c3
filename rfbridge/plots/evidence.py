"""Plots of what lies behind the scores of `find`."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from rfbridge.analyses.base import REPORTED_FDR, Result
from rfbridge.options import whole_number
from rfbridge.plots.selection import require
from rfbridge.plots.style import BLUE, GREY, INK, PALE, RED, SKY, canvas, key, name_axes, name_rows, rows_size
from rfbridge.stats.descriptive import minus_log10


def scores(result: Result, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """The first pathways of `find` by their scores, marked by the tests that they pass."""
    require(result, "find")
    table = result.pathways.head(whole_number("top", top, 1))
    ax, rows, values = canvas(ax, rows_size(len(table))), np.arange(len(table)), table["score"].to_numpy()
    ax.axvline(0, color=INK, lw=1)
    ax.hlines(rows, 0, values, color=PALE, lw=2, zorder=1)
    predicts, specific = (table[column].to_numpy() <= REPORTED_FDR for column in ("padj", "specific_padj"))
    kinds = {
        "passes both": (predicts & specific, "o", BLUE),
        "only predicts": (predicts & ~specific, "o", SKY),
        "only stands out": (~predicts & specific, "s", SKY),
        "passes neither": (~predicts & ~specific, "o", "white"),
    }
    entries = [
        (ax.plot(values[chosen], rows[chosen], marker, ms=7, color=BLUE, mfc=face, mew=1.3)[0], words)
        for words, (chosen, marker, face) in kinds.items()
        if chosen.any()
    ]
    name_axes(ax, "Score\n(higher is stronger evidence)")
    name_rows(ax, list(table["pathway"]))
    ax.locator_params(axis="x", nbins=4)
    key(ax, entries, 2)
    return ax


def two_tests(result: Result, *, ax: Axes | None = None) -> Axes:
    """Each pathway of `find` by its two p-values. Those that pass both at a false discovery rate of 0.05 are red."""
    require(result, "find")
    table, ax = result.pathways, canvas(ax, (4.4, 3.4))
    x, y = (minus_log10(table[column].to_numpy()) for column in ("pval", "specific_pval"))
    both = (table[["padj", "specific_padj"]] <= REPORTED_FDR).all(axis=1).to_numpy()
    entries = [
        (ax.plot(x[chosen], y[chosen], "o", ms=4, color=colour, alpha=0.7, mew=0, rasterized=len(x) > 1000)[0], words)
        for chosen, colour, words in ((~both, GREY, "others"), (both, RED, "passes both"))
        if chosen.any()
    ]
    name_axes(ax, "Predicts the outcome (−log₁₀ p)", "Stands out (−log₁₀ p)")
    key(ax, entries, 2)
    return ax
