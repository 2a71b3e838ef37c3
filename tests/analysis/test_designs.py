"""Read counts, subjects and covariates. The long studies of their level and power are in validation/designs.py."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rfbridge as rb
from rfbridge.analyses import ANALYSES
from rfbridge.stats.outcomes import Classes, Measurement
from rfbridge.stats.sampler import RSampler
from rfbridge.study.counts import are_counts
from rfbridge.study.covariates import is_batch_heading, subject_design
from rfbridge.study.design import Design, codes_of
from tests.runs.test_folder import contents

GENES = [f"G{number}" for number in range(200)]
SETS = {f"S{number}": GENES[8 * number : 8 * number + 8] for number in range(12)}
HUNT = {"ntree": 15, "replicates": 30, "null_draws": 400}


def frame(values):
    return pd.DataFrame(values, [f"s{row}" for row in range(len(values))], GENES)


def counts(random, depth):
    return frame(
        random.poisson(np.outer(depth, np.exp(random.normal(4, 2, 200))) * random.gamma(10, 0.1, (len(depth), 200)))
    )


def repeated(kind="classes", sizes=(2, 3, 2, 1) * 6, seed=0):
    """Near copies of each subject, and an outcome of the subject's that the genes know nothing of."""
    random, subject = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    x = frame(random.normal(size=(len(sizes), 200))[subject] + 0.2 * random.normal(size=(len(subject), 200)))
    table = {
        "patient": subject,
        "y": subject % 2 if kind == "classes" else random.exponential(size=len(sizes))[subject],
    }
    table = pd.DataFrame(table | {"event": subject % 5 > 0, "age": random.normal(60, 9, len(sizes))[subject]}, x.index)
    return (x, rb.Survival("y", "event") if kind == "survival" else "y", SETS), table


def test_size_factors_equal_those_that_deseq2_publishes_for_airway(data):
    table = pd.read_csv(data / "airway/expression.tsv.gz", sep="\t", index_col=0).T
    study = rb.build_study(table, None, {"S": list(table.columns[:9])})
    published = [1.0236476, 0.8961667, 1.1794861, 0.6700538, 1.1776714, 1.3990365, 0.9207787, 0.9445141]
    np.testing.assert_allclose(study.preprocessing.normalization.size_factors(table), published, atol=1e-7)


def test_a_small_panel_whose_depth_goes_with_the_outcome_stops_to_ask():
    classes = np.arange(24) % 2
    inputs = counts(np.random.default_rng(1), 1 + 2 * classes).iloc[:, :90], classes, SETS
    with pytest.raises(rb.InputError, match="sequencing depth"):
        rb.rank_pathways(*inputs, ntree=5)
    assert rb.build_study(*inputs, normalize="counts").preprocessing.normalization


def test_clinical_headings_are_not_taken_for_batches():
    batches = ["batch", "Plate ID", "seq_run", "study", "Center", "scan date", "lane:ch1", "tissue_source_site"]
    clinical = ["RUNX1_mutation", "platelets", "platelet_high", "study_arm", "Study.Group", "KIT", "centrosome"]
    assert [name for name in batches + clinical if is_batch_heading(name)] == batches


def test_the_smallest_p_is_the_same_in_any_units():
    values = np.random.default_rng(1).normal(size=9)
    floors = [Design(9).smallest_p(Measurement("y", values * unit)) for unit in (1, 1e-15, 1e15)]
    assert floors == pytest.approx([1 / 362_880] * 3)


def test_counts_are_told_from_what_is_normalised_already():
    random = np.random.default_rng(1)
    raw = counts(random, random.uniform(0.5, 2, 20)).to_numpy(float)
    estimated = raw + random.random(raw.shape) * (raw > 5) * (random.random(200) < 0.6)
    intensities = np.exp(random.normal(6, 1, 200) + 0.3 * random.normal(size=(20, 200))).round()
    per_million = raw / raw.sum(axis=1, keepdims=True) * 1e6
    assert [are_counts(one) for one in (raw, estimated, raw[:, raw.min(axis=0) > 9])] == [True] * 3
    assert not any(map(are_counts, (intensities, per_million, per_million.round(), np.log2(raw + 1), raw - 5)))


def test_counts_are_normalised_by_default_and_again_for_other_samples():
    table = counts(np.random.default_rng(2), np.tile([1, 1, 3, 3], 5))
    study = rb.build_study(table, ["a", "b"] * 10, SETS)
    assert np.ptp(study.expression.mean(axis=1)) < 0.3
    assert set(study.skipped["reason"]) == {"too few reads"}
    pd.testing.assert_frame_equal(study.preprocess(table), study.expression)
    assert rb.build_study(table, ["a", "b"] * 10, SETS, normalize="none").expression.equals(table.astype(float))


