from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rfbridge as rb
from rfbridge.forests.random_forest import RandomForestBackend


@pytest.fixture
def rank(planted):
    def run(outcome=planted.classes, expression=planted.expression, gene_sets=planted.gene_sets, **options):
        return rb.rank_pathways(expression, outcome, gene_sets, **{"ntree": 60, "top": 0} | options)

    return run


@pytest.mark.parametrize(
    ("kind", "columns"),
    [
        ("classes", ["oob_error", "balanced_error", "brier", "error_case", "error_control"]),
        ("regression", ["var_explained", "mse"]),
        ("survival", ["oob_error"]),
    ],
)
def test_a_planted_pathway_leads_and_the_top_is_looked_into(rank, planted, outcomes, kind, columns):
    ranking = rank(outcomes[kind], ntree=150, top=2)
    assert list(ranking.pathways) == [
        "pathway",
        "size",
        "ntree",
        *columns,
        "pval",
        "padj",
        "top_genes",
        "group",
        "direction",
        "low",
        "high",
    ]
    assert ranking.pathways["padj"][0] < 0.05
    assert (ranking.pathways["low"] < ranking.pathways[columns[0]]).head(2).all()
    assert (ranking.pathways["high"] > ranking.pathways[columns[0]]).head(2).all()
    best = ranking.pathways.iloc[0]
    assert best["pathway"] in planted.planted
    assert list(ranking.genes["pathway"].unique()) == list(ranking.pathways["pathway"][:2])
    assert best["top_genes"].split("; ")[0] == ranking.genes["gene"][0]
    assert (ranking.pathways["top_genes"][2:] == "").all()
    assert ranking.curves.groupby("pathway")["trees"].max().eq(150).all()


def test_ties_go_by_brier_and_then_by_name(rank, planted):
    table = rank(gene_sets=planted.gene_sets | {"A twin": planted.gene_sets["PLANTED_1"]}).pathways
    keys = list(zip(table["oob_error"], table["brier"], table["pathway"], strict=True))
    assert keys == sorted(keys)
    assert list(table["pathway"]).index("A twin") + 1 == list(table["pathway"]).index("PLANTED_1")


def test_very_unequal_classes_are_ranked_by_brier(rank, planted):
    rare = (planted.measurement.rank() > 50).map({True: "rare", False: "common"})
    ranking = rank(rare)
    assert ranking.pathways["brier"].is_monotonic_increasing
    assert "Brier score (brier) orders the rows" in " ".join(ranking.findings())
    assert rank(rare, rank_by="oob_error").pathways["oob_error"].is_monotonic_increasing
    assert rank(rare, balance=True).pathways["error_rare"].mean() < ranking.pathways["error_rare"].mean()


@pytest.mark.parametrize("kind", ["classes", "regression"])
def test_screening_keeps_the_top_and_each_row_is_exact_at_its_ntree(rank, outcomes, kind, monkeypatch):
    monkeypatch.setattr(RandomForestBackend, "default_ntree", 3000)
    screened = (
        rank(outcomes[kind], ntree=None, top=2, importance_ntree=10, test="none")
        .pathways.loc[:, :"top_genes"]
        .iloc[:, :-1]
    )
    explicit = {ntree: rank(outcomes[kind], ntree=ntree).pathways[screened.columns] for ntree in (1000, 3000)}
    assert set(screened["ntree"]) == {1000, 3000}
    pd.testing.assert_frame_equal(screened[:2], explicit[3000][:2], check_exact=True)
    assert len(screened.merge(pd.concat(explicit.values()))) == len(screened)


@pytest.mark.parametrize("kind", ["classes", "regression", "survival"])
def test_permutations_stop_early_for_noise(rank, outcomes, kind):
    table = rank(outcomes[kind], permutations=99, permutation_ntree=40).pathways
    assert table["pval"][0] <= 0.05
    assert table["permutations"][0] == 99
    stopped = table[table["permutations"] < 99]
    assert len(stopped) > 0
    assert stopped["pval"].equals(10 / stopped["permutations"])
    assert (table["padj"] >= table["pval"]).all()


