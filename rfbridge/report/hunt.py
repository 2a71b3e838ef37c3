"""The figures, sections and methods of a hunt's page."""

from __future__ import annotations

from functools import partial

from rfbridge import plots
from rfbridge.analyses.hunt import Hunt
from rfbridge.forests.rfsrc import RFSRC
from rfbridge.report import methods, shared
from rfbridge.report.genes import all_genes, gene_table, reading_guide
from rfbridge.report.parts import PANEL, Chart, Content, Section
from rfbridge.report.readable import readable
from rfbridge.stats.descriptive import mean_c_index

_MEANINGS = {
    "pval": "Do the set's genes matter more than other genes? Not adjusted for the number of pathways, so quote padj.",
    "mean_depth": "Mean minimal depth of the set's genes: how near the root they split. Lower is more predictive.",
    "centred_depth": "The same, less each forest's mean; below zero is more predictive, in either direction.",
    "z": "The published random-set score. For replication only.",
    "paper_pval": "The published test's p-value. It finds pathways in noise, and is for replication only.",
    "paper_padj": "The false discovery rate of paper_pval. For replication only.",
    "fast_pval": "The p-value of the fast calibrated test, where pval counts real hunts on shuffled outcomes.",
}
_DEPTHS = (
    "A pathway stands out if its curve of depths lies above and left of the grey one of all genes. The threshold is "
    "the paper's cut for selecting single genes. Among thousands of genes it is often off the scale, and the "
    "test does not use it."
)


def content(result: Hunt) -> Content:
    sections = [
        Section(
            f"{place}. {row['pathway']}",
            [
                gene_table(result, row["pathway"]),
                Chart("Depths against all genes", "", partial(plots.depths, result, row["pathway"]), (3.7, PANEL[1])),
            ],
            figures=shared.chips(result, row),
            pathway=row["pathway"],
        )
        for place, row in enumerate(readable(result.pathways.head(shared.TOP), result).to_dict("records"), 1)
    ]
    genes = all_genes(result, "The genes nearest the root")
    tested = "How each forest did on the fifth of the samples that it did not see."
    return Content(
        title="Pathway hunting by minimal depth",
        overview=[
            *shared.group_table(result),
            *shared.charts(result, "The longer the line, the stronger the evidence."),
            *shared.risk_charts(result),
            shared.qq_chart(result, published=True, size=shared.HALF),
            Chart("Can the genes predict at all?", tested, partial(plots.held_out_error, result), shared.HALF),
        ],
        sections=[*sections, genes],
        guide=[_DEPTHS, reading_guide(result), shared.MORE],
        methods=_methods(result),
        references=[methods.CHEN, *methods.forest_references(RFSRC.package)],
        meanings=_MEANINGS,
        network=True,
        reading=[
            "Each pathway was asked whether its genes matter more to the outcome than other genes do.",
            *_concordance(result),
        ],
    )


def _concordance(result: Hunt) -> list[str]:
    errors = result.forests["test_error"].dropna().to_numpy()
    if result.study.y.kind != "survival" or not len(errors):
        return []
    return [
        f"On samples that they did not see, the forests have a mean C-index of {mean_c_index(errors):.2f}. That is for "
        "genes drawn from all the data, and not for any one pathway."
    ]


def _methods(result: Hunt) -> list[str]:
    chosen = result.settings
    order = f"a single-split score under each of up to {result.facts['null_draws']:,} permutations of the outcome"
    if chosen.permutations:
        order = f"their depths in each of {chosen.permutations:,} hunts on permuted outcomes"
    return [
        f"Following Chen and Ishwaran (2013), we grew {chosen.replicates:,} forests of {chosen.ntree:,} trees, "
        f"each on a random 80% of the samples and {chosen.genes_per_forest:,} genes drawn from "
        f"{result.study.expression.shape[1]:,}.",
        methods.forest_sentence(result, RFSRC.package),
        "Each gene's minimal depth, less its forest's mean, was averaged over the forests that drew it, and then over "
        "each set.",
        "In place of the published random-set test, which takes genes to be independent, p-values came from rfbridge's "
        f"approximate permutation test: the observed depths were reassigned to the genes in order of {order}.",
        "That test is competitive: it asks whether a set's genes matter more than other genes.",
        methods.ADJUSTED,
        *shared.group_sentences(result),
    ]