def test_depth_that_goes_with_the_outcome_is_no_finding():
    table, labels = counts(np.random.default_rng(3), np.tile([0.2, 2], 20)), ["a", "b"] * 20
    options = {"ntree": 60, "top": 0, "test": "fast"}
    assert rb.rank_pathways(table, labels, SETS, normalize="none", **options).pathways["padj"].max() < 0.05
    ranking = rb.rank_pathways(table, labels, SETS, **options)
    assert ranking.verdict.startswith("No pathway passes")
    assert ranking.study.preprocessing.normalization.thinned_to


@pytest.mark.parametrize("kind", ["classes", "regression", "survival"])
def test_no_tree_predicts_a_subject_that_it_saw(kind):
    inputs, table = repeated(kind)
    naive, held_out = (
        rb.rank_pathways(*inputs, samples=table, subject=subject, ntree=150, top=0, test="fast", nodesize=1).pathways
        for subject in ("none", "patient")
    )
    assert (naive["pval"] < 0.05).mean() > 0.8
    assert (held_out["pval"] < 0.05).mean() < 0.2
    assert held_out["var_explained"].mean() < 0 if kind == "regression" else held_out["oob_error"].mean() > 0.42


def test_pairs_gain_power_from_being_pairs():
    random, subject, label = np.random.default_rng(4), np.repeat(np.arange(12), 2), np.tile([0, 1], 12)
    x = frame(4 * random.normal(size=(12, 200))[subject] + random.normal(size=(24, 200)))
    x.iloc[:, :8] += 1.5 * label[:, None]
    table = pd.DataFrame({"pair": subject, "y": label}, x.index)
    unpaired, paired = (rb.build_study(x, "y", SETS, samples=table, subject=name) for name in ("none", "pair"))
    assert rb.rank_pathways(unpaired, ntree=150, top=1).verdict.startswith("No pathway")
    assert rb.rank_pathways(paired, ntree=150, top=1).verdict.endswith(": S0.")
    assert [(rb.enrich_pathways(one, method="t-test").genes["padj"] < 0.05).any() for one in (unpaired, paired)] == [
        False,
        True,
    ]
    few = rb.rank_pathways(x[:8], "y", SETS, samples=table, subject="pair", ntree=30, top=1)
    assert few.verdict.startswith("This study has too few samples")


@pytest.mark.parametrize("kind", ["classes", "regression"])
def test_adjusting_leaves_only_what_the_covariate_does_not_explain(kind):
    random = np.random.default_rng(5)
    batch, own = np.repeat([0, 1], 30), random.normal(size=60)
    x, score = frame(random.normal(size=(60, 200)) + 2 * batch[:, None]), 1.7 * batch + own
    x.iloc[:, :8] += own[:, None]
    table = pd.DataFrame({"batch": batch, "y": score > np.median(score) if kind == "classes" else score}, x.index)
    with pytest.raises(rb.InputError, match="adjust='batch'"):
        rb.rank_pathways(x, "y", SETS, samples=table)
    naive, adjusted = (
        rb.rank_pathways(x, "y", SETS, samples=table, adjust=name, ntree=100, top=1) for name in ("none", "batch")
    )
    assert (naive.pathways["padj"] < 0.05).sum() > 8
    assert adjusted.verdict.endswith(": S0.")
    assert adjusted.pathways["partial_r"].is_monotonic_decreasing
    assert "covariates alone" in " ".join(adjusted.findings())


def test_what_would_mislead_stops_a_run_before_r_starts(monkeypatch):
    monkeypatch.setenv("RFBRIDGE_ENGINE", "/no/such/python")
    inputs, table = repeated()
    with pytest.raises(rb.InputError, match=r"come from 24 subjects.*subject='patient'"):
        rb.hunt_pathways(*inputs, samples=table)
    with pytest.raises(rb.InputError, match="near copies"):
        rb.enrich_pathways(*inputs, samples=table[["y"]], method="fisher")
    for column, message in [
        (table["y"], "determined by 'z'"),
        (table["y"] + table["age"] / 1000, "determined by 'z'"),
        ("p" + table["patient"].astype(str), "as subject instead"),
        (1, "one value"),
    ]:
        with pytest.raises(rb.InputError, match=message):
            rb.build_study(*inputs, samples=table.assign(z=column), adjust="z")


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 1), st.integers(0, 1)), min_size=8, max_size=20),
    st.sampled_from(["between", "within", "both"]),
)
def test_draws_keep_subjects_together_and_outcomes_in_their_strata(rows, comparison):
    subjects, strata, _ = map(codes_of, zip(*rows, strict=True))
    strata = strata if comparison == "within" else strata[np.unique(subjects, return_index=True)[1]][subjects]
    design = Design(len(rows), subjects, comparison, strata=strata)
    for order in design.shuffles(1).between(0, 5):
        assert (strata[order] == strata).all()
        assert len(set(zip(subjects, subjects[order], strict=True))) == len(set(subjects[order])) == subjects.max() + 1
        assert comparison == "between" or sorted(order) == list(range(len(rows)))
        assert comparison != "within" or (subjects[order] == subjects).all()
    trained = np.isin(np.arange(len(rows)), design.training_set(RSampler(1)))
    for by_sample in (
        trained,
        *design.folds(1, strata, 2, 2).T,
        *design.bootstraps(1, 2).T,
        *design.random_bootstraps(1, 2).T,
    ):
        assert pd.Series(by_sample).groupby(subjects).nunique().max() == 1


