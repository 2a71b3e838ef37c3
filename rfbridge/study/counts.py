"""Recognise read counts, and normalise them for sequencing depth."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.text import quoted

LEAST_READS = 10
_FEWEST_GENES = 100
_EXAMINED_VALUES = 4_000_000
_THINNING_QUANTILE = 0.05


@dataclass(frozen=True)
class Normalization:
    """``log2(count / size factor + 1)``, where ``reference`` holds the log counts that size factors are measured from.

    With ``thinned_to``, deeper samples first lose reads at random until their size factor is that.
    """

    reference: dict[str, float]
    thinned_to: float | None = None

    def size_factors(self, counts: pd.DataFrame) -> np.ndarray:
        """The median of ratios (Anders and Huber 2010), over the reference genes that a sample has reads of."""
        reference = pd.Series(self.reference)
        return _median_ratios(counts.reindex(columns=reference.index).to_numpy(), reference.to_numpy())

    def scaled(self, counts: pd.DataFrame) -> np.ndarray:
        """Samples by genes: the counts at one depth."""
        factors, values = self.size_factors(counts), counts.to_numpy()
        if self.thinned_to is not None:
            random, kept = np.random.default_rng(1), np.minimum(self.thinned_to / factors, 1)
            whole = np.nan_to_num(values).round().astype(np.int64)
            values = np.where(np.isnan(values), np.nan, random.binomial(whole, kept[:, None]))
            factors = np.minimum(factors / self.thinned_to, 1)
        return values / factors[:, None]


def _reference(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns with reads in every sample, or failing enough of those in the most; and their mean log counts."""
    present = (counts > 0).sum(axis=0)
    enough = np.sort(present)[-min(_FEWEST_GENES // 2, len(present))]
    columns = np.flatnonzero(present >= max(enough, 1))
    used = counts[:, columns]
    return columns, np.log(np.where(used > 0, used, 1)).sum(axis=0) / present[columns]


def _median_ratios(counts: np.ndarray, reference: np.ndarray) -> np.ndarray:
    ratios = np.ma.log(np.nan_to_num(counts)) - reference
    return np.exp(np.ma.median(ratios, axis=1).filled(np.nan))


def are_counts(counts: np.ndarray) -> bool:
    """Whether samples by genes are read counts, whole or estimated, that have not been normalised.

    Counts show themselves in one of two ways. Low counts are whole numbers that grow rarer as they rise, whereas
    intensities have a floor. And the samples differ in depth by more than normalised data ever do.
    """
    if counts.shape[1] < _FEWEST_GENES or counts.min() < 0 or counts.max() < 50:
        return False
    totals = counts.sum(axis=1)
    if np.ptp(totals) < 0.01 * totals.mean() and abs(np.log10(totals.mean()) - round(np.log10(totals.mean()))) < 0.02:
        return False  # per million, or per another power of ten
    part = counts[:, :: max(1, counts.size // _EXAMINED_VALUES)]
    positive = part[part > 0]
    whole = np.mean(positive == positive.round()) > 0.25
    zeros, ones, threes, low = (
        float(np.mean((part >= start) & (part < stop))) for start, stop in ((0, 0.5), (0.5, 2.5), (2.5, 4.5), (0.5, 20))
    )
    if whole and zeros > 0.005 and ones > max(threes, 0.005):
        return True
    if not len(positive) or np.median(positive) > 1e5:
        return False  # the intensities of mass spectrometry
    columns, reference = _reference(part)
    shallow, deep = np.nanquantile(_median_ratios(part[:, columns], reference), [0.05, 0.95])
    if whole:
        return bool(deep > (1.3 if zeros > 0 and low > 0 else 1.6) * shallow)
    return bool(
        (part == 0).any()
        and deep > 1.6 * shallow
        and np.mean(positive < 1) < 0.1
        and totals.mean() > 20 * counts.shape[1]
    )


def may_be_counts(values: np.ndarray) -> bool:
    """Whether a table with too few genes for `are_counts` holds whole numbers whose totals differ as depths do."""
    if not 5 <= values.shape[1] < _FEWEST_GENES or values.min() < 0 or values.max() < 50 or (values % 1).any():
        return False
    shallow, deep = np.quantile(values.sum(axis=1), [0.05, 0.95])
    return bool(deep > 1.5 * shallow)


def normalization_for(counts: pd.DataFrame, depth_pvalue: Callable[[np.ndarray], float]) -> Normalization:
    """``depth_pvalue`` tests log size factors against the outcome.

    Scaling leaves shallow samples noisier than deep ones, which a forest can see. So where depth goes with the outcome,
    the counts are thinned to one depth.
    """
    values = counts.to_numpy()
    if values.min() < 0:
        raise InputError("The data have negative values, so they are not read counts. Leave out --normalize counts.")
    columns, reference = _reference(values)
    plain = Normalization(dict(zip(counts.columns[columns], reference.tolist(), strict=True)))
    factors = plain.size_factors(counts)
    if len(empty := counts.index[np.isnan(factors)]):
        raise InputError(
            f"Sample {quoted(empty)} has almost no reads, so it cannot be normalised. Leave it out with --exclude."
        )
    shallow, deep = np.quantile(factors, [_THINNING_QUANTILE, 1 - _THINNING_QUANTILE])
    if deep > 1.5 * shallow and depth_pvalue(np.log(factors)) < 0.05:
        return replace(plain, thinned_to=float(shallow))
    return plain


def enough_samples(n: int) -> int:
    """In how many samples a gene needs `LEAST_READS` to be kept. The outcome plays no part in that."""
    return min(max(3, math.ceil(n / 10)), math.ceil(n / 2))
