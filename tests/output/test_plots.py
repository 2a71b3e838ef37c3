import io
import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text
from statsmodels.duration.survfunc import SurvfuncRight

import rfbridge as rb
from rfbridge.plots.style import label
from rfbridge.stats import descriptive
from rfbridge.stats.gene_tests import standardised
from tests.output.conftest import AWKWARD, SMALL, small_hunt


def rows(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def names(ax):
    return {text.get_text() for text in ax.texts}


def points(ax, marker="o"):
    return np.concatenate([line.get_xydata() for line in ax.lines if line.get_marker() == marker])


@pytest.mark.parametrize(
    ("kind", "metric"), [("classes", "oob_error"), ("regression", "var_explained"), ("survival", "oob_error")]
)
def test_ranking_shows_each_score_beside_its_name_against_chance(rankings, ax, kind, metric):
    result = rankings[kind]
    assert rb.plots.ranking(result, top=5, ax=ax) is ax
    assert rows(ax) == list(result.pathways["pathway"][:5])
    assert ax.yaxis_inverted()
    shown = result.pathways[[metric, "low", "high"]]
    shown = 1 - shown if kind == "survival" else shown
    assert ("C-index" in ax.get_xlabel()) == (kind == "survival")
    assert {row: score for score, row in points(ax)} == dict(shown[metric][:5])
    assert ax.lines[0].get_xdata()[0] == result.facts["chance"]
    assert list(ax.collections[0].get_segments()[0][:, 0]) == list(shown.loc[0, ["low", "high"]])


def test_a_hunt_is_plotted_by_its_calibrated_test(hunt, ax):
    table = hunt.pathways.assign(padj=[0.01] + [0.5] * 7, paper_padj=0.0)
    filled, hollow = rb.plots.ranking(replace(hunt, pathways=table), ax=ax).lines
    np.testing.assert_allclose([*filled.get_xdata(), *hollow.get_xdata()], -np.log10(table["pval"]))
    assert (list(filled.get_ydata()), hollow.get_markerfacecolor()) == ([0], "white")


def test_histograms_count_every_pathway_and_forest(rankings, hunt):
    one = replace(rankings["regression"], pathways=rankings["regression"].pathways.head(1))
    for result in [*rankings.values(), one]:
        ax = rb.plots.score_spread(result, ax=Figure().add_subplot())
        assert ax.patches[0].get_data().values.sum() == len(result.pathways)
    ax = rb.plots.held_out_error(hunt, ax=Figure().add_subplot())
    assert ax.patches[0].get_data().values.sum() == hunt.forests["test_error"].count()


def test_error_curves_end_at_the_ranked_errors(rankings, ax):
    result = rankings["regression"]
    rb.plots.error_curves(result, ax=ax)
    assert [tuple(line.get_xydata()[-1]) for line in ax.lines[:2]] == [(60, mse) for mse in result.pathways["mse"][:2]]


def test_qq_puts_uniform_pvalues_on_the_diagonal(hunt, ax):
    table = hunt.pathways.assign(pval=np.arange(8, 0, -1) / 9, paper_pval=0.0)
    rb.plots.qq(replace(hunt, pathways=table), published=True, ax=ax)
    np.testing.assert_allclose(*points(ax).T)
    assert np.isfinite(points(ax, "^")).all()


@pytest.mark.parametrize(
    ("kind", "measure", "sign"), [("classes", "mean_decrease_gini", -1), ("survival", "minimal_depth", 1)]
)
def test_importance_puts_the_best_gene_first(inspections, ax, kind, measure, sign):
    genes = inspections[kind].genes.sort_values(measure, key=lambda values: sign * values).head(4)
    rb.plots.importance(inspections[kind], measure=measure, top=4, ax=ax)
    assert rows(ax) == list(genes["gene"])
    assert ([bar.get_width() for bar in ax.patches] or list(points(ax)[:, 0])) == list(genes[measure])


def test_heat_maps_put_samples_in_order_of_outcome(inspections, planted):
    result, order = inspections["regression"], planted.measurement.sort_values().index
    ax = rb.plots.proximity(result, ax=Figure().add_subplot())
    np.testing.assert_allclose(ax.images[0].get_array(), result.proximity.loc[order, order], rtol=1e-6)
    ax = rb.plots.expression(result, ax=Figure().add_subplot())
    values = planted.expression.loc[order, rows(ax)]
    np.testing.assert_allclose(ax.images[0].get_array(), ((values - values.mean()) / values.std(ddof=0)).T)


def test_a_constant_gene_is_drawn_as_average():
    assert standardised(np.array([[0.1, 1], [0.1, 2], [0.1, 3]]))[:, 0].tolist() == [0, 0, 0]


def test_partial_dependence_draws_the_chosen_class(inspections, ax):
    table = inspections["classes"].partial
    (line,) = rb.plots.partial_dependence(inspections["classes"], target="control", ax=ax).lines
    np.testing.assert_array_equal(line.get_xydata(), table.loc[table["target"] == "control", ["value", "effect"]])


def test_a_mislabelled_sample_is_named_and_ringed(mislabelled):
    result = rb.rank_pathways(*mislabelled, ntree=100, top=1, **SMALL)
    flagged = set(result.outliers["sample"])
    assert "s0" in flagged
    assert names(rb.plots.outliers(result, ax=Figure().add_subplot())) == flagged
    assert points(rb.plots.predictions(result, ax=Figure().add_subplot()), "^")[:, 1].min() < 0.1
    ax = rb.plots.mds(result, ax=Figure().add_subplot())
    assert names(ax) == flagged
    np.testing.assert_array_equal(ax.lines[-1].get_xydata(), result.predictions[["mds1", "mds2"]].head(1))


def test_kaplan_meier_curves_equal_those_of_statsmodels(rankings, ax):
    result = rankings["survival"]
    table = result.predictions[result.predictions["pathway"] == result.pathways["pathway"][0]]
    high = table[table["risk"] > table["risk"].median()]
    expected = SurvfuncRight(high["time"], high["event"])
    drawn = dict(rb.plots.kaplan_meier(result, ax=ax).lines[0].get_xydata())
    np.testing.assert_allclose([drawn[time] for time in expected.surv_times], expected.surv_prob, atol=1e-12)
    assert key(ax) == ["high risk (30)", "low risk (30)"]


def test_a_hunt_s_curves_part_for_a_true_pathway_and_not_for_noise(hunt, planted):
    def gap(result, pathway):
        high, low = rb.plots.kaplan_meier(result, pathway, ax=Figure().add_subplot()).lines[::2]
        return low.get_ydata().mean() - high.get_ydata().mean()

    assert gap(hunt, "PLANTED_1") > 0.05
    # So many genes would part the samples widely, if their weights were learnt from the same samples.
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 300)), planted.expression.index).add_prefix("N")
    study = replace(hunt.study, expression=noise, gene_sets={"NOISE": tuple(noise)})
    assert gap(replace(hunt, study=study), "NOISE") < 0.05


