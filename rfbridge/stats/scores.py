"""Scores from out-of-bag, cross-validated and bootstrap predictions, and how far more trees could move them."""

from __future__ import annotations

import numpy as np

PLAUSIBLE_DRAWS = 1000
_VARIANCE_FACTOR = 2  # for what the draws leave out: samples share their trees, and the large forest has noise too


def class_balanced(by_sample: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The mean over classes of the mean within each, along the last axis. NaN (never out of bag) is passed over."""
    known = ~np.isnan(by_sample)
    classes = np.eye(codes.max() + 1)[codes]
    with np.errstate(invalid="ignore"):
        return ((np.where(known, by_sample, 0) @ classes) / (known @ classes)).mean(axis=-1)


def brier(votes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Class-balanced Brier score of (..., samples, classes) vote shares: 0 is perfect and 2 the worst."""
    return class_balanced(np.square(votes - np.eye(votes.shape[-1])[codes]).sum(axis=-1), codes)


def plausible_votes(votes: np.ndarray, oob_times: np.ndarray, random: np.random.Generator, draws: int) -> np.ndarray:
    """Draws by samples by classes: vote shares that a far larger forest could give, from their Dirichlet posterior."""
    counts = np.nan_to_num(votes) * oob_times[:, None] / _VARIANCE_FACTOR + 0.5
    shares = random.standard_gamma(counts, size=(draws, *counts.shape))
    return shares / shares.sum(axis=-1, keepdims=True)


def curve_error(curve: np.ndarray) -> float:
    """The Monte Carlo standard error of the last point of a smooth error curve, such as the MSE after each tree.

    ``t * curve[t]`` is close to a sum of one independent term a tree, so its steps give that term's variance.
    """
    trees = np.arange(len(curve) // 2, len(curve)) + 1
    if len(trees) < 3:
        return np.nan
    return float(np.sqrt(_VARIANCE_FACTOR * np.diff(curve[trees - 1] * trees).var() / len(curve)))


def contenders(losses: np.ndarray, places: int) -> np.ndarray:
    """Given sets by draws of plausible losses, which sets are within the first ``places`` in any draw."""
    if places >= len(losses):
        return np.ones(len(losses), dtype=bool)
    return ~(losses > np.partition(losses, places - 1, axis=0)[places - 1]).all(axis=1)


def cv_errors(predicted: np.ndarray, codes: np.ndarray, folds: int) -> np.ndarray:
    """The share of samples misclassified in each repeat."""
    return (predicted.reshape(len(codes), -1, folds).max(axis=2) != codes[:, None]).mean(axis=0)


def error_632plus(predicted: np.ndarray, codes: np.ndarray) -> float:
    """Efron and Tibshirani's (1997) estimate, as ``ipred::errorest`` forms it. NaN if no sample was ever left out."""
    whole, resampled = predicted[:, -1], predicted[:, :-1]
    left_out = (resampled >= 0) & (resampled < 0).any(axis=0)  # a draw of every sample once tests nothing
    times, wrong = left_out.sum(axis=1), (left_out & (resampled != codes[:, None])).sum(axis=1)
    if not times.any():
        return np.nan
    held_out, apparent = np.mean(wrong[times > 0] / times[times > 0]), np.mean(whole != codes)
    uninformed = 1 - np.bincount(codes)[whole].mean() / len(codes)
    overfit = (held_out - apparent) / (uninformed - apparent) if min(held_out, uninformed) > apparent else 0
    extra = (min(held_out, uninformed) - apparent) * 0.368 * 0.632 * overfit / (1 - 0.368 * overfit)
    return float(0.368 * apparent + 0.632 * held_out + extra)
