"""The figures, sections and methods of a ranking's page."""

from __future__ import annotations

from functools import partial

import pandas as pd

from rfbridge import plots
from rfbridge.analyses.rank import RECURRING
from rfbridge.analyses.rank_result import Ranking
from rfbridge.analyses.rank_tests import pool_size
from rfbridge.forests.single import backend_for
from rfbridge.plots.pathways import metric_name
from rfbridge.plots.selection import looked_into
from rfbridge.report import methods, shared
from rfbridge.report.parts import SMALL, Chart, Content, Section, Table, columns_of, numbered
from rfbridge.report.shared import gene_table, reading_guide
from rfbridge.stats.pvalues import ENOUGH
from rfbridge.text import counted

_MOST_SECTIONS = 50
_PVAL = "Does the set predict the outcome? Not adjusted for the number of pathways, so quote padj."


def content(result: Ranking) -> Content:
    package, names = backend_for(result.study.y).package, looked_into(result, _MOST_SECTIONS)
    sections = [
        Section(
            f"{place}. {name}",
            [gene_table(result, name), *shared.sample_charts(result, name, captions=False)],
            shared.sample_sentences(result, name),
            shared.chips(row, shared.score_columns(result)),
            name,
        )
        for place, (name, row) in enumerate(
            zip(names, result.pathways.head(len(names)).to_dict("records"), strict=True), 1
        )
    ]
    guide = [reading_guide(result), *(caption for _, _, caption in shared.PANELS[result.study.y.kind])]
    if result.genes["pathway"].nunique() > len(names):
        guide.append(f"The first {len(names)} pathways are shown; genes.tsv and predictions.tsv have the others too.")
    return Content(
        title="Pathways ranked by random forests",
        overview=[*shared.group_table(result), *_overview(result, bool(names))],
        sections=[*_removal(result), *sections, *_outliers("Outliers in the top pathways", result.outliers)],
        guide=[*guide, shared.MORE] if names else [],
        methods=_methods(result, package),
        references=[methods.PANG, *methods.forest_references(package)],
        meanings=shared.meanings(result) | {"pval": _PVAL},
        network=True,
    )


def _overview(result: Ranking, looked: bool) -> list[Chart]:
    caption = "Chance is the score of a prediction that ignores the genes. The best of many pathways is optimistic."
    charts = shared.charts(result, caption, network=looked)
    charts.append(Chart("All pathways", "How the scores are spread.", partial(plots.score_spread, result), SMALL))
    if "pval" in result.pathways:
        charts.append(shared.qq_chart(result))
    if looked:
        size = (4.8 if "pval" in result.pathways else 9.0, SMALL[1])
        caption = "A curve that is flat at its end had enough trees."
        charts.append(Chart("Error against trees", caption, partial(plots.error_curves, result), size))
    return charts


def _outliers(title: str, outliers: pd.DataFrame) -> list[Section]:
    if outliers.empty:
        return []
    caption = "Check these samples' labels and quality, above all those that recur."
    return [Section(title, [Table("", caption, columns_of(outliers), browsable=True)])]


def _removal(result: Ranking) -> list[Section]:
    before, outliers = result.pathways_before_removal, result.outliers_before_removal
    if before is None or outliers is None:
        return []
    caption = "All samples are in this ranking, so its errors are the ones to quote."
    table = Table("", caption, columns_of(numbered(before), shared.meanings(result)), browsable=True)
    return [Section("The ranking before outliers were removed", [table]), *_outliers("Its outliers", outliers)]


def _methods(result: Ranking, package: str) -> list[str]:
    chosen = result.settings
    metric = metric_name(result, result.ordered_by()[0])
    metric = metric[0].lower() + metric[1:]
    trees = f"Each forest had {chosen.ntree:,} trees."
    if (fewest := result.pathways["ntree"].min()) < chosen.ntree:
        trees = f"Each forest had at least {fewest:,} trees, and {chosen.ntree:,} if its set could reach the top."
    sentences = [
        f"Following Pang et al. (2006), we grew one {shared.forest_name(result)} on each set's genes, and ranked the "
        f"sets by {metric}.",
        methods.forest_sentence(result, package),
        trees,
        *shared.balance_sentences(result),
    ]
    if top := result.genes["pathway"].nunique():
        sentences.append(shared.importance_sentence(result, f"the top {counted(top, 'set')}"))
    if removed := result.facts.get("removed_outliers"):
        sentences.append(
            f"We removed {counted(len(removed), 'sample')} flagged in at least {RECURRING} top sets, leaving those "
            "counted above, and ranked the sets again; the errors after removal are optimistic."
        )
    sentences += shared.group_sentences(result)
    if chosen.test == "fast":
        return [
            *sentences,
            "Each set was tested for whether it predicts the outcome, by the correlation of the outcome with the "
            f"out-of-bag predictions of a forest of {result.facts['test_ntree']:,} trees. One null distribution was "
            f"pooled from {pool_size(len(result.pathways)):,} such forests on permuted outcomes, allowing for each "
            "set's size and correlation.",
            methods.ADJUSTED,
        ]
    if not chosen.permutations:
        return [*sentences, "No significance test was run."]
    further = f" ({chosen.leading_permutations:,} for the leading sets)" * bool(chosen.leading_permutations)
    return [
        *sentences,
        f"Each set was tested against up to {chosen.permutations:,} permutations of the outcome{further}, with "
        f"forests of {chosen.permutation_ntree:,} trees, stopping once {ENOUGH} had scored at least as well.",
        methods.ADJUSTED,
    ]
