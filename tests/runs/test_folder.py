"""Saving, loading and replaying run folders."""

import errno
import json
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rfbridge as rb
from rfbridge.runs import folder
from rfbridge.runs.tables import read_table, write_table

FIXTURES = Path(__file__).parents[1] / "fixtures"
AWKWARD = ["=1+1", "TGF-β", 'a "b"\tc', "../../out", "NA", "'@x", "007", "system('x')"]


@pytest.fixture(scope="module")
def run(planted, outcomes):
    sets = dict(zip(AWKWARD, planted.gene_sets.values(), strict=True))

    def make(command="rank", kind="classes", **options):
        if command == "hunt":
            return rb.hunt_pathways(
                planted.expression, outcomes[kind], sets, ntree=20, replicates=8, null_draws=100, **options
            )
        ranking = rb.rank_pathways(planted.expression, outcomes[kind], sets, ntree=40, top=2, **options)
        return ranking.inspect("TGF-β", partial=1) if command == "inspect" else ranking

    return make


@pytest.fixture(scope="module")
def ranking(run):
    return run()


def contents(path):
    return {str(file.relative_to(path)): file.read_bytes() for file in path.rglob("*") if file.is_file()}


def assert_replays(path, rscript, output):
    rscript(path / "replay.R", output)
    replayed = sorted(output.glob("replay_*.tsv"))
    assert len(replayed) >= 2
    for file in replayed:
        options = {"sep": "\t", "float_precision": "round_trip", "dtype": {"pathway": str}, "keep_default_na": False}
        theirs, ours = pd.read_csv(file, **options), pd.read_csv(path / file.name.removeprefix("replay_"), **options)
        keys = [name for name in ("pathway", "gene", "replicate") if name in theirs]
        theirs, ours = (table[theirs.columns].sort_values(keys, ignore_index=True) for table in (theirs, ours))
        sums = list(ours.filter(["threshold", "mean_depth", "centred_depth", "z", "paper_pval", "paper_padj"]))
        pd.testing.assert_frame_equal(
            theirs.drop(columns=sums), ours.drop(columns=sums), check_exact=True, check_dtype=False
        )
        pd.testing.assert_frame_equal(theirs[sums], ours[sums], rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize(
    ("command", "kind", "options"),
    [
        ("rank", "classes", {"balance": True, "cutoff": {"control": 0.3, "case": 0.7}}),
        ("rank", "classes", {"strata": ["u", "v", "w"] * 20, "sampsize": [9, 10, 11], "replace": False}),
        ("rank", "regression", {"mtry": 3, "corr_bias": True, "weights": [0.1, 0.7] * 30}),
        ("rank", "survival", {"nsplit": 3, "samptype": "swor"}),
        ("inspect", "classes", {}),
        ("hunt", "survival", {}),
        ("hunt", "classes", {"mtry": 2}),
        ("hunt", "regression", {}),
    ],
)
def test_a_run_loads_whole_and_replays_in_plain_r(run, command, kind, options, tmp_path, rscript):
    result = run(command, kind, **options)
    path = result.save(tmp_path / "my runs é", report=False)
    loaded = rb.load(path)
    assert type(loaded) is type(result)
    assert (loaded.findings(), loaded.settings, loaded.versions) == (
        result.findings(),
        result.settings,
        result.versions,
    )
    assert loaded.tables().keys() == result.tables().keys()
    for name, table in result.tables().items():
        pd.testing.assert_frame_equal(
            loaded.tables()[name], table, check_exact=True, check_index_type=False, check_column_type=False
        )
    assert contents(loaded.save(tmp_path / "again", report=False)) == contents(path)
    assert not any(name in (path / "replay.R").read_text() for name in ("TGF", "system(", "control"))
    assert_replays(path, rscript, tmp_path)


names = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")) | st.from_regex(
    r"['=+@ \t\r\n\"1-]{0,4}", fullmatch=True
)


@given(st.lists(st.tuples(names, st.floats(), st.integers(-(2**62), 2**62), st.booleans()), min_size=1, max_size=5))
def test_tables_read_back_exactly_and_hold_no_formula(tmp_path_factory, rows):
    path, table = tmp_path_factory.mktemp("table") / "t.tsv", pd.DataFrame(rows, columns=["=name", "x", "n", "flag"])
    pd.testing.assert_frame_equal(read_table(path, write_table(table, path)), table, check_exact=True)
    for cell in pd.read_csv(path, sep="\t", header=None, dtype=str, keep_default_na=False)[0]:
        assert not re.match(r"\s*[=+@-]", cell) or math.isfinite(float(cell))


def test_a_different_run_needs_overwrite_which_spares_other_files(run, ranking, tmp_path):
    ranking.save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(rb.InputError, match="with overwrite"):
        run(seed=2, outdir=tmp_path)
    assert contents(tmp_path) == before
    assert run(outdir=tmp_path, report=False).identity == ranking.identity
    run("hunt", outdir=tmp_path, overwrite=True, report=False)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert set(contents(tmp_path)) == {
        "notes.txt",
        "run.json",
        *json.loads((tmp_path / "run.json").read_text())["files"],
    }
    assert not (tmp_path / "curves.tsv").exists()


