"""The back end of R's randomForestSRC, for survival and for hunting with any outcome."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rfbridge.errors import InputError
from rfbridge.forests.arrays import Factors, Features
from rfbridge.forests.backend import Answer, Backend, require_splits_and_oob
from rfbridge.forests.settings import RfsrcSettings
from rfbridge.forests.trees import Trees
from rfbridge.stats.depth import tree_and_depth
from rfbridge.stats.outcomes import Outcome, SurvivalTimes

_SPLIT_RULES = {
    "classes": ("gini", "auc", "entropy", "random"),
    "regression": ("mse", "random"),
    "survival": ("logrank", "logrankscore", "bs.gradient", "random"),
}


class RfsrcBackend(Backend):
    package, suffix, settings = "randomForestSRC", "rfsrc", RfsrcSettings
    outputs: ClassVar = {"importance": ("anti", "permute", "random"), "proximity": ("inbag", "oob", "all")}
    default_ntree, test_ntree, screened = 1000, 120, False

    def arguments(
        self,
        options: Mapping[str, Any],
        outcome: Outcome,
        n_genes: int,
        samples: Sequence[str] = (),
        balance: bool = False,
    ) -> dict[str, Any]:
        if balance:
            raise InputError("--balance is only for classes.")
        n, rules = len(outcome), _SPLIT_RULES[outcome.kind]
        arguments: dict[str, Any] = {"mtry": math.isqrt(n_genes), "nsplit": 10, "samptype": "swr"}
        if isinstance(outcome, SurvivalTimes):
            # The closest found to the defaults of randomSurvivalForest, which counted node size in event times.
            size, depth = min(round(6 * n / outcome.events), n // 4), round(0.77 * math.sqrt(outcome.events))
            arguments |= {"splitrule": "logrank", "nodesize": size, "nodedepth": depth, "ntime": 0, "use.uno": False}
        arguments |= options
        if arguments.get("splitrule", rules[0]) not in rules:
            raise InputError(f"--splitrule must be one of {', '.join(rules)} for this outcome.")
        if not isinstance(arguments.get("sampsize", 0), int):
            raise InputError("--sampsize is one number for randomForestSRC's forests.")
        replace = arguments["samptype"] == "swr"
        require_splits_and_oob(arguments, arguments.get("sampsize", n if replace else round(0.632 * n)), n, replace)
        return arguments

    def package_defaults(self, options: Mapping[str, Any], features: Features, outcome: Outcome) -> dict[str, Any]:
        return {
            "mtry": math.ceil(math.sqrt(len(features.names))),
            "nodesize": 15,
            "nodedepth": None,
            "nsplit": 1 if options.get("splitrule") == "random" else 10,
            "samptype": "swor",
            "ntime": 150,
            "use.uno": True,
        }

    def scores(self, answer: Answer, outcome: Outcome) -> dict[str, float]:
        return {"oob_error": answer["curve"][-1] if answer["splits"][0] else np.nan}  # stumps are never a result

    def importances(self, outcome: Outcome) -> tuple[str, ...]:
        return ("importance",)

    def tree_seconds(self, outcome: Outcome, n: int, n_genes: int) -> float:
        if isinstance(outcome, SurvivalTimes):
            return 1e-6 * n * (0.3 + 0.011 * math.isqrt(n_genes) * (outcome.event.mean() * n) ** 0.85)
        return 1e-6 * n * (0.3 + 0.028 * math.isqrt(n_genes) * math.log2(n))

    def trees(self, nodes: Mapping[str, np.ndarray], factors: Factors) -> Trees:
        """randomForestSRC lists its nodes in pre-order, without their daughters."""
        splits = nodes["variable"] > 0
        tree, depth = tree_and_depth(splits)
        starts = np.append(np.flatnonzero(depth == 0), len(depth))
        by_depth = np.argsort(depth, kind="stable")
        parents = by_depth[splits[by_depth]]
        daughters = np.zeros((len(depth), 2), dtype=np.int32)
        daughters[parents] = by_depth[len(starts) - 1 :].reshape(-1, 2) - starts[tree[parents], None] + 1
        word_starts = np.cumsum(nodes["words"]) - nodes["words"]
        words = nodes["bits"].astype(np.int32).view(np.uint32)
        return Trees(starts, daughters[:, 0], daughters[:, 1], nodes["variable"], nodes["split"], words, word_starts)


RFSRC = RfsrcBackend()
