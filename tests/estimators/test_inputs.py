"""The forms of input that the estimators take, and those that they refuse before R starts."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import rfbridge as rb
from tests.estimators.problems import KINDS


@pytest.fixture(scope="module")
def x(planted):
    return planted.expression.iloc[:, :3].assign(**{"HLA-A site": ["NA", "b", "C"] * 20})


@pytest.fixture
def no_r(monkeypatch):
    monkeypatch.setattr("rfbridge.estimators.base.Runner", lambda **_: pytest.fail("R was called"))


@pytest.mark.parametrize("kind", KINDS)
def test_factors_are_matched_by_label_and_inputs_stay_unchanged(x, outcomes, kind):
    given = x.copy()
    forest = KINDS[kind](20, nodesize=3).fit(given, outcomes[kind])
    pd.testing.assert_frame_equal(given, x)
    sorted_levels = x.astype({"HLA-A site": pd.CategoricalDtype(["C", "NA", "b"])})
    same = KINDS[kind](20, nodesize=3).fit(sorted_levels, outcomes[kind])
    np.testing.assert_array_equal(same.oob_prediction_, forest.oob_prediction_)
    other_codes = x.astype({"HLA-A site": pd.CategoricalDtype(["b", "new", "NA", "C"])})
    np.testing.assert_array_equal(forest.predict(other_codes), forest.predict(x))
    assert forest.predict(x.iloc[:1])[0] == forest.predict(x)[0]
    assert list(forest.minimal_depth_.index) == list(x.columns)


@pytest.mark.parametrize("kind", KINDS)
def test_one_predictor_or_a_factor_of_one_level_is_enough(x, outcomes, kind):
    alone = KINDS[kind](30, nodesize=3, importance=True).fit(x[["G1"]], outcomes[kind])
    assert (list(alone.minimal_depth_), alone.feature_importances_.shape) == ([0], (1,))
    table = x[["G1"]].assign(site="a")
    forest = KINDS[kind](30, nodesize=3, mtry=2).fit(table, outcomes[kind])
    assert forest.minimal_depth_["site"] > forest.minimal_depth_["G1"] == 0
    assert len(forest.predict(table)) == len(table)


def test_every_form_of_survival_gives_one_forest(x, planted):
    time, event = planted.survival.time, planted.survival.event
    forms = [
        planted.survival,
        np.column_stack([time, event]),
        pd.DataFrame({"months": time, "died": event == 1}),
        pd.DataFrame({"event": event, "months": time}),
        np.rec.fromarrays([event == 1, time], names="died,months"),
    ]
    risks = {tuple(rb.RandomSurvivalForest(5, nodesize=3).fit(x, y).predict(x)) for y in forms}
    assert len(risks) == 1


def test_values_by_class_equal_values_in_order(x, planted):
    by_name = rb.RandomForestClassifier(30, sampsize={"control": 5, "case": 12}).fit(x, planted.classes)
    in_order = rb.RandomForestClassifier(30, sampsize=[12, 5]).fit(x, planted.classes)
    np.testing.assert_array_equal(by_name.inbag_, in_order.inbag_)
    assert set(by_name.inbag_[planted.classes == "case"].sum(axis=0)) == {12}


@pytest.mark.parametrize("kind", ["classes", "regression"])
def test_an_estimator_equals_a_ranking(planted, outcomes, kind):
    genes = planted.gene_sets["PLANTED_1"]
    ranking = rb.rank_pathways(planted.expression, outcomes[kind], {"set": genes}, ntree=40, seed=5, top=1)
    forest = KINDS[kind](40, seed=5).fit(planted.expression[genes], outcomes[kind])
    assert forest.oob_error_ == ranking.pathways["oob_error" if kind == "classes" else "mse"].item()


@pytest.mark.usefixtures("no_r")
@pytest.mark.parametrize(
    ("kind", "parameters", "message"),
    [
        ("classes", {"maxnodes": 1}, "maxnodes must be a whole number from 2"),
        ("classes", {"nodesize": 60}, "Lower nodesize"),
        ("classes", {"seed": None}, "seed must be"),
        ("classes", {"cutoff": [0.7, 0.7]}, "add up to at most 1"),
        ("classes", {"classwt": {"case": 1}}, "no value for class 'control'"),
        ("classes", {"importance": "permute"}, "importance must be true or false"),
        ("regression", {"ntree": 0}, "ntree must be"),
        ("regression", {"mtry": "sqrt"}, "mtry must be"),
        ("regression", {"replace": False, "sampsize": 60}, "never out of bag"),
        ("survival", {"splitrule": "gini"}, "splitrule must be one of logrank"),
        ("survival", {"proximity": "some"}, "proximity must be one of"),
        ("survival", {"seed": 0}, "seed must be"),
    ],
)
def test_bad_parameters_are_named(x, outcomes, kind, parameters, message):
    with pytest.raises(rb.InputError, match=message):
        KINDS[kind](**parameters).fit(x, outcomes[kind])


@pytest.mark.usefixtures("no_r")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.iloc[:, :2] * 0, "Every predictor is constant"),
        (lambda x: x.iloc[1:], "X has 59 samples and y has 60"),
        (lambda x: x.assign(G1=np.nan), "NaN"),
        (lambda x: x.assign(G1=x["G1"].astype(str)), "'G1' holds numbers as text"),
        (lambda x: x.assign(G1=[None, "a", "b"] * 20), "'G1' has missing values"),
        (lambda x: x.assign(G1=x.index), "'G1' has 60 levels"),
    ],
)
def test_bad_predictors_are_named(x, planted, change, message):
    with pytest.raises(ValueError, match=message):
        rb.RandomForestClassifier().fit(change(x), planted.classes)


@pytest.mark.usefixtures("no_r")
@pytest.mark.parametrize(
    ("kind", "y", "message"),
    [
        ("classes", ["a"] * 60, "only one class"),
        ("classes", ["a", "b", None] * 20, "first in row 2"),
        ("survival", np.ones(60), "two columns"),
        ("survival", [[5, 1], [3, 2]] * 30, "row 1 of y has '2'"),
        ("survival", [[5, 1], [-3, 1]] * 30, "A time is a finite number"),
        ("survival", [[5, 0], [3, 0]] * 30, "no event"),
        ("survival", rb.Survival(pd.Series(range(60)), pd.Series(1, range(60)[::-1])), "different indexes"),
    ],
)
def test_bad_outcomes_are_named(x, kind, y, message):
    with pytest.raises(rb.InputError, match=message):
        KINDS[kind]().fit(x, y)


def test_new_samples_must_have_the_columns_and_levels_of_the_old(x, planted):
    forest = rb.RandomForestRegressor(3).fit(x, planted.measurement)
    with pytest.raises(rb.InputError, match="'HLA-A site' holds 'z'"):
        forest.predict(x.assign(**{"HLA-A site": "z"}))
    with pytest.raises(rb.InputError, match="'G1' holds labels"):
        forest.predict(x.astype({"G1": "category"}))
    with pytest.raises(ValueError, match="same order"):
        forest.predict(x.iloc[:, ::-1])
    with pytest.raises(rb.InputError, match="k must be a whole number from 1 to 3"):
        forest.get_tree(0)


def test_a_failed_fit_leaves_no_forest(x, planted):
    forest = rb.RandomForestRegressor(3).fit(x, planted.measurement)
    with pytest.raises(rb.InputError):
        forest.fit(x.iloc[:5, :2], planted.measurement)
    with pytest.raises(NotFittedError):
        forest.predict(x.iloc[:, :2])


def test_misleading_errors_come_with_a_warning(x, planted):
    with pytest.warns(UserWarning, match="No tree made a split"):
        stumps = rb.RandomSurvivalForest(3, nodesize=30).fit(x, planted.survival)
    assert stumps.minimal_depth_.isna().all()
    assert len(stumps.get_tree(2)) == 1
    with pytest.warns(UserWarning, match="Class 'odd' has one sample"):
        rb.RandomForestClassifier(3).fit(x, ["odd", *planted.classes[1:]])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("numbered", [False, True])
def test_an_index_in_another_order_is_refused(x, planted, no_r, kind, numbered):
    survival = pd.DataFrame({"time": planted.survival.time, "event": planted.survival.event})
    y = survival if KINDS[kind] is rb.RandomSurvivalForest else survival["event"]
    if numbered:
        x, y = x.reset_index(drop=True), y.reset_index(drop=True)
    for method in ("fit", "score"):
        with pytest.raises(rb.InputError, match=r"position and label disagree.*y\.loc\[X\.index\]"):
            getattr(KINDS[kind](), method)(x[::-1], y)


def test_a_column_that_may_mark_censoring_is_refused(x, planted, no_r):
    y = pd.DataFrame({"time": planted.survival.time, "survived": 1 - planted.survival.event})
    with pytest.raises(rb.InputError, match="'survived' of y could mean"):
        rb.RandomSurvivalForest().fit(x, y)


@pytest.mark.parametrize("kind", KINDS)
def test_polars_gives_the_same_forest(x, planted, kind):
    pl = pytest.importorskip("polars")
    survival = pd.DataFrame({"time": planted.survival.time, "event": planted.survival.event})
    y = {rb.RandomSurvivalForest: survival, rb.RandomForestRegressor: survival["time"]}.get(
        KINDS[kind], survival["event"]
    )
    expected, forest = KINDS[kind](20).fit(x, y), KINDS[kind](20).fit(pl.from_pandas(x), pl.from_pandas(y))
    np.testing.assert_array_equal(forest.predict(pl.from_pandas(x)), expected.predict(x))
    assert forest.score(pl.from_pandas(x), pl.from_pandas(y)) == expected.score(x, y)
