"""The back end of R's randomForest, for classes and measurements."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rfbridge.errors import InputError
from rfbridge.forests.arrays import Factors, Features
from rfbridge.forests.backend import Answer, Backend, require_splits_and_oob
from rfbridge.forests.settings import RandomForestSettings
from rfbridge.forests.trees import Trees
from rfbridge.stats.outcomes import Classes, Outcome
from rfbridge.stats.scores import brier

_MOST_LEVELS = 53  # randomForest keeps a factor's split in the bits of one double


class RandomForestBackend(Backend):
    package, suffix, settings = "randomForest", "random_forest", RandomForestSettings
    outputs: ClassVar = {"importance": (), "localImp": (), "proximity": (), "oob.prox": ()}
    default_ntree, test_ntree, screened = 50_000, 300, True

    def arguments(
        self,
        options: Mapping[str, Any],
        outcome: Outcome,
        n_genes: int,
        samples: Sequence[str] = (),
        balance: bool = False,
    ) -> dict[str, Any]:
        return _arguments(options, outcome, samples or list(map(str, range(len(outcome)))), balance=balance)

    def package_defaults(self, options: Mapping[str, Any], features: Features, outcome: Outcome) -> dict[str, Any]:
        for column, factor in features.factors.items():
            if len(factor.levels) > _MOST_LEVELS and not factor.ordered:
                raise InputError(
                    f"Column {features.names[column]!r} has {len(factor.levels)} levels, and randomForest takes at "
                    f"most {_MOST_LEVELS}. Merge some, or make it an ordered Categorical."
                )
        p = len(features.names)
        mtry, nodesize = (math.isqrt(p), 1) if isinstance(outcome, Classes) else (max(p // 3, 1), 5)
        return {"mtry": mtry, "nodesize": nodesize, "replace": True}

    def scores(self, answer: Answer, outcome: Outcome) -> dict[str, float]:
        if not isinstance(outcome, Classes):
            return {"var_explained": answer["var_explained"][0], "mse": answer["curve"][-1]}
        errors = answer["class_errors"]
        return {
            "oob_error": answer["curve"][-1],
            "balanced_error": errors.mean(),
            "brier": float(brier(answer["votes"], outcome.codes)),
        } | {f"error_{level}": error for level, error in zip(outcome.levels, errors, strict=True)}

    def importances(self, outcome: Outcome) -> tuple[str, ...]:
        if isinstance(outcome, Classes):
            return "mean_decrease_accuracy", "mean_decrease_gini"
        return "inc_mse", "inc_node_purity"

    def tree_seconds(self, outcome: Outcome, n: int, n_genes: int) -> float:
        if isinstance(outcome, Classes):
            return 1e-6 * (n * (0.1 + 0.008 * n_genes) + 0.0095 * math.isqrt(n_genes) * n * math.log2(n))
        return 1e-6 * (0.18 * n + 0.022 * max(n_genes // 3, 1) * n * math.log2(n))

    def trees(self, nodes: Mapping[str, np.ndarray], factors: Factors) -> Trees:
        """randomForest holds the levels that go left as the bits of the split point."""
        variable = np.where(nodes["left"] > 0, nodes["variable"], 0)
        by_levels = np.isin(variable - 1, [column for column, factor in factors.items() if not factor.ordered])
        return Trees(
            np.cumsum([0, *nodes["counts"].tolist()]),
            nodes["left"],
            nodes["right"],
            variable,
            nodes["split"],
            nodes["split"][by_levels].astype("<u8").view("<u4"),
            2 * (np.cumsum(by_levels, dtype=np.int32) - 1),
            nodes["prediction"],
        )


RANDOM_FOREST = RandomForestBackend()


def _arguments(
    options: Mapping[str, Any], outcome: Outcome, samples: Sequence[str], *, balance: bool = False
) -> dict[str, Any]:
    """For ``randomForest``. Values by class or by sample are put in R's order."""
    arguments = dict(options)
    n, replace = len(samples), arguments.get("replace", True)
    if "weights" in arguments:
        arguments["weights"] = _in_order("weights", arguments["weights"], samples, "sample")
    stratified = np.size(arguments.get("sampsize", 0)) > 1 or isinstance(arguments.get("sampsize"), Mapping)
    available: Any = n
    if isinstance(outcome, Classes):
        _refuse(arguments, ["corr.bias"], "a measurement")
        for name in {"classwt", "cutoff"} & set(arguments):
            arguments[name] = _in_order(name, arguments[name], outcome.levels, "class")
        if np.sum(arguments.get("cutoff", 0)) > 1 + 1e-15:
            raise InputError("The values of cutoff must add up to at most 1.")
        if balance:
            _refuse(arguments, ["sampsize", "strata"], "a run without balance, which sets it")
            smallest = int(outcome.counts.min())
            arguments["sampsize"] = [smallest if replace else math.ceil(0.632 * smallest)] * len(outcome.levels)
        if balance or stratified:
            strata, available = outcome.levels, outcome.counts
            if "strata" in arguments:
                labels = _in_order("strata", arguments["strata"], samples, "sample")
                names, arguments["strata"], available = np.unique(labels, return_inverse=True, return_counts=True)
                strata = tuple(names)
            arguments["sampsize"] = _in_order("sampsize", arguments["sampsize"], strata, "class or stratum")
        else:
            _refuse(arguments, ["strata"], "a sampsize with one value for each stratum")
    elif balance or stratified:
        raise InputError(f"{'balance' if balance else 'A sampsize with several values'} is only for classes.")
    else:
        _refuse(arguments, ["classwt", "cutoff", "strata"], "classes")
    if "sampsize" in arguments:
        arguments["sampsize"] = np.squeeze(arguments["sampsize"])[()]
    require_splits_and_oob(
        arguments, arguments.get("sampsize", n if replace else math.ceil(0.632 * n)), available, replace
    )
    return arguments


def _in_order(name: str, value: Any, keys: Sequence[str], what: str) -> np.ndarray:
    if isinstance(value, Mapping):
        if absent := [key for key in keys if key not in value]:
            raise InputError(f"{name} has no value for {what} {absent[0]!r}.")
        value = [value[key] for key in keys]
    if np.size(value) != len(keys):
        raise InputError(
            f"{name} needs one value for each {what}, {len(keys)} in all ({', '.join(keys[:5])}"
            f"{', ...' if len(keys) > 5 else ''}), and has {np.size(value)}."
        )
    return np.asarray(value)


def _refuse(arguments: Mapping[str, Any], names: Sequence[str], purpose: str) -> None:
    for name in names:
        if name in arguments:
            raise InputError(f"{name} is only for {purpose}.")
