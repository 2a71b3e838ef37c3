"""The tasks that grow one forest per pathway, each from the run's seed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import SharedMatrix, Task
from rfbridge.errors import InputError
from rfbridge.forests.backend import Answer
from rfbridge.forests.rfsrc import RFSRC
from rfbridge.forests.single import backend_for
from rfbridge.options import flag_of
from rfbridge.stats.depth import minimal_depth
from rfbridge.stats.descriptive import outlier_scores, proximity_of, scaling_coordinates
from rfbridge.stats.outcomes import Measurement, Outcome, as_loss
from rfbridge.stats.scores import curve_error
from rfbridge.study.model import Study

Proximity = Literal["none", "read", "keep"]
"""Whether a fit computes no proximities, reads outliers and coordinates from them, or also returns them."""

_DRAWING_SAMPLES = {"sampsize", "samptype", "strata", "weights", "replace", "corr.bias"}
_CALL_SECONDS = 0.002
_CURVE_POINTS = 120
COVARIATE_NTREE = 1000


class PathwayForests:
    """Makes tasks for a study's pathways. A runner must first be given ``matrix`` to share."""

    def __init__(self, study: Study, seed: int, options: Mapping[str, Any], balance: bool) -> None:
        self.outcome, self.backend = study.y, backend_for(study.y)
        self.matrix = study.matrix
        self.columns = study.set_columns()
        self.design, self.n = study.design, len(study.expression)
        self._seed = seed
        samples, options = list(study.expression.index), self.backend.checked(options)
        if self.design.subjects is not None and (fixed := sorted(_DRAWING_SAMPLES & options.keys())):
            raise InputError(
                f"{flag_of(fixed[0].replace('.', '_'))} cannot be set with --subject, as the forests then draw whole "
                "subjects."
            )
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
        if ntree < 3 and self.design.subjects is not None:
            raise InputError("With --subject a forest needs at least 3 trees, one for each fold. Raise --ntree.")
        return {
            "subjects": self.design.subjects,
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

    def shuffled(self, pathway: str, ntree: int, orders: np.ndarray, metric: str | None = None) -> Task:
        """One forest for each row of ``orders``, with the outcome's samples taken in that order.

        The answer has each one's loss by ``metric`` or, with none, its out-of-bag predictions.
        """
        return Task(
            "score_shuffled",
            self._common(pathway, ntree) | {"score_forest": f"score_{self.backend.suffix}", "orders": orders.T},
            f"pathway {pathway!r} with the outcome shuffled",
            cost=len(orders) * self.seconds(pathway, ntree),
            memory=self.task_bytes(pathway, ntree),
            reduce=_losses if metric else _predictions,
            context={"outcome": self.outcome, "orders": orders, "metric": metric} if metric else {},
        )

    def transfer(self, pathway: str, ntree: int, new: SharedMatrix) -> Task:
        """The predictions of one forest on all the samples for other samples, whose matrix has the same columns."""
        arguments = self._common(pathway, ntree) | {"new_x": new.slice(columns=self.columns[pathway])}
        del arguments["subjects"]
        return Task(
            f"transfer_{self.backend.suffix}",
            arguments,
            f"pathway {pathway!r}",
            cost=self.seconds(pathway, ntree),
            memory=self.task_bytes(pathway, ntree, keeps_trees=True),
        )

    def explain(self, pathway: str, ntree: int, *, partial: int = 0, proximity: Proximity = "read") -> Task:
        """The second fit, as importance shifts R's random stream. ``partial`` genes get partial dependence."""
        pairs = 0 if proximity == "none" else self.n**2
        return Task(
            f"explain_{self.backend.suffix}",
            self._common(pathway, ntree) | {"partial": partial, "proximity": pairs > 0},
            f"the importance fit of pathway {pathway!r}",
            cost=(2 + partial) * self.seconds(pathway, ntree) + 1e-9 * ntree * pairs,
            memory=self.task_bytes(pathway, ntree, keeps_trees=partial > 0 or pairs > 0) + 100.0 * pairs,
            reduce=_read_forest,
            context={"groups": self.outcome.groups(), "keep_proximity": proximity == "keep"},
        )


def _thin_curve(answer: Answer) -> dict[str, Any]:
    curve = answer["curve"]
    trees = np.flatnonzero(~np.isnan(curve[:-1])) + 1
    if len(trees) > _CURVE_POINTS:
        trees = trees[np.unique(np.geomspace(1, len(trees), _CURVE_POINTS).astype(int)) - 1]
    trees = np.append(trees, len(curve))
    return {**answer, "trees": trees, "curve": curve[trees - 1], "curve_error": curve_error(curve[~np.isnan(curve)])}


def _losses(answers: list[Answer], outcome: Outcome, orders: np.ndarray, metric: str) -> np.ndarray:
    pairs, scores = zip(answers, orders, strict=True), backend_for(outcome).scores
    return as_loss(metric, np.array([scores(one, outcome.take(order))[metric] for one, order in pairs]))


def predictions_of(answer: Answer) -> np.ndarray:
    """Out-of-bag predictions in the columns of `Outcome.residuals`. A sample that has none gets the mean."""
    values = answer["votes"] if "votes" in answer else answer["predicted"][:, None]
    values = values[:, 1:] if values.shape[1] == 2 else values
    known = ~np.isnan(values)
    return np.where(known, values, np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1))


def _predictions(answers: list[Answer]) -> np.ndarray:
    return np.array([predictions_of(answer) for answer in answers])


def _read_forest(answer: dict[str, Any], groups: np.ndarray, keep_proximity: bool) -> dict[str, Any]:
    """Outliers are read from the paper's proximity. That parts the classes even in noise, so the map is out of bag."""
    leaves, inbag = answer.pop("leaves"), answer.pop("inbag")
    if leaves is None:
        answer["outlier"] = answer["outlier_r"] = np.full(len(groups), np.nan)
        answer["mds"] = np.full((len(groups), 2), np.nan)
    else:
        proximity = proximity_of(leaves)
        answer["outlier"], answer["outlier_r"] = outlier_scores(proximity, groups)
        answer["mds"] = scaling_coordinates(proximity_of(leaves, inbag == 0))
        answer["proximity"] = proximity if keep_proximity else None
    if "split_variables" in answer:
        answer["minimal_depth"] = minimal_depth(answer.pop("split_variables"), len(answer["importance"])).depths
    return answer


def covariate_score(study: Study, seed: int, runner: Runner) -> dict[str, float]:
    """How a forest on the covariates alone does, by the outcome's first metric. Empty for a study with none."""
    design, outcome = study.design, study.y
    if design.covariates is None:
        return {}
    if isinstance(outcome, Measurement) and design.fitted is not None:
        outcome = replace(outcome, values=outcome.values + design.fitted)
    table = pd.DataFrame(design.covariates, study.expression.index).rename(columns=str)
    forests = PathwayForests(
        replace(study, expression=table, outcome=outcome, gene_sets={"the covariates": tuple(table)}), seed, {}, False
    )
    runner.share(forests.matrix)
    (answer,) = runner.run([forests.score("the covariates", COVARIATE_NTREE)])
    return {f"covariate_{outcome.metrics[0]}": float(forests.backend.scores(answer, outcome)[outcome.metrics[0]])}
