"""P-values: sequential permutation tests, the published random-set test, and the false discovery rate."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

ENOUGH = 10
_TIE = 1e-12


@dataclass
class SequentialTest:
    """Counts shuffles whose loss is at most the observed one, and stops at the tenth (Besag and Clifford 1991)."""

    observed: float
    done: int = 0
    as_good: int = 0

    def add(self, losses: np.ndarray) -> None:
        """Take the next losses in order. Those past the stopping point are ignored, so batching changes nothing."""
        for loss in losses:
            if self.as_good < ENOUGH:
                self.done += 1
                self.as_good += not loss > self.observed + _TIE  # a tie, or no score at all, counts against

    def wanted(self, limit: int) -> int:
        """How many more shuffles to try at once: somewhat fewer than stopping is expected to take."""
        missing = ENOUGH - self.as_good
        expected = missing * (self.done + 2) / (self.as_good + 2)
        return max(0, min(limit - self.done, max(missing, int(0.8 * expected))))

    @property
    def pvalue(self) -> float:
        return ENOUGH / self.done if self.as_good == ENOUGH else (self.as_good + 1) / (self.done + 1)


def membership(sets: Collection[np.ndarray], n_genes: int) -> sparse.csr_array:
    """Sets by genes, 1 where the gene (a position from 0) is in the set."""
    starts = np.cumsum([0, *map(len, sets)])
    members = np.concatenate([np.sort(genes) for genes in sets])
    return sparse.csr_array((np.ones(len(members)), members, starts), shape=(len(sets), n_genes))


def set_means(members: sparse.csr_array, scores: np.ndarray) -> np.ndarray:
    """The mean score of each set; one column for each column of ``scores``."""
    return ((members @ scores).T / np.diff(members.indptr)).T


def random_set_test(members: sparse.csr_array, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each set's z against sets of its size drawn at random, and Phi(z): small where its scores are low.

    Genes are taken to be independent. A set of all the genes has no z.
    """
    sizes, p = np.diff(members.indptr), len(scores)
    spread = np.sqrt(scores.var() / sizes * (p - sizes) / max(p - 1, 1))
    # Depths differ little beside their size, so they are centred before they are summed.
    z = set_means(members, scores - scores.mean()) / np.where(spread > 0, spread, np.nan)
    return z, special.ndtr(z)


def adjust(pvalues: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg, over the p-values that exist. Importing a library's takes longer than a small analysis."""
    adjusted = np.full(len(pvalues), np.nan)
    order = np.argsort(pvalues)[: np.count_nonzero(~np.isnan(pvalues))]
    scaled = pvalues[order] / (np.arange(1, len(order) + 1) / max(len(order), 1))
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
