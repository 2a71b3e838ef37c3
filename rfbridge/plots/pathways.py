"""Plots that compare pathways, and methods on them."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from rfbridge.analyses.base import REPORTED_FDR, Result
from rfbridge.analyses.rank_result import Ranking
from rfbridge.errors import InputError
from rfbridge.options import one_of, whole_number
from rfbridge.plots.selection import chosen_pathway, forest_metric, inside, is_concordance, looked_into, require
from rfbridge.plots.style import (
    BLUE,
    GREY,
    INK,
    PALE,
    RED,
    SKY,
    canvas,
    dots,
    key,
    label,
    looks,
    name_axes,
    name_rows,
    plain,
    rows_size,
    say,
)
from rfbridge.stats.descriptive import c_index, minus_log10, qq_points
from rfbridge.stats.outcomes import METRIC_NAMES, as_loss

_LOG_P = "−log₁₀ p"


def metric_name(result: Result, metric: str) -> str:
    name = METRIC_NAMES[metric]
    return name[0].upper() + name[1:] + (" (1 − C)" if is_concordance(result, metric) else "")


def _shown(result: Result, metric: str, scores: Any) -> np.ndarray:
    """Scores as they are drawn: a survival forest's error becomes its C-index."""
    return np.asarray(c_index(scores) if is_concordance(result, metric) else scores)


def _score_axis(result: Result, metric: str) -> str:
    if is_concordance(result, metric):
        return "Out-of-bag C-index\n(higher predicts better)"
    name = "Partial correlation" if metric == "partial_r" else metric_name(result, metric)
    return f"{name}\n({'lower' if as_loss(metric, 1) > 0 else 'higher'} predicts better)"


def error_metric(result: Result) -> str:
    """The metric in which R reports a forest's error, whatever orders the rows."""
    return "mse" if result.study.y.kind == "regression" else "oob_error"


def _chance(result: Result, metric: str) -> float:
    return 0.0 if metric == "partial_r" else result.study.y.chance(metric)


def chance_line(ax: Axes, result: Result, metric: str, *, upright: bool = True) -> tuple[Artist, str]:
    level = _chance(result, metric)
    return (ax.axvline if upright else ax.axhline)(level, color=INK, lw=1), "chance"


