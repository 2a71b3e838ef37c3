import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rfbridge as rb
from rfbridge.analyses.settings import CLASSIFIERS
from rfbridge.study.design import Design

ERRORS = ["cv_error", "cv_sd", "error_632plus"]
SUMS = {"rtol": 0, "atol": 1e-12}  # the predictions are R's own, and only the order of the sums differs


@pytest.mark.parametrize("kind", ["classes", "three classes"])
def test_every_classifier_equals_errorest(studies, reference, kind):
    options = {"seed": 7, "folds": 3, "repeats": 2, "bootstraps": 3, "svm_cost": [0.01, 1, 100]}
    found = rb.compare_classifiers(studies[kind], pathways="PLANTED_1", jobs=1, **options).pathways
    expected = reference(studies[kind], "classifiers", 3, 3, 2, 3, 0.01, 1, 100, seed=7)
    assert_allclose(found.set_index("classifier").loc[list(CLASSIFIERS), ERRORS], expected, equal_nan=False, **SUMS)
    assert found["cv_error"].is_monotonic_increasing


def test_command_report_and_replay(cli, rscript, planted_files, tmp_path):
    flags = ["--outcome", "status", "--pathways", "NOISE_1", "--folds", 2, "--repeats", 2, "--bootstraps", 2]
    done = cli("compare", *planted_files, *flags, "--ntree", 30, "--standardise", "--jobs", 1, "--outdir", tmp_path)
    assert done.returncode == 0, done.stderr
    found = rb.load(tmp_path)
    assert list(found.pathways.columns[:5]) == ["pathway", "classifier", "cv_error", "error_632plus", "cv_sd"]
    assert found.folds["repeat_1"].value_counts().to_dict() == {1: 30, 2: 30}
    rscript(tmp_path / "replay.R")
    replayed = pd.read_csv(tmp_path / "replay_pathways.tsv", sep="\t")
    assert_allclose(replayed[ERRORS], found.pathways[ERRORS], equal_nan=False, **SUMS)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "inside each training set" in page
    assert "could not be drawn" not in page


def test_a_classifier_that_cannot_fit_gives_an_empty_cell_and_a_reason(planted):
    lone = np.arange(60) == 0
    expression = planted.expression.assign(flat=1.0, lone=lone * 1.0, twin=planted.expression["G1"])
    sets = {"FLAT": ["G1", "flat"], "LONE": ["flat", "lone"], "TWINS": ["G1", "twin"]}
    found = rb.compare_classifiers(
        expression, planted.classes, sets, classifiers=["forest", "lda"], bootstraps=0, ntree=9
    )
    table = found.pathways.set_index(["pathway", "classifier"])
    assert (table["cv_error"].isna() == (table["reason"] != "")).all()
    assert "constant within groups" in table.loc[("FLAT", "lda"), "reason"]
    assert table.loc[("FLAT", "forest"), "reason"] == ""
    assert table.loc[("LONE", "forest"), "reason"] == "every gene is constant in a training set"
    assert table.loc[("TWINS", "lda"), "warning"] == "variables are collinear"
    assert list(found.classifiers["n_pathways"]) == [1, 1]
    assert "lda has no error for 2" in " ".join(found.findings())
    assert "cv_sd" not in table


def test_a_class_of_two_may_be_missing_from_a_training_set(planted):
    classes = pd.Series(["common"] * 6 + ["rare"] * 2, planted.expression.index[:8])
    options = {"classifiers": ["forest", "nnet", "knn1"], "pathways": "NOISE_1", "folds": 2, "bootstraps": 20}
    assert not Design(8).bootstraps(1, 20)[6:].sum(axis=0).all()
    found = rb.compare_classifiers(planted.expression.head(8), classes, planted.gene_sets, ntree=9, **options)
    assert found.pathways[["cv_error", "error_632plus"]].notna().all(axis=None)


def test_pathways_from_a_run_carry_a_caution(studies):
    tested = rb.enrich_pathways(studies["classes"], method="random-set")
    found = rb.compare_classifiers(studies["classes"], from_run=tested, top=2, classifiers="lda", bootstraps=0)
    assert set(found.pathways["pathway"]) == set(tested.pathways["pathway"].head(2))
    assert "optimistic" in found.findings()[-1]


def test_folds_are_stratified():
    codes = np.repeat([0, 1, 2], [17, 6, 2])
    for dealt in Design(25).folds(1, codes, 5, 4).T:
        counts = pd.crosstab(codes, dealt).to_numpy()
        assert np.ptp(counts, axis=1).max() == 1
        assert list(counts.sum(axis=0)) == [5] * 5


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("survival", {}, "need classes"),
        ("classes", {"classifiers": ["qda"]}, "must be one of"),
        ("classes", {"classifiers": []}, "empty"),
        ("classes", {"pathways": ["PLANTED1"]}, "Did you mean 'PLANTED_1'"),
        ("classes", {"folds": 41}, "from 2 to 40"),
        ("classes", {"svm_cost": [1, 0]}, "above 0"),
        ("classes", {"top": 3}, "from_run"),
        ("classes", {"mtry": 3}, "not an option"),
    ],
)
def test_refusals(studies, kind, options, message):
    with pytest.raises(rb.InputError, match=message):
        rb.compare_classifiers(studies[kind], **options)
