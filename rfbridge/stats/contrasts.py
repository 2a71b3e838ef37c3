"""Each gene's own evidence, and how far a set's genes stand above all the others by it."""

from __future__ import annotations

import numpy as np
from scipy import sparse

_SHARED_QUANTILE = 0.99


def moderated_effects(x: np.ndarray, outcomes: np.ndarray, freedom: int) -> np.ndarray:
    """Outcomes by genes: SAM's statistic without its sign (Tusher et al. 2001), with the median SD as its constant.

    ``x`` is samples by genes and ``outcomes`` is outcomes by samples by columns. Both are residuals with ``freedom``
    degrees of freedom.
    """
    vectors, lengths, _ = np.linalg.svd(outcomes, full_matrices=False)
    vectors = (vectors * (lengths > 1e-8 * lengths[:, :1])[:, None]).astype(x.dtype)
    total = np.einsum("sg,sg->g", x, x)
    explained = sum(np.square(np.ascontiguousarray(vectors[:, :, column]) @ x) for column in range(vectors.shape[2]))
    constant = np.sqrt(np.median(total[total > 0]) / max(freedom, 1)) if total.any() else 1
    return np.sqrt(explained) / (np.sqrt(np.abs(total - explained) / max(freedom - 1, 1)) + constant)


class Contrast:
    """A set's mean gene score less that of all other genes, in standard deviations of those others.

    A gene that few sets hold weighs up to twice as much as one that many share, as in PADOG (Tarca et al. 2012).
    """

    def __init__(self, members: sparse.csr_array) -> None:
        self._in_sets = np.unique(members.indices)
        self._members = members[:, self._in_sets]
        held = self._members.sum(axis=0)
        most = max(np.quantile(held, _SHARED_QUANTILE), 2)
        self._weighted = self._members @ sparse.diags_array(1 + np.sqrt((most - held.clip(max=most)) / (most - 1)))
        self._others = (members.shape[1] - self._members.sum(axis=1))[:, None]

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """Sets by draws, given draws by genes. It is 0 for a set that leaves no others to compare with."""
        own, others = scores[:, self._in_sets].T.astype(float), np.maximum(self._others, 1)
        mean = (scores.sum(axis=1, dtype=float) - self._members @ own) / others
        variance = (np.square(scores).sum(axis=1, dtype=float) - self._members @ np.square(own)) / others - mean**2
        difference = self._weighted @ own / self._weighted.sum(axis=1)[:, None] - mean
        return np.where((self._others > 1) & (variance > 1e-12), difference / np.sqrt(variance.clip(1e-12)), 0)
