"""A look at the samples: their depth, their principal components, and what would mislead an analysis of them."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.headings import is_subject_heading
from rfbridge.io.numbers import looks_numeric
from rfbridge.options import listed
from rfbridge.stats.descriptive import principal_coordinates
from rfbridge.stats.gene_tests import basis_of, linear_test, standardised
from rfbridge.stats.outcomes import Outcome
from rfbridge.study.counts import may_be_counts
from rfbridge.study.covariates import Covariate, as_covariate, is_batch_heading
from rfbridge.study.design import Design, codes_of
from rfbridge.study.samples import Column
from rfbridge.study.settings import StudySettings
from rfbridge.text import counted

_VARIABLE_GENES = 1000
_FEWEST_GENES = 100
_MOST_SAMPLES = 3000
_MOST_COLUMNS = 200
_MOST_COPIES = 8
_NEAR = 0.65
_COPIED_SHARE = 0.2
ASSOCIATED = 0.01


@dataclass(frozen=True)
class Overview:
    """Plain values, as a run folder keeps them.

    Attributes
    ----------
    samples
        By column: each sample's ``name``, its first two principal components ``pc1 pc2``, and where they apply its
        ``depth`` in reads and its ``batch``. Of over 3,000 samples, the first 3,000 are looked at.
    explained
        The share of variance along each component.
    batch
        The heading of the column of batches.
    associated
        The p-value of each column of the sample table that goes with the outcome.
    confounding
        The reasons to stop before any forest grows, each with its remedy.
    along_components
        The share of each component that the outcome explains, and that the batch does.
    """

    samples: dict[str, list[Any]]
    explained: list[float]
    batch: str | None
    associated: dict[str, float]
    confounding: list[str]
    along_components: dict[str, list[float]]

    def describe(self) -> list[str]:
        sentences = []
        if depth := self.samples.get("depth"):
            sentences.append(
                f"Depth runs from {min(depth):,.0f} to {max(depth):,.0f} reads per sample, with a median of "
                f"{np.median(depth):,.0f}."
            )
        first, second = (f"{share:.0%}" for share in self.explained)
        sentences.append(
            f"The first two principal components hold {first} and {second} of the variance of the most variable genes."
        )
        sentences += [
            f"Of those two, {name} explains {one:.0%} and {other:.0%}."
            for name, (one, other) in self.along_components.items()
        ]
        if self.associated:
            columns = ", ".join(f"{name} (p = {pvalue:.1g})" for name, pvalue in list(self.associated.items())[:8])
            return [*sentences, f"These columns of the sample table go with the outcome: {columns}."]
        return [*sentences, "No other column of a sample table was seen to go with the outcome."]


def outcome_pvalue(design: Design, outcome: Outcome, columns: np.ndarray) -> float:
    """Whether these columns go with the outcome beyond the design, by the F-test of each of its parts."""
    (residuals, freedom), (predictors, _) = design.independent(outcome.residuals()[0]), design.independent(columns)
    return min(1.0, residuals.shape[1] * float(linear_test(residuals, predictors, freedom)[1].min()))


def _associations(table: pd.DataFrame, design: Design, outcome: Outcome) -> dict[str, float]:
    """Whether each column goes with the outcome. One with a value of its own for most samples cannot show that."""
    found, batches_first = {}, sorted(table, key=lambda name: not is_batch_heading(name))
    for name in batches_first[:_MOST_COLUMNS]:
        if len(rows := np.flatnonzero(table[name] != "")) < 4 or table[name].iloc[rows].nunique() < 2:
            continue
        with contextlib.suppress(InputError):
            covariate = as_covariate(Column(name, "the sample table", table[name].iloc[rows]))
            if not covariate.categorical or 2 * (covariate.values.max() + 1) <= min(len(rows), 2 * _MOST_COLUMNS):
                part = design if len(rows) == design.n else design.take(rows)
                found[name] = outcome_pvalue(part, outcome.take(rows), covariate.columns())
    return dict(sorted(found.items(), key=lambda item: item[1]))


def _subject_column(table: pd.DataFrame) -> str | None:
    """A column with repeats, if it is headed like a subject's or has many names that each come two or three times."""
    for name in table:
        counts = table.loc[table[name] != "", name].value_counts()
        if len(counts) > 1 and counts.max() > 1 and not is_batch_heading(name):
            headed = is_subject_heading(name) and (len(counts) > 2 or counts.max() < 3)
            regular = len(counts) >= 8 and max((counts == 2).mean(), (counts == 3).mean()) >= 0.9
            if headed or (regular and not all(map(looks_numeric, counts.index))):
                return str(name)
    return None


