"""Every number of the estimators against plain R, bit for bit."""

import numpy as np
import pandas as pd
import pytest

from tests.estimators.problems import KINDS, NEW, draw_problem
from validation.plain_r import PLAIN

NUMBERS = range(30)


@pytest.fixture(scope="module")
def solved(rscript, tmp_path_factory):
    root = tmp_path_factory.mktemp("parity")
    problems = {(kind, number): draw_problem(kind, number) for kind in KINDS for number in NUMBERS}
    folders = {key: root / f"{key[0]}{key[1]}" for key in problems}
    for key, problem in problems.items():
        problem.write(folders[key])
    rscript(PLAIN / "estimators.R", *folders.values())
    return {
        key: (problem, {path.stem: np.fromfile(path) for path in folders[key].glob("*.f64")})
        for key, problem in problems.items()
    }


def assert_equal(found, expected):
    found = {name: np.asarray(value, float).ravel(order="F") for name, value in found.items() if value is not None}
    assert set(found) == set(expected) - {"leaves", "depth", "last_tree"}
    for name, values in found.items():
        np.testing.assert_array_equal(values, expected[name], err_msg=name, strict=True)


def leaves(tree, x):
    """Walk each sample down a tree by the rule that `get_tree` documents."""
    nodes = tree.to_dict("index")
    for sample in x.to_dict("records"):
        at = 1
        while (node := nodes[at])["left"]:
            value = sample[node["variable"]]
            at = node[
                "left"
                if (value in node["left_levels"] if isinstance(value, str) else value <= node["split"])
                else "right"
            ]
        yield at


def random_forest_numbers(forest, new, r):
    tree, last = forest.get_tree(forest.ntree), r["last_tree"].reshape(6, -1)
    np.testing.assert_array_equal(tree[["left", "right"]].T, last[:2])
    np.testing.assert_array_equal(tree["split"].dropna(), last[3, tree["split"].notna()])
    assert list(leaves(tree, new)) == list(r["leaves"][-NEW:])
    # R's rowMeans sums in extended precision.
    np.testing.assert_allclose(forest.minimal_depth_, r["depth"], rtol=1e-14)
    return (
        last[5, tree["left"] == 0],
        tree["prediction"].dropna(),
        {
            "curve": forest.oob_error_curve_,
            "importance": forest.importance_,
            "importance_sd": forest.importance_sd_,
            "local": None if forest.local_importance_ is None else forest.local_importance_.T,
            "proximity": forest.proximity_,
            "inbag": forest.inbag_,
        },
    )


@pytest.mark.parametrize("number", NUMBERS)
def test_classifier_equals_plain_r(solved, number):
    problem, r = solved["classes", number]
    forest, (new, y) = problem.fit(), problem.parts(slice(-NEW, None))
    levels = list(y.cat.categories)
    in_r_order = [list(forest.classes_).index(level) for level in levels]

    def numbered(labels):
        return [np.nan if pd.isna(label) else levels.index(label) + 1 for label in labels]

    in_leaves, found_in_leaves, found = random_forest_numbers(forest, new, r)
    assert numbered(found_in_leaves) == list(in_leaves)
    found |= {
        "predicted": numbered(forest.predict(new)),
        "proba": forest.predict_proba(new)[:, in_r_order],
        "oob": numbered(forest.oob_prediction_),
        "votes": forest.oob_decision_function_[:, in_r_order],
    }
    assert_equal(found, r)
    assert forest.oob_error_ == r["curve"][-1]


def test_the_spread_has_ties_that_fall_both_ways(solved):
    winners = set()
    for number in NUMBERS:
        problem, r = solved["classes", number]
        if "cutoff" not in problem.parameters and len(r["proba"]) == 2 * NEW:
            winners.update(r["predicted"][r["proba"][:NEW] == 0.5])
    assert winners == {1, 2}


@pytest.mark.parametrize("number", NUMBERS)
@pytest.mark.filterwarnings("ignore:With corr_bias")
def test_regressor_equals_plain_r(solved, number):
    problem, r = solved["regression", number]
    forest, (new, _) = problem.fit(), problem.parts(slice(-NEW, None))
    in_leaves, found_in_leaves, found = random_forest_numbers(forest, new, r)
    assert list(found_in_leaves) == list(in_leaves)
    assert_equal(found | {"predicted": forest.predict(new), "oob": forest.oob_prediction_, "rsq": forest.oob_score_}, r)


@pytest.mark.parametrize("number", NUMBERS)
def test_survival_forest_equals_plain_r(solved, number):
    problem, r = solved["survival", number]
    forest, (new, y) = problem.fit(), problem.parts(slice(-NEW, None))
    found = {
        "predicted": forest.predict(new),
        "survival": forest.predict_survival_function(new),
        "hazard": forest.predict_cumulative_hazard_function(new),
        "score": forest.score(new, y),
        "times": forest.times_,
        "curve": forest.oob_error_curve_,
        "oob": forest.oob_prediction_,
        "oob_survival": forest.oob_survival_function_,
        "oob_hazard": forest.oob_cumulative_hazard_function_,
        "importance": forest.importance_,
        "proximity": forest.proximity_,
        "inbag": forest.inbag_,
    }
    assert_equal(found, r)
    np.testing.assert_array_equal(forest.minimal_depth_, r["depth"])
    # R numbers leaves in its own way, so compare which samples share one.
    ours = np.array(list(leaves(forest.get_tree(forest.ntree), new)))
    np.testing.assert_array_equal(pd.factorize(ours)[0], pd.factorize(r["leaves"][-NEW:])[0])
