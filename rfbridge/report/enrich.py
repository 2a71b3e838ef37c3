"""The figures and methods of an enrichment test's page."""

from __future__ import annotations

from rfbridge.analyses.enrich import Enrichment
from rfbridge.report import methods, shared
from rfbridge.report.genes import all_genes
from rfbridge.report.parts import Content

_MEANINGS = {
    "n_significant": "The set's genes whose own p-value is below alpha.",
    "share_significant": "The share of the set's genes whose own p-value is below alpha.",
    "expected": "The significant genes that a random set of this size would hold.",
    "odds_ratio": "The odds that a gene is significant inside the set, over the odds outside it.",
    "mean_score": "The mean size of the genes' statistics.",
    "z": "How far mean_score is above that of random sets of this size, in standard deviations.",
    **dict.fromkeys(["paper_pval", "formula_pval"], "The p-value by the published method. For replication only."),
    "es": "GSEA's enrichment score: positive where the set's genes have positive statistics.",
    "nes": "The enrichment score over the mean of the permuted scores of its sign.",
    "gsea_fdr": "GSEA's own false discovery rate.",
    "maxmean": "GSA's restandardised score: positive where the set's genes have positive statistics.",
    "gsa_pval_hi": "GSA's own p-value for a high score: one-sided, and it can be 0.",
    "gsa_pval_lo": "GSA's own p-value for a low score: one-sided, and it can be 0.",
    "top_genes": "Up to five significant genes, best first.",
}
_GENE_MEANINGS = {
    "statistic": "Positive where the gene is higher in the second class, with the measurement, or with the hazard.",
    "pval": "The gene's two-sided p-value, not adjusted for the number of genes.",
}
_TESTS = {
    "t-test": "the number of its genes with p < {alpha:g}",
    "fisher": "a one-sided Fisher's exact test of its genes with p < {alpha:g}",
    "random-set": "the random-set z of the sizes of its genes' statistics",
    "gsea": "gene set enrichment analysis ({gseapy}), with genes ranked by {ranking}",
    "maxmean": "the maxmean statistic of the R package {gsa}, from that package's own gene scores",
}


def content(result: Enrichment) -> Content:
    return Content(
        title=f"Pathway enrichment by {result.settings.method}",
        overview=[
            *shared.charts(result, "The longer the line, the stronger the evidence.", network=False),
            *shared.risk_charts(result),
            shared.qq_chart(result, size=shared.HALF),
        ],
        sections=[all_genes(result, f"The genes, by {result.facts['gene_test']}", _GENE_MEANINGS)],
        methods=_methods(result),
        meanings=_MEANINGS,
        reading=["Each gene was tested alone, and each pathway was then scored by the results of its genes."],
    )


def _methods(result: Enrichment) -> list[str]:
    chosen, shuffled = result.settings, result.facts["outcome_shuffled"]
    test = _TESTS[str(chosen.method)].format(
        alpha=chosen.alpha,
        gseapy=methods.versioned(result, "gseapy"),
        gsa=methods.versioned(result, "GSA"),
        ranking="signal-to-noise ratio"
        if result.study.y.kind == "classes" and result.study.design.plain
        else "that statistic",
    )
    sentences = [f"Each gene was tested by {result.facts['gene_test']}, and each set scored by {test}."]
    if chosen.permutations:
        sentences.append(
            f"P-values came from {chosen.permutations:,} permutations of the {'outcome' if shuffled else 'genes'}, "
            f"from seed {chosen.seed}."
        )
    return sentences + ["The p-values take genes to be independent."] * (not shuffled) + [methods.ADJUSTED]
