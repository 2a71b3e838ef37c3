"""What a page says of the samples: their figures in one pathway, and those that stand out in many."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from rfbridge import plots
from rfbridge.analyses.base import REPORTED_FDR, Result
from rfbridge.analyses.rank_result import Ranking
from rfbridge.plots.selection import inside
from rfbridge.report.parts import PANEL, SMALL, Chart, Section, Table, columns_of
from rfbridge.stats.descriptive import OUTLIER_ABOVE, recurring
from rfbridge.text import counted

_MOST_NAMES = 15
_Panel = tuple[Callable[..., Axes], str, str]
_MAP: _Panel = (
    plots.mds,
    "Map of the samples",
    "On the map, samples lie close if they often end in the same leaf of trees that saw neither.",
)
_OUTLIERS: _Panel = (
    plots.outliers,
    "Outliers",
    f"An outlier, above the dashed line at {OUTLIER_ABOVE}, shares leaves with unusually few or many samples like it. "
    "That counts all trees, as the paper does, and not only those out of bag.",
)
_VOTES: _Panel = (
    plots.predictions,
    "Votes",
    "Votes are those of the trees that never saw the sample; the dashed line is an even split.",
)
_FIT: _Panel = (plots.predictions, "Predictions", "Predictions are those of the trees that never saw the sample.")
_CURVES: _Panel = (
    plots.kaplan_meier,
    "Survival by predicted risk",
    "The Kaplan-Meier curves part the samples at the median out-of-bag risk; the high-risk half should fare worse.",
)
PANELS = {
    "classes": (_VOTES, _MAP, _OUTLIERS),
    "regression": (_FIT, _MAP, _OUTLIERS),
    "survival": (_CURVES, _MAP, _OUTLIERS),
}


def sample_charts(result: Result, pathway: str, *, captions: bool) -> list[Chart]:
    return [
        Chart(title, caption if captions else "", partial(plot, result, pathway), PANEL)
        for plot, title, caption in PANELS[result.study.y.kind]
    ]


def _some(names: Iterable[str]) -> str:
    names = list(names)
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def sample_sentences(result: Result, pathway: str) -> list[str]:
    _, table = inside(result, "predictions", pathway)
    sentences = []
    if "misclassified" in table:
        wrong = table.loc[table["misclassified"], "sample"]
        sentences.append(f"Misclassified, {len(wrong):,} of {len(table):,}{': ' * bool(len(wrong))}{_some(wrong)}.")
    if len(odd := table.loc[table["outlier"] > OUTLIER_ABOVE, "sample"]):
        sentences.append(f"Outliers: {_some(odd)}.")
    return sentences


def often_misclassified(result: Ranking) -> list[Table]:
    """The samples that most of the top pathways get wrong, where there are classes and several pathways.

    The mistakes of a pathway that failed its test say nothing about a sample.
    """
    predictions, pathways, which = result.predictions, result.pathways, "pathways"
    if "padj" in pathways:
        passing = pathways.loc[pathways["padj"] <= REPORTED_FDR, "pathway"]
        predictions, which = predictions[predictions["pathway"].isin(passing)], "pathways that pass"
    if "misclassified" not in predictions or (count := predictions["pathway"].nunique()) < 2:
        return []
    wrong = predictions.pivot(index="pathway", columns="sample", values="misclassified")
    places, times = recurring(wrong.to_numpy(bool))
    names, mistakes = wrong.columns[places], predictions[predictions["misclassified"]]
    commonest = mistakes.value_counts(["sample", "observed", "predicted"]).reset_index().drop_duplicates("sample")
    table = commonest.set_index("sample").loc[names, ["observed", "predicted"]].reset_index()
    table.insert(1, "misclassified", times)
    outliers = result.outliers[result.outliers["pathway"].isin(wrong.index)]
    table["outlier"] = outliers["sample"].value_counts().reindex(names, fill_value=0).to_numpy()
    meanings = {
        "misclassified": f"How many of the top {count:,} {which} put the sample in a wrong class, out of bag.",
        "observed": "The class that the sample was given.",
        "predicted": "The class that it was most often mistaken for.",
        "outlier": "In how many of those pathways it is an outlier.",
    }
    caption = f"No sample is misclassified by more than half of the top {count:,} {which}."
    if len(table):
        caption = (
            f"More than half of the top {count:,} {which} misclassify {counted(len(table), 'sample')}. Check their "
            "labels and quality, but do not drop them for this alone: pathways that share genes make the same "
            "mistakes, and where the signal is weak, forests favour the larger class."
        )
    labels = {"misclassified": "Pathways that get it wrong", "outlier": "Pathways where it is an outlier"}
    columns = [replace(column, label=labels.get(column.heading, "")) for column in columns_of(table, meanings)]
    return [Table("Samples misclassified again and again", caption, columns, browsable=True)]


def outlier_section(title: str, outliers: pd.DataFrame, result: Result) -> list[Section]:
    """The outliers that are still in the study."""
    kept = outliers[outliers["sample"].isin(result.study.expression.index)]
    if kept.empty:
        return []
    caption = "Check these samples' labels and quality, above all those that recur."
    return [Section(title, [Table("", caption, columns_of(kept), browsable=True)])]


def data_section(result: Result) -> Section | None:
    if (overview := result.study.overview) is None:
        return None
    charts = [Chart("Samples by outcome", "Before any adjustment.", partial(plots.pca, result), SMALL)]
    if overview.batch is not None:
        caption = "Batches that lie apart differ in expression."
        charts.append(Chart(f"Samples by {overview.batch}", caption, partial(plots.pca, result, by="batch"), SMALL))
    if "depth" in overview.samples and result.study.outcome is not None:
        charts.append(Chart("Sequencing depth", "Before normalising.", partial(plots.sequencing_depth, result), SMALL))
    return Section("A look at the data", charts, overview.describe())
