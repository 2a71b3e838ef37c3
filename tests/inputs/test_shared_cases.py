"""Files shaped like those that people report, each beside a clean form. They are run in place, where present."""

import argparse
import csv
import shlex
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

from rfbridge.api import build_study
from rfbridge.errors import InputError
from rfbridge.study.outcome import Survival

FOLDER = Path(__file__).parents[3] / "shared" / "cases"


def built(command):
    parser = argparse.ArgumentParser()
    for flag in ("data", "gmt", "samples", "outcome", "time", "event", "cls", "chip", "where"):
        parser.add_argument(f"--{flag}")
    given = parser.parse_args(shlex.split(command)[1:])
    outcome = Survival(given.time, given.event) if given.time else given.cls or given.outcome
    return build_study(given.data, outcome, given.gmt, samples=given.samples, chip=given.chip, where=given.where)


def numbers(study):
    """What the forests could split on, without the names of genes and samples."""
    sets = {name: study.expression[list(genes)].to_numpy() for name, genes in study.gene_sets.items()}
    return study.varying().expression.to_numpy(), astuple(study.outcome)[1:], sets


def cases():
    if not FOLDER.is_dir():
        return [pytest.param(None, marks=pytest.mark.skip(reason="the cases are absent"))]
    rows = csv.DictReader((FOLDER / "cases.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t")
    return [pytest.param(row, id=row["case"]) for row in rows]


@pytest.mark.parametrize("case", cases())
def test_a_case_gives_the_clean_study_or_is_refused(case, monkeypatch):
    monkeypatch.chdir(FOLDER / case["case"])
    clean = numbers(built(case["clean"]))
    try:
        found = numbers(built(case["as_found"]))
    except InputError:
        if "refuse" not in case["right"]:
            raise
    else:
        assert "same" in case["right"]
        np.testing.assert_equal(found, clean)
