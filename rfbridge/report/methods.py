"""The sentences and references that the methods paragraphs share."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import Any

from rfbridge.analyses.base import Result
from rfbridge.report.privacy import sample_reasons
from rfbridge.stats.outcomes import Outcome
from rfbridge.study.counts import LEAST_READS, enough_samples
from rfbridge.study.model import Study
from rfbridge.study.sets import ROLE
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
ADJUSTED = "P-values were adjusted to control the false discovery rate (Benjamini and Hochberg 1995)."
_FDR = (
    "Benjamini, Hochberg (1995). Controlling the false discovery rate: a practical and powerful approach to multiple "
    "testing. J. R. Statist. Soc. B 57(1):289-300."
)
_SIZE_FACTORS = "Anders, Huber (2010). Differential expression analysis for sequence count data. Genome Biol. 11:R106."
_RFBRIDGE = "The rfbridge developers. rfbridge: pathway analysis with random forests, with R's exact numbers."
_MOST_REASONS = 6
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


def outcome_words(outcome: Outcome | None) -> str:
    """The outcome by its name, with its classes, range or events."""
    if outcome is None:
        return "with no outcome"
    if outcome.kind == "survival":
        return f"{outcome.describe()}, timed by {outcome.name}"
    unnamed = outcome.name in ("", "outcome")
    return outcome.describe() if unnamed else f"{outcome.name} ({outcome.describe()})"


def _collections(study: Study) -> list[dict[str, str]]:
    return [source for source in study.sources if source["role"] == ROLE]


def data_sentence(result: Result) -> str:
    """The gene sets and where they came from, the samples with those left out, and the outcome."""
    study, reasons = result.study, sample_reasons(result.study).value_counts()
    origins = " and ".join(
        f"{source['name']} (release {source['release']})" if source.get("release") else f"the file {source['name']}"
        for source in _collections(study)
    )
    sentences = [
        f"We analysed {counted(len(study.gene_sets), 'gene set')}{origins and ' from '}{origins} in "
        f"{counted(len(study.expression), 'sample')} with {versioned(result, 'rfbridge')} (The rfbridge developers).",
        "No outcome was given." if study.outcome is None else f"The outcome was {outcome_words(study.outcome)}.",
    ]
    if reasons.empty:
        return " ".join([*sentences, "No sample was left out."])
    tally = [f"{reason} ({count:,})" for reason, count in reasons.head(_MOST_REASONS).items()]
    if others := reasons.iloc[_MOST_REASONS:].sum():
        tally.append(f"other reasons ({others:,})")
    return " ".join([*sentences, f"We left out {counted(reasons.sum(), 'other sample')}: {'; '.join(tally)}."])


def references(result: Result, own: Iterable[str]) -> list[str]:
    """An analysis's own references, and those for the adjustment, the counts, the gene sets and rfbridge."""
    cited = list(own)
    if "padj" in result.pathways:
        cited.append(_FDR)
    if result.study.preprocessing.normalization is not None:
        cited.append(_SIZE_FACTORS)
    cited += [source["citation"] for source in _collections(result.study) if source.get("citation")]
    version = result.versions.get("rfbridge")
    return list(dict.fromkeys([*cited, f"{_RFBRIDGE} Version {version}." if version else _RFBRIDGE]))


def terms_of_use(study: Study) -> list[str]:
    return [f"Terms of use of {one['name']}: {one['terms']}" for one in _collections(study) if one.get("terms")]


def forest_sentence(result: Result, package: str, settings: Any = None) -> str:
    """Which R package grew the forests, from which seed, and with which of the user's own arguments."""
    settings = settings or result.settings
    chosen = settings.forest
    arguments = ", ".join(f"{name} = {textwrap.shorten(str(value), 80)}" for name, value in chosen.items())
    return (
        f"Forests were grown by {versioned(result, package)} ({_PACKAGES[package][0]}) in {versioned(result, 'R')} "
        f"(R Core Team) from seed {settings.seed}, with {arguments + ' and otherwise ' if chosen else ''}"
        "rfbridge's default settings."
    )


def forest_references(package: str) -> list[str]:
    return [_PACKAGES[package][1], R_CORE]


def design_sentences(study: Study, *, second_cohort: bool = False) -> list[str]:
    """What was done about read counts, subjects and covariates."""
    sentences, design, named = [], study.design, study.settings.design_columns()
    if (normalization := study.preprocessing.normalization) is not None:
        thinned = " after binomial thinning to a common depth" if normalization.thinned_to else ""
        sentences.append(
            f"Read counts were normalised by the median of ratios (Anders and Huber 2010){thinned}, and taken as "
            f"log2(count + 1). Genes without {LEAST_READS} reads in {enough_samples(design.n)} samples were dropped."
        )
    if design.subjects is not None and second_cohort:
        sentences.append(
            f"The samples came from {counted(len(design.first_samples), 'subject')} ({named[0][1]}), which were kept "
            "whole in resampling."
        )
    elif design.subjects is not None:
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
