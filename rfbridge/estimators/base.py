"""What the three estimators share. All of a fitted forest lives in Python, so it outlives the worker that grew it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import Task
from rfbridge.errors import InputError
from rfbridge.forests.arrays import Features, find_factors, require_same_order, with_level_numbers
from rfbridge.forests.single import Forest, backend_for, forest_arguments
from rfbridge.io.cells import as_pandas
from rfbridge.options import checked_seed, whole_number
from rfbridge.stats.outcomes import Outcome

try:
    from sklearn.base import BaseEstimator
    from sklearn.utils.validation import check_array, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "rfbridge's estimators need scikit-learn 1.6 or later: install rfbridge with its `sklearn` extra, as in "
        "pip install 'rfbridge[sklearn]'."
    ) from error


def _run(task: Task) -> Any:
    with Runner(jobs=1) as runner:
        return runner.run([task])[0]


class BaseForest(BaseEstimator):
    """A subclass turns ``y`` into an outcome, calls `_grow`, and reads the rest of R's answer."""

    def _features(self, X: Any, *, fitting: bool, **by_sample: Any) -> Features:
        """``by_sample`` holds whatever else has a value for each row of ``X``."""
        require_same_order(X, **by_sample)
        X = as_pandas(X)
        if fitting:
            self.__dict__.pop("_model", None)  # a fit that fails must not leave the old forest with the new columns
            self._factors = find_factors(X)
        else:
            check_is_fitted(self)
        if isinstance(X, pd.DataFrame):  # its names must be right before factors are looked up by position
            validate_data(self, X, reset=fitting, skip_check_array=True)
        numbers = with_level_numbers(X, self._factors)
        values = check_array(
            numbers, dtype=np.float64, ensure_min_samples=2 if fitting else 1, estimator=self, input_name="X"
        )
        if not isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=fitting, skip_check_array=True)
        return Features(values, list(getattr(X, "columns", range(values.shape[1]))), self._factors)

    def _grow(self, features: Features, outcome: Outcome, n_outcomes: int, **by_sample: Any) -> Mapping[str, Any]:
        self._require_one_each(features, n_outcomes)
        options = self.get_params() | {
            name: np.asarray(values).tolist() for name, values in by_sample.items() if values is not None
        }
        seed = checked_seed(options.pop("seed"))
        forest = Forest(backend_for(outcome), features, outcome, forest_arguments(features, outcome, options))
        answer = _run(forest.task(seed))
        self._seed, self._names, self._model, self._trees = seed, features.names, answer["model"], forest.trees(answer)
        self.oob_error_curve_ = answer["curve"]
        self.oob_error_ = float(answer["curve"][-1])
        self.importance_ = forest.importance(answer)
        self.proximity_ = answer["proximity"]
        self.inbag_ = answer["inbag"]
        if not self._trees.variable.any():
            warnings.warn("No tree made a split, so the errors mean nothing. Lower nodesize.", stacklevel=3)
        return answer

    @staticmethod
    def _require_one_each(features: Features, n_outcomes: int) -> None:
        if len(features.values) != n_outcomes:
            raise InputError(f"X has {len(features.values):,} samples and y has {n_outcomes:,}. They must agree.")

    def _apply(self, function: str, features: Features, **arguments: Any) -> np.ndarray:
        arguments |= features.for_r() | {"model": self._model, "seed": self._seed}
        memory = 4.0 * self._model.nbytes + 40.0 * features.values.size
        return _run(Task(function, arguments, "the prediction", memory=memory))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    @property
    def minimal_depth_(self) -> pd.Series:
        """Each predictor's minimal depth, as randomForestSRC's ``max.subtree`` defines it. Smaller is better."""
        check_is_fitted(self)
        depths = self._trees.minimal_depth(len(self._names))
        return pd.Series(depths, pd.Index(self._names, name="variable"), name="minimal_depth")

    @property
    def feature_importances_(self) -> np.ndarray:
        """Permutation importance if it was asked for, and otherwise the decrease in impurity. Neither is scaled."""
        check_is_fitted(self)
        if self.importance_ is None:
            raise AttributeError("This forest has no importances. Fit it with importance='permute'.")
        return self.importance_.iloc[:, -2:].to_numpy()[:, 0]

    def get_tree(self, k: int = 1) -> pd.DataFrame:
        """Tree ``k``, with one row per node. Trees and nodes count from 1, as in R's ``getTree``.

        A sample goes to node ``left`` if its ``variable`` is at most ``split`` or, for a factor, is among
        ``left_levels``. A leaf has 0 for both daughters.
        """
        check_is_fitted(self)
        k = whole_number("k", k, 1, len(self._trees))
        table = self._trees.table(self._factors, k - 1, k).drop(columns="tree").set_index("node")
        table["left_levels"] = [
            tuple(self._factors[variable - 1].levels[number - 1] for number in numbers)
            for variable, numbers in zip(table["variable"], table["left_levels"], strict=True)
        ]
        names = [self._names[variable - 1] if variable else None for variable in table["variable"]]
        return table.assign(variable=pd.Series(names, table.index, dtype=object))
