"""The one source of shuffles, splits, folds and bootstraps. Each draw is the one that R makes from the same seed."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rfbridge.stats.outcomes import Outcome
from rfbridge.stats.sampler import RSampler

TRAINING_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Design:
    """Which of ``n`` samples may be swapped, and which must stay together."""

    n: int

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, n=len(rows))

    def shuffles(self, seed: int) -> Shuffles:
        """Those of ``set.seed(seed); replicate(N, sample.int(n))``."""
        sampler = RSampler(seed)
        return Shuffles(lambda: sampler.sample(self.n))

    def random_shuffles(self, random: np.random.Generator, count: int) -> np.ndarray:
        """Shuffles by samples, from NumPy's generator: for tests that need very many, and that R never replays."""
        return random.permuted(np.tile(np.arange(self.n), (count, 1)), axis=1)

    def smallest_p(self, outcome: Outcome) -> float:
        """One over the number of different ways in which the outcome can be dealt to the samples."""
        alike = np.unique(outcome.residuals()[0], axis=0, return_counts=True)[1]
        return math.exp(sum(math.lgamma(count + 1) for count in alike) - math.lgamma(self.n + 1))

    def training_set(self, sampler: RSampler) -> np.ndarray:
        """The rows of one replicate of a hunt."""
        return np.sort(sampler.sample(self.n, int(TRAINING_SHARE * self.n)))

    def folds(self, seed: int, groups: np.ndarray, folds: int, repeats: int) -> np.ndarray:
        """Samples by repeats: each one's fold, from 0. Samples are shuffled, grouped by class and dealt out in turn."""
        sampler, dealt = RSampler(seed), np.empty((self.n, repeats), dtype=np.int64)
        for repeat in range(repeats):
            order = sampler.sample(self.n)
            dealt[order[np.argsort(groups[order], kind="stable")], repeat] = np.arange(self.n) % folds
        return dealt

    def bootstraps(self, seed: int, count: int) -> np.ndarray:
        """Samples by bootstraps: how often each sample was drawn."""
        sampler = RSampler(seed)
        return np.column_stack(
            [np.bincount(sampler.sample(self.n, replace=True), minlength=self.n) for _ in range(count)]
        )


class Shuffles:
    """A fixed sequence of shuffles, drawn as they are needed. Each gives the sample whose outcome each sample gets."""

    def __init__(self, draw: Callable[[], np.ndarray]) -> None:
        self._draw = draw
        self._orders: list[np.ndarray] = []

    def between(self, start: int, stop: int) -> np.ndarray:
        while len(self._orders) < stop:
            self._orders.append(self._draw().astype(np.int32))
        return np.array(self._orders[start:stop])
