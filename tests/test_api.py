"""One way through: options, sizes and messages are the same for every analysis and both interfaces."""

import inspect
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rfbridge as rb
from rfbridge.analyses import ANALYSES
from rfbridge.options import options_of

HUNT = {"ntree": 10, "replicates": 40, "null_draws": 100}


@pytest.fixture(scope="module")
def partly_constant(planted):
    """NOISE_1 has two genes that vary and PLANTED_1 five, of six."""
    return planted.expression.assign(**dict.fromkeys(["G1", "G13", "G14", "G15", "G16"], 1.0))


@pytest.fixture(scope="module")
def hunt(partly_constant, planted):
    return rb.hunt_pathways(partly_constant, planted.classes, planted.gene_sets, min_size=5, **HUNT)


def test_enrich_and_hunt_skip_the_same_sets(hunt, partly_constant, planted):
    tested = rb.enrich_pathways(partly_constant, planted.classes, planted.gene_sets, method="fisher", min_size=5)
    assert set(tested.pathways["pathway"]) == set(hunt.pathways["pathway"]) == set(planted.gene_sets) - {"NOISE_1"}


def test_a_study_keeps_its_own_least_size_unless_given_another(planted):
    study = rb.build_study(planted.expression, planted.classes, planted.gene_sets | {"one": ["G1"]}, min_size=1)
    assert "one" in set(rb.hunt_pathways(study, **HUNT).pathways["pathway"])
    assert list(rb.hunt_pathways(study, min_size=2, **HUNT).skipped["name"]) == ["one"]


def test_inspecting_a_hunt_grows_the_rankings_forest(hunt, partly_constant, planted, tmp_path, monkeypatch, rscript):
    monkeypatch.setattr("rfbridge.forests.random_forest.RandomForestBackend.default_ntree", 80)
    inside = rb.inspect_pathway(hunt.save(tmp_path, report=False), "PLANTED_1", partial=0)
    ranked = rb.rank_pathways(partly_constant, planted.classes, {"PLANTED_1": planted.gene_sets["PLANTED_1"]})
    columns = ["size", "ntree", "oob_error", "brier"]
    assert inside.pathways[columns].equals(ranked.pathways[columns])
    assert inside.pathways["size"][0] == 6
    rscript(tmp_path / "replay.R")
    replayed = pd.read_csv(tmp_path / "replay_pathways.tsv", sep="\t")
    np.testing.assert_allclose(replayed[["size", "z"]], hunt.pathways[["size", "z"]], atol=1e-12)


def test_a_wrong_keyword_gets_the_nearest_right_one(hunt, planted):
    with pytest.raises(rb.InputError, match=r"'ntree' is not an option here.*Did you mean 'importance_ntree'"):
        hunt.inspect("PLANTED_1", ntree=50)
    with pytest.raises(rb.InputError, match="'seed' is not an option here"):
        rb.rescore_hunt(hunt, planted.gene_sets, seed=2)
    with pytest.raises(rb.InputError, match="Did you mean 'outdir'"):
        rb.rank_pathways("absent.tsv", "group", "absent.gmt", out_dir="x")


def test_python_is_told_of_keywords_and_the_shell_of_flags(planted):
    grades = pd.Series(np.arange(60) % 3, planted.expression.index, name="--grade")
    with pytest.raises(rb.InputError) as caught:
        rb.build_study(planted.expression, grades, planted.gene_sets)
    assert "task='classification' or task='regression'" in str(caught.value)
    assert "'--grade'" in str(caught.value)
    assert "--task classification" in caught.value.with_flags


@pytest.mark.parametrize(
    "flags", ["rank --top -1", "rank --jobs 0", "hunt --nsplit x", "compare --top 3", "enrich --method z"]
)
def test_bad_flags_are_refused_before_any_file_is_read(cli, tmp_path, flags):
    done = cli(*flags.split(), "--data", "absent", "--gmt", "absent", "--outcome", "y", "--outdir", tmp_path)
    assert (done.returncode, flags.split()[1] in done.stderr, "absent" in done.stderr) == (2, True, False)


@pytest.mark.parametrize("entry", ANALYSES.values(), ids=list(ANALYSES))
def test_signatures_and_docstrings_show_every_option(entry):
    function = getattr(rb, entry.function)
    names = list(inspect.signature(function).parameters)
    assert names[0] in ("expression", "run")
    assert all(name in names and f"\n{name}\n" in function.__doc__ for name in [*options_of(entry.settings), "outdir"])


def test_a_set_with_no_score_has_no_rank(hunt):
    unscored = replace(hunt, pathways=hunt.pathways.assign(pval=hunt.pathways["pval"].head(3)))
    assert list(rb.side_by_side([hunt, unscored]).iloc[:, 1].fillna(0)) == [1, 2, 3, 0, 0, 0, 0]


def test_a_study_records_its_options_and_applies_its_preprocessing_again(tmp_path):
    probes = pd.DataFrame(np.random.default_rng(1).normal(size=(12, 4)), columns=["p1", "p2", "p3", "p4"])
    probes = probes.add_prefix("s", axis=0) + np.array([0, 5, 0, 0])
    probes.iloc[0, 2] = np.nan
    table = pd.DataFrame({"group": ["a", "b"] * 6, "ward": ["x"] * 11 + ["y"]}, probes.index)
    options = {"chip": {"p1": "A", "p2": "A", "p3": "B", "p4": "C"}, "samples": table, "where": "ward=x"}
    assert rb.build_study(probes, None, {"S": ["A", "B"]}, **options).outcome is None
    study = rb.build_study(probes, "group", {"S": ["A", "B"]}, **options)
    assert list(study.samples["ward"]) == ["x"] * 11
    rb.enrich_pathways(study, method="fisher", outdir=tmp_path, report=False)
    assert json.loads((tmp_path / "run.json").read_text())["input_options"]["where"] == ["ward=x"]
    for kept in (study, rb.load(tmp_path).study):
        pd.testing.assert_frame_equal(kept.preprocess(probes.head(11)), study.expression)
        assert kept.preprocess(probes.assign(p1=99.0))["A"].equals(probes["p2"].rename("A"))


def test_members_lists_every_named_gene_and_whether_it_was_found(planted, tmp_path):
    sets = {"A": ["G1", "g2", "ABSENT"], "too small": ["G1", "OTHER"]}
    result = rb.rank_pathways(planted.expression, planted.classes, sets, ntree=5, top=0, outdir=tmp_path, report=False)
    expected = [["A", "G1", True], ["A", "g2", True], ["A", "ABSENT", False]]
    assert pd.read_csv(tmp_path / "members.tsv", sep="\t").to_numpy().tolist() == expected
    assert rb.load(tmp_path).study.members().equals(result.study.members())
