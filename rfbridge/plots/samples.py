"""Plots of the samples as one pathway's forest sees them."""

from __future__ import annotations

from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rfbridge.analyses.base import Result
from rfbridge.analyses.groups import signature
from rfbridge.errors import InputError
from rfbridge.options import one_of
from rfbridge.plots.selection import chosen_pathway, in_second_cohort, inside, require
from rfbridge.plots.style import (
    BLUE,
    INK,
    RED,
    canvas,
    dots,
    group_points,
    group_strip,
    key,
    label,
    name_axes,
    name_points,
    name_rows,
    places_of,
)
from rfbridge.stats import descriptive
from rfbridge.stats.descriptive import OUTLIER_ABOVE
from rfbridge.stats.outcomes import Classes, Measurement, SurvivalTimes
from rfbridge.study.model import Study
from rfbridge.study.overview import Overview

_MOST_NAMES = 8
_MOST_NAMED_ROWS = 25
RISK_FOLDS = 10


def _name_outliers(ax: Axes, table: pd.DataFrame, score: str, x: np.ndarray, y: np.ndarray) -> None:
    scores = table[score].to_numpy()
    worst = [row for row in np.argsort(-scores)[:_MOST_NAMES] if scores[row] > OUTLIER_ABOVE]
    name_points(ax, table["sample"].iloc[worst], x[worst], y[worst])


def outliers(
    result: Result, pathway: str | None = None, *, formula: Literal["paper", "r"] = "paper", ax: Axes | None = None
) -> Axes:
    """Each sample's outlier score by the paper's formula, or by R's where that is finite. Outliers are named."""
    score = "outlier" if one_of("formula", formula, ("paper", "r")) == "paper" else "outlier_r"
    name, table = inside(result, "predictions", pathway)
    table = table.assign(**{score: table[score].where(np.isfinite(table[score]))})
    ax, outcome = canvas(ax), result.study.y
    places, scores = places_of(outcome), table[score].to_numpy()
    entries = group_points(ax, outcome, places, scores)
    ax.axhline(OUTLIER_ABOVE, color=INK, lw=1, ls="--")
    ax.margins(y=0.08)
    ax.set_xticks([])
    ax.locator_params(axis="y", nbins=4, integer=True)
    name_axes(ax, "Samples, in order of outcome", "Outlier score" + " (R's)" * (formula == "r"), name)
    key(ax, entries)
    _name_outliers(ax, table, score, places, scores)
    return ax


def mds(result: Result, pathway: str | None = None, *, ax: Axes | None = None) -> Axes:
    """A map on which samples lie close if they often share a leaf out of bag. Misclassified ones are ringed."""
    name, table = inside(result, "predictions", pathway)
    ax, (x, y) = canvas(ax), table[["mds1", "mds2"]].to_numpy().T
    entries = group_points(ax, result.study.y, x, y)
    if "misclassified" in table and (wrong := table["misclassified"].to_numpy()).any():
        style = dots(len(x))
        style |= {"ms": 1.8 * style["ms"], "mew": style["ms"] / 8, "mfc": "none"}
        entries.append((ax.plot(x[wrong], y[wrong], marker="o", color=INK, **style)[0], "misclassified"))
    ax.locator_params(nbins=4)
    name_axes(ax, "MDS 1", "MDS 2", name)
    key(ax, entries)
    _name_outliers(ax, table, "outlier", x, y)
    return ax


