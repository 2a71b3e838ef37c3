import numpy as np

from rfbridge.stats import descriptive


def test_both_eigensolvers_give_the_same_map(monkeypatch):
    leaves = np.random.default_rng(0).normal(size=(80, 1)) + np.random.default_rng(1).normal(size=(80, 200)) > 0
    shared = (leaves[:, None] == leaves[None]).mean(axis=2)
    dense = descriptive.scaling_coordinates(shared)
    monkeypatch.setattr(descriptive, "_DENSE_SAMPLES", 10)
    np.testing.assert_allclose(descriptive.scaling_coordinates(shared), dense, atol=1e-10)


def test_perfectly_separated_classes_have_no_outliers_by_the_papers_formula():
    groups = np.repeat([0, 1], 15)
    paper, r = descriptive.outlier_scores((groups == groups[:, None]).astype(float), groups)
    assert not paper.any()
    assert np.isnan(r).all()