def test_the_smallest_p_value_counts_the_shuffles_that_differ():
    pairs, labels = np.repeat(np.arange(6), 2), Classes("y", np.tile([0, 1], 6), ("a", "b"))
    assert subject_design("pair", pairs, labels).smallest_p(labels) == pytest.approx(2 / 2**6)
    labels = Classes("y", np.repeat([0, 1], [4, 8]), ("a", "b"))
    assert subject_design("patient", pairs, labels).smallest_p(labels) == pytest.approx(1 / 15)


@pytest.mark.parametrize(
    ("analysis", "kind", "options"),
    [
        ("rank", "classes", {"balance": True, "cutoff": [0.4, 0.6]}),
        ("rank", "regression", {}),
        ("rank", "survival", {}),
        ("hunt", "survival", HUNT),
        *(("find", kind, {"ntree": 12, "top": 2, "null_draws": 100}) for kind in ("classes", "regression", "survival")),
        ("compare", "classes", {"classifiers": ["forest", "lda"], "pathways": "S1", "bootstraps": 3, "ntree": 9}),
    ],
)
def test_a_design_is_saved_whole_and_replays_in_plain_r(analysis, kind, options, tmp_path, rscript):
    inputs, table = repeated(kind)
    study = rb.build_study(*inputs, samples=table, subject="patient", adjust="age")
    run = getattr(rb, ANALYSES[analysis].function)
    result = run(study, **options | ({"ntree": 160, "top": 2, "test": "none"} if analysis == "rank" else {}))
    path = result.save(tmp_path / "run")
    assert "Whole subjects were held out" in (path / "report.html").read_text(encoding="utf-8")
    assert contents(rb.load(path).save(tmp_path / "again")) == contents(path)
    rscript(path / "replay.R", tmp_path)
    for file in tmp_path.glob("replay_*.tsv"):
        theirs, ours = (
            pd.read_csv(one, sep="\t", float_precision="round_trip") for one in (file, path / file.name[7:])
        )
        keys, shared = (
            list(ours.filter(["pathway", "classifier", "gene", "replicate"])),
            theirs.columns.intersection(ours.columns),
        )
        theirs, ours = (one[shared].sort_values(keys, ignore_index=True) for one in (theirs, ours))
        exact = list(
            ours.filter(regex="oob_error|mse$|var_explained|gini|purity|importance|test_error").columns.drop(
                "inc_mse", errors="ignore"
            )
        )
        pd.testing.assert_frame_equal(theirs[exact], ours[exact], check_exact=True)
        pd.testing.assert_frame_equal(theirs, ours, check_dtype=False, rtol=1e-12, atol=1e-12)
    if analysis in ("rank", "find"):
        inside = rb.inspect_pathway(path, result.pathways["pathway"][0], partial=1)
        pd.testing.assert_frame_equal(inside.genes, result.genes[:8], rtol=1e-12)
        assert inside.partial["effect"].notna().all()


@pytest.mark.parametrize("method", ["t-test", "fisher", "gsea", "maxmean"])
def test_every_enrichment_test_allows_for_subjects(method):
    inputs, table = repeated()
    tested = rb.enrich_pathways(*inputs, samples=table, subject="patient", method=method, permutations=100)
    assert (tested.genes["pval"] < 0.05).mean() < 0.1
    assert (tested.pathways["pval"] < 0.05).mean() < 0.2


def test_check_shows_the_data_and_then_stops(cli, tmp_path):
    (x, _, _), table = repeated()
    x.T.to_csv(tmp_path / "x.csv")
    table.to_csv(tmp_path / "s.csv")
    (tmp_path / "a.gmt").write_text("S\tna\tG1\tG2")
    flags = ["rank", "--data", "x.csv", "--samples", "s.csv", "--gmt", "a.gmt", "--outcome", "y", "--check"]
    done = cli(*flags, cwd=tmp_path)
    assert (done.returncode, "principal components" in done.stdout, "--subject 'patient'" in done.stderr) == (
        2,
        True,
        True,
    )
    assert cli(*flags, "--subject", "patient", "--adjust", "age", cwd=tmp_path).returncode == 0


def test_a_hunt_of_few_pairs_finds_a_set_that_parts_them_almost_wholly():
    random, label = np.random.default_rng(6), np.arange(24) % 2
    x = frame(random.normal(size=(24, 200)) + 5 * np.outer(label, np.arange(200) < 8))
    samples = pd.DataFrame({"y": label, "patient": np.arange(24) // 2}, x.index)
    hunt = rb.hunt_pathways(x, "y", SETS, samples=samples, subject="patient", **HUNT | {"null_draws": 2000})
    assert hunt.pathways.set_index("pathway").loc["S0", "padj"] < 0.02
