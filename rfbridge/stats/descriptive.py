"""The summaries that pictures show, with the outlier scores and the map that are read from proximities."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from rfbridge.stats.outcomes import Classes, Measurement, Outcome, SurvivalTimes


def kaplan_meier(time: np.ndarray, event: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct time, and the estimated share with no event up to and including it."""
    times, which, leaving = np.unique(time, return_inverse=True, return_counts=True)
    at_risk = leaving[::-1].cumsum()[::-1]
    return times, np.cumprod(1 - np.bincount(which, weights=event) / at_risk)


def above_median(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which values are above the median, and which are at or below it. A NaN is neither."""
    median = np.nanmedian(values)
    return values > median, values <= median


def c_index(error: Any) -> Any:
    """Harrell's C from a survival forest's error, which is 1 - C."""
    return 1 - error


def mean_c_index(errors: np.ndarray) -> float:
    return float(c_index(errors.mean()))


def hazard_ratio(effect: Any) -> Any:
    """From a gene's effect on survival, which is the ratio's logarithm."""
    return np.exp(effect)


def recurring(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From pathways by samples: the samples that most pathways mark, the most marked first, and how many mark each."""
    counts = marks.sum(axis=0)
    order = np.argsort(-counts, kind="stable")
    often = order[counts[order] > max(len(marks) / 2, 1)]
    return often, counts[often]


def share_at_most(background: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The empirical distribution function of ``background`` at ``values``."""
    return np.searchsorted(np.sort(background), values, side="right") / len(background)


def lower_quartile(values: np.ndarray) -> float:
    return float(np.quantile(values, 0.25))


def centred_threshold(thresholds: np.ndarray, mean_depths: np.ndarray) -> float:
    """The mean of the forests' depth thresholds, on the scale of centred depths."""
    return float(np.nanmean(thresholds - mean_depths))


def minus_log10(pvalues: np.ndarray) -> np.ndarray:
    """A p-value that underflowed to zero stays finite."""
    return -np.log10(np.maximum(pvalues, 1e-300))


def qq_points(pvalues: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Expected and observed -log10 p, smallest p first, where uniform p-values are expected."""
    return minus_log10(np.arange(1, len(pvalues) + 1) / (len(pvalues) + 1)), minus_log10(np.sort(pvalues))


def outcome_groups(outcome: Outcome) -> tuple[np.ndarray, tuple[str, ...], np.ndarray]:
    """A group for each sample, the groups' names, and the samples' order by group and then by value or time.

    The groups are the classes, the halves of a measurement, or the samples with and without the event.
    """
    if isinstance(outcome, Classes):
        codes, names, within = outcome.codes, outcome.levels, outcome.codes
    elif isinstance(outcome, Measurement):
        codes, names, within = above_median(outcome.values)[0].astype(int), ("lower half", "upper half"), outcome.values
    else:
        assert isinstance(outcome, SurvivalTimes)
        codes, names, within = outcome.event.astype(int), ("censored", "event"), outcome.time
    return codes, names, np.lexsort((within, codes))


OUTLIER_ABOVE = 10
_DENSE_SAMPLES = 300  # past this, finding every eigenvector costs more than the forest


def outlier_scores(proximity: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's score within its group by Pang et al. (2006), and by randomForest's ``outlier``.

    Both start from 1 / the sum of squared proximities to the sample's own group, itself included. The paper's is
    the distance from the group's median over the mean such distance, so it cannot exceed the group's size. R's is
    the signed distance over the scaled median distance, which is not finite where half the group is alike.
    """
    paper, r = np.zeros(len(groups)), np.zeros(len(groups))
    for group in np.unique(groups):
        own = np.flatnonzero(groups == group)
        squares = np.square(proximity[np.ix_(own, own)]).sum(axis=1, dtype=np.longdouble).astype(float)
        raw = len(groups) / np.where(squares == 0, 1, squares)
        away = raw - np.median(raw)
        if (typical := np.abs(away).mean()) > 1e-12 * raw.mean():
            paper[own] = np.abs(away) / typical
        with np.errstate(divide="ignore", invalid="ignore"):
            r[own] = away / (1.4826 * np.median(np.abs(away)))
    return paper, r


def scaling_coordinates(proximity: np.ndarray) -> np.ndarray:
    """Samples by 2: ``cmdscale(1 - proximity)``."""
    squares = np.square(1 - proximity)
    means = squares.mean(axis=0)
    return principal_coordinates((means + means[:, None] - means.mean() - squares) / 2)[0]


def principal_coordinates(inner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Samples by 2 from their inner products, and the two eigenvalues. Each axis has its furthest sample positive."""
    if len(inner) < 2:
        return np.zeros((len(inner), 2)), np.zeros(2)
    if len(inner) > _DENSE_SAMPLES and inner.any():
        from scipy.sparse.linalg import eigsh

        values, vectors = eigsh(inner, 2, which="LA", v0=np.cos(np.arange(len(inner))))
    else:
        values, vectors = np.linalg.eigh(inner)
    points = (vectors * np.sqrt(values.clip(0)))[:, :-3:-1]
    return points * np.where(points[np.abs(points).argmax(axis=0), [0, 1]] < 0, -1, 1), values.clip(0)[:-3:-1]


def proximity_of(leaves: np.ndarray, counted: np.ndarray | None = None) -> np.ndarray:
    """From each sample's leaf in each tree: the share of trees in which two samples end in one leaf.

    With ``counted``, only the trees that it marks for both samples count, as with R's ``oob.prox``.
    """
    n, ntree = leaves.shape
    samples, trees = np.nonzero(np.ones_like(leaves) if counted is None else counted)
    nodes = trees * (int(leaves.max()) + 1) + leaves[samples, trees].astype(np.int64)
    members = sparse.csr_array((np.ones(len(nodes), np.int32), (samples, nodes)), shape=(n, nodes.max(initial=0) + 1))
    marks = None if counted is None else counted.astype(np.float32)
    proximity = (members @ members.T).toarray() / (
        ntree if marks is None else np.maximum(marks @ marks.T, 1).astype(float)
    )
    np.fill_diagonal(proximity, 1)
    return proximity
