"""The real studies that the validation scripts use, and a store that lets a long script resume."""

import functools
import hashlib
import json
from pathlib import Path

import rfbridge as rb
from validation.plain_r import DATA

WORK = Path(__file__).resolve().parent / "work"
KEGG = DATA / "genesets" / "kegg_biocarta_v3.gmt"
C2 = DATA / "genesets" / "c2_2005.symbols.gmt"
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


def kept(name, compute):
    """The JSON value that `compute` gives, worked out once for this code."""
    path = work_folder() / f"{name}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(json.dumps(compute()))
        path.with_suffix(".part").replace(path)
    return json.loads(path.read_text())
