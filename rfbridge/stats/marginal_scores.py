"""How well each gene would split the root of a tree, under many shuffles of the outcome at once."""

from __future__ import annotations

import itertools
import threading
from concurrent.futures import CancelledError

import numpy as np
from scipy import sparse

_QUANTILES = np.linspace(0.04, 0.96, 11)
_BLOCK = 128  # genes to a matrix product, which then stays in the processor's cache
_SMALLEST_STRATUM = 50
_TOTAL = 30_000  # Sums are taken in 16-bit integers, which is twice as fast and the same on every machine.


class MarginalScores:
    """For each gene, the sum of squared chi-squares of the splits at 11 quantiles, up to a constant factor.

    A split's chi-square is ``sum(S ** 2) / (W * (1 - W))``, with S the sums of the columns of ``scores`` over the
    samples on its left and W their share of ``weights`` (of the samples, if None). With martingale residuals and
    cumulative hazards that is the log-rank test; with centred outcomes or class indicators, the fall in impurity.
    """

    def __init__(self, expression: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> None:
        self.n, self.p = expression.shape
        self._scores, self._weights = scores / np.abs(scores).max(initial=1e-300), weights
        self._between_cuts, variety = [], []
        for start in range(0, self.p, _BLOCK):
            values = np.ascontiguousarray(expression[:, start : start + _BLOCK].T)
            ordered = np.sort(values, axis=1)
            cuts = ordered[:, (_QUANTILES * (self.n - 1)).astype(int)].T
            self._between_cuts.append(_between_cuts(values, cuts))
            useful = (np.diff(cuts, axis=0, prepend=-np.inf) > 0) & (cuts < ordered[:, -1])
            distinct = 1 + (np.diff(ordered, axis=1) > 0).sum(axis=1)
            # First by the number of different cuts, then by the number of different values, in steps of 41%.
            variety.append(100 * useful.sum(axis=0) - (2 * np.log2(self.n / distinct)).astype(int))
        self.strata = _strata(np.concatenate(variety))

    def __call__(self, orders: np.ndarray, stop: threading.Event | None = None) -> np.ndarray:
        """Orders by genes: the scores when the outcome's samples are taken in each row's order."""
        shares = np.ones((self.n, 1)) if self._weights is None else self._weights[orders.T]
        shares = shares / shares.sum(axis=0)
        # Where subjects of unequal size change places, some outcomes count more often, and are centred again.
        centred = [one - shares * one.sum(axis=0) for one in self._scores.T[:, orders.T]]
        scale = 2 * _TOTAL / np.abs(centred).sum(axis=1).max(axis=0, initial=1e-300)
        scores, weights = [_rounded(one * scale) for one in centred], _rounded(shares * _TOTAL)
        result = np.empty((len(orders), self.p), dtype=np.float32)
        for start, block in zip(range(0, self.p, _BLOCK), self._between_cuts, strict=True):
            if stop and stop.is_set():
                raise CancelledError
            chi = _squared_left_sums(block, scores[0])
            for more in scores[1:]:
                chi += _squared_left_sums(block, more)
            # W (1 - W) is 1/4 - (W - 1/2) ** 2. A cut with nothing on one side scores 0, not 0 / 0.
            off_centre = _squared_left_sums(block, weights, less=_TOTAL // 2)
            chi /= np.subtract(np.float32((0.25 + 1e-5) * _TOTAL**2), off_centre, out=off_centre)
            result[:, start : start + _BLOCK] = np.einsum("cgb,cgb->gb", chi, chi).T
        return result


def _between_cuts(values: np.ndarray, cuts: np.ndarray) -> sparse.csr_array:
    """A row for each cut and gene, which marks the samples that are on its left and not on that of the cut before."""
    genes, n = values.shape
    rows = (values > cuts[:, :, None]).sum(axis=0, dtype=np.int32) * genes + np.arange(genes, dtype=np.int32)[:, None]
    places = rows.ravel(), np.tile(np.arange(n, dtype=np.int32), genes)
    return sparse.csr_array((np.ones(values.size, np.int16), places), ((len(cuts) + 1) * genes, n))[:-genes]


def _squared_left_sums(between_cuts: sparse.csr_array, columns: np.ndarray, less: int = 0) -> np.ndarray:
    """Cuts by genes by columns."""
    sums = (between_cuts @ columns).reshape(len(_QUANTILES), -1, columns.shape[1])
    sums[0] -= less
    for before, this in itertools.pairwise(sums):  # many times as fast as cumsum along this axis
        this += before
    floats = sums.astype(np.float32)
    return np.square(floats, out=floats)


def _rounded(columns: np.ndarray) -> np.ndarray:
    """Whole numbers that keep each column's total."""
    return np.diff(np.rint(columns.cumsum(axis=0)), axis=0, prepend=0).astype(np.int16)


def _strata(variety: np.ndarray) -> list[np.ndarray]:
    """Group genes by how many different splits they offer, which sways a forest whatever the outcome."""
    strata: list[np.ndarray] = []
    held = np.empty(0, dtype=int)
    for level in np.unique(variety):
        held = np.concatenate([held, np.flatnonzero(variety == level)])
        if len(held) >= _SMALLEST_STRATUM:
            strata.append(held)
            held = held[:0]
    return [*strata[:-1], np.concatenate([*strata[-1:], held])]
