"""The survival forest of R's randomForestSRC package."""

from __future__ import annotations

from typing import Any, Literal, Self

import numpy as np

from rfbridge.estimators.base import BaseForest
from rfbridge.forests.arrays import as_survival


class RandomSurvivalForest(BaseForest):
    """R's ``set.seed(seed); rfsrc(Surv(time, event) ~ ., data, ..., seed = -seed)``, for right-censored times.

    The defaults are rfsrc's own, which are not those of a ranking or a hunt.

    Parameters
    ----------
    ntree, mtry, nodesize, nodedepth, splitrule, nsplit, samptype, sampsize, ntime, use_uno, importance, proximity
        As in R, where None is R's default and ``use_uno`` is ``use.uno``.
    seed
        From 1 to 714024.

    Attributes
    ----------
    times_
        The times of the columns of every curve: R's ``time.interest``.
    oob_error_, oob_score_
        One minus the concordance out of bag, and the concordance.
    oob_error_curve_
        R's ``err.rate``: NaN except after the last tree or, with importance, after every tenth.
    oob_prediction_, oob_survival_function_, oob_cumulative_hazard_function_
        As from the three ``predict`` methods, out of bag. NaN for a sample that was in every bag.
    importance_, proximity_, inbag_
        As for `RandomForestClassifier`. The first two are None unless asked for.

    Examples
    --------
    >>> import rfbridge as rb
    >>> data = rb.simulate_planted()
    >>> forest = rb.RandomSurvivalForest(ntree=50).fit(data.expression.iloc[:, :20], data.survival)
    >>> forest.oob_error_ < 0.3
    True
    """

    def __init__(
        self,
        ntree: int = 500,
        *,
        mtry: int | None = None,
        nodesize: int = 15,
        nodedepth: int | None = None,
        splitrule: Literal["logrank", "logrankscore", "bs.gradient", "random"] = "logrank",
        nsplit: int | None = None,
        samptype: Literal["swor", "swr"] = "swor",
        sampsize: int | None = None,
        ntime: int = 150,
        use_uno: bool = True,
        importance: bool | Literal["anti", "permute", "random"] = False,
        proximity: bool | Literal["inbag", "oob", "all"] = False,
        seed: int = 1,
    ) -> None:
        self.ntree = ntree
        self.mtry = mtry
        self.nodesize = nodesize
        self.nodedepth = nodedepth
        self.splitrule = splitrule
        self.nsplit = nsplit
        self.samptype = samptype
        self.sampsize = sampsize
        self.ntime = ntime
        self.use_uno = use_uno
        self.importance = importance
        self.proximity = proximity
        self.seed = seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Grow the forest. ``y`` is two columns (time, then event), a structured array or a `Survival`."""
        features, outcome = self._features(X, fitting=True, y=y), as_survival(y)
        answer = self._grow(features, outcome, len(outcome.time))
        self.times_ = answer["times"]
        self.oob_score_ = 1 - self.oob_error_
        self.oob_prediction_ = answer["predicted"]
        self.oob_survival_function_ = answer["survival"].reshape(-1, len(self.times_))
        self.oob_cumulative_hazard_function_ = answer["hazard"].reshape(-1, len(self.times_))
        return self

    def _predict(self, X: Any, part: str) -> np.ndarray:
        return self._apply("apply_rfsrc", self._features(X, fitting=False), part=part)

    def predict(self, X: Any) -> np.ndarray:
        """Each sample's risk, which R calls mortality. Higher is worse."""
        return self._predict(X, "predicted")

    def predict_survival_function(self, X: Any) -> np.ndarray:
        """Samples by ``times_``: the chance of being free of the event just after each time."""
        return self._predict(X, "survival").reshape(-1, len(self.times_))

    def predict_cumulative_hazard_function(self, X: Any) -> np.ndarray:
        """Samples by ``times_``: the cumulative hazard."""
        return self._predict(X, "chf").reshape(-1, len(self.times_))

    def score(self, X: Any, y: Any) -> float:
        """The concordance on these samples as R's ``predict`` gives it: Uno's, or Harrell's without ``use_uno``."""
        features, outcome = self._features(X, fitting=False, y=y), as_survival(y)
        self._require_one_each(features, len(outcome.time))
        return 1 - float(self._apply("test_rfsrc", features, outcome=outcome.for_r())[0])
