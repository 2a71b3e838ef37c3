"""What a pathway test is, and the three that sum the tests of single genes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from rfbridge.analyses.base import Estimate
from rfbridge.analyses.settings import EnrichSettings
from rfbridge.engine.runner import Runner
from rfbridge.progress import progress_bar
from rfbridge.stats.calibration import one_blas_thread, tail_survival
from rfbridge.stats.gene_tests import Map, Tested, gene_test, linear_test, standardised
from rfbridge.stats.pvalues import membership, random_set_test
from rfbridge.study.model import Study

Columns = dict[str, np.ndarray]
DEFAULT_PERMUTATIONS = 1000
BATCH = 100
_TAIL = 100
TIE = 1e-9


class GeneTests:
    """Each gene against the outcome, for many shuffles at once: by R's usual test, or by the design's linear model."""

    def __init__(self, study: Study) -> None:
        self._study, self._usual = study, gene_test(study.y)
        self.name = self._usual.name if study.design.plain else "a linear model that allows for the design"
        self.magnitude = self._usual.magnitude if study.design.plain else np.abs
        if not study.design.plain:
            self._genes, self._freedom = study.design.independent(study.expression.to_numpy())

    def __call__(self, orders: np.ndarray, each: Map = map) -> Tested:
        design, outcome = self._study.design, self._study.y
        if design.plain:
            return self._usual(self._study.expression.to_numpy(), outcome, orders, each)
        targets = (design.independent(standardised(outcome.take(order).residuals()[0]))[0] for order in orders)
        statistics, pvalues = zip(*each(lambda one: linear_test(self._genes, one, self._freedom), targets), strict=True)
        return np.array(statistics), np.array(pvalues)


class Method(ABC):
    """A test of a study with no constant gene. ``statistic`` names the column whose size breaks ties in ``pval``.

    ``pval`` always comes from shuffles of the outcome that the design allows, unless a formula is asked for outright.
    """

    statistic: ClassVar[str]
    has_formula: ClassVar[bool] = False
    libraries: ClassVar[tuple[str, ...]] = ()

    def __init__(self, study: Study, settings: EnrichSettings) -> None:
        self.study, self.seed, self.alpha = study, settings.seed, settings.alpha
        self.shuffles = DEFAULT_PERMUTATIONS if settings.permutations is None else settings.permutations
        self.fits_tail = settings.permutations is None and self.has_formula
        self.sizes = np.array([len(genes) for genes in study.gene_sets.values()], dtype=np.int64)
        self.members = membership(study.set_columns().values(), study.expression.shape[1])
        self.test = GeneTests(study)

    def estimate(self) -> Estimate:
        each = 2e-9 if self.study.y.kind == "survival" else 5e-10
        n, p = self.study.expression.shape
        seconds = n * p * 3e-8 + self.shuffles * p * (n * each + 3e-7)
        return Estimate(f"one test per gene, and {self.shuffles:,} shuffles of the outcome", seconds, 40.0 * BATCH * p)

    @abstractmethod
    def columns(self, genes: pd.DataFrame, runner: Runner) -> Columns:
        """``pval`` and the method's own columns, in the order of the sets, given every gene's test."""

    @abstractmethod
    def evidence(self, statistics: np.ndarray, pvalues: np.ndarray) -> np.ndarray:
        """Each set's statistic, which is larger for a better set, from the tests of all genes."""

    def permutation_pvalues(self, runner: Runner) -> np.ndarray:
        """Counted, with ties against significance. With ``fits_tail``, fitted where too few shuffles do as well."""
        design = self.study.design
        (statistics,), (pvalues,) = self.test(np.arange(design.n)[None])
        observed, shuffles = self.evidence(statistics, pvalues), design.shuffles(self.seed)
        as_good, kept = np.zeros(len(observed), dtype=int), []
        with (
            progress_bar("Shuffling the outcome", self.shuffles, runner.progress) as advance,
            one_blas_thread(),
            ThreadPoolExecutor(runner.cores) as threads,
        ):
            for start in range(0, self.shuffles, BATCH):
                tested = self.test(shuffles.between(start, min(start + BATCH, self.shuffles)), threads.map)
                null = np.array([self.evidence(*one) for one in zip(*tested, strict=True)])
                as_good += (~(null < observed - TIE)).sum(axis=0)
                kept += [null] if self.fits_tail else []
                advance(len(null))
        counted = (as_good + 1) / (self.shuffles + 1)
        for row in np.flatnonzero(as_good < 3) if self.fits_tail else ():
            edge, *tail = np.sort(np.concatenate([null[:, row] for null in kept]))[-_TAIL - 1 :]
            if np.isfinite(tail).all() and len(set(tail)) > _TAIL / 2:
                fitted = _TAIL / self.shuffles * tail_survival(np.array(tail) - edge, observed[row] - edge)
                counted[row] = max(min(fitted, counted[row]), 1e-3 / self.shuffles, design.smallest_p(self.study.y))
        return counted

    def strength(self, statistic: pd.Series) -> pd.Series:
        return statistic.abs()

    def notes(self) -> list[str]:
        return []


