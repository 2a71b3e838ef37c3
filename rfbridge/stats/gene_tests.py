"""One test per gene against the outcome, for many shuffled outcomes at once. Each equals the R function it names."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from rfbridge.stats.outcomes import Classes, Measurement, Outcome, SurvivalTimes

Tested = tuple[np.ndarray, np.ndarray]
"""Statistics and two-sided p-values, both orders by genes."""
Map = Callable[[Callable[[Any], Tested], Iterable[Any]], Iterable[Tested]]
"""`map`, or that of a pool of threads."""

_BLOCK_VALUES = 2**17  # a block of genes then stays in the processor's cache
_LEAST_VARIANCE = 1e-14  # of a standardised gene: keeps the statistic finite where the outcome explains all of it


def _welch(x: np.ndarray, outcome: Classes, orders: np.ndarray) -> Tested:
    means, squared_errors, squares = [], [], x * x
    for code, count in enumerate(outcome.counts):
        weights = (outcome.codes[orders] == code) / count
        means.append(weights @ x)
        squared_errors.append(np.maximum(weights @ squares - means[-1] ** 2, _LEAST_VARIANCE) / (count - 1))
    total = squared_errors[0] + squared_errors[1]
    df = total**2 / sum(part**2 / (count - 1) for part, count in zip(squared_errors, outcome.counts, strict=True))
    t = (means[1] - means[0]) / np.sqrt(total)
    return t, 2 * special.stdtr(df, -np.abs(t))


def _anova(x: np.ndarray, outcome: Classes, orders: np.ndarray) -> Tested:
    n, k = len(x), len(outcome.levels)
    explained = sum(((outcome.codes[orders] == code) @ x) ** 2 / size for code, size in enumerate(outcome.counts)) / n
    f = explained / (k - 1) * (n - k) / np.maximum(1 - explained, _LEAST_VARIANCE)
    return f, special.fdtrc(k - 1, n - k, f)


def _correlation(x: np.ndarray, outcome: Measurement, orders: np.ndarray) -> Tested:
    n = len(x)
    r = standardised(outcome.values)[orders] @ x / n
    t = r * np.sqrt((n - 2) / np.maximum(1 - r * r, _LEAST_VARIANCE))
    return t, 2 * special.stdtr(n - 2, -np.abs(t))


def _cox(x: np.ndarray, outcome: SurvivalTimes, orders: np.ndarray) -> Tested:
    """Latest time first, each risk set is a prefix of the samples. Efron takes tied deaths out of it in equal parts."""
    n, latest_first = len(x), np.lexsort((outcome.event, -outcome.time))
    time, event = outcome.time[latest_first], outcome.event[latest_first]
    risk_sets, deaths = np.unique(np.searchsorted(-time, -time[event > 0], side="right"), return_counts=True)
    place = np.argsort(latest_first)[orders]
    samples = np.argsort(place, axis=1).T

    hazard, added = np.zeros(n), 0
    at_risk, squared_means = np.zeros((2, len(orders), x.shape[1]))
    for size, tied in zip(risk_sets.tolist(), deaths.tolist(), strict=True):
        for rows in samples[added:size]:  # several times as fast as cumsum along this axis
            at_risk += x[rows]
        added = size
        dying = sum(x[rows] for rows in samples[size - tied : size]) / tied if tied > 1 else 0
        for gone in range(tied):
            mean = (at_risk - gone * dying if gone else at_risk) * (1 / (size - gone))
            squared_means += np.square(mean, out=mean)
            hazard[: size - tied] += 1 / (size - gone)
            hazard[size - tied : size] += (1 - gone / tied) / (size - gone)
    information = hazard[place] @ (x * x) - squared_means
    z = (event - hazard)[place] @ x / np.sqrt(np.maximum(information, _LEAST_VARIANCE))
    return z, 2 * special.ndtr(-np.abs(z))


def standardised(values: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and mean square 1, or zeros for a constant one."""
    constant = np.ptp(values, axis=0) == 0
    centred = np.where(constant, 0, values - values.mean(axis=0))
    centred /= np.abs(centred).max(axis=0) + constant  # so that no square overflows
    return centred / np.sqrt(np.mean(centred * centred, axis=0) + constant)


@dataclass(frozen=True)
class GeneTest:
    """``magnitude`` turns the statistic into a score on the scale of an absolute t."""

    name: str
    _test: Callable[[np.ndarray, Any, np.ndarray], Tested]
    magnitude: Callable[[np.ndarray], np.ndarray] = np.abs

    def __call__(self, expression: np.ndarray, outcome: Outcome, orders: np.ndarray, each: Map = map) -> Tested:
        """Test each column, none constant, with the outcome's samples taken in the order of each row of ``orders``."""
        width = max(_BLOCK_VALUES // max(len(expression), 2 * len(orders)), 256)
        blocks = (expression[:, start : start + width] for start in range(0, expression.shape[1], width))
        parts = list(each(lambda block: self._test(standardised(np.ascontiguousarray(block)), outcome, orders), blocks))
        return np.hstack([part[0] for part in parts]), np.hstack([part[1] for part in parts])


def gene_test(outcome: Outcome) -> GeneTest:
    """``t.test``, ``oneway.test(var.equal = TRUE)``, ``cor.test``, or the score test of ``coxph``.

    A positive statistic means higher in the second class, with the measurement, or with the hazard.
    """
    if isinstance(outcome, Classes):
        two = len(outcome.levels) == 2
        return GeneTest("Welch's t-test", _welch) if two else GeneTest("the one-way F-test", _anova, np.sqrt)
    if isinstance(outcome, Measurement):
        return GeneTest("the t-test of correlation", _correlation)
    return GeneTest("the Cox score test", _cox)


def basis_of(columns: np.ndarray, least: float = 1e-8) -> np.ndarray:
    """Orthonormal columns that span these, without the directions that are shorter than ``least``."""
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, lengths > least]


def linear_test(x: np.ndarray, predictors: np.ndarray, freedom: int) -> Tested:
    """Each column of ``x`` against all the predictors, where both are residuals with ``freedom`` degrees of freedom.

    The statistic is t for one predictor, and otherwise the root of F.
    """
    basis = basis_of(predictors / max(np.abs(predictors).max(initial=0), 1e-6))
    used, lengths = basis.shape[1], np.sqrt(np.einsum("ng,ng->g", x, x))
    if not 0 < used < freedom:
        return np.zeros(x.shape[1]), np.ones(x.shape[1])
    along = basis.T @ x / np.where(lengths > 0, lengths, 1)
    explained = np.square(along).sum(axis=0)
    f = explained / used * (freedom - used) / np.maximum(1 - explained, _LEAST_VARIANCE)
    sign = np.sign(along[0] * (basis[:, 0] @ predictors[:, 0])) if predictors.shape[1] == 1 else 1
    return sign * np.sqrt(f), special.fdtrc(used, freedom - used, f)
