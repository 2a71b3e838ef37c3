"""The calibrated hunting test.

Under each shuffled outcome the genes are put in order of their marginal scores, and are given the observed depths in
that order. The pathway means so made keep the real depths' skew and the real genes' correlation.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from rfbridge.stats.pvalues import set_means

_QUANTILES = np.linspace(0.04, 0.96, 11)
_BLOCK = 96  # genes to a matrix product, which then stays in the processor's cache
_SMALLEST_STRATUM = 50


class MarginalScores:
    """For each gene, the sum of squared chi-squares of the splits at 11 quantiles.

    A split's chi-square is ``sum(S ** 2) / (W * (1 - W))``, with S the sums of the columns of ``scores`` over the
    samples on its left and W their share of ``weights`` (of the samples, if None). With martingale residuals and
    cumulative hazards that is the log-rank test; with centred outcomes or class indicators, the fall in impurity.
    """

    def __init__(self, expression: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> None:
        self.n, self.p = expression.shape
        self._scores = (scores / np.abs(scores).max(initial=1e-300)).astype(np.float32)
        self._weights = None if weights is None else (weights / weights.sum()).astype(np.float32)
        self._bins = np.zeros((self.p, self.n), dtype=np.uint8)
        variety = np.zeros(self.p, dtype=int)
        for start in range(0, self.p, 2048):
            values = expression[:, start : start + 2048].T
            ordered = np.sort(values, axis=1)
            cuts = ordered[:, (_QUANTILES * (self.n - 1)).astype(int)].T
            for cut in cuts:
                self._bins[start : start + 2048] += values > cut[:, None]
            useful = (np.diff(cuts, axis=0, prepend=-np.inf) > 0) & (cuts < ordered[:, -1])
            distinct = 1 + (np.diff(ordered, axis=1) > 0).sum(axis=1)
            # First by the number of different cuts, then by the number of different values, in steps of 41%.
            variety[start : start + 2048] = 100 * useful.sum(axis=0) - (2 * np.log2(self.n / distinct)).astype(int)
        self.strata = _strata(variety)

    def __call__(self, orders: np.ndarray, stop: threading.Event | None = None) -> np.ndarray:
        """Orders by genes: the scores when the outcome's samples are taken in each row's order."""
        batch, cuts = len(orders), np.arange(len(_QUANTILES), dtype=np.uint8)[:, None, None]
        scores = [column[orders.T] for column in self._scores.T]
        weights = np.full((self.n, 1), 1 / self.n, np.float32) if self._weights is None else self._weights[orders.T]
        if (np.sort(orders, axis=1) != np.arange(self.n)).any():
            # Subjects of unequal size changed places, so some outcomes now count more often than others.
            shares = weights / weights.sum(axis=0)
            scores, weights = [one - shares * one.sum(axis=0) for one in scores], shares
        result = np.empty((batch, self.p), dtype=np.float32)
        for start in range(0, self.p, _BLOCK):
            if stop and stop.is_set():
                raise CancelledError
            left = (self._bins[start : start + _BLOCK] <= cuts).astype(np.float32).reshape(-1, self.n)
            chi = left @ scores[0]
            chi *= chi
            for more in scores[1:]:
                chi += np.square(left @ more)
            variance = left @ weights
            variance -= variance * variance
            variance += np.float32(1e-5)  # a cut with nothing on one side scores about 0, not 0 / 0
            chi /= variance
            chi = chi.reshape(len(cuts), -1, batch)
            result[:, start : start + _BLOCK] = np.einsum("cgb,cgb->gb", chi, chi).T
        return result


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


_ROUND = 4000
_RESOLVED = 64  # draws at least as extreme, which give a p-value to an eighth of itself
_FIT_BELOW = 30
_TAIL_SHARE = 0.02
_FIT_FROM = 2000
_REACH = 100  # a fitted p-value goes no lower than 1 / (this * draws)
_TIE = 1e-12
_one_at_a_time = threading.Lock()  # the limit on BLAS threads is the whole process's


class PermutedDepths:
    """Each set's mean depth when the observed depths are dealt to the genes in some other order."""

    def __init__(self, members: sparse.csr_array, depths: np.ndarray, strata: list[np.ndarray]) -> None:
        self._in_sets = np.unique(members.indices)
        self._members = members[:, self._in_sets]
        self._strata = [(genes, np.sort(depths[genes])[::-1]) for genes in strata]
        self.observed = set_means(members, depths)

    def means(self, scores: np.ndarray) -> np.ndarray:
        """Sets by draws, given draws by genes. Within a stratum, the gene of highest scores gets the lowest depth."""
        assigned, kept = np.empty(scores.shape[1]), np.empty((len(scores), len(self._in_sets)))
        for draw, row in zip(scores, kept, strict=True):
            for genes, worst_first in self._strata:
                assigned[genes[draw[genes].argsort()]] = worst_first
            assigned.take(self._in_sets, out=row)
        return set_means(self._members, kept.T)

    def shuffled(
        self, marginal: MarginalScores, orders: np.ndarray, random: np.random.Generator, stop: threading.Event | None
    ) -> np.ndarray:
        """The means when the genes are in order of their marginal scores under each of these shuffles."""
        scores = marginal(orders, stop)
        scores *= 1 + 1e-4 * random.random(marginal.p, dtype=np.float32)  # breaks ties between like genes
        return self.means(scores)