def predictions(result: Result, pathway: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Out-of-bag predictions: each sample's votes for its own class, its predicted measurement, or its risk."""
    name, table = inside(result, "predictions", pathway)
    ax, outcome = canvas(ax), result.study.y
    entries: list[tuple[Artist, str]]
    if isinstance(outcome, Classes):
        votes = table[[f"votes_{level}" for level in outcome.levels]].to_numpy()[np.arange(len(table)), outcome.codes]
        entries = group_points(ax, outcome, np.argsort(np.lexsort((-votes, outcome.codes))), votes)
        ax.axhline(1 / len(outcome.levels), color=INK, lw=1, ls="--")
        ax.set(xticks=[], ylim=(-0.03, 1.03))
        name_axes(ax, "Samples", "Votes for own class", name)
    elif isinstance(outcome, Measurement):
        ax.plot(outcome.values, table["predicted"].to_numpy(), marker="o", color=BLUE, **dots(len(table)))
        ends = [outcome.values.min(), outcome.values.max()]
        entries = [(ax.plot(ends, ends, color=INK, lw=1)[0], "perfect prediction")]
        name_axes(ax, f"Observed {label(outcome.name, 24)}", "Out-of-bag prediction", name)
    else:
        assert isinstance(outcome, SurvivalTimes)
        entries = group_points(ax, outcome, outcome.time, table["risk"].to_numpy())
        name_axes(ax, "Follow-up time", "Out-of-bag risk", name)
    ax.locator_params(axis="y", nbins=4)
    key(ax, entries)
    return ax


def _risks(result: Result, pathway: str | None) -> tuple[str, np.ndarray]:
    require(result, "rank", "inspect", "hunt", "enrich", "validate")
    if "predictions" in result.tables():
        name, table = (in_second_cohort if result.kind == "validate" else inside)(result, "predictions", pathway)
        return name, table["risk"].to_numpy()
    name, study = chosen_pathway(result, pathway), result.study
    folds = study.design.folds(result.settings.record()["seed"], study.y.groups(), RISK_FOLDS, 1)[:, 0]
    return name, signature(study, name, folds)[:, 0]


def kaplan_meier(result: Result, pathway: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Kaplan-Meier curves of the samples above and below the median out-of-bag risk. Ticks mark censoring.

    A validation's risk is what the first cohort's forest predicts for the new samples.

    A hunt or an enrichment test has no forest for one pathway. Its risk is a weighted sum of the pathway's genes, with
    the weights learnt by 10-fold cross-validation. There is no log-rank p-value, as it would ignore that the pathway
    was picked for predicting this outcome.
    """
    outcome = result.study.y
    if not isinstance(outcome, SurvivalTimes):
        raise InputError("Kaplan-Meier curves need a survival outcome.")
    name, risks = _risks(result, pathway)
    ax, entries, halves = canvas(ax), [], descriptive.above_median(risks)
    for own, colour, line, words in zip(halves, (RED, BLUE), ("-", (0, (4, 1))), ("high", "low"), strict=True):
        if own.any():
            time, event = outcome.time[own], outcome.event[own]
            times, surviving = descriptive.kaplan_meier(time, event)
            (curve,) = ax.step([0, *times], [1, *surviving], where="post", color=colour, ls=line)
            censored = np.isin(times, time[event == 0])
            ticks = dots(len(risks), mew=0.7, marker="|")
            ax.plot(times[censored], surviving[censored], color=colour, **ticks)
            entries.append((curve, f"{words} risk ({own.sum():,})"))
    ax.set(xlim=(0, None), ylim=(0, 1.03), yticks=[0, 0.5, 1])
    ax.locator_params(axis="x", nbins=5)
    name_axes(ax, f"Follow-up time ({label(outcome.name, 14)})", "Share with no event", name)
    key(ax, entries)
    return ax


def proximity(result: Result, *, ax: Axes | None = None) -> Axes:
    """An inspection's heat map of the share of trees in which two samples end in one leaf, in order of outcome."""
    require(result, "inspect")
    ax, outcome, table = canvas(ax, (5.6, 5.0)), result.study.y, result.tables()["proximity"]
    order = descriptive.outcome_groups(outcome)[2]
    image = ax.imshow(
        table.to_numpy(np.float32)[np.ix_(order, order)], "Blues", vmin=0, vmax=1, interpolation_stage="data"
    )
    ax.figure.colorbar(image, ax=ax, label="Proximity", shrink=0.7)
    ax.set_yticks([])
    if len(order) <= _MOST_NAMED_ROWS:
        name_rows(ax, list(table.index[order]))
    name_axes(ax, "Samples, in order of outcome", title=chosen_pathway(result, None))
    group_strip(ax, outcome)
    return ax


def _overview(source: Result | Study) -> tuple[Study, Overview, pd.DataFrame]:
    """The study, or that of a result; its overview; and that one's row for each of its samples."""
    study = source if isinstance(source, Study) else source.study
    if study.overview is None:
        raise InputError("This run was saved without a look at its data. Build the study again, and plot that.")
    return study, study.overview, pd.DataFrame(study.overview.samples).set_index("name").reindex(study.expression.index)


def pca(source: Result | Study, *, by: Literal["outcome", "batch"] = "outcome", ax: Axes | None = None) -> Axes:
    """The samples on the first two principal components of the most variable genes, before any adjustment."""
    study, overview, table = _overview(source)
    outcome = study.outcome
    if one_of("by", by, ("outcome", "batch")) == "batch":
        if overview.batch is None:
            raise InputError("The sample table has no column that looks like a batch.")
        codes, names = pd.factorize(table["batch"].fillna("").replace("", "unknown"), sort=True)
        outcome = Classes(overview.batch, codes, tuple(names))
    ax, (x, y) = canvas(ax), table[["pc1", "pc2"]].to_numpy().T
    ax.locator_params(nbins=4)
    name_axes(ax, *(f"PC {number} ({share:.0%})" for number, share in enumerate(overview.explained, 1)))
    key(ax, group_points(ax, outcome or Classes("", np.zeros(len(x), dtype=int), ("samples",)), x, y))
    return ax


def sequencing_depth(source: Result | Study, *, ax: Axes | None = None) -> Axes:
    """Each sample's number of reads, in order of outcome, for a study of read counts."""
    study, _, table = _overview(source)
    if "depth" not in table:
        raise InputError("These data are not read counts, so they have no depth.")
    ax = canvas(ax)
    entries = group_points(ax, study.y, places_of(study.y), table["depth"].to_numpy() / 1e6)
    ax.set(xticks=[], ylim=(0, None))
    name_axes(ax, "Samples, in order of outcome", "Million reads")
    key(ax, entries)
    return ax
