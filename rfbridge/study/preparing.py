"""Make a matched study fit for forests: normalise its counts, apply its design, and look at it on the way."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import fold, identifiers
from rfbridge.stats.outcomes import Measurement
from rfbridge.study.counts import LEAST_READS, enough_samples, normalization_for
from rfbridge.study.covariates import as_covariate, subject_design, varies_within, with_covariates
from rfbridge.study.design import Design, codes_of
from rfbridge.study.model import Study
from rfbridge.study.overview import look_at, outcome_pvalue
from rfbridge.study.samples import Column
from rfbridge.text import counted

_COMPARISONS = {
    "between": "The outcome belongs to the subject, so it is shuffled between subjects.",
    "within": "The outcome varies within subjects, so each gene is centred on its subject's mean, and the outcome is "
    "shuffled within subjects.",
    "both": "The outcome varies within some subjects, so it is shuffled within subjects and between those of one size.",
}


def prepared(
    study: Study, columns: Sequence[Column], *, counts: bool, outcome_columns: Collection[str], like: Design | None
) -> Study:
    """``columns`` are those of `StudySettings.design_columns`. Every sample's genes are treated alike.

    A second cohort is prepared ``like`` the design of the first, and its own outcome then decides nothing about its
    values: no reads are dropped, and genes are centred on their subjects only if those of the first were.
    """
    flags = [flag for flag, _ in study.settings.design_columns()]
    if "--subject" in flags:
        study = _with_subjects(study, columns[0], describe=like is None)
    adjust = [_analysed(column, study) for flag, column in zip(flags, columns, strict=True) if flag == "--adjust"]
    if covariates := [as_covariate(column) for column in adjust]:
        names = ", ".join(covariate.describe() for covariate in covariates)
        study = replace(study, design=with_covariates(study.design, covariates, study.outcome)).noting(
            f"Adjusted for {names}: each gene is what remains after a linear regression on that, and the outcome is "
            "shuffled only among samples that are alike in it."
        )
    depth = study.expression.to_numpy().sum(axis=1) if counts else None
    if counts:
        study = _normalised(study, thin=like is None)
    table = study.samples.drop(columns=list(outcome_columns), errors="ignore")
    overview, notes = look_at(study.expression, table, study.outcome, study.design, study.settings, depth)
    study = replace(study, overview=overview).noting(*notes)
    design = study.design
    if like is not None and design.subjects is not None:
        design = replace(design, comparison=like.comparison)
    return _adjusted(study, design) if covariates or design.comparison == "within" else study


def _analysed(column: Column, study: Study) -> Column:
    return replace(column, texts=column.texts[study.expression.index])


def _with_subjects(study: Study, column: Column, *, describe: bool) -> Study:
    def subjects() -> np.ndarray:
        return codes_of([fold(text) for text in identifiers(_analysed(column, study).texts)])

    if study.outcome is not None and study.outcome.kind != "survival":
        varies = varies_within(subjects(), study.outcome)
        if 0.5 <= varies.mean() < 1:
            reason = "its subject has only one outcome, and so cannot be compared with itself"
            study = study.without_samples(study.expression.index[~varies], reason)
            study = study.noting(f"Left out {counted((~varies).sum(), 'sample')} of subjects with only one outcome.")
    design = subject_design(column.name, subjects(), study.outcome)
    if design.subjects is None:
        return study.noting(f"By {column.name!r}, every sample is from a different subject.")
    source = f"By {column.name!r}, the samples come from {counted(len(design.first_samples), 'subject')}"
    return replace(study, design=design).noting(
        f"{source}, and no sample is predicted by a tree that saw its subject. {_COMPARISONS[design.comparison]}"
        if describe
        else f"{source}, which stay whole in every interval and test."
    )


def _normalised(study: Study, *, thin: bool) -> Study:
    def depth_pvalue(depth: np.ndarray) -> float:
        return outcome_pvalue(study.design, study.outcome, depth[:, None]) if thin and study.outcome else 1

    counts = study.expression
    normalization = normalization_for(counts, depth_pvalue)
    scaled, factors, enough = (
        normalization.scaled(counts),
        normalization.size_factors(counts),
        enough_samples(len(counts)),
    )
    scarce = counts.columns[(scaled >= LEAST_READS).sum(axis=0) < enough]
    sentences = [
        f"The data {'were given as' if study.settings.normalize == 'counts' else 'are'} read counts, so each sample "
        f"was divided by its size factor (median of ratios, from {factors.min():.2f} to {factors.max():.2f}) and "
        "taken as log2(count + 1)."
    ]
    if len(scarce):
        in_sets = scarce.isin({gene for genes in study.gene_sets.values() for gene in genes}).sum()
        which = f", {in_sets:,} of them in the gene sets" if in_sets else ""
        sentences.append(
            f"Dropped {counted(len(scarce), 'gene')} without {LEAST_READS} reads in {enough} samples{which}."
        )
    if normalization.thinned_to is not None:
        sentences.append(
            "Sequencing depth goes with the outcome, and shallow samples are noisier whatever the scaling. So reads "
            "were first dropped at random from the deeper samples, down to a size factor of "
            f"{normalization.thinned_to:.2f}."
        )
    if len(scarce) == counts.shape[1]:
        raise InputError(
            f"No gene has {LEAST_READS} reads in {enough} samples. If these are not counts, give --normalize none."
        )
    expression = pd.DataFrame(np.log2(scaled + 1), counts.index, counts.columns, copy=False)
    study = replace(
        study, expression=expression, preprocessing=replace(study.preprocessing, normalization=normalization)
    )
    return study.noting(*sentences).without_genes(scarce, "too few reads")


def _adjusted(study: Study, design: Design) -> Study:
    table = study.expression
    values = design.adjusted(table.to_numpy())
    values[:, np.abs(values).max(axis=0) <= 1e-10 * np.abs(table.to_numpy()).max(axis=0)] = 0  # only rounding is left
    study = replace(study, expression=pd.DataFrame(values, table.index, table.columns, copy=False)).with_sizes()
    if not isinstance(outcome := study.outcome, Measurement):
        return study
    remainder = design.adjusted(outcome.values[:, None])[:, 0]
    design = replace(study.design, fitted=outcome.values - remainder)
    study = replace(study, outcome=replace(outcome, values=remainder), design=design)
    return study.noting(
        f"The measurement {outcome.name!r} was adjusted as the genes were, so forests predict what remains of it."
    )
