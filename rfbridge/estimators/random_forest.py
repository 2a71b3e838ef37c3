"""The classifier and the regressor of R's randomForest package."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from rfbridge.estimators.base import BaseForest  # first, as it explains a missing scikit-learn

# isort: split
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from rfbridge.errors import InputError
from rfbridge.forests.arrays import as_classes, require_same_order
from rfbridge.io.cells import as_pandas
from rfbridge.stats.outcomes import Measurement
from rfbridge.text import quoted


class _RandomForest(BaseForest):
    def _vector(self, y: Any, dtype: Any) -> np.ndarray:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        if pd.isna(y).any():
            raise InputError(f"Input y contains NaN, first in row {pd.isna(y).argmax()}. Leave those samples out.")
        return check_array(y, ensure_2d=False, dtype=dtype, estimator=self, input_name="y")

    def _read_importance(self, answer: Mapping[str, Any]) -> None:
        assert self.importance_ is not None
        self.importance_sd_ = self.local_importance_ = None
        if (errors := answer["importance_sd"]) is not None:
            names = self.importance_.index
            self.importance_sd_ = pd.DataFrame(errors.reshape(len(names), -1), names, self.importance_.columns[:-1])
        if answer["local_importance"] is not None:
            self.local_importance_ = answer["local_importance"].T


class RandomForestClassifier(ClassifierMixin, _RandomForest):
    """R's ``set.seed(seed); randomForest(X, factor(y), ...)``.

    Parameters
    ----------
    ntree, mtry, replace, nodesize, maxnodes, importance, localImp, proximity, oob_prox
        As in R, where None is R's default and ``oob_prox`` is ``oob.prox``.
    classwt, cutoff, sampsize
        As in R: a mapping by class, or a list in the order of ``levels_``. ``sampsize`` may also be one number.
    seed
        From 1 to 714024.

    Attributes
    ----------
    classes_, levels_
        The classes sorted, as the columns of `predict_proba` are; and in R's order, which follows a Categorical's.
    oob_error_, oob_error_curve_, oob_score_
        The share of samples misclassified out of bag, that after each tree, and the share classified rightly.
    oob_prediction_, oob_decision_function_
        Each sample's class and shares of votes, out of bag. None and NaN for a sample that was in every bag.
    importance_, importance_sd_, local_importance_
        R's ``importance`` (unscaled), ``importanceSD`` and, as samples by predictors, ``localImportance``.
    proximity_, inbag_
        Samples by samples; and how often each sample (row) was drawn for each tree.

    Examples
    --------
    >>> import rfbridge as rb
    >>> data = rb.simulate_planted()
    >>> forest = rb.RandomForestClassifier(ntree=100).fit(data.expression.iloc[:, :20], data.classes)
    >>> forest.oob_error_ < 0.3
    True
    """

    def __init__(
        self,
        ntree: int = 500,
        *,
        mtry: int | None = None,
        replace: bool = True,
        classwt: Any = None,
        cutoff: Any = None,
        sampsize: Any = None,
        nodesize: int = 1,
        maxnodes: int | None = None,
        importance: bool = False,
        localImp: bool = False,
        proximity: bool = False,
        oob_prox: bool | None = None,
        seed: int = 1,
    ) -> None:
        self.ntree = ntree
        self.mtry = mtry
        self.replace = replace
        self.classwt = classwt
        self.cutoff = cutoff
        self.sampsize = sampsize
        self.nodesize = nodesize
        self.maxnodes = maxnodes
        self.importance = importance
        self.localImp = localImp
        self.proximity = proximity
        self.oob_prox = oob_prox
        self.seed = seed

    def fit(self, X: Any, y: Any, weights: Any = None, strata: Any = None) -> Self:
        """Grow the forest. ``weights`` (chances of being drawn) and ``strata`` are R's, with one value per sample."""
        features = self._features(X, fitting=True, y=y, weights=weights, strata=strata)
        labels = self._vector(y := as_pandas(y), None)
        check_classification_targets(labels)
        outcome, self.levels_ = as_classes(labels, getattr(y, "dtype", None))
        self.classes_ = np.sort(self.levels_)
        answer = self._grow(features, outcome, len(labels), weights=weights, strata=strata)
        if len(lone := self.levels_[outcome.counts == 1]):
            warnings.warn(f"Class {quoted(lone)} has one sample, so the out-of-bag error may mislead.", stacklevel=2)
        self._read_importance(answer)
        self.oob_score_ = 1 - self.oob_error_
        self.oob_prediction_ = self._labels(answer["predicted"])
        self.oob_decision_function_ = answer["votes"][:, np.argsort(self.levels_)]
        return self

    def _labels(self, codes: np.ndarray) -> np.ndarray:
        missing = np.isnan(codes)
        labels = self.levels_[np.nan_to_num(codes).astype(int)]
        return np.where(missing, np.array(None), labels) if missing.any() else labels

    def predict(self, X: Any) -> np.ndarray:
        """R's ``set.seed(seed); predict(fit, X)``, which heeds ``cutoff`` and breaks tied votes at random."""
        codes = self._apply("apply_random_forest", self._features(X, fitting=False), type="response")
        return self.levels_[codes]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of these samples that are classified rightly."""
        require_same_order(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The share of trees that vote for each of ``classes_``."""
        votes = self._apply("apply_random_forest", self._features(X, fitting=False), type="prob")
        return votes[:, np.argsort(self.levels_)]

    def get_tree(self, k: int = 1) -> pd.DataFrame:
        """Tree ``k``, from 1, as `RandomForestRegressor.get_tree` gives it, with a leaf's class in ``prediction``."""
        table = super().get_tree(k)
        return table.assign(prediction=self._labels(table["prediction"].to_numpy() - 1))


