"""What a command prints: what was read, what was left out, what was found, and where it is."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path

import pandas as pd

from rfbridge.analyses.base import Result
from rfbridge.runs.execution import RunPlan
from rfbridge.study.model import Study
from rfbridge.text import counted

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_KINDS = {"sample": "sample", "gene": "gene row", "set": "gene set"}


def _wrapped(sentence: str) -> str:
    return textwrap.fill(sentence, 110, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def _shown(*blocks: list[str]) -> str:
    return _CONTROL.sub("?", "\n\n".join("\n".join(block) for block in blocks if block))


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _credits(study: Study) -> list[str]:
    files: dict[str, dict[str, None]] = {}
    for source in study.sources:
        if "terms" in source:
            files.setdefault(f"Terms: {source['terms']}. Cite {source['citation']}.", {})[source["name"]] = None
    return [f"From MSigDB: {', '.join(names)}. {credit}" for credit, names in files.items()]


def _study_lines(study: Study, genes: int) -> list[str]:
    lines = [
        f"Using {study.describe(genes)}.",
        *study.notes,
        *_credits(study),
    ]
    left_out = []
    for kind, noun in _KINDS.items():
        reasons = study.skipped.loc[study.skipped["kind"] == kind, "reason"].value_counts()
        if len(reasons):
            commonest = reasons.index[0] if len(reasons) == 1 else f"{reasons.iloc[0]:,} of them: {reasons.index[0]}"
            left_out.append(f"{counted(int(reasons.sum()), noun)} ({commonest})")
    lines.append(f"Left out in all: {'; '.join(left_out) or 'nothing'}.")
    return [_wrapped(line) for line in lines]


def _table_lines(table: pd.DataFrame) -> list[str]:
    columns = []
    for name, values in table.items():
        numeric = values.dtype.kind in "iuf"
        form = "{:.3g}" if values.dtype.kind == "f" else "{}"
        cells = [str(name), *("" if pd.isna(value) else form.format(value) for value in values)]
        cells = [cell if len(cell) <= 52 else cell[:49] + "..." for cell in cells]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return ["  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def table_summary(table: pd.DataFrame, closing: str) -> str:
    return _shown(_table_lines(table), [closing])


def run_summary(result: Result, outdir: str, seconds: float) -> str:
    folder = Path(outdir).expanduser()
    start = folder / "report.html" if (folder / "report.html").exists() else folder / "pathways.tsv"
    return _shown(
        _study_lines(result.study, result.facts["genes_read"]),
        _table_lines(result.leading()),
        [_wrapped(sentence) for sentence in result.findings()],
        [f"Done in {_duration(seconds)}. The results are in {folder}: start with {start}"],
    )


def check_summary(plan: RunPlan) -> str:
    study = plan.study
    left_out = study.skipped.groupby("kind").head(3)
    return _shown(
        _study_lines(study, plan.genes_read),
        [_wrapped(sentence) for sentence in study.overview.describe()] if study.overview else [],
        ["For example:", *_table_lines(left_out)] if len(left_out) else [],
        [
            _wrapped(f"The run would use {plan.work}."),
            f"Rough estimate: {_duration(plan.seconds)} on {counted(plan.workers, 'core')}, and "
            f"{plan.memory / 1e9:.1f} GB of memory. Nothing was grown or written.",
        ],
    )
