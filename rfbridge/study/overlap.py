"""Recognise samples of a first cohort in a second, under any name."""

from __future__ import annotations

import math
import re

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.stats.gene_tests import standardised
from rfbridge.study.names import sample_key
from rfbridge.text import counted, quoted

_ACCESSION = re.compile(r"[1-9]\d{4}|^(TCGA|TARGET|GTEX)\W", re.IGNORECASE)
_MOST_GENES = 2000
_FEWEST_GENES = 5
_MOST_DIMENSIONS = 30
# The least correlation that is proof by itself, and the most chance that a match would stand out so from the next.
_RENAMED = (0.93, 1e-6)
_SAME_NAME = (0.85, 1e-3)
_ALIKE = 0.5


def refuse_known_samples(old: pd.DataFrame, new: pd.DataFrame, subjects: np.ndarray) -> list[str]:
    """Stop if a new sample is an old one. The tables have the same genes, and ``subjects`` are those of ``old``.

    An accession number is proof enough. Any other name, such as ``S1``, only lowers how alike the values must be.
    Returns the names that both cohorts use for different samples.
    """
    places = {sample_key(name): row for row, name in enumerate(old.index)}
    twins = np.array([places.get(sample_key(name), -1) for name in new.index])
    known = (twins >= 0) & np.array([_ACCESSION.search(name) is not None for name in new.index])
    if old.shape[1] >= _FEWEST_GENES:
        before, after = (table.to_numpy()[:, :: math.ceil(old.shape[1] / _MOST_GENES)] for table in (old, new))
        together = standardised(np.vstack([before, after]))
        known |= _copies(together[: len(old)], together[len(old) :], subjects, twins)
        known |= _copies(standardised(before), standardised(after), subjects, twins)
    if known.any():
        raise InputError(
            f"By name or by their values, the first cohort already held {counted(int(known.sum()), 'sample')} of the "
            f"new one: {quoted(new.index[known])}. The forests have seen those, so leave them out with --exclude."
        )
    return list(new.index[twins >= 0])


def _copies(old: np.ndarray, new: np.ndarray, subjects: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """Which new samples are far nearer to one old subject than to any other. Being of one class is not enough.

    Among unrelated points in d dimensions, the two least squared distances have a ratio below r with chance r^(d/2).
    Genes are correlated, so they count as half as many dimensions. Two unusual samples can stand out like that too,
    so a looser match counts only if at least three samples, and a tenth of the smaller cohort, have one.
    """
    genes = old.shape[1]
    distances = np.maximum(1 - standardised(new.T).T @ standardised(old.T) / genes, 0)
    nearest, least = distances.argmin(axis=1), distances.min(axis=1)
    following = np.where(subjects == subjects[nearest, None], np.inf, distances).min(axis=1)
    chance = (least / np.maximum(following, 1e-9)) ** (min(genes / 2, _MOST_DIMENSIONS) / 2)
    correlation, rarity = np.where((twins == nearest)[:, None], _SAME_NAME, _RENAMED).T
    alike = (1 - least > _ALIKE) & (chance < rarity)
    many = len(set(nearest[alike])) >= max(3, min(len(old), len(new)) / 10)
    return alike if many else alike & (1 - least > correlation)