def test_the_permutation_p_value_equals_a_plain_r_loop(rank, planted, rscript, tmp_path):
    genes = planted.gene_sets["NOISE_2"]
    planted.expression[genes].round(2).join(planted.classes).to_csv(tmp_path / "d.csv", index=False)
    (tmp_path / "loop.R").write_text("""
        d <- read.csv("d.csv"); x <- as.matrix(d[1:6]); y <- factor(d$status)
        error <- function(y) { set.seed(5); randomForest::randomForest(x, y, ntree = 30)$err.rate[30, 1] }
        set.seed(5); orders <- replicate(200, sample.int(60))
        cat(which(cumsum(apply(orders, 2, function(o) error(y[o])) <= error(y)) == 10)[1])
    """)
    stop = int(rscript("loop.R", cwd=tmp_path))
    row = rank(
        expression=planted.expression.round(2), gene_sets={"S": genes}, seed=5, ntree=30, permutations=200
    ).pathways
    assert (row["permutations"][0], row["pval"][0]) == (stop, 10 / stop)


def test_the_floor_is_stated_and_only_leading_sets_go_further(rank, planted):
    first = rank(planted.measurement, permutations=30, ntree=40)
    assert "no p-value can be below 0.032" in " ".join(first.findings())
    further = rank(planted.measurement, permutations=30, ntree=40, leading_permutations=400).pathways
    assert (further["permutations"][0], further["pval"][0]) == (400, 1 / 401)
    plain = first.pathways["pval"] > 5 / 31
    assert plain.any()
    assert further["pval"][plain].equals(first.pathways["pval"][plain])


def test_noise_is_said_not_to_beat_chance(rank, planted):
    noise = {name: genes for name, genes in planted.gene_sets.items() if name not in planted.planted}
    assert rank(gene_sets=noise, top=1).findings()[0].startswith("No pathway")
    assert rank(gene_sets=noise, permutations=40).findings()[0].startswith("No pathway")


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("classes", {"mtyr": 2}, "Did you mean 'mtry'"),
        ("classes", {"nsplit": 2}, "not an option here"),
        ("classes", {"nodesize": 60}, "Lower nodesize"),
        ("classes", {"maxnodes": 1}, "maxnodes must be"),
        ("classes", {"sampsize": 1}, "at least 2"),
        ("classes", {"sampsize": [31, 5]}, "at most"),
        ("classes", {"sampsize": 60, "replace": False}, "never out of bag"),
        ("classes", {"classwt": {"case": 1}}, "no value for class 'control'"),
        ("classes", {"cutoff": [0.9, 0.9]}, "add up"),
        ("classes", {"seed": 0}, "from 1 to 714024"),
        ("classes", {"seed": 714025}, "from 1 to 714024"),
        ("classes", {"ntree": 2.5}, "whole number"),
        ("classes", {"remove_outliers": True, "top": 5, "permutations": 9}, "p-values would be too small"),
        ("regression", {"balance": True}, "only for classes"),
        ("regression", {"rank_by": "brier"}, "var_explained"),
        ("survival", {"nodesize": 60}, "Lower nodesize"),
        ("survival", {"nodesize": 45}, "no tree made a split"),
        ("survival", {"splitrule": "gini"}, "for this outcome"),
    ],
)
def test_what_would_hang_r_or_mean_nothing_is_refused(rank, outcomes, kind, options, message):
    with pytest.raises(rb.InputError, match=message):
        rank(outcomes[kind], **options)


def test_a_constant_set_never_reaches_r(rank, planted):
    ranking = rank(
        expression=planted.expression.assign(A=0.0, B=1.0), gene_sets=planted.gene_sets | {"flat": ["A", "B"]}
    )
    assert "flat" not in set(ranking.pathways["pathway"])
    with pytest.raises(rb.InputError, match="was left out"):
        ranking.inspect("flat")


