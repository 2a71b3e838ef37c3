"""Sums formed in Python and in R differ in their order, hence tolerances of about 1e-10 where counts are exact."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import rfbridge as rb
from rfbridge.analyses.enrich_libraries import Gsea
from rfbridge.analyses.settings import EnrichSettings

KINDS = ["classes", "three classes", "regression", "survival"]


def in_order(study, method, **options):
    found = rb.enrich_pathways(study, method=method, jobs=1, **options)
    return found.pathways.set_index("pathway").loc[list(study.gene_sets)]


@pytest.mark.parametrize("kind", KINDS)
def test_gene_tests_equal_r(studies, reference, kind):
    study = studies[kind]
    genes = (
        rb.enrich_pathways(study, method="fisher", permutations=0).genes.set_index("gene").loc[study.expression.columns]
    )
    assert_allclose(genes[["statistic", "pval"]], reference(study, "genes", 2), rtol=1e-10)


@pytest.mark.parametrize("kind", KINDS)
def test_set_tests_and_their_shuffles_equal_r(studies, reference, kind):
    study = studies[kind].without_genes(studies[kind].expression.columns[42:], "to be quick")
    expected = reference(study, "shuffled", 6, 6, seed=5)
    counted, fisher, random_set = (
        in_order(study, method, permutations=6, seed=5) for method in ("t-test", "fisher", "random-set")
    )
    assert_array_equal(counted["n_significant"], expected[:, 0])
    assert_array_equal(counted["share_significant"], expected[:, 0] / counted["size"])
    assert_allclose(fisher["paper_pval"], expected[:, 1], rtol=1e-10)
    assert_allclose(random_set["z"], expected[:, 2], rtol=1e-10)
    assert_array_equal(np.column_stack([counted["pval"], fisher["pval"], random_set["pval"]]), expected[:, 3:])
    assert_array_equal(in_order(study, "fisher", permutations=0)["pval"], fisher["paper_pval"])
    assert_allclose(random_set["paper_pval"], stats.norm.sf(expected[:, 2]), rtol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_maxmean_equals_one_call_of_gsa(studies, reference, kind):
    found = in_order(studies[kind], "maxmean", permutations=110, seed=4)  # two tasks
    expected = reference(studies[kind], "maxmean", 3, 110, seed=4)
    assert_array_equal(found[["maxmean", "gsa_pval_hi", "gsa_pval_lo"]], expected)
    assert found.loc["PLANTED_1", "pval"] < 0.05
    assert found["pval"].min() > 0


def test_maxmean_on_few_genes_of_which_one_is_perfect(planted):
    expression = planted.expression.assign(G1=(planted.classes == "case") * 1.0)
    found = rb.enrich_pathways(expression, planted.classes, planted.gene_sets, method="maxmean", permutations=50)
    assert found.pathways["pathway"].iloc[0] == "PLANTED_1"
    assert "s0" in found.findings()[-1]


@pytest.mark.parametrize("kind", ["classes", "regression", "survival"])
def test_gsea_scores_equal_the_published_walk(studies, reference, monkeypatch, kind):
    pytest.importorskip("gseapy")
    found = in_order(studies[kind], "gsea", permutations=200)
    # GSEApy adds 1e-8 to the expression.
    assert_allclose(found["es"], reference(studies[kind], "gsea", 1)[:, 0], atol=1e-7)
    assert 0 < found.loc["PLANTED_1", ["pval", "paper_pval"]].max() < 0.1
    method = Gsea(studies[kind], EnrichSettings(method="gsea"))
    if not method.shuffles_outcome:
        (statistics,), _ = method.test(np.arange(len(studies[kind].expression))[None])
        assert_allclose(method.evidence(statistics, statistics), found["es"].abs(), atol=1e-7)
    monkeypatch.setattr(Gsea, "walk_steps", 1500)
    parted = rb.enrich_pathways(studies[kind], method="gsea", permutations=200, jobs=2)
    assert "in parts" in parted.findings()[-1]
    again = parted.pathways.set_index("pathway").loc[found.index]
    pd.testing.assert_frame_equal(again, found.drop(columns="gsea_fdr"), check_exact=True)


@pytest.mark.parametrize("method", ["fisher", "random-set"])
def test_formulas_find_pathways_in_noise_and_say_so_while_shuffles_do_not(method):
    data = rb.simulate_planted(n_samples=30, n_sets=300, set_size=20)
    study = rb.build_study(data.expression, np.random.default_rng(0).permutation(data.classes), data.gene_sets)
    formula, shuffled = (rb.enrich_pathways(study, method=method, permutations=count) for count in (0, None))
    assert (formula.pathways["padj"] < 0.05).sum() >= 5
    assert "noise" in " ".join(formula.findings())
    assert (shuffled.pathways["pval"] < 0.05).mean() < 0.08
    assert "in noise" not in " ".join(shuffled.findings())


def test_constant_and_perfect_genes(planted):
    expression = planted.expression.assign(G13=1.0, G14=(planted.classes == "case") * 1e200)
    found = rb.enrich_pathways(expression, planted.classes, planted.gene_sets, method="fisher")
    assert found.skipped.to_numpy().tolist() == [["gene", "G13", "constant"]]
    assert found.pathways.set_index("pathway").loc["NOISE_1", "size"] == 5
    assert found.genes["gene"].iloc[0] == "G14"
    assert np.isfinite(found.genes["statistic"]).all()


@pytest.mark.parametrize("method", ["fisher", "random-set"])
def test_a_set_of_all_genes_is_never_significant_against_the_others(planted, method):
    sets = {"ALL": list(planted.expression.columns)}
    found = rb.enrich_pathways(planted.expression, planted.classes, sets, method=method, permutations=30)
    assert found.pathways["pval"].iloc[0] == 1


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("classes", {"method": "anova"}, "method must be one of"),
        ("classes", {"method": "t-test", "permutations": 0}, "permutations must be"),
        ("classes", {"method": "fisher", "alpha": 1}, "below 1"),
        ("classes", {"method": "fisher", "ntree": 5}, "not an option"),
        ("three classes", {"method": "gsea"}, "two classes|extra"),
    ],
)
def test_refusals(studies, kind, options, message):
    with pytest.raises(rb.InputError, match=message):
        rb.enrich_pathways(studies[kind], **options)


def test_command_writes_a_run_that_loads(cli, planted, planted_files, tmp_path):
    flags = ["--time", "months", "--event", "died", "--method", "fisher", "--outdir", tmp_path]
    done = cli("enrich", *planted_files, *flags)
    assert (done.returncode, done.stderr) == (0, "")
    assert "pass at a false discovery rate of 0.05" in done.stdout
    expected = rb.enrich_pathways(planted.expression, planted.survival, planted.gene_sets, method="fisher")
    assert list(expected.pathways.columns[:4]) == ["pathway", "size", "pval", "padj"]
    pd.testing.assert_frame_equal(rb.load(tmp_path).pathways, expected.pathways)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Cox score test" in page
    assert "could not be drawn" not in page
