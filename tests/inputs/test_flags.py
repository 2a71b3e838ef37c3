"""The input flags give the study that the same arguments give in Python."""

import argparse
import os
import subprocess
import sys

import pytest

from rfbridge.api import build_study
from rfbridge.cli.flags import add_inputs, given, outcome_of
from rfbridge.errors import InputError
from rfbridge.study.outcome import Survival
from rfbridge.study.settings import StudySettings
from tests.inputs.tables import CLASSES, assert_same, by_gene, sample_table, study


@pytest.fixture
def files(write, tmp_path, monkeypatch):
    write("data.csv", by_gene().to_csv())
    write("samples.csv", sample_table().to_csv())
    write("a.gmt", "TGF-β\tna\tEGFR\tHLA-A\ttime")
    write("b.gmt", "B\tna\tTP53\tMYC\tKRAS")
    write("labels.txt", "14 2 1\n# case ctl\n" + " ".join(CLASSES))
    monkeypatch.chdir(tmp_path)


def from_flags(flags):
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    add_inputs(parser)
    args = parser.parse_args(f"--data data.csv --gmt a.gmt --gmt b.gmt {flags}".split())
    return build_study(args.data, outcome_of(args), args.gene_sets, **given(args, StudySettings))


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("flags", "outcome", "options"),
    [
        ("--cls labels.txt", "group", {}),
        (
            "--outcome group --where status=1 --exclude s-2 s-3",
            "group",
            {"where": {"status": 1}, "exclude": ["s-2", "s-3"]},
        ),
        ("--outcome status --task regression", "status", {"task": "regression"}),
        ("--time months --event status --event-value 1", Survival("months", "status"), {}),
    ],
)
def test_flags_and_arguments_agree(flags, outcome, options):
    assert_same(from_flags(f"--samples samples.csv {flags}"), study(None, outcome, samples=sample_table(), **options))


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "No outcome"),
        ("--time months", "both --time and --event"),
        ("--cls labels.txt --outcome group", "--cls and --outcome"),
        ("--outcome group", "Give a sample table with --samples"),
        ("--time months --event status --task regression", "--task does not apply"),
    ],
)
def test_bad_combinations(flags, message):
    with pytest.raises(InputError) as caught:
        from_flags(flags)
    assert message in caught.value.with_flags


@pytest.mark.usefixtures("files")
def test_flags_load_nothing_heavy_and_names_survive_an_ascii_locale():
    script = """
import sys
import rfbridge.cli
assert not {"numpy", "pandas"} & sys.modules.keys()
from rfbridge.api import build_study
study = build_study("data.csv", "group", "a.gmt", samples="samples.csv")
print(ascii([study.expression.index[0], study.gene_sets]))
"""
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | locale, text=True)
    assert printed.strip() == ascii(["é1", {"TGF-β": ("EGFR", "HLA-A", "time")}])
