"""No command destroys work, and nothing private or misleading gets out."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest

import rfbridge as rb
from tests.runs.test_folder import assert_replays, contents

HUNT = {"ntree": 20, "replicates": 20, "null_draws": 100}


@pytest.fixture(scope="module")
def study(planted):
    return rb.build_study(planted.expression, planted.classes, planted.gene_sets)


def rank(study, **options):
    return rb.rank_pathways(study, **{"ntree": 20, "top": 1, "test": "none"} | options)


def test_a_command_never_replaces_the_run_that_it_reads(study, planted, tmp_path):
    rb.hunt_pathways(study, outdir=tmp_path, report=False, **HUNT)
    before, into = contents(tmp_path), {"outdir": tmp_path, "overwrite": True}
    for call in (
        lambda: rb.inspect_pathway(tmp_path, "PLANTED_1", **into),
        lambda: rb.load(tmp_path).rescore(planted.gene_sets, **into),
        lambda: rb.compare_classifiers(study, from_run=tmp_path, **into),
    ):
        with pytest.raises(rb.InputError, match="what this command reads"):
            call()
    assert contents(tmp_path) == before


@pytest.mark.parametrize("link", [False, True])
def test_other_commands_replace_no_file_of_the_users(study, cli, tmp_path, link):
    runs, folder = (
        [rank(study, seed=seed).save(tmp_path / str(seed), report=False) for seed in (1, 2)],
        tmp_path / "out",
    )
    folder.mkdir()
    for name in ("samples.tsv", "ranks.tsv", "simulated_samples.tsv"):
        (tmp_path / name if link else folder / name).write_text("real")
        if link:
            (folder / name).symlink_to(tmp_path / name)
    for command in (["simulate", "pang"], ["side-by-side", *runs], ["demo"]):
        assert cli(*command, "--outdir", folder, "--overwrite").returncode == 2
    assert list(contents(folder).values()) == [b"real"] * 3


def test_edited_tables_are_neither_erased_nor_trusted(study, tmp_path):
    rank(study, outdir=tmp_path, report=False)
    header, *rows = (tmp_path / "pathways.tsv").read_text().splitlines(keepends=True)
    (tmp_path / "pathways.tsv").write_text(edited := "".join([header, *sorted(rows)]))
    with pytest.raises(rb.InputError, match="was edited"):
        rb.load(tmp_path)
    with pytest.raises(rb.InputError, match="give up the edits"):
        rank(study, outdir=tmp_path)
    assert (tmp_path / "pathways.tsv").read_text() == edited
    assert rank(study, outdir=tmp_path, overwrite=True, report=False).pathways.equals(rb.load(tmp_path).pathways)


def test_the_same_run_without_a_report_keeps_the_one_it_has(study, tmp_path):
    rank(study, outdir=tmp_path)
    before = contents(tmp_path)
    rank(study, outdir=tmp_path, report=False)
    assert all(contents(tmp_path)[name] == before[name] for name in ("report.html", "network.graphml"))
    rank(study, seed=2, outdir=tmp_path, report=False, overwrite=True)
    assert not (tmp_path / "report.html").exists()


def test_the_report_counts_the_samples_left_out_and_names_none(planted, tmp_path):
    table = planted.classes.to_frame().assign(hiv=["negative"] * 57 + ["positive"] * 3)
    options = {"samples": table, "where": "hiv=negative", "exclude": ["sim57"]}
    rank(rb.build_study(planted.expression, "status", planted.gene_sets, **options), outdir=tmp_path)
    page, skipped = (tmp_path / "report.html").read_text(encoding="utf-8"), (tmp_path / "skipped.tsv").read_text()
    assert "hiv is positive (3)" in page
    assert all(name in skipped and name not in page for name in ("sim57", "sim58", "sim59", "sim60"))


def test_a_hunt_does_not_depend_on_the_units_of_a_measurement(planted, tmp_path, rscript):
    values = (planted.measurement / planted.measurement.std() * 1.5 * 256).round() / 256
    plain, tiny, huge, far = (
        rb.hunt_pathways(planted.expression, outcome, planted.gene_sets, **HUNT)
        for outcome in (values, values * 2.0**-16, values * 2.0**30, values + 2.0**30)
    )
    assert plain.genes["mean_depth"].equals(tiny.genes["mean_depth"])
    assert plain.pathways["z"].equals(huge.pathways["z"])
    assert plain.forests["test_error"].equals(tiny.forests["test_error"] * 2.0**32)
    assert plain.pathways.set_index("pathway")["z"].corr(far.pathways.set_index("pathway")["z"]) > 0.99
    assert_replays(tiny.save(tmp_path / "run", report=False), rscript, tmp_path)


def test_corr_bias_never_misleads_unawares(planted):
    x, y = planted.expression.iloc[:, :6], planted.measurement
    forest = rb.RandomForestRegressor(50, corr_bias=True).fit(x, y + 100)
    with pytest.warns(UserWarning, match="off by") as caught:
        predicted = forest.predict(x)
    offset = float(str(caught[0].message).split("off by ")[1].split(". ")[0])
    assert abs(offset) > 3
    assert abs(predicted.mean() - offset - (y + 100).mean()) < 0.5
    ranking = rb.rank_pathways(x, y + 100, {"S": list(x)}, ntree=50, top=0, corr_bias=True)
    assert abs(ranking.inspect("S", partial=1).partial["effect"].mean() - (y + 100).mean()) < 1


def test_the_record_has_the_mtry_that_r_used(study, tmp_path):
    with pytest.warns(rb.RWarning):
        rank(study, mtry=100_000, outdir=tmp_path, report=False)
    assert json.loads((tmp_path / "run.json").read_text())["settings"]["forest"] == {"mtry": 6}
    assert rb.hunt_pathways(study, mtry=100_000, **HUNT).settings.mtry == 9


def test_a_flag_that_takes_one_value_cannot_be_given_two(cli, planted_files):
    done = cli("rank", *planted_files, "--outcome", "status", "--outcome", "response", "--check")
    assert (done.returncode, "--outcome takes one value" in done.stderr) == (2, True)


@pytest.mark.skipif(os.name != "posix", reason="closes a file descriptor")
def test_a_closed_stdout_costs_no_result(planted_files, tmp_path):
    command = [sys.executable, "-m", "rfbridge", "rank", *planted_files, "--outcome", "status", "--ntree", "9"]
    command += ["--top", "0", "--no-report", "--outdir", tmp_path]
    done = subprocess.run(command, stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1), text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert np.isfinite(pd.read_csv(tmp_path / "pathways.tsv", sep="\t")["brier"]).all()


def test_ctrl_c_ends_gseapy_in_the_middle_of_its_work(tmp_path):
    """Left alone, GSEApy would compute for minutes."""
    data = rb.simulate_chen(n_sets=100)
    replace(data, outcome=(data.expression["G1"] > 0).rename("high")).save(tmp_path)
    inputs = ["--data", "expression.tsv", "--gmt", "sets.gmt", "--samples", "samples.tsv", "--outcome", "high"]
    flags = ["--method", "gsea", "--permutations", "100000", "--jobs", "1", "--outdir", "out"]
    command = [sys.executable, "-m", "rfbridge", "enrich", *inputs, *flags]
    with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not (busy := [child for child in process.children() if child.cpu_times().user > 2]):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert not psutil.wait_procs(busy, 10)[1]
