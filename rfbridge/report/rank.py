"""The figures, sections and methods of a ranking's page."""

from __future__ import annotations

from functools import partial

from rfbridge import plots
from rfbridge.analyses.rank import RECURRING
from rfbridge.analyses.rank_result import Ranking
from rfbridge.analyses.rank_tests import pool_size
from rfbridge.forests.single import backend_for
from rfbridge.plots.pathways import metric_name
from rfbridge.plots.selection import forest_metric, looked_into
from rfbridge.report import methods, samples, shared
from rfbridge.report.genes import gene_table, reading_guide
from rfbridge.report.parts import SMALL, Chart, Content, Section, Table, columns_of, numbered
from rfbridge.report.readable import readable
from rfbridge.stats.pvalues import ENOUGH
from rfbridge.text import counted

_MOST_SECTIONS = 50
_PVAL = "Does the set predict the outcome? Not adjusted for the number of pathways, so quote padj."


def content(result: Ranking) -> Content:
    package, names = backend_for(result.study.y).package, looked_into(result, _MOST_SECTIONS)
    rows = numbered(result.pathways)
    sections = [
        Section(
            f"{row['#']}. {row['pathway']}",
            [gene_table(result, row["pathway"]), *samples.sample_charts(result, row["pathway"], captions=False)],
            samples.sample_sentences(result, row["pathway"]),
            shared.chips(result, row),
            row["pathway"],
        )
        for row in readable(rows[rows["pathway"].isin(names)], result).to_dict("records")
    ]
    guide = [reading_guide(result), *(caption for _, _, caption in samples.PANELS[result.study.y.kind])]
    if result.genes["pathway"].nunique() > len(names):
        guide.append(f"The first {len(names)} pathways are shown.")
    return Content(
        title="Pathways ranked by random forests",
        overview=[*shared.group_table(result), *_overview(result, bool(names)), *samples.often_misclassified(result)],
        sections=[
            *_removal(result),
            *sections,
            *samples.outlier_section("Outliers in the top pathways", result.outliers, result),
        ],
        guide=[*guide, shared.MORE] if names else [],
        methods=_methods(result, package),
        references=[methods.PANG, *methods.forest_references(package)],
        meanings=shared.meanings(result) | {"pval": _PVAL},
        network=True,
        reading=[_question(result)],
    )


def _question(result: Ranking) -> str:
    beyond = ", beyond the covariates" if result.study.design.covariates is not None else ""
    return f"Each pathway was asked whether its genes, taken together, predict the outcome{beyond}."


def _overview(result: Ranking, looked: bool) -> list[Chart]:
    caption = "Chance is the score of a prediction that ignores the genes. The best of many pathways is optimistic."
    charts = shared.charts(result, caption, network=looked)
    charts.append(Chart("All pathways", "How the scores are spread.", partial(plots.score_spread, result), SMALL))
    if "pval" in result.pathways:
        charts.append(shared.qq_chart(result))
    if looked:
        caption = "A curve that is flat at its end had enough trees."
        charts.append(Chart("Error against trees", caption, partial(plots.error_curves, result), SMALL))
    return charts


def _removal(result: Ranking) -> list[Section]:
    before, outliers = result.pathways_before_removal, result.outliers_before_removal
    if before is None or outliers is None:
        return []
    caption = "All samples are in this ranking, so its errors are the ones to quote."
    table = Table("", caption, columns_of(numbered(readable(before, result)), shared.meanings(result)), browsable=True)
    return [
        Section("The ranking before outliers were removed", [table]),
        *samples.outlier_section("Its outliers that were kept", outliers, result),
    ]


def _methods(result: Ranking, package: str) -> list[str]:
    chosen = result.settings
    metric = metric_name(result, forest_metric(result))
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
        return [*sentences, fast_test_sentence(result), methods.ADJUSTED]
    if not chosen.permutations:
        return [*sentences, "No significance test was run."]
    further = f" ({chosen.leading_permutations:,} for the leading sets)" * bool(chosen.leading_permutations)
    return [
        *sentences,
        f"Each set was tested against up to {chosen.permutations:,} permutations of the outcome{further}, with "
        f"forests of {chosen.permutation_ntree:,} trees, stopping once {ENOUGH} had scored at least as well.",
        methods.ADJUSTED,
    ]


def fast_test_sentence(result: Ranking) -> str:
    return (
        "Each set was tested for whether it predicts the outcome, by the correlation of the outcome with the "
        f"out-of-bag predictions of a forest of {result.facts['test_ntree']:,} trees. One null distribution was "
        f"pooled from {pool_size(len(result.pathways)):,} such forests on permuted outcomes, allowing for each "
        "set's size and correlation."
    )