class LowerTail:
    """How often each set's statistic is as low as the observed one, in at most ``most`` draws from its null."""

    def __init__(self, observed: np.ndarray, most: int) -> None:
        self.observed, self.most = observed, most
        self._kept = int(_TAIL_SHARE * most) + 1
        self._pieces: list[np.ndarray] = []
        self.as_low = np.zeros(len(self.observed), dtype=int)
        self.draws = 0

    def counted(self) -> np.ndarray:
        """P-values with ties against significance."""
        return (self.as_low + 1) / (self.draws + 1)

    def add(self, means: np.ndarray) -> None:
        self.draws += means.shape[1]
        self.as_low += (means <= self.observed[:, None] + _TIE).sum(axis=1)
        self._pieces.append(means)
        if sum(piece.shape[1] for piece in self._pieces) > 2 * self._kept:
            self._pieces = [self._lowest()]

    def _lowest(self) -> np.ndarray:
        """Each set's lowest means, in order. Only these are kept, as only the tail is ever fitted."""
        return np.sort(np.hstack(self._pieces), axis=1)[:, : self._kept].copy()

    def pvalues(self) -> np.ndarray:
        """Counted, or fitted where too few draws are as low to count."""
        pvalues = self.counted()
        if self.draws >= _FIT_FROM:
            size, lowest = int(_TAIL_SHARE * self.draws), self._lowest()
            for row in np.flatnonzero(self.as_low < _FIT_BELOW):
                edge, tail = lowest[row, size], lowest[row, :size]
                if len(np.unique(tail)) > size / 2:
                    fitted = size / self.draws * tail_survival(edge - tail, edge - self.observed[row])
                    pvalues[row] = max(fitted, 1 / (_REACH * self.draws))
        return pvalues


def tail_survival(excesses: np.ndarray, point: float) -> float:
    """P(excess >= point) from a generalised Pareto fit by probability-weighted moments (Hosking and Wallis 1987).

    A tail that seems to end is taken as exponential instead, so the answer errs high and is never 0.
    """
    ordered = np.sort(excesses)
    mean = ordered.mean()
    weighted = np.mean(ordered * (1 - (np.arange(len(ordered)) + 0.65) / len(ordered)))
    shape = 2 - mean / (mean - 2 * weighted)
    if shape < 1e-6:
        return float(np.exp(-point / mean))
    return float((1 + shape * point / (mean * (1 - shape))) ** (-1 / shape))


def calibrated_pvalues(
    marginal: MarginalScores,
    members: sparse.csr_array,
    depths: np.ndarray,
    *,
    shuffle: Callable[[np.random.Generator, int], np.ndarray],
    seed: int,
    most: int,
    threads: int = 1,
    advance: Callable[[float], object] = lambda _: None,
) -> tuple[np.ndarray, int]:
    """A p-value for each set, and the shuffles it took."""
    dealt = PermutedDepths(members, depths, marginal.strata)

    def draw(random: np.random.Generator, count: int, stop: threading.Event) -> np.ndarray:
        return dealt.shuffled(marginal, shuffle(random, count), random, stop)

    null = LowerTail(dealt.observed, most)
    fill(null, draw, seed=seed, batch=batch_size(marginal.p, members.shape[0]), threads=threads, advance=advance)
    return null.pvalues(), null.draws


def batch_size(genes: int, sets: int) -> int:
    return 200 if max(genes, sets) <= 50_000 else 50


def fill(
    null: LowerTail,
    draw: Callable[[np.random.Generator, int, threading.Event], np.ndarray],
    *,
    seed: int,
    batch: int,
    threads: int,
    advance: Callable[[float], object],
) -> None:
    """Add draws, up to the most allowed, while any set is unresolved.

    Each batch has its own seed and shape and runs on one BLAS thread, so ``threads`` cannot change the answer.
    """
    stop, most = threading.Event(), null.most

    def one_batch(start: int) -> np.ndarray:
        return draw(np.random.default_rng([seed, start]), min(batch, most - start), stop)

    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
        try:
            while null.draws < most and (null.draws == 0 or null.as_low.min() < _RESOLVED):
                for means in pool.map(one_batch, range(null.draws, min(null.draws + _ROUND, most), batch)):
                    null.add(means)
                    advance(means.shape[1])
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    advance(most - null.draws)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _one_at_a_time, threadpool_limits(1, "blas"):
        yield
