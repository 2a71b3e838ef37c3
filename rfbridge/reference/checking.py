"""Check a port's folder against a folder of cases. This needs no R."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rfbridge.errors import InputError
from rfbridge.options import positive_number, suggestion
from rfbridge.reference.case import EXPECTED, RECORD, SPREAD, STAGES, read_json, read_record
from rfbridge.reference.exact import DEFAULT_TOLERANCE, compare_exactly, read_stage
from rfbridge.reference.report import Finding, Report
from rfbridge.reference.spread import compare_statistically
from rfbridge.text import quoted

Folder = str | os.PathLike[str]


def _folder(path: Folder) -> Path:
    if not (folder := Path(path).expanduser()).is_dir():
        raise InputError(f"{folder} is not a folder.")
    return folder.resolve()


def _case_folders(cases: Path) -> dict[str, Path]:
    records = [*cases.glob(RECORD)] or sorted(cases.glob(f"*/{RECORD}"), key=_by_size)
    if not records:
        raise InputError(f"{cases} holds no reference case. Make some with `rfbridge reference export`.")
    return {record.parent.name: record.parent for record in records}


def _by_size(record: Path) -> tuple[int, str]:
    """The smallest case is the easiest to mend a port by, so it is reported first."""
    return sum(path.stat().st_size for path in record.parent.glob(f"{EXPECTED}/*.tsv")), record.parent.name


def case_names(cases: Folder) -> list[str]:
    """The cases in a folder, smallest first; for ``pytest.mark.parametrize``."""
    return list(_case_folders(_folder(cases)))


def _port_files(folder: Path) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for path in sorted([*folder.glob("*.?sv"), *folder.glob(f"{EXPECTED}/*.?sv")]):
        files.setdefault(path.stem, []).append(path)
    return files


def _check_case(name: str, case: Path, files: dict[str, list[Path]], tolerance: float | None) -> Iterator[Finding]:
    """With no tolerance the check is statistical."""
    record = read_record(case)
    spread = read_json(case / SPREAD) if tolerance is None and record["spread_seeds"] else {}
    for stage in map(STAGES.__getitem__, record["stages"]):
        base, paths = Finding(name, stage.name, "not supplied"), files.get(stage.name, [])
        if tolerance is None and stage.name not in spread:
            why = "as it follows the generator" if spread else "as this case has no spread between seeds"
            yield replace(base, status="not judged", detail=why)
            continue
        if not paths:
            yield base
            continue
        try:
            expected = read_stage(case / EXPECTED / stage.file, stage, record["outcome"])
        except InputError as error:
            raise InputError(f"The case {case} is damaged, so export it again. {error}") from None
        try:
            if len(paths) > 1:
                raise InputError(f"The port has both {paths[0]} and {paths[1]}. Remove one.")
            found = read_stage(paths[0], stage, record["outcome"], list(expected.columns))
        except InputError as error:
            yield replace(base, status="unreadable", detail=str(error))
            continue
        base = replace(base, absent_columns=tuple(column for column in expected.columns if column not in found.columns))
        if tolerance is None:
            yield compare_statistically(base, expected, found, spread[stage.name])
        else:
            yield compare_exactly(base, stage, expected, found, tolerance)


def check(
    cases: Folder,
    port: Folder,
    *,
    statistical: bool = False,
    tolerance: float | None = None,
    only: str | Collection[str] = (),
    require_all: bool = False,
) -> Report:
    """Compare the tables that a port wrote with those of R.

    Parameters
    ----------
    cases
        A folder written by `export`, or one case's folder.
    port
        A folder with a subfolder for each case that the port ran, holding its tables there or in ``expected/``.
    statistical
        Judge a port with another random generator against R's spread between seeds.
    tolerance
        The relative difference that an exact check allows between numbers: 1e-12 by default, and 0 for none.
    only
        The cases to check; by default all.
    require_all
        Fail if any table or column is not supplied.
    """
    if statistical and tolerance is not None:
        raise InputError("A tolerance is for the exact check. The statistical check takes its limits from R's spread.")
    if not statistical:
        tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance and positive_number("tolerance", tolerance)
    root, port = _folder(cases), _folder(port)
    folders, chosen = _case_folders(root), {only} if isinstance(only, str) else set(only)
    if unknown := chosen - set(folders):
        raise InputError(f"{root} has no case {min(unknown)!r}.{suggestion(min(unknown), folders)}")
    findings: list[Finding] = []
    notes = []
    for name, case in folders.items():
        if chosen and name not in chosen:
            continue
        files = _port_files(port if case == root and not (port / name).is_dir() else port / name)
        findings += _check_case(name, case, files, tolerance)
        if strange := set(files) - {one.stage for one in findings if one.case == name}:
            notes.append(
                f"Not read, as {name} has no such stage: {quoted(files[stem][0].name for stem in sorted(strange))}."
            )
    others = [path.name for path in sorted(port.iterdir()) if path.name not in folders and _port_files(path)]
    if others and root not in folders.values():
        notes.append(f"Not read, as there is no such case: {quoted(others)}.")
    return Report(tuple(findings), tuple(notes), require_all)


def assert_port_matches(cases: Folder, port: Folder, **options: Any) -> Report:
    """`check` for a test: raise AssertionError, with the report as its message, unless the port passes."""
    __tracebackhide__ = True
    report = check(cases, port, **options)
    if not report.passed:
        raise AssertionError(f"The port does not match R.\n{report}")
    return report
