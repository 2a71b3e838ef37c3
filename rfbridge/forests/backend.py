"""What an R package's back end provides: its options, defaults, functions, costs and trees."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rfbridge.errors import InputError
from rfbridge.forests.arrays import Factors, Features
from rfbridge.forests.settings import ForestSettings
from rfbridge.forests.trees import Trees
from rfbridge.options import split_options
from rfbridge.stats.outcomes import Outcome

Answer = Mapping[str, Any]
"""What an R function gave for one forest."""


class Backend(ABC):
    """``suffix`` ends the names of the package's functions in ``r/``, such as ``score_rfsrc``.

    ``outputs`` are the arguments that ask for more output, with the words that each takes besides true and false.
    ``default_ntree`` is a ranking's, and ``test_ntree`` that of its fast test.
    Where the first trees of a forest are the smaller forest, it is ``screened``.
    """

    package: ClassVar[str]
    suffix: ClassVar[str]
    settings: ClassVar[type[ForestSettings]]
    outputs: ClassVar[dict[str, tuple[str, ...]]]
    default_ntree: ClassVar[int]
    test_ntree: ClassVar[int]
    screened: ClassVar[bool]

    def checked(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options that are set, under R's names. Those of the other package are refused."""
        return self.settings(**split_options(options, self.settings)[0]).forest

    @abstractmethod
    def arguments(
        self,
        options: Mapping[str, Any],
        outcome: Outcome,
        n_genes: int,
        samples: Sequence[str] = (),
        balance: bool = False,
    ) -> dict[str, Any]:
        """R's arguments for an analysis. What would hang R or mean nothing is refused."""

    @abstractmethod
    def package_defaults(self, options: Mapping[str, Any], features: Features, outcome: Outcome) -> dict[str, Any]:
        """The package's own defaults for these data, written out."""

    @abstractmethod
    def scores(self, answer: Answer, outcome: Outcome) -> dict[str, float]:
        """The columns of one row of a ranking."""

    @abstractmethod
    def importances(self, outcome: Outcome) -> tuple[str, ...]:
        """The names of the importance measures, the preferred one first."""

    @abstractmethod
    def tree_seconds(self, outcome: Outcome, n: int, n_genes: int) -> float:
        """Roughly how long one tree takes, fitted on one machine. It orders tasks and feeds estimates."""

    @abstractmethod
    def trees(self, nodes: Mapping[str, np.ndarray], factors: Factors) -> Trees: ...


def require_splits_and_oob(arguments: Mapping[str, Any], drawn: Any, available: Any, replace: bool) -> None:
    total = int(np.sum(drawn))
    if total < 2 or np.any(drawn > available):
        raise InputError(f"sampsize must draw at least 2 samples and at most {available}, not {drawn}.")
    if not replace and np.any(drawn == available):
        raise InputError(
            f"Drawing {drawn} of {available} without replacement leaves samples that are never out of bag, so there "
            "is no error to report. Lower sampsize."
        )
    if arguments.get("nodesize", 1) >= total:
        raise InputError(
            f"nodesize is {arguments['nodesize']}, and a tree is grown on only {total} samples. Lower nodesize."
        )
