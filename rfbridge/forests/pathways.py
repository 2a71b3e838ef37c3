"""The tasks that grow one forest a pathway, each from the run's seed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from rfbridge.engine.tasks import Task
from rfbridge.forests.backend import Answer
from rfbridge.forests.rfsrc import RFSRC
from rfbridge.forests.single import backend_for
from rfbridge.stats.depth import minimal_depth
from rfbridge.stats.descriptive import outlier_scores, scaling_coordinates
from rfbridge.stats.outcomes import Outcome, as_loss
from rfbridge.stats.scores import curve_error
from rfbridge.study.model import Study

Proximity = Literal["none", "read", "keep"]
"""Whether a fit computes no proximities, reads outliers and coordinates from them, or also returns them."""

_CALL_SECONDS = 0.002
_CURVE_POINTS = 120


class PathwayForests:
    """Makes tasks for a study's pathways. A runner must first be given ``matrix`` to share."""

    def __init__(self, study: Study, seed: int, options: Mapping[str, Any], balance: bool) -> None:
        self.outcome, self.backend = study.y, backend_for(study.y)
        self.matrix = study.matrix
        self.columns = study.set_columns()
        self.design, self.n = study.design, len(study.expression)
        self._seed = seed
        samples, options = list(study.expression.index), self.backend.checked(options)
        self._arguments = {
            size: self.backend.arguments(options, self.outcome, size, samples, balance)
            for size in set(map(len, self.columns.values()))
        }

    def arguments(self, pathway: str) -> dict[str, Any]:
        return self._arguments[len(self.columns[pathway])]

    def seconds(self, pathway: str, ntree: int) -> float:
        return _CALL_SECONDS + ntree * self.backend.tree_seconds(self.outcome, self.n, len(self.columns[pathway]))

    def task_bytes(self, pathway: str, ntree: int, *, keeps_trees: bool = False) -> float:
        keeps_trees |= self.backend is RFSRC
        return 80.0 * self.n * len(self.columns[pathway]) + ntree * (130.0 * self.n if keeps_trees else 200)

    def _common(self, pathway: str, ntree: int) -> dict[str, Any]:
        return {
            "x": self.matrix.slice(columns=self.columns[pathway]),
            "outcome": self.outcome.for_r(),
            "seed": self._seed,
            "options": self.arguments(pathway) | {"ntree": ntree},
        }

    def score(self, pathway: str, ntree: int) -> Task:
        """The forest whose number the ranking shows."""
        return Task(
            f"score_{self.backend.suffix}",
            self._common(pathway, ntree),
            f"pathway {pathway!r}",
            cost=self.seconds(pathway, ntree),
            memory=self.task_bytes(pathway, ntree),
            reduce=_thin_curve,
        )

    def shuffled(self, pathway: str, ntree: int, orders: np.ndarray, metric: str) -> Task:
        """The loss of one forest for each row of ``orders``, with the outcome's samples taken in that order."""
        return Task(
            "score_shuffled",
            self._common(pathway, ntree) | {"score_forest": f"score_{self.backend.suffix}", "orders": orders.T},
            f"pathway {pathway!r} with the outcome shuffled",
            cost=len(orders) * self.seconds(pathway, ntree),
            memory=self.task_bytes(pathway, ntree),
            reduce=_losses,
            context={"outcome": self.outcome, "orders": orders, "metric": metric},
        )

    def explain(self, pathway: str, ntree: int, *, partial: int = 0, proximity: Proximity = "read") -> Task:
        """The second fit, as importance shifts R's random stream. ``partial`` genes get partial dependence."""
        pairs = 0 if proximity == "none" else self.n**2
        return Task(
            f"explain_{self.backend.suffix}",
            self._common(pathway, ntree) | {"partial": partial, "proximity": pairs > 0},
            f"the importance fit of pathway {pathway!r}",
            cost=(2 + partial) * self.seconds(pathway, ntree) + 1e-9 * ntree * pairs,
            memory=self.task_bytes(pathway, ntree, keeps_trees=partial > 0) + 100.0 * pairs,
            reduce=_read_forest,
            context={"groups": self.outcome.groups(), "keep_proximity": proximity == "keep"},
        )


def _thin_curve(answer: Answer) -> dict[str, Any]:
    curve = answer["curve"]
    trees = np.flatnonzero(~np.isnan(curve[:-1])) + 1
    if len(trees) > _CURVE_POINTS:
        trees = trees[np.unique(np.geomspace(1, len(trees), _CURVE_POINTS).astype(int)) - 1]
    trees = np.append(trees, len(curve))
    return {**answer, "trees": trees, "curve": curve[trees - 1], "curve_error": curve_error(curve)}


def _losses(answers: list[Answer], outcome: Outcome, orders: np.ndarray, metric: str) -> np.ndarray:
    pairs, scores = zip(answers, orders, strict=True), backend_for(outcome).scores
    return as_loss(metric, np.array([scores(one, outcome.take(order))[metric] for one, order in pairs]))


def _read_forest(answer: dict[str, Any], groups: np.ndarray, keep_proximity: bool) -> dict[str, Any]:
    proximity = answer["proximity"] if keep_proximity else answer.pop("proximity")
    if proximity is None:
        answer["outlier"] = answer["outlier_r"] = np.full(len(groups), np.nan)
        answer["mds"] = np.full((len(groups), 2), np.nan)
    else:
        answer["outlier"], answer["outlier_r"] = outlier_scores(proximity, groups)
        answer["mds"] = scaling_coordinates(proximity)
    if "split_variables" in answer:
        answer["minimal_depth"] = minimal_depth(answer.pop("split_variables"), len(answer["importance"])).depths
    return answer
