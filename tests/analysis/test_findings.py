"""The default test, groups, directions and the map. The long studies of them are in validation/fast_test.py."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rfbridge as rb
from rfbridge.stats.outcomes import Classes, SurvivalTimes
from rfbridge.stats.performance import concordance, effects
from rfbridge.stats.pooled_null import tail_pvalues


@pytest.fixture(scope="module")
def two_signals():
    """Three overlapping sets of genes that rise with the outcome, three of genes that fall, and noise."""
    data = rb.simulate_planted(n_samples=150, n_sets=14, set_size=8)
    x = data.expression.copy()
    x.iloc[:, 8:16] *= -1
    sets = {
        f"{name}_{at}": list(x.columns[start + at : start + at + 6])
        for name, start in (("UP", 0), ("DOWN", 8))
        for at in range(3)
    }
    return data, x, sets | {name: genes for name, genes in data.gene_sets.items() if "NOISE" in name}


@pytest.mark.parametrize(("analysis", "kind"), [("rank", "measurement"), ("rank", "survival"), ("hunt", "measurement")])
def test_two_signals_are_two_groups_with_their_directions(two_signals, analysis, kind, cli):
    data, x, sets = two_signals
    run, options = (
        (rb.rank_pathways, {"top": 6})
        if analysis == "rank"
        else (rb.hunt_pathways, {"replicates": 60, "null_draws": 2000})
    )
    result = run(x, getattr(data, kind), sets, ntree=60, **options)
    table = result.pathways.set_index("pathway").filter(regex="UP|DOWN", axis=0)
    assert set(zip(table.index.str[:-2], table["direction"], strict=True)) == {("UP", "up"), ("DOWN", "down")}
    assert len(set(zip(table["direction"], table["group"], strict=True))) == table["group"].nunique() == 2
    assert list(result.groups["adds"][:2]) == [True, True]
    assert result.genes.set_index("gene")["effect"].groupby(level=0).first()[["G3", "G11"]].gt(0).tolist() == [
        True,
        False,
    ]
    assert result.verdict == result.findings()[0]


def test_the_map_does_not_part_shuffled_classes(planted):
    labels = np.random.default_rng(1).permutation(planted.classes)
    ranking = rb.rank_pathways(planted.expression, labels, planted.gene_sets, ntree=500, test="none")
    aucs = [
        stats.mannwhitneyu(*(own for _, own in table.groupby("observed")["mds1"])).statistic / 900
        for _, table in ranking.predictions.groupby("pathway")
    ]
    assert np.median(np.abs(np.array(aucs) - 0.5)) < 0.2


def test_the_pooled_null_holds_its_level_and_reaches_far_past_its_size():
    random = np.random.default_rng(2)
    draws = stats.pearson3.rvs(0.4, size=(200, 600), random_state=random)
    pvalues = np.concatenate(
        [
            tail_pvalues(*((part - one[:300].mean()) / one[:300].std() for part in (one[300:], one[:300])))
            for one in draws
        ]
    )
    assert 0.04 < (pvalues < 0.05).mean() < 0.055
    assert (pvalues < 0.001).mean() < 0.0015
    assert tail_pvalues(np.array([6.0]), random.standard_normal(1500))[0] < 0.05 / 5000


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4), st.booleans(), st.integers(1, 3)), min_size=2, max_size=12)
)
def test_weighted_concordance_counts_every_comparable_pair(rows):
    risk, time, event, weight = map(np.array, zip(*rows, (9, -1, True, 1), strict=True))
    rows = np.repeat(np.arange(len(risk)), weight)
    pairs = [
        (i, k) for i in rows for k in rows if event[i] and (time[k] > time[i] or (time[k] == time[i] and not event[k]))
    ]
    expected = np.mean([(risk[i] > risk[k]) + (risk[i] == risk[k]) / 2 for i, k in pairs])
    assert concordance(risk, time, event.astype(int), weight[:, None] * 1.0)[0] == pytest.approx(expected)


def test_effects_are_on_their_stated_scales():
    random = np.random.default_rng(3)
    x, codes = random.normal(size=(4000, 1)), np.arange(4000) % 2
    groups = pd.Series(x[:, 0] + codes).groupby(codes)
    d = groups.mean().diff()[1] / np.sqrt(groups.var().mean())
    assert effects(x + codes[:, None], Classes("y", codes, ("a", "b")))[0] == pytest.approx(d)
    times = SurvivalTimes("y", random.exponential(np.exp(-0.3 * x[:, 0])), codes)
    assert effects(x, times)[0] == pytest.approx(0.3, abs=0.06)
