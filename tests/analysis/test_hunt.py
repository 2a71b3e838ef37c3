import numpy as np
import pandas as pd
import pytest

import rfbridge as rb
from rfbridge.analyses.hunt import HuntAnalysis
from rfbridge.analyses.settings import HuntSettings

SMALL = {"ntree": 30, "replicates": 40, "null_draws": 1000}


@pytest.fixture(scope="module")
def wide():
    return rb.simulate_planted(n_samples=100, n_sets=15, set_size=8)


@pytest.fixture(scope="module")
def hunt(wide):
    return rb.hunt_pathways(wide.expression, wide.survival, wide.gene_sets, **SMALL)


@pytest.mark.parametrize("outcome", ["classes", "measurement", "survival"])
def test_planted_pathways_are_found_whatever_the_workers(wide, outcome):
    one, two = (
        rb.hunt_pathways(wide.expression, getattr(wide, outcome), wide.gene_sets, jobs=n, **SMALL) for n in (1, 2)
    )
    assert set(one.pathways["pathway"][:2]) == set(wide.planted)
    assert one.pathways["padj"][0] < 0.2
    assert one.pathways["pval"].is_monotonic_increasing
    for name, table in one.tables().items():
        pd.testing.assert_frame_equal(table, two.tables()[name], check_exact=True)


def test_the_columns(hunt):
    assert " ".join(hunt.pathways).startswith("pathway size pval padj mean_depth z paper_pval paper_padj top_genes")
    assert list(hunt.genes) == ["gene", "n_forests", "mean_depth", "centred_depth", "effect", "selected"]
    assert hunt.genes["n_forests"].sum() == 40 * 24
    assert hunt.forests[["test_error", "threshold"]].notna().all(axis=None)


def test_constant_and_undrawn_genes_are_listed_and_not_scored(wide):
    hunt = rb.hunt_pathways(
        wide.expression.assign(FLAT=1.0), wide.survival, wide.gene_sets, **SMALL | {"replicates": 5}
    )
    left_out = hunt.skipped.query("kind == 'gene'").set_index("name")["reason"]
    assert left_out["FLAT"] == "constant"
    assert set(left_out.index) == {"FLAT", *wide.expression.columns} - set(hunt.genes["gene"])
    assert hunt.pathways["size"].sum() <= len(hunt.genes) < 120


def test_the_background_can_be_the_sets(wide):
    sets = dict(list(wide.gene_sets.items())[:5])
    hunt = rb.hunt_pathways(wide.expression, wide.survival, sets, background="sets", **SMALL)
    assert set(hunt.genes["gene"]) == {gene for genes in sets.values() for gene in genes}
    assert "cut down" in hunt.rescore(wide.gene_sets).findings()[-1]


def test_replicates_rise_until_each_gene_is_drawn_ten_times(wide):
    study = rb.build_study(wide.expression, wide.survival, wide.gene_sets)
    assert HuntAnalysis(study, HuntSettings()).settings["replicates"] == 200
    assert HuntAnalysis(study, HuntSettings(genes_per_forest=4)).settings["replicates"] == 300


def test_real_shuffled_hunts_agree_with_the_fast_test(wide):
    options = SMALL | {"ntree": 10, "replicates": 20, "genes_per_forest": 50}
    table = rb.hunt_pathways(wide.expression, wide.measurement, wide.gene_sets, permutations=19, **options).pathways
    np.testing.assert_allclose(table["pval"] * 20, (table["pval"] * 20).round())
    assert table["pval"][0] == 1 / 20
    assert table["pval"].corr(table["fast_pval"]) > 0.8


def test_rescoring_equals_hunting_with_those_sets_and_needs_no_r(hunt, wide, tmp_path, monkeypatch):
    genes = list(wide.expression.columns)
    sets = {"first": genes[:12], "last": genes[-20:], "absent": ["X", "Y"]}
    direct = rb.hunt_pathways(wide.expression, wide.survival, sets, **SMALL)
    hunt.save(tmp_path, report=False)
    monkeypatch.setenv("RFBRIDGE_ENGINE", str(tmp_path / "no-python"))
    again = rb.rescore_hunt(tmp_path, sets)
    pd.testing.assert_frame_equal(again.pathways, direct.pathways, check_exact=True)
    assert list(again.skipped["name"]) == ["absent"]


def test_a_hunted_pathway_can_be_inspected(hunt):
    genes = hunt.inspect("PLANTED_1", partial=0, importance_ntree=20).genes
    assert {"importance", "minimal_depth", "centred_depth"} <= set(genes)


def test_a_class_of_two_may_be_missing_from_training(planted):
    labels = pd.Series(["rare"] * 2 + ["common"] * 58, planted.expression.index)
    hunt = rb.hunt_pathways(planted.expression, labels, planted.gene_sets, ntree=5, replicates=100, null_draws=100)
    assert 0 < hunt.forests["threshold"].isna().sum() < 20
    assert "count for nothing" in " ".join(hunt.findings())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"genes_per_forest": 500}, "from 2 to 120"),
        ({"maxnodes": 4}, "not an option here"),
        ({"nodesize": 70}, "No tree of the hunt made a split"),
        ({"background": "some"}, "all, sets"),
    ],
)
def test_bad_settings_are_refused(wide, options, message):
    with pytest.raises(rb.InputError, match=message):
        rb.hunt_pathways(wide.expression, wide.survival, wide.gene_sets, **SMALL | options)
