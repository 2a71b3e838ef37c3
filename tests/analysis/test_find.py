"""`find`. The long studies of its benchmark, level and speed are in validation/find.py."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rfbridge as rb
from rfbridge.forests.replicates import deal_plan
from rfbridge.simulation.data import labelled
from rfbridge.stats.contrasts import Contrast, moderated_effects
from rfbridge.stats.pvalues import membership

QUICK = {"ntree": 25, "null_draws": 2000, "top": 0}
DATA = rb.simulate_planted(n_samples=90, n_sets=12)


@pytest.mark.parametrize("kind", ["classes", "measurement", "survival"])
def test_planted_sets_lead_and_pass_both_tests(kind):
    found = rb.find_pathways(DATA.expression, getattr(DATA, kind), DATA.gene_sets, **QUICK)
    table = found.pathways
    assert list(table.columns[:8]) == [
        "pathway",
        "size",
        "pval",
        "padj",
        "specific_pval",
        "specific_padj",
        "score",
        "top_genes",
    ]
    assert table["score"].is_monotonic_decreasing
    assert set(table["pathway"][:2]) == set(DATA.planted)
    assert table.loc[0, ["padj", "specific_padj"]].max() < 0.05 < table["specific_padj"][2:].min()
    assert set(table["top_genes"][0].split("; ")) <= set(DATA.gene_sets[table["pathway"][0]])
    assert "matter more than other genes" in found.findings()[1]


def test_pval_is_the_rankings_and_nothing_depends_on_workers_or_names():
    inputs = DATA.expression, DATA.classes
    first = rb.find_pathways(*inputs, DATA.gene_sets, jobs=2, **QUICK).pathways.set_index("pathway")
    ranked = rb.rank_pathways(*inputs, DATA.gene_sets, ntree=25, top=0, test="fast").pathways.set_index("pathway")
    pd.testing.assert_series_equal(first["pval"], ranked["pval"][first.index], check_exact=True)
    renamed = rb.find_pathways(*inputs, {f"X{name}": genes for name, genes in DATA.gene_sets.items()}, jobs=1, **QUICK)
    assert list(renamed.pathways["score"]) == list(first["score"])


def test_a_set_of_near_copies_that_decides_the_class_passes():
    random = np.random.default_rng(2)
    table, sets = labelled(3 * np.repeat(random.normal(size=(60, 50)), 6, axis=1) + random.normal(size=(60, 300)), 6)
    best = rb.find_pathways(table, table[sets["PATHWAY_7"]].mean(axis=1) > 0, sets, **QUICK).pathways.iloc[0]
    assert best["pathway"] == "PATHWAY_7"
    assert max(best["padj"], best["specific_padj"]) <= 0.05


def test_where_all_genes_matter_alike_sets_predict_but_none_is_specific():
    random, classes = np.random.default_rng(3), np.arange(40) % 2
    table, sets = labelled(random.normal(size=(40, 400)) + 1.2 * classes[:, None], 10)
    found = rb.find_pathways(table, pd.Series(classes, table.index), sets, **QUICK)
    assert found.pathways["padj"].max() < 0.05 < found.pathways["specific_padj"].min()
    assert "other genes may predict it as well" in found.findings()[1]


def test_on_shuffled_outcomes_pvalues_are_flat_and_size_gives_no_score():
    random = np.random.default_rng(4)
    table, _ = labelled(np.repeat(random.normal(size=(24, 60)), 10, axis=1) + random.normal(size=(24, 600)), 10)
    sets = {f"S{start}": list(table.columns[start : start + 3 + start % 37]) for start in range(0, 560, 7)}
    outcomes = (pd.Series(random.permutation(24) % 2, table.index) for _ in range(5))
    pooled = pd.concat(rb.find_pathways(table, one, sets, **QUICK).pathways for one in outcomes)
    assert (pooled[["pval", "specific_pval"]] < 0.05).mean().between(0.005, 0.11).all()
    assert abs(pooled["score"].corr(pooled["size"], "spearman")) < 0.15


def test_a_lone_set_of_all_genes_and_a_tiny_study_get_an_answer():
    table, classes = DATA.expression.iloc[:6, :12], pd.Series(list("aaabbb"), DATA.expression.index[:6])
    found = rb.find_pathways(table, classes, {"ALL": list(table.columns)}, **QUICK)
    assert found.pathways["specific_pval"].tolist() == [1]
    assert "too few samples" in found.verdict
    with pytest.raises(rb.InputError, match="at least 10"):
        rb.find_pathways(table.iloc[:, :9], classes, {"ALL": list(table.columns)})


@given(st.integers(0, 99), st.integers(8, 40), st.integers(1, 4))
def test_each_round_deals_every_gene_once(seed, count, forests):
    genes = 3 * np.arange(count)
    plan = deal_plan(seed, 5, genes, 2, forests)
    for hands in (plan[:forests], plan[forests:]):
        assert sorted(np.concatenate([hand.genes for hand in hands])) == list(genes)


@given(st.integers(0, 999))
def test_contrast_ignores_the_scores_units_and_a_sets_own_spread(seed):
    scores = np.random.default_rng(seed).exponential(size=(2, 30))
    contrast = Contrast(membership([np.arange(5), np.arange(5, 12)], 30))
    expected = (scores[:, :5].mean(axis=1) - scores[:, 5:].mean(axis=1)) / scores[:, 5:].std(axis=1)
    np.testing.assert_allclose(contrast(7 * scores + 3)[0], expected)


def test_shared_genes_weigh_less():
    contrast = Contrast(membership([np.array([0, 1]), np.array([0, 2]), np.array([0, 3])], 20))
    shared, own = contrast(np.eye(20)[:2] + np.arange(20) // 10)[0]
    assert own > shared


def test_moderated_effects_are_t_with_a_constant_added_to_the_sd():
    random, classes = np.random.default_rng(5), np.arange(12) % 2
    x = random.normal(size=(12, 9)) * random.uniform(0.2, 3, 9)
    first, second = x[classes == 0], x[classes == 1]
    spread = np.sqrt((first.var(axis=0, ddof=1) + second.var(axis=0, ddof=1)) / 2)
    expected = np.abs(stats.ttest_ind(first, second).statistic) * spread / (spread + np.median(x.std(axis=0, ddof=1)))
    np.testing.assert_allclose(moderated_effects(x - x.mean(axis=0), (classes - 0.5)[None, :, None], 11)[0], expected)
