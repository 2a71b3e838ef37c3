"""A run's forests in a second cohort. The studies on real data are in validation/second_cohort.py."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import rfbridge as rb
from tests.runs.test_folder import contents

KINDS = ("classes", "regression", "survival")
FIXTURES = Path(__file__).parents[1] / "fixtures"
SMALL = {"ntree": 60, "top": 0, "jobs": 1}
PLANTED = ["PLANTED_1", "PLANTED_2"]
SCORES = {"classes": "votes_control", "regression": "predicted", "survival": "risk"}


def outcome_of(data, kind):
    return {"classes": data.classes, "regression": data.measurement, "survival": data.survival}[kind]


def validate(run, expression, outcome=None, **options):
    return rb.validate_pathways(
        run, expression, outcome, **{"pathways": PLANTED, "random_sets": 0, "jobs": 1} | options
    )


def scores(validation, pathway="PLANTED_1"):
    table = validation.predictions
    return table.loc[table["pathway"] == pathway, SCORES[validation.first.y.kind]].to_numpy()


def assert_model_agrees(run, validation):
    model, x = run.model("PLANTED_1"), validation.study.expression[list(run.study.gene_sets["PLANTED_1"])]
    predicted = model.predict_proba(x)[:, 1] if run.study.y.kind == "classes" else model.predict(x)
    np.testing.assert_array_equal(predicted, scores(validation))
    return model


def assert_replays(folder, rscript):
    rscript(folder / "replay.R")
    ours, theirs = (
        pd.read_csv(folder / name, sep="\t", float_precision="round_trip")
        for name in ("predictions.tsv", "replay_predictions.tsv")
    )
    assert len(theirs.columns) > 2
    pd.testing.assert_frame_equal(theirs, ours[theirs.columns], check_exact=True)


def as_counts(expression, depth=1.0):
    expected = 2 ** expression.to_numpy() * np.reshape(depth, (-1, 1))
    return pd.DataFrame(np.random.default_rng(0).poisson(expected), expression.index, expression.columns)


@pytest.fixture(scope="module")
def first():
    return rb.simulate_planted(1, n_samples=100, n_sets=8, set_size=6)


@pytest.fixture(scope="module")
def second():
    """Other samples, under the same names as those of `first`."""
    return rb.simulate_planted(2, n_samples=110, n_sets=8, set_size=6)


@pytest.fixture(scope="module")
def runs(first):
    return {
        kind: rb.rank_pathways(first.expression, outcome_of(first, kind), first.gene_sets, **SMALL) for kind in KINDS
    }


@pytest.mark.parametrize("kind", KINDS)
def test_planted_pathways_hold_in_the_runs_own_forests(kind, runs, second, rscript, tmp_path):
    run, outcome = runs[kind], outcome_of(second, kind)
    found = validate(run, second.expression, outcome, pathways=None, random_sets=2, outdir=tmp_path, report=False)
    table = found.pathways.set_index("pathway")
    assert list(table.index) == list(run.pathways["pathway"])
    assert list(table)[:8] == ["size", "genes_found", "metric", "value", "low", "high", "pval", "padj"]
    assert sorted(table.index[table["padj"] < 0.01]) == PLANTED
    assert table.eval("low < value < high").all()
    assert (table.loc[PLANTED, "random_as_good"] == 0).all()

    model, score = assert_model_agrees(run, found), scores(found)
    assert (
        model.oob_error_
        == run.pathways.set_index("pathway")["mse" if kind == "regression" else "oob_error"][PLANTED[0]]
    )
    if kind == "survival":
        comparable = (outcome.time.to_numpy()[:, None] < outcome.time.to_numpy()) & (
            outcome.event.to_numpy()[:, None] > 0
        )
        expected = (1 + np.sign(score[:, None] - score)[comparable].mean()) / 2
    else:
        expected = (
            roc_auc_score(outcome == "control", score) if kind == "classes" else stats.pearsonr(outcome, score)[0]
        )
    assert table.loc["PLANTED_1", "value"] == pytest.approx(expected, abs=1e-12)

    loaded = rb.load(tmp_path)
    for name, saved in found.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[name], saved, check_exact=True)
    assert loaded.findings() == found.findings()
    assert loaded.model("PLANTED_1").oob_error_ == model.oob_error_
    assert_replays(tmp_path, rscript)


@pytest.mark.parametrize("kind", KINDS)
def test_a_shuffled_outcome_finds_nothing_and_changes_no_prediction(kind, runs, second, tmp_path):
    order, outcome = np.random.default_rng(0).permutation(110), outcome_of(second, kind)
    if kind == "survival":
        outcome = rb.Survival(outcome.time.to_numpy()[order], outcome.event.to_numpy()[order])
    else:
        outcome = outcome.to_numpy()[order]
    shuffled = validate(runs[kind], second.expression, outcome, pathways=None)
    assert shuffled.verdict.startswith("No pathway passes")
    validate(runs[kind], second.expression, pathways=None, outdir=tmp_path, report=False)
    blind = rb.load(tmp_path)
    assert blind.pathways[["value", "pval"]].isna().all(axis=None)
    assert not {"observed", "misclassified", "time", "event"} & set(blind.predictions)
    pd.testing.assert_frame_equal(blind.predictions, shuffled.predictions[blind.predictions.columns], check_exact=True)


def test_scale_and_order_of_genes_and_classes_change_nothing(runs, second):
    plain = validate(runs["classes"], second.expression, second.classes)
    labels = second.classes.str.upper().astype(pd.CategoricalDtype(["CONTROL", "CASE"]))
    other = validate(runs["classes"], (second.expression**3 * np.arange(1, 49)).iloc[:, ::-1], labels)
    pd.testing.assert_frame_equal(other.pathways, plain.pathways)
    pd.testing.assert_frame_equal(other.predictions, plain.predictions)


def test_counts_are_read_without_the_outcome_even_where_depth_goes_with_it(runs, second):
    counts = as_counts(second.expression, np.where(second.classes == "case", 8, 2)).assign(G1=np.arange(110) % 2)
    found = validate(runs["classes"], counts, second.classes, normalize="counts")
    np.testing.assert_array_equal(scores(found), scores(validate(runs["classes"], counts, normalize="counts")))
    assert found.pathways["genes_found"].tolist() == [5, 6]
    assert (found.pathways["value"] > 0.7).all()
    assert any("depth goes with the new outcome" in note for note in found.study.notes)


def test_absent_genes_get_their_medians_and_a_set_that_lost_most_is_skipped(runs, first, second):
    lacking = second.expression.drop(columns=["G1", "G7", "G8", "G9", "G10"]).assign(G2=5.0)
    found = validate(runs["classes"], lacking, second.classes)
    assert found.pathways[["pathway", "size", "genes_found"]].to_numpy().tolist() == [["PLANTED_1", 6, 4]]
    assert found.skipped.query("kind == 'set'")["name"].tolist() == ["PLANTED_2"]
    assert "absent: 'PLANTED_2'" in found.notes[0]
    absent = found.genes[~found.genes["found"]].set_index("gene")
    assert absent["fill"].to_dict() == first.expression[["G1", "G2"]].median().to_dict()
    assert absent["effect"].isna().all()
    with pytest.raises(rb.InputError, match="lacks over half"):
        validate(runs["classes"], lacking, pathways=["PLANTED_2"])


def test_genes_are_matched_across_probes_and_identifiers(first, second):
    probes = pd.concat([first.expression.add_prefix("a"), first.expression.add_prefix("b") + 1], axis=1)
    chip = {probe: probe[1:] for probe in probes}
    run = rb.rank_pathways(probes, first.classes, first.gene_sets, chip=chip, collapse="all", **SMALL)
    chip = {f"x{gene}": gene for gene in second.expression}
    found = validate(run, second.expression.add_prefix("x"), second.classes, chip=chip)
    assert found.pathways["genes_found"].tolist() == [12, 12]


def test_three_classes_of_which_one_is_absent(first, second):
    def thirds(data):
        return pd.qcut(data.measurement, 3, ["low", "middle", "high"])

    run = rb.rank_pathways(first.expression, thirds(first), first.gene_sets, **SMALL)
    assert (validate(run, second.expression, thirds(second).astype(str)).pathways["padj"] < 0.01).all()
    found = validate(run, second.expression, thirds(second).astype(str).replace("middle", ""))
    assert (found.pathways["value"] > 0.8).all()
    assert "no sample of 'middle'" in found.notes[0]
    assert list(found.predictions.filter(like="votes_")) == ["votes_low", "votes_middle", "votes_high"]


def test_what_does_not_fit_the_run_is_refused(runs, second):
    x = second.expression
    for kind, inputs, options, message in [
        ("classes", (x, second.classes.replace("case", "ill")), {}, "knows only"),
        ("classes", (x, second.survival), {}, "same kind"),
        ("survival", (x, second.classes), {}, "same kind"),
        ("classes", (x.head(3),), {}, "at least 6 samples"),
        ("classes", (x,), {"pathways": ["PLANTED_3"]}, "no pathway"),
        ("classes", (x,), {"min_size": 5}, "do not apply"),
        ("classes", (x.add_prefix("x"),), {}, "chip"),
    ]:
        with pytest.raises(rb.InputError, match=message):
            validate(runs[kind], *inputs, **options)


def test_samples_of_the_first_cohort_are_refused_under_any_name(runs, first, second):
    run, seen = runs["classes"], first.expression.head(2).set_axis(["new A", "new B"])
    for table in (pd.concat([second.expression, seen.round(2)]), 3 * pd.concat([second.expression, seen]) - 5):
        with pytest.raises(rb.InputError, match="held 2 samples of the new one: 'new A'"):
            validate(run, table)
    with pytest.raises(rb.InputError, match="held 100 samples"):
        validate(run, 2**first.expression)
    assert len(scores(validate(run, table, exclude=seen.index))) == 110

    def named(data, pattern):
        return data.expression.set_axis([pattern.format(row) for row in range(len(data.expression))])

    def check(pattern):
        run = rb.rank_pathways(named(first, pattern), first.classes.to_numpy(), first.gene_sets, **SMALL)
        return validate(run, named(second, pattern))

    assert any("taken as different samples" in note for note in check("S{}_L001").study.notes)
    with pytest.raises(rb.InputError, match="held 100 samples"):
        check("GSM7120{:02}")


def twice(data, seed):
    """Each sample measured twice, in two batches; and the sample table."""
    random = np.random.default_rng(seed)
    x = pd.concat([data.expression.add_suffix("a", axis=0), data.expression.add_suffix("b", axis=0) + 2])
    columns = [data.classes, data.measurement, data.survival.time, data.survival.event]
    table = pd.concat([pd.concat(columns, axis=1).rename_axis("patient").reset_index()] * 2).set_axis(x.index)
    return x + 0.1 * random.standard_normal(x.shape), table.assign(batch=np.repeat(["a", "b"], len(x) // 2))


@pytest.mark.parametrize("outcome", ["status", "response", rb.Survival("months", "died")], ids=KINDS)
def test_subjects_and_covariates(outcome, first, second, rscript, tmp_path):
    (x, table), (new, samples), design = twice(first, 1), twice(second, 2), {"subject": "patient", "adjust": "batch"}
    run = rb.rank_pathways(x, outcome, first.gene_sets, samples=table, **design, **SMALL)
    found = validate(run, new, outcome, samples=samples, outdir=tmp_path, report=False, **design)
    assert (found.pathways["padj"] < 0.01).all()
    assert_model_agrees(run, found)
    assert_replays(tmp_path, rscript)
    np.testing.assert_array_equal(scores(found), scores(validate(run, new, samples=samples, adjust="batch")))
    careless = validate(run, new, outcome, samples=samples, subject="none", adjust="batch")
    assert (found.pathways.eval("high - low") > 1.15 * careless.pathways.eval("high - low")).all()
    with pytest.raises(rb.InputError, match="subject"):
        validate(run, new, outcome, samples=samples)
    with pytest.raises(rb.InputError, match="already held"):
        validate(run, x.rename(index="new {}".format), samples=table.rename(index="new {}".format), **design)


def test_pairs_are_centred_as_the_runs_were_whatever_the_new_outcome(runs, first, second):
    def pairs(data):
        count = len(data.classes) // 2
        order = data.classes.sort_values().index
        table = data.classes[order].to_frame().assign(patient=np.tile(np.arange(count), 2))
        return {"expression": data.expression, "samples": table, "subject": "patient"}

    paired = rb.rank_pathways(outcome="status", gene_sets=first.gene_sets, **pairs(first), **SMALL)
    for run in (paired, runs["classes"]):
        found = validate(run, outcome="status", **pairs(second))
        assert (found.pathways["padj"] < 0.01).all()
        np.testing.assert_array_equal(scores(found), scores(validate(run, **pairs(second))))


def test_the_runs_own_options_reach_the_forests(first, second, rscript, tmp_path):
    options = {"balance": True, "mtry": 3, "nodesize": 2, "cutoff": {"control": 0.3, "case": 0.7}, "seed": 9}
    run = rb.rank_pathways(first.expression, first.classes, first.gene_sets, **options, **SMALL)
    validate(run, second.expression, outdir=tmp_path, report=False)
    model = assert_model_agrees(run, rb.load(tmp_path))
    assert model.oob_error_ == run.pathways.set_index("pathway")["oob_error"]["PLANTED_1"]
    assert_replays(tmp_path, rscript)


def test_every_run_with_forests_is_accepted_and_so_is_a_study(runs, first, second):
    run, study = runs["survival"], rb.build_study(second.expression, second.survival, second.gene_sets)
    expected = validate(run, second.expression, second.survival)
    for source in (run.inspect("PLANTED_1", partial=0, importance_ntree=5, jobs=1), expected):
        np.testing.assert_array_equal(scores(validate(source, study, pathways=None)), scores(expected))
    hunt = rb.hunt_pathways(run.study, ntree=10, replicates=12, genes_per_forest=30, null_draws=100, jobs=1)
    assert_model_agrees(hunt, validate(hunt, study))
    found = rb.find_pathways(run.study, ntree=20, top=0, null_draws=100, jobs=1)
    model = assert_model_agrees(found, validate(found, study))
    assert model.oob_error_ == found.pathways.set_index("pathway")["oob_error"]["PLANTED_1"]
    with pytest.raises(rb.InputError, match="made by `enrich`"):
        validate(rb.enrich_pathways(run.study, method="random-set"), study)


@pytest.mark.parametrize("version", ["run-v1", "run-v2"])
@pytest.mark.parametrize("name", ["rank", "hunt", "inspect"])
def test_runs_of_every_released_version_are_accepted(version, name, tmp_path):
    run = rb.load(FIXTURES / version / name)
    old = run.study.expression
    new = pd.DataFrame(np.random.default_rng(0).normal(size=(12, old.shape[1])), columns=old.columns)
    validate(FIXTURES / version / name, new, pathways=None, top=1, outdir=tmp_path, report=False)
    assert rb.load(tmp_path).predictions["pathway"].tolist() == [run.pathways["pathway"][0]] * 12


def test_the_command_leaves_the_run_as_it_was(runs, second, cli, tmp_path):
    folder = runs["classes"].save(tmp_path / "run", report=False)
    second.expression.T.to_csv(tmp_path / "new.tsv", sep="\t", index_label="gene")
    second.classes.to_csv(tmp_path / "samples.tsv", sep="\t", index_label="sample")
    inputs = ["--data", tmp_path / "new.tsv", "--samples", tmp_path / "samples.tsv", "--outcome", "status"]
    before = contents(folder)
    done = cli("validate", folder, *inputs, "--top", 2, "--jobs", 1, "--no-report", "--outdir", folder / "second")
    assert "2 of 2 pathways pass" in done.stdout, done.stderr
    assert json.loads((folder / "second" / "run.json").read_text())["kind"] == "validate"
    for outdir in (folder, folder / "inputs"):
        with pytest.raises(rb.InputError, match="Choose another folder"):
            validate(folder, second.expression, outdir=outdir, overwrite=True)
    assert {name: text for name, text in contents(folder).items() if not name.startswith("second")} == before