def ranking(result: Result, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """The first pathways of a ranking against chance level, or those of a hunt or a test by their p-values.

    A point is filled if it passes a false discovery rate of 0.05. A ranking's bars are 95% intervals, and for
    survival its score is the C-index.
    """
    require(result, "rank", "hunt", "enrich")
    table = result.pathways.head(whole_number("top", top, 1))
    ax, rows = canvas(ax, rows_size(len(table))), np.arange(len(table))
    if not isinstance(result, Ranking):
        values, start, entries = minus_log10(table["pval"].to_numpy()), 0.0, []
        name_axes(ax, f"{_LOG_P}\n(higher is stronger evidence)")
    else:
        metric = forest_metric(result)
        values, start = _shown(result, metric, table[metric]), _chance(result, metric)
        entries = [chance_line(ax, result, metric)]
        name_axes(ax, _score_axis(result, metric))
    passing, words = np.zeros(len(table), dtype=bool), ("", "")
    if "padj" in table:
        passing, words = table["padj"].to_numpy() <= REPORTED_FDR, (f"FDR ≤ {REPORTED_FDR}", f"FDR > {REPORTED_FDR}")
    if isinstance(result, Ranking) and "low" in table and table["low"].notna().any():
        low, high = _shown(result, metric, table[["low", "high"]]).T
        entries.append((ax.hlines(rows, low, high, color=SKY, lw=2, zorder=1), "95% interval"))
    else:
        ax.hlines(rows, start, values, color=PALE, lw=2, zorder=1)
    for chosen, face, word in zip((passing, ~passing), (BLUE, "white"), words, strict=True):
        (points,) = ax.plot(values[chosen], rows[chosen], "o", ms=7, color=BLUE, mfc=face, mew=1.3)
        entries += [(points, word)] * bool(word)
    if (before := result.tables().get("pathways_before_removal")) is not None:
        earlier = before.set_index("pathway")[metric].reindex(table["pathway"])
        entries.append((ax.plot(_shown(result, metric, earlier), rows, "x", color=GREY)[0], "with the outliers"))
    name_rows(ax, list(table["pathway"]))
    ax.locator_params(axis="x", nbins=4)
    key(ax, entries, 2)
    return ax


def score_spread(result: Result, *, ax: Axes | None = None) -> Axes:
    """A histogram of the scores of all of a ranking's pathways, against chance level."""
    require(result, "rank")
    ax, metric = canvas(ax), forest_metric(cast(Ranking, result))
    scores = _shown(result, metric, result.pathways[metric].dropna())
    distinct = np.unique(scores.round(12))
    # Error rates come in steps of one sample. Bins of whole steps, with edges between them, show no false gaps.
    step = 1 / len(result.study.expression) if metric == "oob_error" else (np.ptp(distinct) or 1) / 1000
    width = step * max(1, np.ceil(np.ptp(distinct) / step / 30))
    counts, edges = np.histogram(scores, np.arange(distinct[0] - step / 2, distinct[-1] + width, width))
    ax.stairs(counts, edges, fill=True, color=SKY)
    ax.locator_params(axis="y", integer=True)
    name_axes(ax, _score_axis(result, metric), "Pathways")
    key(ax, [chance_line(ax, result, metric)])
    return ax


def error_curves(result: Result, pathway: str | None = None, *, top: int = 5, ax: Axes | None = None) -> Axes:
    """Out-of-bag error against the number of trees, for one pathway or the ``top`` ones. It should level off."""
    require(result, "rank", "inspect")
    names = looked_into(result, whole_number("top", top, 1)) if pathway is None else [pathway]
    curves = [inside(result, "curves", name) for name in names or [chosen_pathway(result, None)]]
    ax, metric = canvas(ax), error_metric(result)
    entries = [
        (ax.plot(*curve[["trees", "error"]].to_numpy().T, color=colour, lw=1.2, marker=marker, markevery=[-1])[0], name)
        for (name, curve), (colour, marker) in zip(curves, looks(), strict=False)
    ]
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.minorticks_off()
    name_axes(ax, "Trees", metric_name(result, metric), names[0] if len(names) == 1 else "")
    named = [(line, label(name, 34)) for line, name in entries] if len(names) > 1 else []
    key(ax, [*named, chance_line(ax, result, metric, upright=False)])
    return ax


def qq(result: Result, *, published: bool = False, ax: Axes | None = None) -> Axes:
    """The pathways' p-values against those of pure noise. ``published`` adds a hunt's uncalibrated ``paper_pval``."""
    series = {"pval": (BLUE, "o", "pval")} | ({"paper_pval": (GREY, "^", "paper_pval")} if published else {})
    if absent := [column for column in series if column not in result.pathways]:
        raise InputError(f"This result has no {absent[0]}. A ranking has none if its test was turned off.")
    ax, entries = canvas(ax), []
    for column, (colour, marker, name) in series.items():
        expected, observed = qq_points(result.pathways[column].dropna().to_numpy())
        style = dots(len(observed), ms=4, rasterized=len(observed) > 2000)
        entries.append((ax.plot(expected, observed, color=colour, marker=marker, **style)[0], name))
    entries.append((ax.axline((0, 0), slope=1, color=INK, lw=1), "no signal"))
    name_axes(ax, f"Expected {_LOG_P}", f"Observed {_LOG_P}")
    key(ax, entries)
    return ax


def held_out_error(result: Result, *, ax: Axes | None = None) -> Axes:
    """A histogram of a hunt's errors, or C-indices, on each forest's held-out samples, against chance level."""
    require(result, "hunt")
    ax, errors = canvas(ax), result.tables()["forests"]["test_error"].dropna().to_numpy()
    if not len(errors):
        return say(ax, "No forest could be tested")
    metric = error_metric(result)
    ax.stairs(*np.histogram(_shown(result, metric, errors), min(20, len(np.unique(errors)))), fill=True, color=SKY)
    ax.locator_params(axis="y", integer=True)
    name = {"classes": "Error", "regression": "Mean squared error", "survival": "C-index"}[result.study.y.kind]
    name_axes(ax, f"{name} on held-out samples", "Forests")
    key(ax, [chance_line(ax, result, metric)])
    return ax


ERROR_NAMES = {"cv_error": "Cross-validated error", "error_632plus": ".632+ bootstrap error"}


def classifiers(result: Result, *, error: str = "cv_error", ax: Axes | None = None) -> Axes:
    """Each classifier's ``cv_error`` or ``error_632plus`` on every pathway of a comparison, against chance level."""
    require(result, "compare")
    summary = result.tables()["classifiers"].sort_values(one_of("error", error, ERROR_NAMES), kind="stable")
    ax, table = canvas(ax, rows_size(len(summary), 6.6)), result.pathways
    rows = pd.Index(summary["classifier"]).get_indexer(table["classifier"])
    pathways, names = pd.factorize(table["pathway"])
    spread = 0.5 * ((pathways + 0.5) / len(names) - 0.5)
    (points,) = ax.plot(table[error].to_numpy(), rows + spread, marker="o", color=BLUE, **dots(len(table)))
    (means,) = ax.plot(summary[error].to_numpy(), np.arange(len(summary)), "|", color=RED, ms=14, mew=2.5)
    name_rows(ax, list(summary["classifier"]))
    name_axes(ax, ERROR_NAMES[error])
    key(ax, [(points, "a pathway"), (means, "mean"), chance_line(ax, result, "oob_error")])
    return ax


def ranks_size(rows: int, methods: int) -> tuple[float, float]:
    return rows_size(rows, 3.6 + 0.9 * methods)


def ranks(table: pd.DataFrame, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """The first rows of a `side_by_side` table, with each rank in a cell that is darker the better it is."""
    if not isinstance(table, pd.DataFrame):
        raise InputError("This plot takes the table that side_by_side gives.")
    shown = table.head(whole_number("top", top, 1))
    ax, values = canvas(ax, ranks_size(*shown.shape)), shown.to_numpy(float)
    scale = LogNorm(1, max(len(table), 2))
    edges = (np.arange(count + 1) - 0.5 for count in reversed(values.shape))
    ax.pcolormesh(*edges, values, cmap="Blues_r", norm=scale, edgecolors="white")
    for (row, column), rank in np.ndenumerate(values):
        if not np.isnan(rank):
            colour = "white" if scale(rank) < 0.4 else INK
            ax.text(column, row, f"{rank:,.0f}", ha="center", va="center", fontsize="small", color=colour)
    methods = [label(name, 12, 2) for name in shown.columns]
    ax.set_xticks(range(len(methods)), methods, fontsize="small", **plain(*methods))
    ax.tick_params(axis="x", length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    name_rows(ax, list(shown.index))
    name_axes(ax, f"Rank among {len(table):,} pathways; ties share the best")
    return ax
