"""A result as the files of a run folder, and back. Only text and raw numbers are read, and nothing is executed."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
import pandas as pd

from rfbridge.analyses import ANALYSES
from rfbridge.analyses.base import Result
from rfbridge.errors import InputError
from rfbridge.io.files import checksum
from rfbridge.runs.replay import replay_script
from rfbridge.runs.tables import read_table, write_table
from rfbridge.stats.outcomes import KINDS, Classes, Outcome
from rfbridge.study.counts import Normalization
from rfbridge.study.design import Design
from rfbridge.study.model import Study
from rfbridge.study.overview import Overview
from rfbridge.study.preprocessing import Preprocessing
from rfbridge.study.settings import StudySettings

FORMAT_VERSION = 2
RECORD = "run.json"


def write_tables(result: Result, folder: Path) -> dict[str, Any]:
    """Write all but the report and the record, and return the record."""
    settings = result.settings.record()
    tables = result.tables() | {"skipped": result.skipped, "members": result.study.members()}
    layouts = {name: write_table(table, folder / f"{name}.tsv") for name, table in tables.items()}
    write_study(result.study, folder / "inputs")
    if first := getattr(result, "first", None):
        write_study(first, folder / "inputs" / "first")
    if script := replay_script(result):
        (folder / "replay.R").write_text(script, encoding="utf-8", newline="\n")
    return {
        "format_version": FORMAT_VERSION,
        "kind": result.kind,
        "identity": result.identity,
        "seed": settings.get("seed"),
        "settings": settings,
        "input_options": result.study.settings.record(),
        "versions": result.versions,
        "inputs": list(result.study.sources),
        "outcome": result.study.outcome and result.study.y.describe(),
        "input_notes": list(result.study.notes),
        "notes": list(result.notes),
        "facts": result.facts,
        "tables": layouts,
    }


def write_record(record: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8", newline="\n")


def migrated(record: dict[str, Any]) -> dict[str, Any]:
    """A record of any released version, as today's. Version 1 kept facts among its settings, and no input options."""
    if record["format_version"] == 1:
        settings = dict(record["settings"])
        facts = {
            name: settings.pop(name) for name in ("screened", "chosen_by_run", "rescored_from") if name in settings
        }
        smallest = settings.pop("min_size", 1)  # every set that is stored was large enough
        record = record | {
            "settings": settings,
            "facts": record["facts"] | facts,
            "input_options": {"min_size": smallest, "normalize": "none"},
        }
        if record["kind"] in ("rank", "inspect"):
            settings["test"] = "none"
        if record["kind"] == "inspect":
            settings["remove_outliers"] = False
    return record


def changed_files(folder: Path, checksums: Mapping[str, str]) -> list[str]:
    """The files that are still there, but not as they were written."""
    return [name for name, known in checksums.items() if (folder / name).is_file() and checksum(folder / name) != known]


def load(run_dir: str | os.PathLike[str]) -> Result:
    """The result that was saved in a run folder. R is not needed."""
    folder = Path(run_dir).expanduser()
    if not (folder / RECORD).is_file():
        raise InputError(f"{folder} is not a finished run: it has no {RECORD}. An interrupted run must be run again.")
    try:
        record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
        if record["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer rfbridge. Upgrade to open it.")
        record = migrated(record)
        read = {
            name: known
            for name, known in record.get("checksums", {}).items()
            if name.endswith((".tsv", ".f64", ".json"))
        }
        if edited := changed_files(folder, read):
            raise InputError(
                f"{folder / edited[0]} is damaged or was edited after it was saved, so the run cannot be trusted. Put "
                "the file back as it was, or run the analysis again."
            )
        kind = ANALYSES[record["kind"]].load().result
        layouts = record["tables"]
        names = [item.name for item in fields(kind) if item.name in layouts]
        skipped = read_table(folder / "skipped.tsv", layouts["skipped"])
        studies: dict[str, Any] = {"study": read_study(folder / "inputs", record, skipped)}
        if "first" in get_type_hints(kind):  # its own run folder has the record of how it was read
            blank = {"input_options": {"min_size": 1}, "input_notes": (), "inputs": ()}
            studies["first"] = read_study(folder / "inputs" / "first", blank, skipped.head(0))
        return kind(
            **{name: read_table(folder / f"{name}.tsv", layouts[name]) for name in names},
            **{name: record[name] for name in ("facts", "versions", "identity")},
            settings=get_type_hints(kind)["settings"].from_record(record["settings"]),
            **studies,
            notes=tuple(record["notes"]),
        )
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The run in {folder} is damaged or was edited, and cannot be opened: {error}.") from error


