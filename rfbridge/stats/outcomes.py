"""The three kinds of outcome, in the order of a study's samples, and how predictions of each are judged."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from rfbridge.stats.scores import brier

METRIC_NAMES = {
    "oob_error": "out-of-bag error",
    "balanced_error": "class-balanced error",
    "brier": "class-balanced Brier score",
    "var_explained": "percent variance explained",
    "mse": "mean squared error",
    "partial_r": "partial correlation given the covariates",
}


def as_loss(metric: str, score: Any) -> Any:
    """A score turned so that lower is better, or a loss turned back."""
    return -score if metric in ("var_explained", "partial_r") else score


def log_rank_scores(time: np.ndarray, event: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's martingale residual, as a column, and its Nelson-Aalen cumulative hazard."""
    _, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
    hazard = np.cumsum(np.bincount(place, event) / np.cumsum(leaving[::-1])[::-1])[place]
    return (event - hazard)[:, None], hazard


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    kind: ClassVar[str]
    metrics: ClassVar[tuple[Any, ...]]
    name: str

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def __len__(self) -> int:
        return len(next(iter(self.arrays().values())))

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, **{name: values[rows] for name, values in self.arrays().items()})

    def for_r(self) -> dict[str, Any]:
        """As the functions in ``r/`` take it."""
        return self.arrays()

    def default_metric(self) -> Any:
        return self.metrics[0]

    def groups(self) -> np.ndarray:
        """The class of each sample, where there are classes; otherwise all form one group."""
        return np.zeros(len(self), dtype=int)

    def can_split(self) -> bool:
        """Whether a part of the samples still has something to learn."""
        return True

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def chance(self, metric: str) -> float:
        """The score of a prediction that ignores the genes."""

    @abstractmethod
    def residuals(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Samples by columns: the outcome less what is expected without genes. And their variances, if those differ."""

    @abstractmethod
    def prediction_columns(self, answer: Mapping[str, Any]) -> dict[str, Any]:
        """Each sample's outcome and its prediction, from a forest's ``predicted`` and ``votes``."""


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """A class for each sample: ``codes`` index ``levels`` from 0."""

    kind = "classes"
    metrics = ("oob_error", "balanced_error", "brier")
    codes: np.ndarray
    levels: tuple[str, ...]

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.levels))

    def for_r(self) -> dict[str, Any]:
        return {"codes": self.codes, "levels": len(self.levels)}

    def default_metric(self) -> str:
        """With very unequal classes every forest votes for the largest, and the error cannot tell signal from noise."""
        return "brier" if self.counts.max() > 3 * self.counts.min() else "oob_error"

    def groups(self) -> np.ndarray:
        return self.codes

    def can_split(self) -> bool:
        return bool(np.count_nonzero(self.counts) > 1)

    def describe(self) -> str:
        return ", ".join(f"{count} {level}" for level, count in zip(self.levels, self.counts, strict=True))

    def chance(self, metric: str) -> float:
        shares = self.counts / len(self)
        by_shares = brier(np.tile(shares, (len(self), 1)), self.codes)
        return float({"oob_error": 1 - shares.max(), "balanced_error": 1 - 1 / len(shares), "brier": by_shares}[metric])

    def residuals(self) -> tuple[np.ndarray, None]:
        indicators = np.eye(len(self.levels))[self.codes]
        centred = indicators - indicators.mean(axis=0)
        return (centred[:, 1:] if centred.shape[1] == 2 else centred), None

    def prediction_columns(self, answer: Mapping[str, Any]) -> dict[str, Any]:
        labels = np.array([*self.levels, ""], dtype=object)
        predicted = np.nan_to_num(answer["predicted"], nan=-1).astype(int)
        return {
            "observed": labels[self.codes],
            "predicted": labels[predicted],
            "misclassified": (predicted != self.codes) & (predicted >= 0),
        } | {f"votes_{level}": votes for level, votes in zip(self.levels, answer["votes"].T, strict=True)}


@dataclass(frozen=True, eq=False)
class Measurement(Outcome):
    """A finite number for each sample."""

    kind = "regression"
    metrics = ("var_explained", "mse")
    values: np.ndarray

    def describe(self) -> str:
        return f"a measurement from {self.values.min():.4g} to {self.values.max():.4g}"

    def chance(self, metric: str) -> float:
        return float(self.values.var()) if metric == "mse" else 0.0

    def residuals(self) -> tuple[np.ndarray, None]:
        return (self.values - self.values.mean())[:, None], None

    def prediction_columns(self, answer: Mapping[str, Any]) -> dict[str, Any]:
        return {"observed": self.values, "predicted": answer["predicted"]}


@dataclass(frozen=True, eq=False)
class SurvivalTimes(Outcome):
    """A follow-up time for each sample, and ``event``: 1 where it ended in the event, 0 where it was censored."""

    kind = "survival"
    metrics = ("oob_error",)
    time: np.ndarray
    event: np.ndarray

    @property
    def events(self) -> int:
        return int(self.event.sum())

    def can_split(self) -> bool:
        return self.events > 0

    def describe(self) -> str:
        return f"survival with {self.events} events and {len(self) - self.events} censored"

    def chance(self, metric: str) -> float:
        return 0.5

    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        return log_rank_scores(self.time, self.event)

    def prediction_columns(self, answer: Mapping[str, Any]) -> dict[str, Any]:
        return {"time": self.time, "event": self.event.astype(np.int64), "risk": answer["predicted"]}


KINDS: dict[str, Any] = {kind.kind: kind for kind in (Classes, Measurement, SurvivalTimes)}
