"""Columns of the sample table as subjects and covariates, and the design that they make."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import fold, heading_key
from rfbridge.io.numbers import NotANumberError, looks_numeric, to_numbers
from rfbridge.stats.gene_tests import standardised
from rfbridge.stats.outcomes import Classes, Outcome, SurvivalTimes
from rfbridge.study.design import Design, codes_of
from rfbridge.study.outcome import check_outcome
from rfbridge.study.samples import Column
from rfbridge.text import counted, quoted

_BATCH = re.compile(
    r"(plate|flowcell|lane|slide|sentrix|(seq|sequencing)?run|(tissuesource|collection|clinical|source|study)?site|"
    r"study|(sequencing|clinical|study)?cent(er|re)|cohort|dataset|series|platform|lab(oratory)?|chip|hospital|"
    r"institut(e|ion)|operator|instrument|kit|lib(rary)?prep|tss|(scan|hyb|extraction|processing|sequencing)\w*date)"
    r"(id|no|nr|num|number|name|code|barcode|type|model|date|day|accession|lot|kit|method|oforigin)?(ch1|\d+)?"
)
_MOST_CODES = 6
_LEAST_STRATUM = 6
_CURVED_FROM = 40


def is_batch_heading(name: str) -> bool:
    key = heading_key(name)
    if name in ("KIT", "Kit"):  # the gene
        return False
    return _BATCH.fullmatch(key) is not None or "batch" in key or key.endswith(("plate", "plateid"))


@dataclass(frozen=True, eq=False)
class Covariate:
    """``values`` are codes from 0 if it is ``categorical``, and otherwise numbers."""

    name: str
    values: np.ndarray
    categorical: bool

    def columns(self) -> np.ndarray:
        """Indicators of the categories; or the standardised number and, given enough samples, its square."""
        if self.categorical:
            return np.eye(self.values.max() + 1)[self.values][:, 1:]
        scaled = standardised(self.values[:, None])
        return np.hstack([scaled, scaled**2]) if len(scaled) >= _CURVED_FROM else scaled

    def describe(self) -> str:
        return f"{self.name} ({f'{self.values.max() + 1} categories' if self.categorical else 'continuous'})"


def as_covariate(column: Column) -> Covariate:
    """Numbers are continuous, unless they are a few whole ones or the heading is that of a batch."""
    texts, distinct = list(column.texts), set(column.texts)
    numeric = sum(map(looks_numeric, distinct))
    if column.levels is None and not is_batch_heading(column.name) and 2 * numeric > len(distinct) > 2:
        try:
            numbers = np.array(to_numbers(texts, column.separator))
        except NotANumberError as error:
            if len(distinct) > _MOST_CODES:
                sample = column.texts.index[error.position]
                raise InputError(f"The value of {column} for sample {sample!r} is {error}") from None
        else:
            if not np.isfinite(numbers).all():
                raise InputError(f"{column} has a value that is not finite. Correct it, or leave it empty.")
            if len(distinct) > _MOST_CODES or (numbers != numbers.round()).any():
                return Covariate(column.name, numbers, categorical=False)
    return Covariate(column.name, codes_of([fold(text) for text in texts]), categorical=True)


def varies_within(subjects: np.ndarray, outcome: Outcome) -> np.ndarray:
    """For each sample, whether its subject has more than one outcome."""
    labels = pd.Series(codes_of(*outcome.arrays().values()))
    return labels.groupby(subjects).transform("nunique").to_numpy() > 1


def subject_design(name: str, subjects: np.ndarray, outcome: Outcome | None) -> Design:
    n, count = len(subjects), subjects.max() + 1
    if count == n:
        return Design(n)
    if count < 3:
        raise InputError(
            f"{name!r} names only {counted(count, 'subject')}, and holding subjects out takes at least 3. If its "
            f"values are batches, give --adjust {name!r} and --subject none."
        )
    if outcome is None:
        return Design(n, subjects)
    varies = varies_within(subjects, outcome)
    if varies.any():
        return Design(n, subjects, "within" if varies.all() and outcome.kind != "survival" else "both")
    design = Design(n, subjects)
    try:
        check_outcome(outcome.take(design.first_samples), [f"of {name} {number + 1}" for number in range(count)])
    except InputError as error:
        raise InputError(
            f"Counting each subject of {name!r} as one sample, there are too few. {error.with_flags}"
        ) from None
    return design


def with_covariates(design: Design, covariates: Sequence[Covariate], outcome: Outcome | None) -> Design:
    """The design that goes beyond these. It is refused if they would leave nothing to find."""
    for covariate in covariates:
        if np.ptp(covariate.values) == 0:
            raise InputError(f"{covariate.name!r} has one value in all the samples analysed. Leave it out of --adjust.")
    columns, names = np.hstack([one.columns() for one in covariates]), quoted((one.name for one in covariates), 8)
    adjusted = replace(design, covariates=columns)
    before, after = (one.independent(columns)[1] for one in (design, adjusted))
    if 2 * after <= before + 1:
        raise InputError(
            f"Adjusting for {names} would use {before - after} of the study's {before} degrees of freedom, which "
            "leaves too little to learn from. If the values stand for people or pairs, give the column as --subject "
            "instead."
        )
    if outcome is None:
        return adjusted
    adjusted = replace(adjusted, strata=_strata(design, covariates, outcome))
    alone = [one.name for one in covariates if _determines(one, design, outcome)]
    if alone or _explains_all(adjusted, outcome) or adjusted.smallest_p(outcome) == 1:
        raise InputError(
            f"The outcome {outcome.name!r} is determined by {quoted(alone) or names}, so no pathway can be shown to "
            "add anything. Leave that out of --adjust; the study cannot then tell the outcome's effects from its own."
        )
    return adjusted


def _explains_all(design: Design, outcome: Outcome) -> bool:
    residuals = outcome.residuals()[0]
    return bool(np.square(design.adjusted(residuals)).sum() < 0.002 * np.square(residuals).sum())


def _determines(covariate: Covariate, design: Design, outcome: Outcome) -> bool:
    values = covariate.values
    if covariate.categorical:
        if isinstance(outcome, SurvivalTimes):
            return np.array_equal(values, codes_of(outcome.event))
        return _explains_all(replace(design, covariates=covariate.columns()), outcome)
    if isinstance(outcome, Classes):  # no two classes overlap
        ranges = pd.Series(values).groupby(outcome.codes).agg(["min", "max"]).sort_values("min").to_numpy()
        return bool((ranges[1:, 0] > ranges[:-1, 1]).all())
    return bool(abs(pd.Series(values).corr(pd.Series(next(iter(outcome.arrays().values()))), "spearman")) > 0.9999)


def _strata(design: Design, covariates: Sequence[Covariate], outcome: Outcome) -> np.ndarray:
    """Categories are crossed while that leaves room to shuffle. The other covariates cut those into runs of neighbours.

    Neighbours are samples for which the covariates predict a like outcome.
    """
    categorical = [one for one in covariates if one.categorical]
    if design.comparison == "within":
        return codes_of(np.zeros(design.n), *(one.values for one in categorical))
    units = pd.RangeIndex(len(design.first_samples))
    cells = np.zeros(len(units), dtype=int)
    crossed: list[Covariate] = []
    for one in categorical:
        own = pd.Series(one.values).groupby(design.units).agg(lambda values: str(sorted(set(values))))
        if not crossed or (codes_of(cells, own).max() + 1) * _LEAST_STRATUM <= len(units):
            cells, crossed = codes_of(cells, own), [*crossed, one]
    if not (others := [one for one in covariates if one not in crossed]):
        return cells[design.units]
    score = others[0].values.astype(float)
    if len(others) > 1 or others[0].categorical:
        residuals = outcome.residuals()[0]
        fitted = residuals - Design(design.n, covariates=np.hstack([one.columns() for one in covariates])).adjusted(
            residuals
        )
        score = np.linalg.svd(fitted, full_matrices=False)[0][:, 0].round(12)
    places = pd.Series(design.by_subject(score)).groupby(cells)
    sizes = places.transform("size")
    runs = np.maximum(sizes // max(_LEAST_STRATUM, math.isqrt(len(units))), 1)
    return codes_of(cells, (places.rank(method="first") - 1) * runs // sizes)[design.units]
