"""The sentences and references that the methods paragraphs share."""

from __future__ import annotations

import textwrap

from rfbridge.analyses.base import Result
from rfbridge.analyses.hunt import Hunt
from rfbridge.analyses.inspect import Inspection
from rfbridge.analyses.rank_result import Ranking
from rfbridge.study.counts import LEAST_READS, enough_samples
from rfbridge.study.model import Study
from rfbridge.text import counted

PANG = (
    "Pang, Lin, Holford, Enerson, Lu, Lawton, Floyd, Zhao (2006). Pathway analysis using random forests "
    "classification and regression. Bioinformatics 22:2028."
)
CHEN = "Chen, Ishwaran (2013). Pathway hunting by random survival forests. Bioinformatics 29:99."
R_CORE = (
    "R Core Team. R: A Language and Environment for Statistical Computing. "
    "R Foundation for Statistical Computing, Vienna, Austria."
)
ADJUSTED = "P-values were adjusted by the Benjamini-Hochberg procedure."
_PACKAGES = {
    "randomForest": (
        "Liaw and Wiener 2002",
        "Liaw, Wiener (2002). Classification and regression by randomForest. R News 2(3):18-22.",
    ),
    "randomForestSRC": (
        "Ishwaran et al. 2008",
        "Ishwaran, Kogalur, Blackstone, Lauer (2008). Random survival forests. Ann. Appl. Statist. 2(3):841-860.",
    ),
}


def versioned(result: Result, program: str) -> str:
    return f"{program} {result.versions.get(program, '')}".strip()


def data_sentence(result: Result) -> str:
    study = result.study
    return (
        f"We analysed {counted(len(study.gene_sets), 'gene set')} in {counted(len(study.expression), 'sample')} "
        f"({study.y.describe()}) with {versioned(result, 'rfbridge')}."
    )


def forest_sentence(result: Ranking | Hunt | Inspection, package: str) -> str:
    """Which R package grew the forests, from which seed, and with which of the user's own arguments."""
    chosen = result.settings.forest
    arguments = ", ".join(f"{name} = {textwrap.shorten(str(value), 80)}" for name, value in chosen.items())
    return (
        f"Forests were grown by {versioned(result, package)} ({_PACKAGES[package][0]}) in {versioned(result, 'R')} "
        f"(R Core Team) from seed {result.settings.seed}, with {arguments + ' and otherwise ' if chosen else ''}"
        "rfbridge's default settings."
    )


def forest_references(package: str) -> list[str]:
    return [_PACKAGES[package][1], R_CORE]


def design_sentences(study: Study) -> list[str]:
    """What was done about read counts, subjects and covariates."""
    sentences, design, named = [], study.design, study.settings.design_columns()
    if (normalization := study.preprocessing.normalization) is not None:
        thinned = " after binomial thinning to a common depth" if normalization.thinned_to else ""
        sentences.append(
            f"Read counts were normalised by the median of ratios (Anders and Huber 2010){thinned}, and taken as "
            f"log2(count + 1). Genes without {LEAST_READS} reads in {enough_samples(design.n)} samples were dropped."
        )
    if design.subjects is not None:
        how = {
            "between": "between subjects",
            "within": "within subjects, on whose means the genes were centred",
            "both": "within subjects and between those of equal size",
        }
        sentences.append(
            f"The samples came from {counted(len(design.first_samples), 'subject')} ({named[0][1]}). Whole subjects "
            f"were held out for every prediction, and the outcome was permuted {how[design.comparison]}."
        )
    if design.covariates is not None:
        names, also = (
            ", ".join(name for flag, name in named if flag == "--adjust"),
            "" if design.fitted is None else " and the outcome",
        )
        sentences.append(
            f"The genes{also} were adjusted for {names} by linear regression, and the outcome was permuted only among "
            "samples that were alike in those."
        )
    return sentences
