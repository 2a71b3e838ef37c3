"""Write cases into a folder. Nothing that is already there is ever changed or removed."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rfbridge import __version__
from rfbridge.engine import wire
from rfbridge.engine.runner import Runner
from rfbridge.errors import InputError
from rfbridge.options import LARGEST_SEED
from rfbridge.reference.builtin import builtin_cases
from rfbridge.reference.case import (
    EXPECTED,
    FORMAT,
    INPUTS,
    RECORD,
    SCRIPT,
    SPREAD,
    STAGES,
    VERSION,
    Case,
    read_record,
    write_json,
)
from rfbridge.reference.spread import measure_spread
from rfbridge.runs.tables import write_table

_VERSIONS = ("R", "randomForest", "randomForestSRC", "platform")


def export(
    outdir: str | os.PathLike[str],
    cases: Case | Iterable[Case] | None = None,
    *,
    jobs: int | None = None,
    progress: bool = False,
) -> list[Path]:
    """Write one folder a case, and return the folders. By default the cases are `builtin_cases`.

    A folder that already holds the same case is left as it is, so an interrupted export resumes. Any other file or
    folder of a case's name is an error.
    """
    root = Path(outdir).expanduser()
    chosen = builtin_cases() if cases is None else [cases] if isinstance(cases, Case) else list(cases)
    if len({case.name.casefold() for case in chosen}) < len(chosen):
        raise InputError("Two cases have the same name. Give each its own.")
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. The output must be a folder.")
    with Runner(jobs=jobs, progress=progress) as runner:
        versions = {"rfbridge": __version__} | {name: runner.versions[name] for name in _VERSIONS}
        records = {case: _record(case, versions) for case in chosen}
        waiting = [case for case in chosen if not _is_there(root / case.name, records[case])]
        root.mkdir(parents=True, exist_ok=True)
        for case in waiting:
            with tempfile.TemporaryDirectory(dir=root, prefix=".unfinished-") as scratch:
                _write(case, records[case], runner, Path(scratch, case.name))
                Path(scratch, case.name).rename(root / case.name)
    return [root / case.name for case in chosen]


def _record(case: Case, versions: dict[str, str]) -> dict[str, Any]:
    record = {"format": FORMAT, "version": VERSION, **case.description(), "versions": versions}
    checksum = hashlib.sha256(wire.encode(record))
    for table in case.inputs().values():
        checksum.update(table.to_csv().encode())
    return record | {"identity": checksum.hexdigest()}


def _is_there(folder: Path, record: dict[str, Any]) -> bool:
    if not os.path.lexists(folder):
        return False
    found = read_record(folder) if (folder / RECORD).is_file() else {}
    if found.get("identity") != record["identity"]:
        raise InputError(
            f"{folder} is there already, and is not this case. Export replaces nothing: move it, or choose another "
            "folder."
        )
    files = [Path(EXPECTED, STAGES[name].file) for name in found["stages"]]
    if lost := [file for file in files + [Path(SPREAD)] * bool(found["spread_seeds"]) if not (folder / file).exists()]:
        raise InputError(f"{folder} has lost {lost[0]}. Export replaces nothing: move the folder away first.")
    return True


def _write(case: Case, record: dict[str, Any], runner: Runner, folder: Path) -> None:
    expected = case.expected(runner)
    for subfolder, tables in ((INPUTS, case.inputs()), (EXPECTED, expected)):
        (folder / subfolder).mkdir(parents=True)
        for name, table in tables.items():
            write_table(table, folder / subfolder / f"{name}.tsv")
    (folder / INPUTS / "exact.txt").write_text(case.exact_inputs(), encoding="utf-8", newline="\n")
    (folder / SCRIPT).write_text(case.script(), encoding="utf-8", newline="\n")
    if case.spread_seeds:
        seeds = [(case.seed + step) % LARGEST_SEED + 1 for step in range(case.spread_seeds)]
        write_json(measure_spread(case.repeats(runner, seeds)), folder / SPREAD)
    write_json(record | {"stages": [name for name in STAGES if name in expected]}, folder / RECORD)
