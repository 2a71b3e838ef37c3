"""The estimators as scikit-learn's tools use them."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import rfbridge as rb
from tests.estimators.problems import KINDS

pytestmark = pytest.mark.filterwarnings("ignore:R. The response has five or fewer unique values:rfbridge.RWarning")


class TimesOnly(rb.RandomSurvivalForest):
    """scikit-learn's checks give one number per sample. This takes each for the time of an event."""

    def fit(self, X, y):
        return super().fit(X, self._events(y))

    def score(self, X, y):
        return super().score(X, self._events(y))

    @staticmethod
    def _events(y):
        return None if y is None else rb.Survival(np.abs(np.asarray(y)), np.ones(len(np.asarray(y))))


# An odd number of trees, as R breaks tied votes at random: see test_a_tied_vote_depends_on_the_rows_before_it.
@pytest.mark.filterwarnings("ignore:Class .* has one sample")
@parametrize_with_checks([rb.RandomForestClassifier(25), rb.RandomForestRegressor(25), TimesOnly(10, nodesize=1)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def x(planted):
    return planted.expression.iloc[:, :14]


@pytest.fixture(scope="module")
def targets(planted, outcomes):
    return outcomes | {"survival": pd.concat([planted.survival.time, planted.survival.event], axis=1)}


def test_a_tied_vote_depends_on_the_rows_before_it(x, planted):
    forest = rb.RandomForestClassifier(2).fit(x, planted.classes)
    tied = x[forest.predict_proba(x)[:, 0] == 0.5].iloc[[0] * 30]
    assert set(forest.predict(tied)) == {"case", "control"}
    assert list(forest.predict(tied)) == list(forest.predict(tied))


@pytest.mark.parametrize("kind", KINDS)
def test_a_grid_search_over_a_pipeline_refits_the_best_forest(x, targets, kind):
    steps = make_pipeline(StandardScaler(), KINDS[kind](15, nodesize=3))
    name = steps.steps[-1][0]
    search = GridSearchCV(steps, {f"{name}__mtry": np.array([1, 6])}, cv=2, error_score="raise").fit(x, targets[kind])
    scaled = StandardScaler().fit_transform(x)
    alone = KINDS[kind](15, nodesize=3, mtry=search.best_params_[f"{name}__mtry"]).fit(scaled, targets[kind])
    np.testing.assert_array_equal(search.predict(x), alone.predict(scaled))
    assert search.best_score_ > (0.3 if kind == "regression" else 0.6)


def test_pickled_forests_predict_in_another_process(x, targets, tmp_path):
    forests = [KINDS[kind](10, nodesize=3).fit(x, targets[kind]) for kind in KINDS]
    (tmp_path / "in").write_bytes(pickle.dumps((forests, x)))
    code = "import pickle; fs, x = pickle.load(open('in', 'rb')); print([f.predict(x).tolist() for f in fs])"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == str([forest.predict(x).tolist() for forest in forests])


def test_a_forest_outlives_its_worker_and_a_clone_grows_the_same(x, planted):
    forest = rb.RandomForestRegressor(10, seed=9).fit(x, planted.measurement)
    before = forest.predict(x)
    rb.shutdown()
    np.testing.assert_array_equal(forest.predict(x), before)
    np.testing.assert_array_equal(clone(forest).fit(x, planted.measurement).predict(x), before)


def test_a_categorical_outcome_keeps_scikit_learns_sorted_columns(x, planted):
    y = planted.classes.astype(pd.CategoricalDtype(["unused", "control", "case"]))
    forest = rb.RandomForestClassifier(25).fit(x, y)
    assert (list(forest.levels_), list(forest.classes_)) == (["control", "case"], ["case", "control"])
    assert roc_auc_score(y, forest.oob_decision_function_[:, 1]) > 0.8
    assert cross_val_score(forest, x, y, cv=2, scoring="roc_auc").min() > 0.7


def test_importances_select_the_planted_genes(planted):
    chosen = SelectFromModel(rb.RandomForestRegressor(100, importance=True), max_features=3)
    names = chosen.fit(planted.expression, planted.measurement).get_feature_names_out()
    assert set(names) < {gene for name in planted.planted for gene in planted.gene_sets[name]}


def test_without_scikit_learn_only_the_estimators_are_lost():
    code = """
import pydoc, sys
sys.modules["sklearn"] = None
import rfbridge, rfbridge.reference
from rfbridge import *
assert "rank_pathways" in pydoc.render_doc(rfbridge)
for name in ["RandomForestClassifier", "RandomSurvivalForest"]:
    try:
        getattr(rfbridge, name)
    except ImportError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.count("rfbridge[sklearn]") == 2
    assert "RandomSurvivalForest" in dir(rb)