def test_kaplan_meier_keeps_the_censored_at_risk_at_a_tied_time():
    times, surviving = descriptive.kaplan_meier(np.array([2.0, 1, 2, 2, 5]), np.array([1, 0, 0, 1, 1]))
    assert (times.tolist(), surviving.tolist()) == ([1, 2, 5], [1, 0.5, 0])


@pytest.mark.parametrize(("below", "entry"), [(0.1, "threshold"), (50, "threshold −50")])
def test_depths_show_the_genes_and_a_threshold_within_reach(hunt, planted, ax, below, entry):
    forests = hunt.forests.assign(paper_threshold=hunt.forests["mean_depth"] - below)
    rb.plots.depths(replace(hunt, forests=forests), "PLANTED_2", ax=ax)
    expected = hunt.genes.set_index("gene").loc[planted.gene_sets["PLANTED_2"], "centred_depth"]
    assert list(points(ax)[:, 0]) == sorted(expected)
    assert key(ax)[-1] == entry
    assert ax.get_xlim()[0] > -5


def test_two_cohorts_names_the_genes_in_the_best_quartile_of_both(hunt, planted, ax):
    other = small_hunt(planted.expression.drop(columns="G1"), planted.measurement, planted.gene_sets, seed=2)
    depths = [result.genes.set_index("gene")["centred_depth"] for result in (hunt, other)]
    best = [set(depth.index[depth <= depth.quantile(0.25)]) for depth in depths]
    expected = best[0] & best[1] & set(planted.gene_sets["PLANTED_1"])
    rb.plots.two_cohorts(hunt, other, "PLANTED_1", ax=ax)
    assert names(ax) == expected != set()
    assert len(points(ax)) + len(points(ax, "D")) == 5


