"""The figures, tables and sentences that several kinds of page share."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from rfbridge import plots
from rfbridge.analyses.base import Result
from rfbridge.analyses.groups import group_findings
from rfbridge.analyses.hunt import Hunt
from rfbridge.analyses.inspect import Inspection
from rfbridge.analyses.rank_result import Ranking
from rfbridge.plots.samples import RISK_FOLDS
from rfbridge.plots.selection import forest_metric, looked_into
from rfbridge.plots.style import rows_size
from rfbridge.report.meanings import LABELS
from rfbridge.report.parts import SMALL, Chart, Table, columns_of, number
from rfbridge.report.readable import direction_meaning, readable
from rfbridge.stats.descriptive import OUTLIER_ABOVE

TOP = 20
MORE = "Whoever ran the analysis can make a fuller report on any one pathway, with rfbridge inspect."
_WIDTH = 4.4
HALF = (_WIDTH, 3.2)


def charts(result: Result, caption: str, *, network: bool = True) -> list[Chart]:
    """The ranking, with this caption, and the network."""
    size = rows_size(min(TOP, len(result.pathways)), _WIDTH)
    ranking = Chart("The leading pathways", caption, partial(plots.ranking, result, top=TOP), size)
    if not network:
        return [ranking]
    caption = "Genes among the first five of several pathways. Pathways joined by a gene may be one finding."
    size = rows_size(len(looked_into(result, TOP)), _WIDTH)
    return [ranking, Chart("The genes they share", caption, partial(plots.network, result, top=TOP), size)]


def qq_chart(result: Result, *, published: bool = False, size: tuple[float, float] = SMALL) -> Chart:
    caption = "With no signal, valid p-values follow the line."
    caption += " The published test (paper_pval) rises above it even in noise." * published
    return Chart("P-values against noise", caption, partial(plots.qq, result, published=published), size)


_IMPORTANCE = {
    "classes": "unscaled mean decrease in accuracy",
    "regression": "unscaled increase in mean squared error",
    "survival": "increase in 1 − C on permuting the gene",
}


def chips(result: Result, row: Mapping[Any, Any]) -> dict[str, str]:
    """The figures in a section's heading, from a row of `readable` pathways."""
    score = "c_index" if "c_index" in row else result.study.y.metrics[0]
    columns = dict.fromkeys(
        [
            "padj",
            "specific_padj" if "specific_padj" in row else "pval",
            score,
            *([forest_metric(result)] if isinstance(result, Ranking) else []),
        ]
    )
    if score == "c_index":
        columns.pop("oob_error", None)
    figures = {LABELS[column]: number(row[column]) for column in columns if column in row}
    return figures | ({"Direction": row["direction"]} if "direction" in row else {})


def meanings(result: Result) -> dict[str, str]:
    outcome = result.study.y
    if outcome.kind == "survival":
        return {"oob_error": "Out-of-bag error: 1 − C, the share of comparable pairs of samples ordered wrongly."}
    return {f"error_{level}": f"Out-of-bag error in the class {level}." for level in getattr(outcome, "levels", ())}


def forest_name(result: Result) -> str:
    return "random survival forest" if result.study.y.kind == "survival" else "random forest"


def importance_sentence(result: Ranking | Inspection, whose: str) -> str:
    return (
        f"For {whose}, a second forest of {result.settings.importance_ntree:,} trees gave gene importance "
        f"({_IMPORTANCE[result.study.y.kind]}) and sample proximities. Out-of-bag proximities gave a multidimensional "
        f"scaling, and those from all trees gave outlier scores; a score above {OUTLIER_ABOVE} marked an outlier."
    )


def balance_sentences(result: Ranking | Inspection) -> list[str]:
    return ["Each tree drew as many samples from each class as the smallest has."] * result.settings.balance


def risk_charts(result: Result) -> list[Chart]:
    """For survival with no forest for each pathway: the Kaplan-Meier curves of the first pathway."""
    if result.study.y.kind != "survival":
        return []
    caption = (
        "The high-risk half should fare worse. Risk is a weighted sum of the pathway's genes, with weights learnt from "
        f"other samples ({RISK_FOLDS}-fold cross-validation). The first of many pathways looks better than it is."
    )
    title = f"Survival by {result.pathways['pathway'].iloc[0]}"
    return [Chart(title, caption, partial(plots.kaplan_meier, result), SMALL)]


def group_table(result: Ranking | Hunt) -> list[Table]:
    """The groups, where they are findings."""
    if result.groups is None or not group_findings(result.pathways, result.groups, result.study.y):
        return []
    meanings = {"n_pathways": "Leading pathways in the group.", "direction": direction_meaning(result.study.y)}
    caption = f"Each group is one finding, named by its best pathway. {meanings['direction']}"
    groups = result.groups.merge(result.pathways.filter(["pathway", "padj"]), on="pathway", how="left")
    groups["adds"] = groups["adds"].map({True: "yes", False: "not clearly"}).mask(groups["added_pval"].isna(), "")
    order = ["group", "pathway", "padj", "direction", "shared_genes", "n_pathways", "adds", "added_pval"]
    columns = columns_of(readable(groups, result).filter(order), meanings)
    return [Table("The findings", caption, columns, browsable=True)]


def group_sentences(result: Ranking | Hunt) -> list[str]:
    if result.groups is None or result.groups.empty:
        return []
    return [
        "Leading sets were grouped where they shared their strongest genes, or their predictions correlated given "
        "the outcome."
    ]
