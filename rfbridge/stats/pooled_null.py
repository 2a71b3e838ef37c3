"""P-values from one null distribution that all gene sets share.

Each shuffled forest belongs to one set. A regression on the sets' size and effective dimension puts all their
statistics on one scale, and a curve fitted to the pool reaches p-values far smaller than it could count.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from rfbridge.stats.gene_tests import standardised

_MOST_ROWS = 300


def effective_dimension(values: np.ndarray) -> float:
    """How many independent genes these columns are worth: the participation ratio of their correlation matrix."""
    scaled = standardised(values[:: math.ceil(len(values) / _MOST_ROWS)])
    products = scaled.T @ scaled if scaled.shape[1] < len(scaled) else scaled @ scaled.T
    return float(np.trace(products) ** 2 / np.square(products).sum()) if products.any() else 1.0


def fisher_z(predicted: np.ndarray, observed: np.ndarray) -> float:
    """Fisher's z of the correlation between two arrays of residuals. It is 0 if either does not vary."""
    lengths = np.sqrt(np.square(predicted).sum() * np.square(observed).sum())
    return float(np.arctanh(0.99 * (predicted * observed).sum() / lengths)) if lengths > 0 else 0.0


def pooled_z(
    observed: np.ndarray, shuffled: np.ndarray, owners: np.ndarray, traits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Observed and shuffled statistics in standard deviations of their set's null.

    ``owners`` gives the set of each shuffled statistic, and ``traits`` is sets by what the null may depend on.
    """
    predictors = np.column_stack([np.ones(len(traits)), standardised(traits)])

    def fitted(values: np.ndarray) -> np.ndarray:
        return predictors @ np.linalg.lstsq(predictors[owners], values, rcond=1e-6)[0]

    mean = fitted(shuffled)
    squares = np.square(shuffled - mean[owners])
    spread = np.sqrt(fitted(squares).clip(0.6 * squares.mean(), 1.6 * squares.mean()).clip(1e-12))
    return (observed - mean) / spread, (shuffled - mean[owners]) / spread[owners]


def tail_pvalues(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    """The chance of a standardised statistic at least as high, from a Pearson III curve with the pool's skewness.

    The curve errs high where the pool is small, and gives way wherever the pool itself plainly holds more.
    """
    count = len(null)
    skewness = max(float(np.mean(null**3)), 0) + 0.5 * math.sqrt(6 / count)
    shape = 4 / skewness**2
    tail = special.gammaincc(shape, np.maximum(shape + np.sqrt(shape) * observed, 0))
    fitted = special.stdtr(count / 3, special.ndtri(tail.clip(1e-300, 1)) / math.sqrt(1 + 3 / count))
    as_high = count - np.searchsorted(np.sort(null), observed - 1e-9)
    return np.maximum(fitted, (as_high - np.sqrt(as_high * (1 - as_high / count))) / count)
