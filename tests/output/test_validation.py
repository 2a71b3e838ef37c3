"""The page and the plots of a second cohort."""

import numpy as np
import pytest

import rfbridge as rb
from tests.output.conftest import AWKWARD, SMALL, texts


@pytest.fixture(scope="module")
def second():
    return rb.simulate_planted(2, n_samples=50, n_sets=8, set_size=6)


@pytest.mark.parametrize(
    ("kind", "column", "figure"),
    [
        ("classes", "classes", "ROC curve"),
        ("regression", "measurement", "Predicted against observed"),
        ("survival", "survival", "Survival by predicted risk"),
    ],
)
def test_pages_with_and_without_an_outcome(rankings, second, page, kind, column, figure):
    inputs, options = (rankings[kind], second.expression.drop(columns="G1")), {"pathways": ["PLANTED_1"], **SMALL}
    soup = page(rb.validate_pathways(*inputs, getattr(second, column), random_sets=2, **options))
    assert {figure, "Genes in both cohorts"} <= set(texts(soup, "#pathway-1 h4"))
    assert "random sets" in texts(soup, "#summary svg text")
    assert "60 trees, grown on a first cohort of 60 samples" in texts(soup, "#paste")[0]
    soup = page(rb.validate_pathways(*inputs, **options))
    assert texts(soup, "article h3") == ["PLANTED_1", "Absent genes, and what stood in", "Predictions"]
    assert texts(soup, "article td.gene") == ["G1"]
    assert "p-value" not in texts(soup, "#paste")[0]


def test_the_area_under_the_drawn_curve_is_the_tables(rankings, second, ax):
    result = rb.validate_pathways(rankings["classes"], second.expression, second.classes, top=1, random_sets=0, **SMALL)
    x, y = rb.plots.roc(result, ax=ax).lines[0].get_data()
    assert np.diff(x) @ (y[1:] + y[:-1]) / 2 == pytest.approx(result.pathways["value"][0])
    with pytest.raises(rb.InputError, match="needs a validation"):
        rb.plots.roc(rankings["classes"], ax=ax)


def test_names_stay_text(awkward, second, page):
    study = awkward[0].study
    expression = second.expression.iloc[:, : study.expression.shape[1]].set_axis(study.expression.columns, axis=1)
    classes = second.classes.map(dict(zip(("case", "control"), study.y.levels, strict=True)))
    soup = page(rb.validate_pathways(awkward[0], expression.iloc[:, 1:], classes, random_sets=0, **SMALL))
    assert AWKWARD[1] in texts(soup, "article h3")
    assert not soup.select("#injected, .failed")