def _near_copies(products: np.ndarray, groups: np.ndarray) -> list[tuple[int, int]]:
    """Each sample far closer to a few others than to the rest, with its nearest. A whole class does not count."""
    lengths = np.diag(products)
    distances = np.sqrt(np.maximum(lengths + lengths[:, None] - 2 * products, 0))
    np.fill_diagonal(distances, np.inf)
    if (most := min(_MOST_COPIES, len(distances) // 3 - 1)) < 1:
        return []
    nearest = np.sort(np.partition(distances, most, axis=1)[:, : most + 1], axis=1)
    gaps = (nearest[:, :-1] < _NEAR * nearest[:, 1:]) & (np.arange(2, most + 2) != np.bincount(groups)[groups, None])
    return [(int(row), int(distances[row].argmin())) for row in np.flatnonzero(gaps.any(axis=1))]


def look_at(
    expression: pd.DataFrame,
    table: pd.DataFrame,
    outcome: Outcome | None,
    design: Design,
    settings: StudySettings,
    depth: np.ndarray | None,
) -> tuple[Overview, list[str]]:
    """The overview of data that are normalised and not yet adjusted, and notes. ``table`` is without the outcome."""
    shown, values = expression.index[:_MOST_SAMPLES], expression.to_numpy()[:_MOST_SAMPLES]
    with np.errstate(over="ignore", invalid="ignore"):
        spread = np.concatenate([part.std(axis=0) for part in np.array_split(values, values.size // 2**21 + 1, axis=1)])
    variable = standardised(values[:, np.argsort(-spread, kind="stable")[:_VARIABLE_GENES]])
    products = variable @ variable.T
    points, variances = principal_coordinates(products)
    samples: dict[str, list[Any]] = {"name": list(shown), "pc1": points[:, 0].tolist(), "pc2": points[:, 1].tolist()}
    if depth is not None:
        samples["depth"] = depth[: len(shown)].tolist()

    pvalues = {} if outcome is None else _associations(table, design, outcome)
    associated = {name: pvalue for name, pvalue in pvalues.items() if pvalue < ASSOCIATED}
    batches = [
        name for name in [*associated, *table] if is_batch_heading(name) and 1 < table[name].nunique() < len(table)
    ]
    if batches:
        samples["batch"] = list(table[batches[0]][: len(shown)])

    confounding, notes = [], []
    if settings.subject is None:
        groups = np.zeros(len(shown), dtype=int) if outcome is None else outcome.groups()[: len(shown)]
        copies = _near_copies(products, groups) if variable.shape[1] >= _FEWEST_GENES else []
        pair = " and ".join(repr(shown[row]) for row in copies[0]) if copies else ""
        example = pair and f"{counted(len(copies), 'sample')} are near copies of others, such as {pair}."
        if column := _subject_column(table):
            confounding.append(
                f"The column {column!r} shows that {counted(len(table), 'sample')} come from "
                f"{table[column].nunique():,} subjects. Taken as independent, they would give false findings. Give "
                f"--subject {column!r}, or --subject none if they really are independent."
            )
        elif len(copies) >= _COPIED_SHARE * len(shown):
            confounding.append(
                f"{example} Taken as independent, they would give false findings. Give --subject a column of the "
                "sample table that says which belong together, or give --subject none to go on regardless."
            )
        elif example:
            notes.append(f"{example} They are too few to mislead much; the option subject would keep them together.")
    if settings.normalize == "auto" and outcome is not None and may_be_counts(expression.to_numpy()):
        totals = np.log1p(expression.to_numpy().sum(axis=1, keepdims=True))
        if outcome_pvalue(design, outcome, totals) < 0.05:
            confounding.append(
                "The data are whole numbers, and their total in each sample goes with the outcome. With so few genes, "
                "that may be sequencing depth or may be biology. Give --normalize counts if they are raw counts, or "
                "--normalize none if they are normalised."
            )
    if "none" not in map(str.lower, listed(settings.adjust)):
        confounding += [
            f"The column {name!r} looks like a batch, and it goes with the outcome (p = {associated[name]:.2g}), so "
            f"differences between batches would pass for findings. Give --adjust {name!r}, or --adjust none to go on "
            "regardless."
            for name in batches
            if name in associated
        ][:1]
    explained = (variances / (np.trace(products) or 1)).tolist()
    causes = {} if outcome is None else {"the outcome": outcome.residuals()[0][: len(shown)]}
    if batches and len(set(samples["batch"])) <= _MOST_COLUMNS:
        causes[batches[0]] = Covariate(batches[0], codes_of(samples["batch"]), categorical=True).columns()
    scaled = standardised(points)
    shares = {
        name: (np.square(basis_of(standardised(one)).T @ scaled).sum(axis=0) / len(shown)).tolist()
        for name, one in causes.items()
    }
    return Overview(samples, explained, batches[0] if batches else None, associated, confounding, shares), notes
