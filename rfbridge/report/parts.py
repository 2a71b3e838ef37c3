"""What a page is made of: tables, charts and sections."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
from matplotlib.axes import Axes

from rfbridge.plots.style import SIZE

MEANINGS = {
    "size": "Genes of the set that are in the data.",
    "ntree": "Trees in the set's forest.",
    "oob_error": "Out-of-bag error: the share of samples misclassified by the trees that never saw them.",
    "balanced_error": "The mean of the classes' out-of-bag errors.",
    "brier": "Class-balanced Brier score of the out-of-bag votes; lower is better.",
    "var_explained": "Percent of the outcome's variance explained out of bag; higher is better.",
    "mse": "Out-of-bag mean squared error.",
    "pval": "The p-value, not adjusted for the number of pathways.",
    "padj": "False discovery rate (Benjamini-Hochberg).",
    "group": "Leading pathways with one number owe their result to the same genes or the same signal.",
    "shared_genes": "The strongest genes that several of the group's pathways hold.",
    "added_pval": "Does the group's best pathway add to the prediction of those before it? Only a guide.",
    "adds": "Whether it does, allowing for the number of groups.",
    "partial_r": "The correlation of the out-of-bag prediction with the outcome, given the covariates; 0 is none.",
    "low": "The lower end of a 95% interval for the score that orders the rows.",
    "high": "The upper end of that interval.",
    "selected": "Whether the gene's depth is within the threshold of Chen and Ishwaran.",
    "covariate_oob_error": "The out-of-bag error of a forest on the covariates alone.",
    "covariate_var_explained": "Percent of the unadjusted measurement's variance that the covariates alone explain.",
    "permutations": "Shuffled outcomes tried before the test stopped.",
    "top_genes": "Up to five leading genes, best first.",
    "mean_decrease_accuracy": "Accuracy lost when the gene's values are shuffled; higher is more important.",
    "mean_decrease_gini": "Gini impurity removed by the gene's splits.",
    "inc_mse": "Mean squared error gained when the gene's values are shuffled; higher is more important.",
    "inc_node_purity": "Sum of squares removed by the gene's splits.",
    "importance": "Error (1 − C) gained when the gene's values are shuffled; higher is more important.",
    "minimal_depth": "Mean depth of the gene's first split in this pathway's forest; lower is more predictive.",
    "n_forests": "Forests of the hunt that drew the gene.",
    "mean_depth": "Mean minimal depth in the hunt: how near the root the first split is. Lower is more predictive.",
    "centred_depth": "Minimal depth less its forest's mean; below zero is nearer the root than the average gene.",
    "outlier": "Outlier score by the formula of Pang et al.; above 10 is an outlier.",
    "outlier_r": "Outlier score by randomForest's own formula.",
    "n_pathways": "Top pathways in which the sample is an outlier.",
}


@dataclass(frozen=True)
class Column:
    """Cells are escaped on the page, unless they are `markupsafe.Markup`. ``style`` is a CSS class."""

    heading: str
    cells: Sequence[str]
    style: str = ""
    meaning: str = ""


@dataclass(frozen=True)
class Table:
    """A ``browsable`` table spans the page, shows its first rows, and can be searched and sorted.

    ``keywords`` gives each row more words, between spaces, that a search finds when they are typed in full.
    """

    title: str
    caption: str
    columns: Sequence[Column]
    browsable: bool = False
    keywords: Sequence[str] = ()


def number(value: float, digits: int = 3) -> str:
    """So many significant digits, or every digit before the point."""
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value:#.{digits}g}".rstrip(".")


def _digits(values: pd.Series) -> int:
    """Three, and up to two more for a column whose values all start alike."""
    spread, largest = values.max() - values.min(), values.abs().max()
    return 3 + sum(0 < spread < largest * share for share in (0.1, 0.01))


def columns_of(frame: pd.DataFrame, meanings: Mapping[str, str] | None = None) -> list[Column]:
    known, columns = {**MEANINGS, **(meanings or {})}, []
    for name, values in frame.items():
        kind = values.dtype.kind
        if kind == "f":
            digits = _digits(values.replace([math.inf, -math.inf], math.nan))
            cells = [number(value, digits) for value in values.tolist()]
        elif kind in "iu":
            cells = ["" if pd.isna(value) else f"{value:,}" for value in values.tolist()]
        elif kind == "b":
            cells = ["yes" if value else "" for value in values]
        else:
            cells = [str(value) for value in values.astype(object).where(values.notna(), "")]
        style = "number" if kind in "iuf" else "pathway" if name == "pathway" else ""
        columns.append(Column(str(name), cells, style, known.get(str(name), "")))
    return columns


def numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with each row's place, from 1, in front."""
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="#")).reset_index()


SMALL = (4.2, 3.2)
PANEL = (2.9, 2.6)
"""The inches of a chart that is repeated, three or four to a line."""


@dataclass(frozen=True)
class Chart:
    """A figure: ``draw`` is called with ``ax=``, so a `functools.partial` of a plot will do."""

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

    ``overview`` comes before the table, and ``sections`` after it, led by the sentences of ``guide``. ``methods`` are
    sentences, and ``references`` what they cite. ``meanings`` explains columns that are new or differ here.
    """

    title: str = "Pathway analysis"
    overview: Sequence[Chart | Table] = ()
    sections: Sequence[Section] = ()
    guide: Sequence[str] = ()
    methods: Sequence[str] = ()
    references: Sequence[str] = ()
    meanings: Mapping[str, str] = field(default_factory=dict)
    network: bool = False
