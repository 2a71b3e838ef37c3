"""One forest under its package's own defaults, and two whose errors are known from plain R."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import Task
from rfbridge.errors import InputError
from rfbridge.forests.arrays import Features
from rfbridge.forests.backend import Answer, Backend
from rfbridge.forests.random_forest import RANDOM_FOREST
from rfbridge.forests.rfsrc import RFSRC
from rfbridge.forests.trees import Trees
from rfbridge.options import MOST_TREES, one_of, truth, whole_number
from rfbridge.stats.outcomes import Classes, Outcome, SurvivalTimes


def backend_for(outcome: Outcome) -> Backend:
    """The package that grows one forest on this kind of outcome."""
    return RFSRC if isinstance(outcome, SurvivalTimes) else RANDOM_FOREST


def forest_arguments(
    features: Features, outcome: Outcome, options: Mapping[str, Any], samples: Sequence[str] = ()
) -> dict[str, Any]:
    """R's arguments, with the defaults that depend on the data written out. None stands for a default."""
    backend = backend_for(outcome)
    options = {name.replace("_", "."): value for name, value in options.items() if value is not None}
    general: dict[str, Any] = {"ntree": whole_number("--ntree", options.pop("ntree", 500), 1, MOST_TREES)}
    for name, words in backend.outputs.items():
        if (value := options.pop(name, None)) is not None:
            general[name] = one_of(name, value, words) if words and isinstance(value, str) else truth(name, value)
    options = backend.package_defaults(options, features, outcome) | backend.checked(options)
    if not np.ptp(features.values, axis=0).any():
        raise InputError("Every predictor is constant, so no tree can split.")
    arguments = backend.arguments(options, outcome, len(features.names), samples)
    return general | {name: value for name, value in arguments.items() if value is not None}


@dataclass(frozen=True, eq=False)
class Forest:
    """What to grow. The ``arguments`` are already checked."""

    backend: Backend
    features: Features
    outcome: Outcome
    arguments: Mapping[str, Any]

    def task(self, seed: int) -> Task:
        (n, p), ntree = self.features.values.shape, self.arguments["ntree"]
        return Task(
            f"fit_{self.backend.suffix}",
            self.features.for_r() | {"outcome": self.outcome.for_r(), "seed": seed, "options": dict(self.arguments)},
            "the forest",
            cost=ntree * self.backend.tree_seconds(self.outcome, n, p),
            memory=80.0 * n * p + 130.0 * n * ntree + 40.0 * n**2 * bool(self.arguments.get("proximity")),
        )

    def trees(self, answer: Answer) -> Trees:
        return self.backend.trees(answer["nodes"], self.features.factors)

    def importance(self, answer: Mapping[str, Any]) -> pd.DataFrame | None:
        """R's ``fit$importance``, unscaled, with the overall measures named as in a ranking."""
        if answer["importance"] is None:
            return None
        values = answer["importance"].reshape(len(self.features.names), -1)
        names = list(self.backend.importances(self.outcome))
        if isinstance(self.outcome, Classes):
            names = [f"{names[0]}_{level}" for level in self.outcome.levels] + names
        return pd.DataFrame(values, pd.Index(self.features.names, name="variable"), names[-values.shape[1] :])


KNOWN_VERSIONS = {"randomForest": "4.7-1.2", "randomForestSRC": "3.6.0", "platform": "linux-x86_64"}
# validation/plain/known.R prints these.
_KNOWN = {"randomForest": 310.02192944682884, "randomForestSRC": 0.15041888804265047}


def known_forests(runner: Runner) -> list[tuple[str, float, float]]:
    """For each package: its name, the error found, and the known error."""
    i = np.arange(1.0, 61)
    common = {"x": np.outer(i, [7, 11, 13, 17]) ** 2 % 101, "seed": 1}
    value = i**2 * 49 % 101 + i * 5 % 23
    survival = {"time": value + 1, "event": (i % 4 > 0).astype(int)}
    options = {"ntree": 100, "nodesize": 5}
    tasks = [
        Task("score_random_forest", common | {"outcome": {"values": value}, "options": options}, "a known forest"),
        Task("score_rfsrc", common | {"outcome": survival, "options": options | {"use.uno": False}}, "a known forest"),
    ]
    found = [float(answer["curve"][-1]) for answer in runner.run(tasks)]
    return [(package, error, known) for (package, known), error in zip(_KNOWN.items(), found, strict=True)]
