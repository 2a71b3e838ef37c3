"""How well fixed predictions do when the samples are weighted, as a bootstrap weights them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from rfbridge.stats.gene_tests import standardised
from rfbridge.stats.outcomes import Classes, Measurement, Outcome, SurvivalTimes


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return values @ weights / weights.sum(axis=0)


def correlation(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Pearson's r of two samples-by-columns arrays, pooled over their columns. It is 0 if either does not vary."""

    def covariance(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return (_mean((one * other).T, weights) - _mean(one.T, weights) * _mean(other.T, weights)).sum(axis=0)

    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    spread = np.sqrt(np.maximum(covariance(first, first) * covariance(second, second), 0))
    return covariance(first, second) / np.where(spread > 0, spread, np.inf)


def concordance(risk: np.ndarray, time: np.ndarray, event: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Harrell's C for each column of ``weights``. A tie in risk counts a half."""
    right, pairs = np.zeros((2, weights.shape[1]))
    for rows in np.array_split(np.flatnonzero(event), len(time) // 500 + 1):
        outlived = (time > time[rows, None]) | ((time == time[rows, None]) & (event == 0))
        agree = outlived * (1 + np.sign(risk[rows, None] - risk)) / 2
        right += (weights[rows] * (agree @ weights)).sum(axis=0)
        pairs += (weights[rows] * (outlived @ weights)).sum(axis=0)
    return right / np.where(pairs > 0, pairs, np.nan)


def auc(scores: np.ndarray, cases: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The area under the ROC curve: the concordance with every case as an event, before every control."""
    return concordance(scores, 1 - cases.astype(int), cases.astype(int) * 1, weights)


def weighted_scores(outcome: Outcome, answer: Mapping[str, Any], metric: str, weights: np.ndarray) -> np.ndarray:
    """A ranking's metric for each column of samples-by-draws ``weights``, from a forest's out-of-bag predictions."""
    predicted = np.nan_to_num(answer["predicted"])
    weights = weights * ~np.isnan(answer["predicted"])[:, None]
    if isinstance(outcome, SurvivalTimes):
        return 1 - concordance(predicted, outcome.time, outcome.event, weights)
    if isinstance(outcome, Measurement):
        centred = outcome.residuals()[0][:, 0]
        mse = _mean(np.square(predicted - outcome.values), weights)
        variance = _mean(centred**2, weights) - _mean(centred, weights) ** 2
        return mse if metric == "mse" else 100 * (1 - mse / np.where(variance > 0, variance, np.nan))
    assert isinstance(outcome, Classes)
    indicators = np.eye(len(outcome.levels))[outcome.codes]
    losses = (
        np.square(np.nan_to_num(answer["votes"]) - indicators).sum(axis=1)
        if metric == "brier"
        else predicted != outcome.codes
    )
    if metric == "oob_error":
        return _mean(losses, weights)
    return np.mean([_mean(losses, weights * own[:, None]) for own in indicators.T], axis=0)


def interval(draws: np.ndarray) -> tuple[float, float]:
    """The middle 95% of bootstrap values."""
    known = draws[np.isfinite(draws)]
    low, high = np.quantile(known, [0.025, 0.975]) if len(known) else (np.nan, np.nan)
    return float(low), float(high)


def effects(expression: np.ndarray, outcome: Outcome) -> np.ndarray:
    """Each gene's signed effect: Cohen's d, a correlation, or a log hazard ratio per standard deviation.

    Cohen's d is of the second class against the rest. The hazard ratio is the first step of a Cox fit.
    """
    scaled, (residuals, hazard) = standardised(expression), outcome.residuals()
    if hazard is not None:
        information = hazard @ np.square(scaled) - (hazard @ scaled) ** 2 / hazard.sum()
        return residuals[:, 0] @ scaled / np.maximum(information, 1e-12)
    target = (outcome.codes == 1) * 1.0 if isinstance(outcome, Classes) else residuals[:, 0]
    n, r = len(target), standardised(target) @ scaled / len(target)
    if not isinstance(outcome, Classes):
        return r
    return r * np.sqrt((n - 2) / n / target.var() / np.maximum(1 - r * r, 1e-12))


def discrimination(outcome: Outcome, answer: Mapping[str, Any], weights: np.ndarray) -> np.ndarray:
    """The C-index, Pearson's r, or the AUC of each class against the rest, averaged. Higher is better."""
    if isinstance(outcome, SurvivalTimes):
        return concordance(answer["predicted"], outcome.time, outcome.event, weights)
    if isinstance(outcome, Classes):
        present = np.flatnonzero(outcome.counts)
        return np.mean([auc(answer["votes"][:, code], outcome.codes == code, weights) for code in present], axis=0)
    return correlation(answer["predicted"][:, None], outcome.residuals()[0], weights)


def roc_points(scores: np.ndarray, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The false and true positive rates as the threshold falls past each distinct score."""
    places = np.unique(-scores, return_inverse=True)[1]
    false, true = (np.cumsum([0, *np.bincount(places, own)]) / own.sum() for own in (~cases, cases))
    return false, true