def test_crowded_names_do_not_overlap(hunt, ax):
    crowded = replace(hunt, genes=hunt.genes.assign(centred_depth=[-1.0] * 24 + [0.0] * 24))
    crowded = replace(crowded, study=replace(hunt.study, gene_sets={"ALL": tuple(hunt.genes["gene"][12:])}))
    rb.plots.two_cohorts(crowded, crowded, "ALL", ax=ax).figure.draw_without_rendering()
    assert len(ax.texts) == 12
    assert not any(
        a.overlaps(b) for a, b in itertools.combinations([Text.get_window_extent(t).padded(-1) for t in ax.texts], 2)
    )


def test_network_shows_only_shared_genes(overlapping, rankings, ax):
    counts = pd.Series("; ".join(overlapping.pathways["top_genes"][:3]).split("; ")).value_counts()
    assert names(rb.plots.network(overlapping, ax=ax)) == set(counts.index[counts > 1]) != set()
    disjoint = rb.plots.network(rankings["classes"], ax=Figure().add_subplot())
    assert names(disjoint) == {"No gene leads in two of the top pathways"}


def test_awkward_names_are_saved_as_text_in_every_format(awkward):
    ranking, inspection, hunt = awkward
    calls = [
        (rb.plots.ranking, ranking),
        (rb.plots.network, ranking),
        (rb.plots.error_curves, ranking),
        (rb.plots.mds, ranking, AWKWARD[3]),
        (rb.plots.expression, inspection),
        (rb.plots.partial_dependence, inspection),
        (rb.plots.two_cohorts, hunt, hunt, AWKWARD[0]),
    ]
    for plot, *arguments in calls:
        ax = plot(*arguments)
        for form, start in {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}.items():
            ax.figure.savefig(out := io.BytesIO(), format=form, dpi=40)
            assert out.getvalue().startswith(start)
        pyplot.close(ax.figure)
    assert key(rb.plots.mds(ranking, ax=Figure().add_subplot()))[:2] == ["<i>細胞", "_$a^{$"]
    assert set(AWKWARD[::2][:2]) < set(rows(rb.plots.ranking(ranking, ax=Figure().add_subplot())))


def test_long_names_keep_both_ends():
    assert label("KEGG_GLYCOSAMINOGLYCAN_BIOSYNTHESIS_HEPARAN_SULFATE", lines=2) == (
        "KEGG_GLYCOSAMINOGLYCAN_BIOSYNTHESIS_\nHEPARAN_SULFATE"
    )
    assert label("START" + "x" * 500 + "END", 10) == "START…xEND"


def test_a_plot_of_what_a_result_lacks_says_what_to_do(rankings, hunt):
    ranking = rankings["classes"]
    for call, advice in [
        (lambda: rb.plots.importance(ranking, ranking.pathways["pathway"].iloc[-1]), r"result\.inspect\("),
        (lambda: rb.plots.mds(ranking, "PLANTED1"), "PLANTED_1"),
        (lambda: rb.plots.proximity(ranking), "needs an inspection"),
        (lambda: rb.plots.depths(ranking), "needs a hunt"),
        (lambda: rb.plots.mds(hunt), "needs a ranking"),
        (lambda: rb.plots.qq(replace(ranking, pathways=ranking.pathways.drop(columns="pval"))), "turned off"),
        (lambda: rb.plots.kaplan_meier(ranking), "survival"),
        (lambda: rb.plots.importance(ranking, measure="gini"), "mean_decrease_gini"),
        (lambda: rb.plots.ranking(ranking, top=0), "top"),
    ]:
        with pytest.raises(rb.InputError, match=advice):
            call()
    assert not pyplot.get_fignums()


def test_the_plots_of_find_show_its_scores_and_both_pvalues(every_kind):
    result = every_kind["find"]
    ax = rb.plots.scores(result, top=5, ax=Figure().add_subplot())
    assert sorted(points(ax)[:, 0]) == sorted(result.pathways["score"][:5])
    assert rows(ax) == list(result.pathways["pathway"][:5])
    assert key(ax)[0] == "passes both"
    drawn = points(rb.plots.two_tests(result, ax=Figure().add_subplot()))
    np.testing.assert_allclose(np.sort(10**-drawn, axis=0), np.sort(result.pathways[["pval", "specific_pval"]], axis=0))
