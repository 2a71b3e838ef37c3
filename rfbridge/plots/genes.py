"""Plots of one pathway's genes: their importance, expression and minimal depths."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from rfbridge.analyses.base import Result
from rfbridge.errors import InputError
from rfbridge.options import one_of, whole_number
from rfbridge.plots.selection import inside, require, scored_genes
from rfbridge.plots.style import (
    BLUE,
    GREY,
    INK,
    PALE,
    RED,
    canvas,
    dots,
    group_strip,
    key,
    label,
    looks,
    name_axes,
    name_points,
    name_rows,
    rows_size,
)
from rfbridge.stats.descriptive import centred_threshold, lower_quartile, outcome_groups, share_at_most
from rfbridge.stats.gene_tests import standardised
from rfbridge.study.model import Study

MEASURES = {
    "mean_decrease_accuracy": "Mean decrease in accuracy",
    "mean_decrease_gini": "Mean decrease in Gini impurity",
    "inc_mse": "Increase in mean squared error",
    "inc_node_purity": "Increase in node purity",
    "importance": "Permutation importance",
    "minimal_depth": "Minimal depth",
    "centred_depth": "Centred minimal depth",
}
HEAT_COLOURS, HEAT_LIMIT = "RdBu_r", 2.5
_EFFECTS = {"classes": "Centred log vote for {}", "regression": "Predicted {}", "survival": "Risk (higher is worse)"}


def importance(
    result: Result, pathway: str | None = None, *, measure: str | None = None, top: int = 15, ax: Axes | None = None
) -> Axes:
    """A pathway's most important genes. ``measure`` is a column of ``result.genes``, by default the first."""
    name, genes = inside(result, "genes", pathway)
    measures = [column for column in genes.columns if column in MEASURES]
    measure = measures[0] if measure is None else one_of("measure", measure, measures)
    genes = genes.sort_values(measure, ascending=measure.endswith("depth"), kind="stable")
    genes = genes.head(whole_number("top", top, 1))
    ax = canvas(ax, rows_size(len(genes), 5.6))
    if measure == "minimal_depth":  # depths differ little, and bars from zero would look alike
        ax.plot(genes[measure].to_numpy(), range(len(genes)), "o", color=BLUE)
        ax.grid(axis="y", color=PALE)
    else:
        ax.barh(range(len(genes)), genes[measure], height=0.7, color=BLUE)
        ax.axvline(0, color=GREY, lw=0.8)
    ax.locator_params(axis="x", nbins=5)
    name_rows(ax, list(genes["gene"]))
    name_axes(ax, MEASURES[measure], title=name)
    return ax


def heat_values(study: Study, genes: Sequence[str]) -> np.ndarray:
    """Genes by samples in the outcome's order, in standard deviations."""
    return standardised(study.expression[list(genes)].to_numpy())[outcome_groups(study.y)[2]].T


def expression(result: Result, pathway: str | None = None, *, top: int = 15, ax: Axes | None = None) -> Axes:
    """A heat map of a pathway's leading genes, each standardised, with the samples in order of their outcome."""
    name, table, _ = scored_genes(result, pathway)
    genes = list(table["gene"].head(whole_number("top", top, 1)))
    ax = canvas(ax, rows_size(len(genes) + 1))
    values = heat_values(result.study, genes)
    image = ax.imshow(values, HEAT_COLOURS, vmin=-HEAT_LIMIT, vmax=HEAT_LIMIT, aspect="auto", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="Standard deviations", shrink=0.7)
    name_rows(ax, genes)
    name_axes(ax, "Samples", title=name)
    group_strip(ax, result.study.y)
    return ax


def partial_dependence(
    result: Result, gene: str | None = None, *, target: str | None = None, ax: Axes | None = None
) -> Axes:
    """How an inspection's prediction follows one gene, by default the most important, with the others as they are.

    Each class has a line, unless ``target`` names one. Ticks along the axis are the samples' values.
    """
    require(result, "inspect")
    table = result.tables()["partial"]
    if table.empty:
        raise InputError("This inspection has no partial dependence. Inspect again with partial=1 or more.")
    gene = table["gene"].iloc[0] if gene is None else one_of("gene", gene, list(table["gene"].unique()))
    targets = list(table["target"].unique())
    targets = targets if target is None else [one_of("target", target, targets)]
    ax, entries = canvas(ax), []
    for name, (colour, marker) in zip(table["target"].unique(), looks(), strict=False):
        if name in targets:
            curve = table.loc[(table["gene"] == gene) & (table["target"] == name), ["value", "effect"]].to_numpy()
            entries.append(
                (ax.plot(*curve.T, color=colour, marker=marker, ms=4, markevery=[0, -1])[0], label(name, 16))
            )
    values = result.study.expression[gene].to_numpy()
    ax.margins(y=0.1)
    ax.vlines(values, 0, 0.03, color=GREY, lw=0.5, transform=ax.get_xaxis_transform(), rasterized=len(values) > 300)
    effect = _EFFECTS[result.study.y.kind].format(entries[0][1] if len(entries) == 1 else "the class")
    name_axes(ax, f"Expression of {label(gene, 24)}", effect)
    if len(entries) > 1:
        key(ax, entries)
    return ax