def test_a_warning_from_r_comes_once(rank):
    with pytest.warns(rb.RWarning, match="invalid mtry") as caught:
        ranking = rank(mtry=50)
    assert len(caught) == 1
    assert "invalid mtry" in ranking.findings()[-1]


@pytest.fixture(scope="module")
def mislabelled():
    random = np.random.default_rng(0)
    labels = pd.Series(["a"] * 20 + ["b"] * 20, [f"s{i}" for i in range(40)])
    values = random.normal(size=(40, 12)) + 5 * (labels == "b").to_numpy()[:, None]
    labels["s3"] = "b"
    sets = {f"S{i}": [f"g{j}" for j in range(4 * i, 4 * i + 4)] for i in range(3)}
    return rb.build_study(pd.DataFrame(values, labels.index).add_prefix("g"), labels, sets)


def test_a_mislabelled_sample_is_flagged_and_can_be_removed(mislabelled):
    first = rb.rank_pathways(mislabelled, ntree=300)
    assert list(first.outliers.query("n_pathways > 1")["sample"]) == ["s3"] * 3
    inside = first.inspect("S0", partial=1)
    assert list(inside.misclassified["sample"]) == ["s3"]
    assert inside.confusion.loc["b", "a"] == 1
    second = rb.rank_pathways(mislabelled, ntree=300, remove_outliers=True)
    pd.testing.assert_frame_equal(second.pathways_before_removal, first.pathways)
    alone = rb.rank_pathways(mislabelled.without_samples(["s3"], ""), ntree=300, test="none").pathways
    pd.testing.assert_frame_equal(second.pathways.drop(columns=["pval", "padj"]), alone)
    assert sorted(second.pathways["pval"]) == sorted(first.pathways["pval"])  # the removal saw the outcome
    assert list(second.skipped["name"]) == ["s3"]
    assert "optimistic" in " ".join(second.findings())


def test_an_inspection_agrees_with_its_row(rank):
    ranking = rank(top=8, balance=True, mtry=3)
    name = ranking.pathways["pathway"][4]
    inside = ranking.inspect(name, partial=0)
    pd.testing.assert_frame_equal(
        inside.pathways, ranking.pathways[4:5][inside.pathways.columns].reset_index(drop=True), check_exact=True
    )
    pd.testing.assert_frame_equal(inside.genes, ranking.genes.query("pathway == @name").reset_index(drop=True))
    assert len(inside.misclassified) / 60 == inside.pathways["oob_error"][0]
    with pytest.raises(rb.InputError, match="Did you mean 'PLANTED_1'"):
        ranking.inspect("planted_1")


def test_a_notebook_shows_names_as_text(rank):
    ranking = rank()
    page = replace(ranking, pathways=ranking.pathways.assign(pathway="<b>x"), notes=("<i>",))._repr_html_()
    assert "&lt;b&gt;x" in page
    assert "<i>" not in page


def test_many_samples_leave_proximity_to_an_inspection(rank, monkeypatch, tmp_path):
    monkeypatch.setattr("rfbridge.analyses.explaining.PROXIMITY_SAMPLES", 59)
    ranking = rank(top=2, outdir=tmp_path)
    assert ranking.predictions["outlier"].isna().all()
    assert "left to `inspect`" in ranking.findings()[-1]
    inside = ranking.inspect(ranking.pathways["pathway"][0], partial=0)
    assert inside.predictions["outlier"].notna().all()
    assert inside.genes.equals(ranking.genes[:6])


def test_survival_partial_dependence_is_the_forests_own_prediction_with_tied_times(planted):
    times = rb.Survival(np.ceil(planted.survival.time / 10), planted.survival.event)
    ranking = rb.rank_pathways(planted.expression, times, planted.gene_sets, ntree=15, top=0)
    curve, model = ranking.inspect("PLANTED_1", partial=1).partial.iloc[::10], ranking.model("PLANTED_1")
    genes = planted.expression[model.feature_names_in_]
    expected = [model.predict(genes.assign(**{row.gene: row.value})).mean() for row in curve.itertuples()]
    np.testing.assert_allclose(curve["effect"], expected, rtol=1e-12)