_GROUPINGS = ("gene_sets", "aliases", "named_sets", "columns_of_genes")
STUDY_FILES = (
    "inputs/expression.f64",
    "inputs/outcome.f64",
    "inputs/names.json",
    "inputs/genes.tsv",
    "inputs/sets.tsv",
)


def _write_numbers(columns: np.ndarray, path: Path) -> None:
    """Little-endian doubles, column after column: no text parser can then miss a last bit."""
    path.write_bytes(np.ascontiguousarray(columns.T, dtype="<f8").data)


def write_study(study: Study, inputs: Path) -> None:
    inputs.mkdir()
    _write_numbers(study.expression.to_numpy(), inputs / "expression.f64")
    if outcome := study.outcome:
        _write_numbers(np.column_stack(list(outcome.arrays().values())), inputs / "outcome.f64")
    for name, values in study.design.arrays().items():
        _write_numbers(values, inputs / f"{name}.f64")
    names: dict[str, Any] = {
        "samples": list(study.expression.index),
        "genes": list(study.expression.columns),
        "outcome": outcome and {"kind": outcome.kind, "name": outcome.name, "columns": list(outcome.arrays())},
        "gene_sets": study.gene_sets,
        "aliases": study.aliases,
        "named_sets": {name: study.named_sets[name] for name in study.gene_sets if name in study.named_sets},
        "columns_of_genes": study.columns_of_genes,
        "preprocessing": asdict(study.preprocessing),
        "design": {"comparison": study.design.comparison, "arrays": list(study.design.arrays())},
        "overview": study.overview and asdict(study.overview),
    }
    if isinstance(study.outcome, Classes):
        names["levels"] = study.outcome.levels
    (inputs / "names.json").write_text(json.dumps(names, ensure_ascii=False), encoding="utf-8", newline="\n")
    # The same again as tables, since base R reads no JSON.
    members = [" ".join(map(str, columns + 1)) for columns in study.set_columns().values()]
    write_table(pd.DataFrame({"pathway": list(study.gene_sets), "columns": members}), inputs / "sets.tsv")
    write_table(pd.DataFrame({"gene": study.expression.columns}), inputs / "genes.tsv")


def _read_outcome(inputs: Path, names: Mapping[str, Any]) -> Outcome:
    n, described = len(names["samples"]), names["outcome"]
    columns = np.fromfile(inputs / "outcome.f64", "<f8").reshape(len(described["columns"]), n)
    outcome: dict[str, Any] = {"levels": tuple(names["levels"])} if "levels" in names else {}
    for name, column in zip(described["columns"], columns, strict=True):
        outcome[name] = column.astype(np.int32) if name in ("codes", "event") else column
    return KINDS[described["kind"]](name=described["name"], **outcome)


def _read_design(inputs: Path, n: int, arrays: Sequence[str] = (), **parts: Any) -> Design:
    for name in {"subjects", "strata", "covariates", "fitted"}.intersection(arrays):
        values = np.fromfile(inputs / f"{name}.f64", "<f8").reshape(-1, n).T
        parts[name] = values if name == "covariates" else values[:, 0].astype(float if name == "fitted" else int)
    return Design(n, **parts)


def read_study(inputs: Path, record: Mapping[str, Any], skipped: pd.DataFrame) -> Study:
    """The sample table is not stored, as it may say more about people than the analysis used."""
    names = json.loads((inputs / "names.json").read_text(encoding="utf-8"))
    n = len(names["samples"])
    values = np.fromfile(inputs / "expression.f64", "<f8").reshape(len(names["genes"]), n).T
    normalization = (done := names.get("preprocessing", {})).get("normalization")
    groupings: dict[str, Any] = {
        part: {name: tuple(genes) for name, genes in names.get(part, {}).items()} for part in _GROUPINGS
    }
    return Study(
        expression=pd.DataFrame(values, names["samples"], names["genes"], copy=False),
        outcome=names["outcome"] and _read_outcome(inputs, names),
        **groupings,
        samples=pd.DataFrame(index=names["samples"]),
        design=_read_design(inputs, n, **names.get("design", {})),
        settings=StudySettings.from_record(record["input_options"]),
        preprocessing=Preprocessing(**done | {"normalization": normalization and Normalization(**normalization)}),
        overview=Overview(**names["overview"]) if names.get("overview") else None,
        skipped=skipped,
        notes=tuple(record["input_notes"]),
        sources=tuple(record["inputs"]),
    )
