"""The one source of shuffles, splits, folds and bootstraps.

It alone knows which samples may be swapped and which must stay together (Winkler et al. 2014). Each draw is the one
that R makes from the same seed.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse, special

from rfbridge.stats.gene_tests import basis_of, standardised
from rfbridge.stats.outcomes import Outcome
from rfbridge.stats.sampler import RSampler

TRAINING_SHARE = 0.8
Permute = Callable[[int], np.ndarray]


def codes_of(*columns: Any) -> np.ndarray:
    """A number from 0 for each distinct row of these columns, in order of first appearance."""
    return pd.MultiIndex.from_arrays(columns).factorize()[0]


def _within(blocks: np.ndarray, permutation: np.ndarray) -> np.ndarray:
    """The permutation that moves nothing out of its block, and keeps this one's order within each."""
    order = np.empty_like(permutation)
    order[np.argsort(blocks, kind="stable")] = permutation[np.argsort(blocks[permutation], kind="stable")]
    return order


@dataclass(frozen=True, eq=False)
class Design:
    """The structure of ``n`` samples.

    Attributes
    ----------
    subjects
        Each sample's subject, from 0, where some subject has several samples.
    comparison
        ``between`` subjects, where the outcome belongs to the subject; ``within`` them, as in pairs; or ``both``,
        where it varies in only a few.
    covariates
        Samples by columns: what the study goes beyond, as numbers.
    strata
        Groups of samples with like covariates. A shuffle moves no outcome from one to another.
    fitted
        What the covariates and the subjects explain of a measurement. It was taken off the outcome.
    """

    n: int
    subjects: np.ndarray | None = None
    comparison: Literal["between", "within", "both"] = "between"
    covariates: np.ndarray | None = None
    strata: np.ndarray | None = None
    fitted: np.ndarray | None = None

    @property
    def plain(self) -> bool:
        """Whether any two samples can be swapped."""
        return self.subjects is None and self.covariates is None

    @property
    def units(self) -> np.ndarray:
        """Each sample's subject, or the sample itself."""
        return np.arange(self.n) if self.subjects is None else self.subjects

    @cached_property
    def first_samples(self) -> np.ndarray:
        """The first sample of each unit."""
        return np.unique(self.units, return_index=True)[1]

    def arrays(self) -> dict[str, np.ndarray]:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def take(self, rows: np.ndarray) -> Self:
        parts: dict[str, Any] = {name: values[rows] for name, values in self.arrays().items()}
        parts.update({name: codes_of(parts[name]) for name in {"subjects", "strata"} & set(parts)})
        return replace(self, n=len(rows), **parts)

    @cached_property
    def _blocks(self) -> tuple[np.ndarray, np.ndarray]:
        """Those within which subjects change places, and those within which samples do."""
        strata = np.zeros(self.n, dtype=int) if self.strata is None else self.strata
        of_subjects = strata[self.first_samples]
        if self.comparison == "both":  # whole subjects can then be swapped only with others of their size
            of_subjects = codes_of(of_subjects, np.bincount(self.units))
        return of_subjects, codes_of(self.units, strata)

    def _shuffle(self, permute: Permute) -> np.ndarray:
        of_subjects, of_samples = self._blocks
        if self.comparison == "within":
            return _within(of_samples, permute(self.n))
        swapped = _within(of_subjects, permute(len(of_subjects)))
        if self.comparison == "between":
            return self.first_samples[swapped[self.units]]
        order, mixed = np.empty(self.n, dtype=int), permute(self.n)
        order[np.argsort(swapped[self.units], kind="stable")] = mixed[np.argsort(self.units[mixed], kind="stable")]
        return order

    def shuffles(self, seed: int) -> Shuffles:
        """For independent samples, those of ``set.seed(seed); replicate(N, sample.int(n))``."""
        return Shuffles(partial(self._shuffle, RSampler(seed).sample))

    def random_shuffles(self, random: np.random.Generator, count: int) -> np.ndarray:
        """Shuffles by samples, from NumPy's generator: for tests that need very many, and that R never replays."""
        if self.plain:
            return random.permuted(np.tile(np.arange(self.n), (count, 1)), axis=1)
        return np.array([self._shuffle(random.permutation) for _ in range(count)])

    def smallest_p(self, outcome: Outcome) -> float:
        """One over the number of different shuffles. Two that mirror each other, as swapped labels do, count once."""
        values, (of_subjects, of_samples) = outcome.residuals()[0], self._blocks
        values = (values / np.abs(values).max(initial=1e-300)).round(12)
        labels = codes_of(*values.T)

        def log_ways(blocks: np.ndarray, labels: np.ndarray) -> float:
            return float(
                special.gammaln(np.bincount(blocks) + 1).sum()
                - special.gammaln(np.bincount(codes_of(blocks, labels)) + 1).sum()
            )

        ways, blocks = log_ways(of_samples, labels), of_samples
        if self.comparison != "within":
            patterns = pd.Series(labels).groupby(self.units).agg(lambda own: str(sorted(set(own))))
            ways += log_ways(of_subjects, codes_of(patterns))
            blocks, values = of_subjects, self.by_subject(values)
        rising, falling = (values[np.lexsort((sign * values[:, 0], blocks)), 0] for sign in (1, -1))
        mirrored = values.shape[1] == 1 and np.ptp(rising + falling) < 1e-9 * np.ptp(values)
        return min(1.0, (1 + mirrored) * math.exp(-ways))

    def training_set(self, sampler: RSampler) -> np.ndarray:
        """The rows of one replicate of a hunt: all the samples of 80% of the subjects."""
        count = len(self.first_samples)
        return np.flatnonzero(np.isin(self.units, sampler.sample(count, int(TRAINING_SHARE * count))))

    def folds(self, seed: int, groups: np.ndarray, folds: int, repeats: int) -> np.ndarray:
        """Samples by repeats: each one's fold, from 0. Subjects are shuffled, grouped by class and dealt in turn."""
        sampler, groups = RSampler(seed), groups[self.first_samples]
        dealt = np.empty((len(groups), repeats), dtype=np.int64)
        for repeat in range(repeats):
            order = sampler.sample(len(groups))
            dealt[order[np.argsort(groups[order], kind="stable")], repeat] = np.arange(len(groups)) % folds
        return dealt[self.units]

    def bootstraps(self, seed: int, count: int) -> np.ndarray:
        """Samples by bootstraps: how often each sample's subject was drawn."""
        sampler, size = RSampler(seed), len(self.first_samples)
        drawn = [np.bincount(sampler.sample(size, replace=True), minlength=size) for _ in range(count)]
        return np.column_stack(drawn)[self.units]

    def random_bootstraps(self, seed: int, count: int = 1000) -> np.ndarray:
        """As `bootstraps`, from NumPy's generator: for intervals, which R never replays."""
        size = len(self.first_samples)
        return np.random.default_rng(seed).multinomial(size, np.full(size, 1 / size), count).T[self.units].astype(float)

    def beyond(self, columns: np.ndarray) -> Self:
        """The design with these among its covariates too."""
        more = standardised(columns)
        return replace(self, covariates=more if self.covariates is None else np.hstack([self.covariates, more]))

    def by_subject(self, values: np.ndarray) -> np.ndarray:
        """The mean of each subject's rows."""
        return self._averaging @ values

    @cached_property
    def _averaging(self) -> sparse.csr_array:
        return sparse.csr_array((1 / np.bincount(self.units)[self.units], (self.units, np.arange(self.n))))

    def _centred(self, values: np.ndarray) -> np.ndarray:
        return values - (self.by_subject(values)[self.units] if self.comparison == "within" else values.mean(axis=0))

    def adjusted(self, values: np.ndarray) -> np.ndarray:
        """Samples by columns, less their means (each subject's own, in pairs) and what the covariates explain."""
        centred = self._centred(values)
        return centred if self.covariates is None else centred - self._basis @ (self._basis.T @ centred)

    @cached_property
    def _basis(self) -> np.ndarray:
        return np.empty((self.n, 0)) if self.covariates is None else basis_of(self._centred(self.covariates))

    @cached_property
    def _of_subjects(self) -> Design:
        return Design(
            len(self.first_samples), covariates=None if self.covariates is None else self.by_subject(self.covariates)
        )

    def independent(self, values: np.ndarray) -> tuple[np.ndarray, int]:
        """Adjusted values as a linear model takes them, and their degrees of freedom.

        Where the outcome belongs to the subject, there is one row for each subject.
        """
        if self.subjects is not None and self.comparison == "between":
            return self._of_subjects.independent(self.by_subject(values))
        means = len(self.first_samples) if self.comparison == "within" else 1
        return self.adjusted(values), self.n - means - self._basis.shape[1]


class Shuffles:
    """A fixed sequence of shuffles, drawn as they are needed. Each gives the sample whose outcome each sample gets."""

    def __init__(self, draw: Callable[[], np.ndarray]) -> None:
        self._draw = draw
        self._orders: list[np.ndarray] = []

    def between(self, start: int, stop: int) -> np.ndarray:
        while len(self._orders) < stop:
            self._orders.append(self._draw().astype(np.int32))
        return np.array(self._orders[start:stop])