class RandomForestRegressor(RegressorMixin, _RandomForest):
    """R's ``set.seed(seed); randomForest(X, as.numeric(y), ...)``.

    Parameters
    ----------
    ntree, mtry, replace, sampsize, nodesize, maxnodes, importance, localImp, nPerm, proximity, oob_prox, corr_bias
        As in R, where None is R's default and an underscore is a dot.
    seed
        From 1 to 714024.

    Attributes
    ----------
    oob_error_, oob_error_curve_, oob_score_
        The mean squared error out of bag, that after each tree, and the share of variance explained (R's ``rsq``).
    oob_prediction_
        NaN for a sample that was in every bag.
    importance_, importance_sd_, local_importance_, proximity_, inbag_
        As for `RandomForestClassifier`.
    """

    def __init__(
        self,
        ntree: int = 500,
        *,
        mtry: int | None = None,
        replace: bool = True,
        sampsize: int | None = None,
        nodesize: int = 5,
        maxnodes: int | None = None,
        importance: bool = False,
        localImp: bool = False,
        nPerm: int = 1,
        proximity: bool = False,
        oob_prox: bool | None = None,
        corr_bias: bool = False,
        seed: int = 1,
    ) -> None:
        self.ntree = ntree
        self.mtry = mtry
        self.replace = replace
        self.sampsize = sampsize
        self.nodesize = nodesize
        self.maxnodes = maxnodes
        self.importance = importance
        self.localImp = localImp
        self.nPerm = nPerm
        self.proximity = proximity
        self.oob_prox = oob_prox
        self.corr_bias = corr_bias
        self.seed = seed

    def fit(self, X: Any, y: Any, weights: Any = None) -> Self:
        """Grow the forest. ``weights`` is R's: each sample's chance of being drawn."""
        features, values = self._features(X, fitting=True, y=y, weights=weights), self._vector(y, np.float64)
        answer = self._grow(features, Measurement("y", values), len(values), weights=weights)
        self._read_importance(answer)
        offset = 0 if answer["coefs"] is None else (answer["coefs"][1] - 1) * values.mean()
        self._prediction_offset = offset if abs(offset) > 1e-6 * values.std() else 0
        self.oob_score_ = float(answer["rsq"][0])
        self.oob_prediction_ = answer["predicted"]
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of these samples' variance that is explained."""
        require_same_order(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        """R's ``predict(fit, X)``. With ``corr_bias`` that is wrong unless y was centred, and warns."""
        if getattr(self, "_prediction_offset", 0):
            warnings.warn(
                "With corr_bias, R fits its correction to the centred y and applies it to uncentred predictions, so "
                f"these are all off by {self._prediction_offset:.4g}. Subtract that, or centre y before fitting.",
                stacklevel=2,
            )
        return self._apply("apply_random_forest", self._features(X, fitting=False), type="response")
