import os
import subprocess
import sys

import pandas as pd
import pytest

import rfbridge as rb


def test_import_and_help_load_nothing_heavy():
    code = "import sys, rfbridge, rfbridge.cli as c; c.build_parser().format_help(); print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    assert not loaded & {"numpy", "pandas", "scipy", "matplotlib", "rattler", "rpy2"}


def test_every_public_name_resolves():
    assert all(getattr(rb, name) is not None for name in rb.__all__)


def test_the_demo_finds_its_planted_pathways(cli, tmp_path):
    done = cli("demo", "--outdir", tmp_path)
    assert done.returncode == 0, done.stderr
    for name in ("find", "rank", "hunt"):
        assert set(rb.load(tmp_path / name).pathways["pathway"][:2]) == {"PLANTED_1", "PLANTED_2"}
        assert "These data are simulated" in (tmp_path / name / "report.html").read_text(encoding="utf-8")
    assert done.stdout.count("These data are simulated") == 3


def test_flags_give_what_python_gives(cli, planted, planted_files, tmp_path):
    flags = ["--ntree", "40", "--seed", "3", "--mtry", "3", "--sampsize", "control=9,case=12", "--replace", "FALSE"]
    done = cli(
        "rank", *planted_files, "--outcome", "status", *flags, "--top", "1", "--outdir", tmp_path / "r", "--no-report"
    )
    assert done.returncode == 0, done.stderr
    options = {"ntree": 40, "seed": 3, "mtry": 3, "sampsize": [12, 9], "replace": False, "top": 1}
    expected = rb.rank_pathways(planted.expression, planted.classes, planted.gene_sets, **options)
    pd.testing.assert_frame_equal(rb.load(tmp_path / "r").pathways, expected.pathways, check_exact=True)
    assert "60 samples (30 case, 30 control)" in done.stdout
    assert not (tmp_path / "r" / "report.html").exists()
    done = cli("inspect", tmp_path / "r", "NOISE_3", "--partial", "1", "--outdir", tmp_path / "i")
    assert done.returncode == 0, done.stderr
    assert rb.load(tmp_path / "i").proximity.shape == (60, 60)
    assert cli("rescore", tmp_path / "r", "--gmt", planted_files[3], "--outdir", tmp_path / "s").returncode == 2


def test_hunt_and_rescore(cli, planted_files, tmp_path):
    flags = ["--time", "months", "--event", "died", "--ntree", "10", "--replicates", "30", "--null-draws", "200"]
    assert cli("hunt", *planted_files, *flags, "--outdir", tmp_path / "h", "--no-report").returncode == 0
    no_r = os.environ | {"RFBRIDGE_CACHE": str(tmp_path / "empty")}
    done = cli(
        "rescore", tmp_path / "h", "--gmt", planted_files[3], "--outdir", tmp_path / "s", "--no-report", env=no_r
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "s" / "pathways.tsv").read_bytes() == (tmp_path / "h" / "pathways.tsv").read_bytes()
    assert not (tmp_path / "empty").exists()


@pytest.mark.parametrize("command", ["rank", "hunt"])
def test_check_grows_and_writes_nothing(cli, planted_files, tmp_path, command):
    env = os.environ | {"RFBRIDGE_CACHE": str(tmp_path / "cache")}
    done = cli(command, *planted_files, "--outcome", "status", "--check", "--outdir", tmp_path / "out", env=env)
    assert done.returncode == 0, done.stderr
    assert "8 gene sets" in done.stdout
    assert "GB of memory" in done.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--seed", "0"], "seed must be"),
        (["--mtyr", "2"], "unrecognized"),
        (["--mtry", "many"], "mtry must be"),
        (["--jobs", "0"], "jobs must be"),
    ],
)
def test_bad_flags_give_status_2_and_no_traceback(cli, planted_files, tmp_path, flags, message):
    done = cli("rank", *planted_files, "--outcome", "status", *flags, "--outdir", tmp_path / "out")
    assert done.returncode == 2
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_p53_sets_lead_on_the_real_p53_data(data):
    inputs = data / "p53/P53_collapsed_symbols.gct", data / "p53/P53.cls", data / "genesets/c2_2005.symbols.gmt"
    leaders = rb.rank_pathways(*inputs, ntree=300, top=0).pathways["pathway"][:10]
    assert leaders.str.contains("p53", case=False).any()
