"""A result in a biologist's words: the order of its columns, directions, the terms it uses and what to quote."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from rfbridge.analyses.base import REPORTED_FDR, Result
from rfbridge.analyses.groups import direction_words
from rfbridge.analyses.hunt import Hunt
from rfbridge.analyses.rank_result import Ranking
from rfbridge.plots.selection import forest_metric, is_concordance
from rfbridge.stats.descriptive import c_index
from rfbridge.stats.outcomes import Classes, Outcome

_FIRST = ("#", "pathway", "classifier", "padj", "specific_padj", "score", "pval")
_OUT_OF_BAG = {
    "classes": "The out-of-bag error is the share of samples that those trees put in the wrong class.",
    "regression": "The out-of-bag error is how far those trees' predictions are from the measurements.",
    "survival": "The out-of-bag error is the share of pairs of samples whose order of events those trees get wrong.",
}


def goes_with(outcome: Outcome) -> tuple[str, str]:
    """What high expression goes with, for a gene with a positive effect and for one with a negative effect."""
    if isinstance(outcome, Classes):
        return outcome.levels[1], outcome.levels[0] if len(outcome.levels) == 2 else f"not {outcome.levels[1]}"
    if outcome.kind == "survival":
        return "worse survival", "better survival"
    return f"higher {outcome.name}", f"lower {outcome.name}"


def direction_meaning(outcome: Outcome) -> str:
    words = direction_words(outcome)
    return f"Up: the strongest genes are {words['up']}. Down: they are {words['down']}. Mixed: some go each way."


def readable(table: pd.DataFrame, result: Result) -> pd.DataFrame:
    """A table of pathways with what to quote beside each name, directions in words, and C-indices for survival."""
    if (outcome := result.study.outcome) is None:
        return table.dropna(axis=1, how="all").drop(columns="metric", errors="ignore")
    table = table.copy()
    metric = forest_metric(result) if isinstance(result, Ranking) else ""
    if outcome.kind == "survival":
        for error, name in {"oob_error": "c_index", "covariate_oob_error": "covariate_c_index"}.items():
            if error in table:
                table[name] = c_index(table[error])
    scores = [metric, "low", "high", "c_index"] if metric else ["c_index", outcome.metrics[0], "cv_error"]
    if "value" in table:
        scores = ["metric", "value", "low", "high", "random_median", "random_as_good"]
    if is_concordance(result, metric):
        if "low" in table:
            table["c_index_low"], table["c_index_high"] = c_index(table.pop("high")), c_index(table.pop("low"))
        scores = ["c_index", "c_index_low", "c_index_high"]
    if "direction" in table:
        words = direction_words(outcome)
        table["direction"] = table["direction"].replace({way: f"{way}: {words[way]}" for way in ("up", "down")})
    wanted = [*_FIRST, *scores, "size", "direction", "group", "top_genes"]
    if "score" in table:  # the forests' own figures then come last
        wanted = [*_FIRST[:-1], "direction", "top_genes", "group", "size", "pval", "specific_pval", *scores]
    first = [name for name in dict.fromkeys(wanted) if name in table]
    return table[[*first, *table.columns.drop(first)]]


def what_to_quote(result: Result) -> list[str]:
    table = result.pathways
    if "padj" not in table or table["padj"].isna().all():
        return ["No test was run, so there is no p-value to quote."] if isinstance(result, Ranking) else []
    if result.facts.get("outcome_shuffled") is False:
        return ["Do not quote these p-values as evidence: they take a set's genes to be independent."]
    sentences = [
        f"Quote the FDR (the column padj), and count a pathway as a finding if that is {REPORTED_FDR} or less. The "
        "plain p-value (pval) does not allow for the number of pathways that were tested."
    ]
    if "paper_pval" in table:
        sentences.append("Do not quote paper_pval, which is there only to compare with published work.")
    return [" ".join(sentences)]


def _terms(result: Result) -> dict[str, str]:
    """The definition of each term that this result's page uses."""
    if result.study.outcome is None:
        return {}
    terms, kind, table = {}, result.study.y.kind, result.pathways
    if "padj" in table:
        terms["false discovery rate"] = (
            "The false discovery rate (FDR) is the share of the pathways that pass which are expected to be false."
        )
    if {"oob_error", "mse", "covariate_oob_error"} & set(table) or "covariate_oob_error" in result.facts:
        terms["out-of-bag"] = (
            "Each tree of a forest is grown on only some of the samples. Out of bag means that a sample is predicted "
            f"by the trees that never saw it. {_OUT_OF_BAG[kind]}"
        )
    if kind == "survival":
        terms["hazard"] = (
            "The hazard is the rate at which events happen. A gene with a hazard ratio above 1 goes with worse "
            "survival, and one below 1 with better survival."
        )
        if "out-of-bag" in terms or isinstance(result, Hunt) or "c_index" in set(table.get("metric", ())):
            terms["c-index"] = (
                "The C-index is the share of pairs of samples in which the one predicted to fare worse had the event "
                "first: 0.5 is chance and 1 is perfect."
            )
    if isinstance(result, Hunt):
        terms["minimal depth"] = (
            "Minimal depth is how near the root of a tree a gene first splits the samples. A low or negative depth "
            "means that the gene matters, and does not say in which direction."
        )
    if "cv_error" in table:
        terms["cross-validated"] = (
            "The cross-validated error is the share of samples put in the wrong class by a classifier that was "
            "trained without them."
        )
    return terms


def with_definitions(result: Result, findings: Sequence[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Each finding with the definitions of the terms that it is the first to use, and the definitions left over."""
    terms, defined = _terms(result), []
    for sentence in findings:
        used = [term for term in terms if term in sentence.lower()]
        defined.append((sentence, " ".join(terms.pop(term) for term in used)))
    return defined, list(terms.values())
