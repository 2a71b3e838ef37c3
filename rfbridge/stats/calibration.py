"""The calibrated hunting test.

Under each shuffled outcome the genes are put in order of their marginal scores, and are given the observed depths in
that order. The pathway means so made keep the real depths' skew and the real genes' correlation.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from rfbridge.stats.marginal_scores import MarginalScores
from rfbridge.stats.pvalues import set_means

_ROUND = 4000
_RESOLVED = 64  # draws at least as extreme, which give a p-value to an eighth of itself
_FIT_BELOW = 30
_TAIL_SHARE = 0.02
_FIT_FROM = 2000
_REACH = 100  # a fitted p-value goes no lower than 1 / (this * draws)
_TIE = 1e-12
_one_at_a_time = threading.Lock()  # the limit on BLAS threads is the whole process's


class PermutedDepths:
    """Each set's mean depth when the observed depths are dealt to the genes in some other order.

    Within a stratum, the gene of highest score gets the lowest depth.
    """

    def __init__(self, members: sparse.csr_array, depths: np.ndarray, strata: list[np.ndarray]) -> None:
        self._in_sets = np.unique(members.indices)
        self._members, self._strata = members[:, self._in_sets], strata
        self._worst_first = np.concatenate([np.sort(depths[genes])[::-1] for genes in strata])
        self.observed = set_means(members, depths)

    def _dealt(self, genes: np.ndarray, orders: np.ndarray) -> np.ndarray:
        """Sets by draws. Each row of ``orders`` has positions in ``genes``, stratum by stratum and worst first."""
        wanted = np.argsort(genes)[self._in_sets]
        assigned, kept = np.empty(len(genes)), np.empty((len(orders), len(wanted)))
        for order, row in zip(orders, kept, strict=True):
            assigned[order.astype(np.intp)] = self._worst_first
            assigned.take(wanted, out=row)
        return set_means(self._members, kept.T)

    def means(self, scores: np.ndarray) -> np.ndarray:
        """One column of means, for one score of each gene."""
        order = np.concatenate([genes[scores[genes].argsort()] for genes in self._strata])
        return self._dealt(np.arange(len(scores)), order[None])

    def shuffled(
        self, marginal: MarginalScores, orders: np.ndarray, random: np.random.Generator, stop: threading.Event | None
    ) -> np.ndarray:
        """The means when the genes are in order of their marginal scores under each of these shuffles."""
        strata = [random.permutation(genes) for genes in self._strata]  # breaks ties between like genes
        genes, ends = np.concatenate(strata), np.cumsum([len(genes) for genes in strata])
        # Sorting is far faster than argsort, so each gene's position takes the place of its score's last bits.
        # The scores are never negative, so their bits sort as they do, and the sign's is not needed.
        positions = np.uint32(2 ** len(genes).bit_length() - 1)
        keys = marginal(orders, stop).take(genes, axis=1).view(np.uint32)
        keys <<= 1
        keys &= ~positions
        keys |= np.arange(len(genes), dtype=np.uint32)
        for stratum in np.split(keys, ends[:-1], axis=1):
            stratum.sort(axis=1)
        keys &= positions
        return self._dealt(genes, keys)


class LowerTail:
    """How often each set's statistic is as low as the observed one, in at most ``most`` draws from its null."""

    def __init__(self, observed: np.ndarray, most: int) -> None:
        self.observed, self.most = observed, most
        self._kept = int(_TAIL_SHARE * most) + 1
        self._rare = np.arange(len(observed))  # the sets whose tails may yet be fitted
        self._lowest = np.empty((len(observed), 0))  # their lowest means so far
        self.as_low = np.zeros(len(self.observed), dtype=int)
        self.draws = 0

    def counted(self) -> np.ndarray:
        """P-values with ties against significance."""
        return (self.as_low + 1) / (self.draws + 1)

    def add(self, means: np.ndarray) -> None:
        self.draws += means.shape[1]
        self.as_low += (means <= self.observed[:, None] + _TIE).sum(axis=1)
        still = self.as_low[self._rare] < _FIT_BELOW
        self._rare = self._rare[still]
        self._lowest = np.sort(np.hstack([self._lowest[still], means[self._rare]]), axis=1)[:, : self._kept]

    def pvalues(self) -> np.ndarray:
        """Counted, or fitted where too few draws are as low to count."""
        pvalues = self.counted()
        if self.draws >= _FIT_FROM:
            size = int(_TAIL_SHARE * self.draws)
            for row, lowest in zip(self._rare, self._lowest, strict=True):
                edge, tail = lowest[size], lowest[:size]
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
