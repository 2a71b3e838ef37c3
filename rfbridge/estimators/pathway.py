"""The estimator that grows the same forest as a ranking does for one pathway."""

from __future__ import annotations

import numpy as np
import pandas as pd

from rfbridge.analyses.rank import ForestPlan
from rfbridge.analyses.settings import RankSettings
from rfbridge.estimators.base import BaseForest
from rfbridge.estimators.random_forest import RandomForestClassifier, RandomForestRegressor
from rfbridge.estimators.survival import RandomSurvivalForest
from rfbridge.forests.pathways import PathwayForests
from rfbridge.stats.outcomes import Classes, Measurement
from rfbridge.study.model import Study
from rfbridge.study.outcome import Survival


def fitted_estimator(study: Study, pathway: str, settings: RankSettings) -> BaseForest:
    outcome, x = study.y, study.expression[list(study.gene_sets[pathway])]
    given = PathwayForests(study, settings.seed, settings.forest, settings.balance).arguments(pathway)
    arguments = {name.replace(".", "_"): np.asarray(value).tolist() for name, value in given.items()}
    arguments |= {"ntree": ForestPlan.of(settings, study).ntree, "seed": settings.seed}
    by_sample = {name: arguments.pop(name) for name in ("weights", "strata") if name in arguments}
    if isinstance(outcome, Classes):
        arguments.pop("nPerm", None)  # R ignores it for classes
        labels = pd.Series(pd.Categorical.from_codes(outcome.codes, list(outcome.levels)), x.index)
        return RandomForestClassifier(**arguments).fit(x, labels, **by_sample)
    if isinstance(outcome, Measurement):
        return RandomForestRegressor(**arguments).fit(x, outcome.values, **by_sample)
    return RandomSurvivalForest(**arguments).fit(x, Survival(**outcome.arrays()))