_NAMED = 5
_MOST_NAMES = 40


def _background(hunt: Result) -> np.ndarray:
    return np.asarray(hunt.tables()["genes"]["centred_depth"])


def depths(result: Result, pathway: str | None = None, *, ax: Axes | None = None) -> Axes:
    """A pathway's gene depths against those of all the hunt's genes, as cumulative shares, with the threshold.

    The further the pathway's curve lies above and left of the background's, the nearer the root its genes split.
    A threshold far below every depth would squash the curves, and is only given in the key.
    """
    require(result, "hunt")
    name, genes, column = scored_genes(result, pathway)
    ax, own, background = canvas(ax), genes[column].to_numpy(), _background(result)
    shares = share_at_most(own, own)
    grid = np.linspace(min(own[0], np.sort(background)[len(background) // 200]), background.max(), 200)
    everything = ax.fill_between(grid, share_at_most(background, grid), color=PALE, lw=0)
    ax.step([own[0], *own, grid[-1]], [0, *shares, 1], where="post", color=BLUE, lw=1)
    (points,) = ax.plot(own, shares, marker="o", color=BLUE, **dots(len(own), ms=3.5))
    forests = result.tables()["forests"]
    threshold = centred_threshold(forests["paper_threshold"].to_numpy(), forests["mean_depth"].to_numpy())
    if threshold >= grid[0] - np.ptp(grid) / 2:
        guide = ax.axvline(threshold, color=INK, lw=1, ls="--"), "threshold"
    else:
        guide = ax.plot([], [], "<", color=INK, ms=4)[0], f"threshold {threshold:.2g}".replace("-", "−")
    ax.margins(x=0.06)
    ax.set(ylim=(0, 1.03), yticks=[0, 0.5, 1])
    ax.locator_params(axis="x", nbins=5)
    name_axes(ax, "Centred depth (lower is more predictive)", "Share of genes this low", name)
    key(ax, [(points, "pathway"), (everything, "all genes"), guide])
    named = np.flatnonzero(own < 0)[:_NAMED]
    name_points(ax, genes["gene"].iloc[named], own[named], shares[named], raised=True)
    return ax


def two_cohorts(
    first: Result,
    second: Result,
    pathway: str,
    *,
    names: tuple[str, str] = ("first cohort", "second cohort"),
    ax: Axes | None = None,
) -> Axes:
    """One pathway's gene depths in two hunts (Chen and Ishwaran 2013). Genes are matched by name.

    Those in the best quartile of all genes in both hunts, which is the shaded corner, are named: up to 40.
    """
    for hunt in (first, second):
        require(hunt, "hunt")
    tables = [scored_genes(hunt, pathway)[1] for hunt in (first, second)]
    genes = tables[0].merge(tables[1], on="gene")
    if genes.empty:
        raise InputError(f"The two hunts have no gene of {pathway!r} in common. They must name genes alike.")
    x, y = genes[["centred_depth_x", "centred_depth_y"]].to_numpy().T
    across, up = (lower_quartile(_background(hunt)) for hunt in (first, second))
    best = (x <= across) & (y <= up)
    ax = canvas(ax, (6.4, 6.0))
    (others,) = ax.plot(x[~best], y[~best], marker="o", color=GREY, **dots(len(x)))
    (both,) = ax.plot(x[best], y[best], marker="D", color=RED, **dots(len(x)))
    quartile = ax.axvline(across, color=INK, lw=0.8, ls="--")
    ax.axhline(up, color=INK, lw=0.8, ls="--")
    ax.margins(0.1)
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    ax.fill_between([ax.get_xlim()[0], across], ax.get_ylim()[0], up, color=RED, alpha=0.07, lw=0)
    name_axes(ax, f"Centred depth in {label(names[0])}", f"Centred depth in {label(names[1])}", pathway)
    key(ax, [(both, "best quartile of both"), (others, "other genes"), (quartile, "quartile of all genes")])
    named = np.flatnonzero(best)[np.argsort(-(x + y)[best])][-_MOST_NAMES:]  # the crowded ones choose first
    name_points(ax, genes["gene"].iloc[named], x[named], y[named])
    return ax
