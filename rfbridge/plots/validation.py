"""Plots of a run's forests in a second cohort."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rfbridge.analyses.validate import CHANCE, METRIC_WORDS, Validation
from rfbridge.errors import InputError
from rfbridge.options import whole_number
from rfbridge.plots.selection import in_second_cohort, require
from rfbridge.plots.style import (
    BLUE,
    GREY,
    INK,
    RED,
    canvas,
    dots,
    key,
    label,
    looks,
    name_axes,
    name_points,
    name_rows,
    rows_size,
    say,
)
from rfbridge.stats.outcomes import Classes, Measurement, Outcome
from rfbridge.stats.performance import roc_points

_MOST_NAMES = 3
_LINES = ("-", "--", "-.")


def _outcome(result: Validation) -> Outcome:
    require(result, "validate")
    if result.study.outcome is None:
        raise InputError("This plot needs the new cohort's outcome. Validate again with one.")
    return result.study.outcome


def performance(result: Validation, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """Each pathway's AUC, C-index or correlation in the new cohort, with its 95% interval, beside its random sets.

    The dashed line is chance.
    """
    _outcome(result)
    table = result.pathways.head(whole_number("top", top, 1))
    ax, rows, words = canvas(ax, rows_size(len(table))), np.arange(len(table)), METRIC_WORDS[result.metric]
    random = result.random_sets[result.random_sets["pathway"].isin(table["pathway"])]
    ax.hlines(rows - 0.1, table["low"], table["high"], color=BLUE, lw=1.2)
    entries: list[tuple[Artist, str]] = [(ax.plot(table["value"], rows - 0.1, "o", color=BLUE, ms=5)[0], "pathway")]
    if len(random):
        places = pd.Index(table["pathway"]).get_indexer(pd.Index(random["pathway"])) + 0.22
        entries.append((ax.plot(random["value"], places, "|", color=GREY, ms=4.5, mew=0.7)[0], "random sets"))
    ax.axvline(CHANCE[result.metric], color=INK, lw=1, ls="--")
    ax.locator_params(axis="x", nbins=4)
    name_rows(ax, list(table["pathway"]))
    name_axes(ax, f"{words[0].upper()}{words[1:]} in the new cohort")
    key(ax, entries)
    return ax


def roc(result: Validation, pathway: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The ROC curve in the new cohort: of the second class or, with more than two, of each against the rest."""
    if not isinstance(outcome := _outcome(result), Classes):
        raise InputError("ROC curves need classes.")
    name, table = in_second_cohort(result, "predictions", pathway)
    ax = canvas(ax, (4.2, 4.2))
    entries: list[tuple[Artist, str]] = []
    for code, (level, (colour, _)) in enumerate(zip(outcome.levels, looks(), strict=False)):
        if outcome.counts[code] and (code == 1 or len(outcome.levels) > 2):
            points = roc_points(table[f"votes_{level}"].to_numpy(), outcome.codes == code)
            (curve,) = ax.plot(*points, color=colour, ls=_LINES[len(entries) % len(_LINES)])
            entries.append((curve, label(f"{outcome.name} {level}" if level.isdigit() else level, 16)))
    ax.plot([0, 1], [0, 1], color=GREY, lw=1, ls=":")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    name_axes(ax, "1 − specificity", "Sensitivity", name)
    key(ax, entries)
    return ax


def new_predictions(result: Validation, pathway: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Predicted against observed, for a measurement. Otherwise, how the predictions spread over the new samples."""
    name, table = in_second_cohort(result, "predictions", pathway)
    ax, first, outcome = canvas(ax), result.first.y, result.study.outcome
    if isinstance(first, Classes):
        counts = table["predicted"].value_counts().reindex(first.levels, fill_value=0)
        ax.barh(range(len(counts)), counts, color=BLUE)
        name_rows(ax, [label(level, 16) for level in first.levels])
        name_axes(ax, "Samples predicted", title=name)
    elif isinstance(outcome, Measurement):
        ax.plot(outcome.values, table["predicted"].to_numpy(), marker="o", color=BLUE, **dots(len(table)))
        observed = "Observed" if result.study.design.fitted is None else "Adjusted"
        name_axes(ax, f"{observed} {label(outcome.name, 18)}", f"Predicted {label(first.name, 18)}", name)
    else:
        measured = isinstance(first, Measurement)
        ax.hist(table["predicted" if measured else "risk"], bins="sturges", color=BLUE)
        name_axes(ax, f"Predicted {label(first.name, 18) if measured else 'risk'}", "Samples", name)
    ax.locator_params(axis="x", nbins=4)
    return ax


def effects(result: Validation, pathway: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Each gene's signed effect in the new cohort against that in the first. Those strongest in the first are named."""
    _outcome(result)
    name, table = in_second_cohort(result, "genes", pathway)
    ax, table = canvas(ax), table.dropna(subset="effect")
    if table.empty:
        return say(ax, "The new cohort lacks the class\nthat effects are of.")
    x, y = table[["first_effect", "effect"]].to_numpy().T
    entries: list[tuple[Artist, str]] = [
        (ax.plot(x[own], y[own], color=colour, marker=marker, **dots(len(x), ms=3.5))[0], f"{words} ({own.sum():,})")
        for own, colour, marker, words in ((x * y > 0, BLUE, "o", "agree"), (x * y <= 0, RED, "^", "differ"))
    ]
    ax.axhline(0, color=GREY, lw=0.8)
    ax.axvline(0, color=GREY, lw=0.8)
    ax.margins(0.12)
    ax.locator_params(nbins=4)
    name_axes(ax, "Effect in the first cohort", "Effect in the new cohort", name)
    key(ax, entries)
    strongest = np.argsort(-np.abs(x), kind="stable")[:_MOST_NAMES]
    name_points(ax, table["gene"].iloc[strongest], x[strongest], y[strongest])
    return ax
