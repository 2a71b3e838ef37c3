"""The page of `find`: a ranking's, with its own leading figures and methods."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from rfbridge import plots
from rfbridge.analyses.base import REPORTED_FDR
from rfbridge.analyses.find import Findings
from rfbridge.analyses.find_scores import PREDICTION_WEIGHT, evidence_weights
from rfbridge.forests.single import backend_for
from rfbridge.plots.style import rows_size
from rfbridge.report import methods, rank, shared
from rfbridge.report.parts import SMALL, Chart, Content
from rfbridge.text import counted

_SAM = (
    "Tusher, Tibshirani, Chu (2001). Significance analysis of microarrays applied to the ionizing radiation response. "
    "PNAS 98:5116."
)
_PADOG = (
    "Tarca, Draghici, Bhatti, Romero (2012). Down-weighting overlapping genes improves gene set analysis. "
    "BMC Bioinformatics 13:136."
)
_TWO_QUESTIONS = (
    "It was also asked whether it stands out: whether its genes matter more than other genes. Where many pathways "
    "predict the outcome, only that tells them apart, so quote the specific FDR (the column specific_padj) to say "
    "that this pathway in particular is involved. The score, which orders the pathways, draws on both answers."
)


def content(result: Findings) -> Content:
    page, size = rank.content(result), rows_size(min(shared.TOP, len(result.pathways)), shared.HALF[0])
    caption = (
        f"A pathway passes a test at a false discovery rate of {REPORTED_FDR}. With no signal, scores lie around 0."
    )
    scores = Chart("The leading pathways", caption, partial(plots.scores, result, top=shared.TOP), size)
    caption = "Far right, a pathway predicts the outcome. High up, its genes matter more than other genes."
    tests = Chart("The two tests", caption, partial(plots.two_tests, result), SMALL)
    groups = shared.group_table(result)
    predicting, *others = page.overview[len(groups) :]
    packages = dict.fromkeys([backend_for(result.study.y).package, "randomForestSRC"])
    references = [reference for package in packages for reference in methods.forest_references(package)]
    return replace(
        page,
        title="The pathways that matter",
        overview=[*groups, scores, replace(predicting, title="How well they predict"), tests, *others],
        methods=_methods(result),
        references=list(dict.fromkeys([methods.PANG, methods.CHEN, _SAM, _PADOG, *references])),
        reading=[*page.reading, _TWO_QUESTIONS],
    )


def _methods(result: Findings) -> list[str]:
    depth, (marginal_weight, depth_weight) = (
        result.facts["depth_forests"],
        evidence_weights(result.facts["splits_per_tree"]),
    )
    sentences = [
        f"We grew one {shared.forest_name(result)} on each set's genes (Pang et al. 2006).",
        methods.forest_sentence(result, backend_for(result.study.y).package),
        rank.fast_test_sentence(result),
        "Each set was also tested for whether its genes matter more than other genes, by a weighted sum of two "
        f"standardised statistics. One (weight {marginal_weight:.2f}) compared its genes' moderated effects (Tusher et "
        "al. 2001) with those of all other genes, with less weight for genes in many sets (Tarca et al. 2012). The "
        f"other (weight {depth_weight:.2f}) was their mean minimal depth (Chen and Ishwaran 2013) in "
        f"{depth['rounds'] * depth['forests_per_round']:,} forests of {depth['depth_ntree']:,} trees, grown by "
        f"{methods.versioned(result, 'randomForestSRC')} on random subsets of {len(result.gene_scores):,} genes. The "
        f"null distribution came from {result.facts['null_draws']:,} permutations of the outcome.",
        methods.ADJUSTED,
        f"Sets were ordered by that sum plus {PREDICTION_WEIGHT} times the standardised statistic of the first test.",
    ]
    if top := result.genes["pathway"].nunique():
        sentences.append(shared.importance_sentence(result, f"the top {counted(top, 'set')}"))
    return [*sentences, *shared.group_sentences(result)]
