"""The real studies that the validation scripts use, and a store that lets a long script resume."""

import argparse
import functools
import hashlib
import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import rfbridge as rb
from validation.plain_r import DATA

WORK = Path(__file__).resolve().parent / "work"
KEGG = DATA / "genesets" / "kegg_biocarta_v3.gmt"
C2 = DATA / "genesets" / "c2_2005.symbols.gmt"
HALLMARK = DATA / "genesets" / "h.all.v7.5.1.symbols.gmt"
P53 = DATA / "p53" / "P53_collapsed_symbols.gct"


def colon(time="dfs_time", event="dfs_event"):
    folder = DATA / "colon"
    return rb.build_study(folder / "expression.tsv.gz", rb.Survival(time, event), KEGG, samples=folder / "samples.tsv")


def ovarian():
    folder, outcome = DATA / "ovarian", rb.Survival("os_time", "os_event")
    options = {"samples": folder / "samples.tsv", "where": {"sample_type": "tumor"}}
    return rb.build_study(folder / "expression.tsv.gz", outcome, KEGG, **options)


def p53():
    return rb.build_study(P53, DATA / "p53" / "P53.cls", C2)


def drug(name):
    return rb.build_study(P53, name, C2, samples=DATA / "nci60" / "samples.tsv")


def lung():
    return rb.build_study(DATA / "lung" / "Lung_Boston.gct", DATA / "lung" / "Lung_Boston.cls", C2)


@functools.cache
def work_folder():
    """Where results are kept. It is named after the code that made them, so that any change starts afresh."""
    root = Path(__file__).resolve().parents[1]
    files = [file for folder in ("rfbridge", "r", "validation") for file in sorted((root / folder).rglob("*"))]
    code = [file.read_bytes() for file in files if file.suffix in (".py", ".R") and WORK not in file.parents]
    return WORK / hashlib.sha256(b"".join(code)).hexdigest()[:12]


def made_once(path, write):
    """``path``, which ``write`` fills unless it is there already. An interrupted write leaves none."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)
    return path


def kept(name, compute):
    """The JSON value that `compute` gives, worked out once for this code."""
    path = made_once(work_folder() / f"{name}.json", lambda part: part.write_text(json.dumps(compute())))
    return json.loads(path.read_text())


def chip(identifier):
    """Symbols by `ensembl` or `entrez` identifier."""
    genes = pd.read_csv(DATA / "genes" / "human_genes.tsv.gz", sep="\t", dtype=str).dropna(subset=identifier)
    return genes.drop_duplicates(identifier).set_index(identifier)["symbol"]


def shuffled(study, trial):
    return replace(study, outcome=study.outcome.take(np.random.default_rng(trial).permutation(len(study.expression))))


def run_parts(description, parts, **flags):
    """Print the table of each part that is asked for. The exit status is 1 if one that has a target misses it."""
    parts, parser = {part.__name__: part for part in parts}, argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="PART")
    for name, default in (flags | {"jobs": None}).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=default)
    args, missed = parser.parse_args(), False
    for name in args.parts:
        table, met = parts[name](args)
        print(f"\n{name}" + ("" if met is None else f": target {'met' if met else 'MISSED'}"))
        print(table.to_string(index=False, float_format="{:.3g}".format), flush=True)
        missed |= met is not None and not met
    sys.exit(int(missed))