def test_a_users_own_file_is_never_replaced(run, tmp_path):
    (tmp_path / "genes.tsv").write_text("mine")
    with pytest.raises(rb.InputError, match="not written by rfbridge"):
        run(outdir=tmp_path, overwrite=True)
    assert contents(tmp_path) == {"genes.tsv": b"mine"}


def test_an_edited_record_cannot_reach_outside_the_folder(run, ranking, tmp_path):
    path = ranking.save(tmp_path / "run", report=False)
    (tmp_path / "precious").write_text("mine")
    record = json.loads((path / "run.json").read_text())
    (path / "run.json").write_text(json.dumps(record | {"files": [*record["files"], "../precious"]}))
    run(seed=2, outdir=path, overwrite=True, report=False)
    assert (tmp_path / "precious").exists()


def test_two_runs_cannot_share_a_folder(cli, planted_files, tmp_path):
    with folder.OutputFolder(tmp_path):
        done = cli("rank", *planted_files, "--outcome", "status", "--outdir", tmp_path)
    assert done.returncode == 2
    assert "Another run is writing" in done.stderr


def test_a_folder_that_cannot_be_made_is_a_clear_error(run, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(rb.OutputError, match="Cannot write to"):
        run(outdir=tmp_path / "file" / "run")


@pytest.mark.parametrize("undone", [True, False])
def test_a_run_stopped_while_moving_files_in_never_loads_as_a_mixture(run, ranking, tmp_path, monkeypatch, undone):
    """A rename that fails is undone. If nothing can be renamed any more, it is as if the process had been killed."""
    ranking.save(tmp_path, report=False)
    other, move, failed = run(seed=2), Path.replace, []

    def failing(source, target):
        if (source.parent.name == "inputs" and "staging" in source.parts) or (failed and not undone):
            failed.append(source)
            raise OSError(errno.EROFS, "Read-only file system")
        return move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", failing)
        with pytest.raises(rb.OutputError):
            other.save(tmp_path, overwrite=True, report=False)
    if undone:
        assert rb.load(tmp_path).pathways.equals(ranking.pathways)
    else:
        with pytest.raises(rb.InputError, match="not a finished run"):
            rb.load(tmp_path)
    assert rb.load(other.save(tmp_path, overwrite=undone, report=False)).settings["seed"] == 2
    assert not (tmp_path / ".rfbridge").exists()


def test_a_failing_report_costs_no_result(ranking, tmp_path, monkeypatch):
    monkeypatch.setattr("rfbridge.report.page.write_report", lambda *_: 1 / 0)
    with pytest.warns(UserWarning, match="The tables are saved"):
        ranking.save(tmp_path)
    assert rb.load(tmp_path).pathways.equals(ranking.pathways)


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("pathways.tsv", lambda data: data[: data.rindex(b"\n", 0, -1)], "was edited"),
        (
            "pathways.tsv",
            lambda data: data.replace(b"oob_error\tbalanced_error", b"balanced_error\toob_error"),
            "was edited",
        ),
        ("inputs/expression.f64", lambda data: data[:-8], "damaged"),
        ("run.json", lambda data: data.replace(b'"format_version": 2', b'"format_version": 9'), "newer rfbridge"),
        ("run.json", lambda data: data.replace(b'"kind": "rank"', b'"kind": "shutdown"'), "damaged"),
    ],
)
def test_a_damaged_folder_is_refused(ranking, tmp_path, name, edit, message):
    path = ranking.save(tmp_path, report=False) / name
    path.write_bytes(edit(path.read_bytes()))
    with pytest.raises(rb.InputError, match=message):
        rb.load(tmp_path)


def test_a_folder_holds_only_text_and_raw_numbers(ranking, tmp_path):
    ranking.save(tmp_path)
    assert {Path(name).suffix for name in contents(tmp_path)} == {".tsv", ".json", ".f64", ".R", ".html", ".graphml"}


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("run-v*/*")), ids=lambda path: f"{path.parent.name}-{path.name}")
def test_folders_of_every_released_version_open_whole(path, tmp_path):
    name, result = path.name, rb.load(path)
    stored = {file.stem: pd.read_csv(file, sep="\t", float_precision="round_trip") for file in path.glob("*.tsv")}
    if path.parent.name != "run-v1":
        assert result.study.members().to_dict("list") == stored.pop("members").to_dict("list")
    assert stored.keys() == {"skipped", *result.tables()}
    for table_name, table in result.tables().items():
        numbers = stored[table_name].dropna(axis=1, how="all").select_dtypes("number")
        np.testing.assert_array_equal(table[numbers.columns].astype(float), numbers)
    assert (result.save(tmp_path) / "report.html").exists()
    for file in path.rglob("*.f64"):
        assert (tmp_path / file.relative_to(path)).read_bytes() == file.read_bytes()
    if name == "rank":
        assert (
            result.inspect(result.pathways["pathway"][0], partial=0).pathways["oob_error"][0]
            == result.pathways["oob_error"][0]
        )
    if name == "hunt":
        assert result.rescore(result.study.gene_sets).pathways["z"].sum() == pytest.approx(result.pathways["z"].sum())