class _FromGeneTests(Method):
    """A sum of the genes' tests. Its formula, if it has one, takes the genes to be independent."""

    has_formula = True

    @abstractmethod
    def _score(self, members: Any, scores: np.ndarray, pvalues: np.ndarray) -> tuple[Columns, np.ndarray]:
        """The columns, and each set's evidence."""

    def strength(self, statistic: pd.Series) -> pd.Series:
        return statistic

    def evidence(self, statistics: np.ndarray, pvalues: np.ndarray) -> np.ndarray:
        return self._score(self.members, self.test.magnitude(statistics), pvalues)[1]

    def columns(self, genes: pd.DataFrame, runner: Runner) -> Columns:
        columns = self._score(
            self.members, self.test.magnitude(genes["statistic"].to_numpy()), genes["pval"].to_numpy()
        )[0]
        return columns | {"pval": self.permutation_pvalues(runner) if self.shuffles else columns["paper_pval"]}


class GeneCount(_FromGeneTests):
    statistic = "share_significant"
    has_formula = False

    def _score(self, members: Any, scores: np.ndarray, pvalues: np.ndarray) -> tuple[Columns, np.ndarray]:
        count = (members @ (pvalues < self.alpha)).astype(np.int64)
        return {"n_significant": count, "share_significant": count / self.sizes}, count


class Fisher(_FromGeneTests):
    statistic = "odds_ratio"

    def _score(self, members: Any, scores: np.ndarray, pvalues: np.ndarray) -> tuple[Columns, np.ndarray]:
        from scipy.stats import hypergeom

        p, hits = len(pvalues), int((pvalues < self.alpha).sum())
        count = (members @ (pvalues < self.alpha)).astype(np.int64)
        (counts, sizes), alike = np.unique([count, self.sizes], axis=1, return_inverse=True)  # each tail is slow
        pval = hypergeom.sf(counts - 1, p, hits, sizes)[alike.ravel()]
        with np.errstate(divide="ignore", invalid="ignore"):
            odds = count * (p - self.sizes - hits + count) / ((self.sizes - count) * (hits - count))
            columns = {
                "paper_pval": pval,
                "n_significant": count,
                "expected": self.sizes * hits / p,
                "odds_ratio": odds,
            }
            return columns, -np.log(pval)


class RandomSet(_FromGeneTests):
    statistic = "z"

    def _score(self, members: Any, scores: np.ndarray, pvalues: np.ndarray) -> tuple[Columns, np.ndarray]:
        z = random_set_test(members, scores)[0]
        return {"paper_pval": special.ndtr(-z), "mean_score": members @ scores / self.sizes, "z": z}, z
