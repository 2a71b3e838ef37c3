"""An output folder: held by one run at a time, and changed only when a whole result is ready."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import filelock

from rfbridge.analyses.base import Result
from rfbridge.errors import InputError, OutputError
from rfbridge.runs.storage import RECORD, STUDY_FILES, write_record, write_tables
from rfbridge.study.model import Study

WORK = ".rfbridge"
_USUAL_TABLES = ("pathways", "genes", "skipped", "forests", "predictions", "curves", "outliers")
_USUAL_FILES = (RECORD, "replay.R", "report.html", *(f"{name}.tsv" for name in _USUAL_TABLES), *STUDY_FILES)


class RunFolder:
    """Use as a context manager. Unfinished work lives in a hidden subfolder, which a finished run removes."""

    def __init__(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        self.path = Path(path).expanduser()
        self._overwrite = overwrite
        self._work = self.path / WORK
        self._staging = self._work / "staging"
        self._moving = self._work / "moving.json"
        self._lock = filelock.FileLock(self._work / "lock")
        self._claimed = self._finished = False
        self.journal = self._work / "journal.sqlite"

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OutputError:
            raise
        except OSError as error:
            raise OutputError(
                f"Cannot write to {self.path}: {error.strerror or error}. Make room or choose another folder; the same "
                "command then resumes from any finished work."
            ) from error

    def __enter__(self) -> Self:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. The output must be a folder.")
        with self._explained():
            self._work.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire(blocking=False)
            except filelock.Timeout:
                raise InputError(
                    f"Another run is writing to {self.path}. Wait for it, or choose another folder."
                ) from None
        self._resuming = self.journal.exists() or self._moving.exists()
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._staging, ignore_errors=True)
        if self._finished or not (self._claimed or self._resuming):
            shutil.rmtree(self._work, ignore_errors=True)
        self._lock.release()

    def _records(self) -> list[dict[str, Any]]:
        """The record of the run that is here, and that of a run that was killed while it moved its files in."""
        records = []
        for path in (self.path / RECORD, self._moving):
            with contextlib.suppress(FileNotFoundError, ValueError, KeyError, TypeError):
                record = json.loads(path.read_text(encoding="utf-8"))
                records.append({"identity": record["identity"], "files": [*map(str, record["files"]), RECORD]})
        return records

    def _ours(self) -> set[str]:
        root = self.path.resolve()
        listed = {name for record in self._records() for name in record["files"]}
        return {name for name in listed if (root / name).parent.resolve().is_relative_to(root)}

    def _refuse_strangers(self, names: Iterable[str]) -> None:
        ours = self._ours()
        for name in names:
            if name not in ours and os.path.lexists(self.path / name):
                raise InputError(
                    f"{self.path / name} was not written by rfbridge, and would be replaced. Choose another folder."
                )

    def claim(self, identity: str, study: Study) -> None:
        """Refuse now, before any forest grows, what would stop the result from being written."""
        with self._explained():
            if not self._overwrite and any(record["identity"] != identity for record in self._records()[:1]):
                raise InputError(
                    f"{self.path} holds a different run. Choose another folder, or replace that run with --overwrite."
                )
            self._refuse_strangers(_USUAL_FILES)
            in_sets = len({gene for genes in study.gene_sets.values() for gene in genes})
            needed, free = 8 * len(study.expression) * in_sets + 2e6, shutil.disk_usage(self.path).free
        if free < needed:
            raise OutputError(
                f"{self.path} has {free / 1e6:.1f} MB free, and this run needs over {needed / 1e6:.0f} MB."
            )
        self._claimed = True

    def write(self, result: Result, *, report: bool = True) -> None:
        """Put the tables in place, and only then draw the report, so that a failing plot costs no result."""
        self.claim(result.identity, result.study)
        with self._explained():
            record = write_tables(result, self._fresh_staging())
            record = self._move_in(record, replacing=self._ours())
        self._finished = True
        if not report:
            return
        try:
            from rfbridge.report.page import write_report

            write_report(result, self._fresh_staging())
            self._move_in(record, replacing=set())
        except Exception as error:
            warnings.warn(f"The tables are saved, but the report could not be made: {error}", stacklevel=2)

    def _fresh_staging(self) -> Path:
        shutil.rmtree(self._staging, ignore_errors=True)
        self._staging.mkdir()
        return self._staging

    def _move_in(self, record: dict[str, Any], replacing: set[str]) -> dict[str, Any]:
        """Only renames follow the last write. The record goes first and comes last, so a mixture never loads."""
        new = sorted(path.relative_to(self._staging).as_posix() for path in self._staging.rglob("*") if path.is_file())
        self._refuse_strangers(new)
        record = record | {"files": [*record.get("files", []), *new]}
        write_record(record, self._staging / RECORD)
        write_record(record | {"files": [*record["files"], *replacing]}, self._staging / self._moving.name)
        (self._staging / self._moving.name).replace(self._moving)
        for name in sorted(replacing, key=lambda name: name != RECORD):
            (self.path / name).unlink(missing_ok=True)
        for name in [*new, RECORD]:
            (self.path / name).parent.mkdir(exist_ok=True)
            (self._staging / name).replace(self.path / name)
        self._moving.unlink()
        return record


def save_result(
    result: Result, outdir: str | os.PathLike[str], *, overwrite: bool = False, report: bool = True
) -> Path:
    with RunFolder(outdir, overwrite=overwrite) as folder:
        folder.write(result, report=report)
    return folder.path
