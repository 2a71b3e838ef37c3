"""An output folder: held by one command at a time, and changed only when all its new files are ready."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import filelock

from rfbridge.analyses.base import Result
from rfbridge.errors import InputError, OutputError
from rfbridge.io.files import checksum
from rfbridge.runs.storage import RECORD, STUDY_FILES, changed_files, write_record, write_tables
from rfbridge.study.model import Study

WORK = ".rfbridge"
_USUAL_TABLES = ("pathways", "genes", "groups", "members", "skipped", "forests", "predictions", "curves", "outliers")
_REPORT_FILES = {"report.html", "network.graphml"}


class OutputFolder:
    """Use as a context manager. The file ``record`` lists what rfbridge wrote, and nothing else is ever replaced.

    Unfinished work lives in a hidden subfolder, which goes once no run is waiting to be resumed.
    """

    def __init__(self, path: str | os.PathLike[str], record: str = RECORD, *, overwrite: bool = False) -> None:
        self.path, self._record, self._overwrite = Path(path).expanduser(), record, overwrite
        self._work = self.path / WORK
        self._staging, self._moving = self._work / "staging", self._work / f"moving-{record}"
        self._lock = filelock.FileLock(self._work / "lock")
        self._unfinished: Path | None = None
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
        self._refuse_links([WORK])
        with self._explained():
            self._work.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire(blocking=False)
            except filelock.Timeout:
                raise InputError(
                    f"Another run is writing to {self.path}. Wait for it, or choose another folder."
                ) from None
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        shutil.rmtree(self._staging, ignore_errors=True)
        if self._unfinished and (kind is None or issubclass(kind, InputError)):
            self._unfinished.unlink(missing_ok=True)
        if idle := not [*self._work.glob("unfinished-*"), *self._work.glob("moving-*")]:
            shutil.rmtree(self._work, ignore_errors=True)
        self._lock.release()
        if idle:  # Windows would not remove the lock while it was held.
            with contextlib.suppress(OSError):
                if os.name == "nt":
                    (self._work / "lock").unlink()
                self._work.rmdir()

    def _records(self) -> list[dict[str, Any]]:
        """The record of what is here, and that of a command that was killed while it moved its files in."""
        records = []
        for path in (self.path / self._record, self._moving):
            with contextlib.suppress(FileNotFoundError, IsADirectoryError, ValueError, KeyError, TypeError):
                record = json.loads(path.read_text(encoding="utf-8"))
                files, checksums = [*map(str, record["files"]), self._record], dict(record.get("checksums", {}))
                records.append({"identity": record["identity"], "files": files, "checksums": checksums})
        return records

    def _ours(self) -> set[str]:
        root = self.path.resolve()
        listed = {name for record in self._records() for name in record["files"]}
        return {name for name in listed if (root / name).parent.resolve().is_relative_to(root)}

    def _refuse_links(self, names: Iterable[str]) -> None:
        for part in {part for name in names for part in (Path(name), *Path(name).parents[:-1])}:
            if (self.path / part).is_symlink():
                raise InputError(
                    f"{self.path / part} is a link, and rfbridge writes through none. Choose another folder."
                )

    def _refuse_strangers(self, names: Collection[str]) -> None:
        """A file that already has the very bytes that would be written is no loss."""
        self._refuse_links(names)
        for name in set(names) - self._ours():
            old, new = self.path / name, self._staging / name
            if old.exists() and not (old.is_file() and new.is_file() and checksum(old) == checksum(new)):
                raise InputError(f"{old} was not written by rfbridge, and would be replaced. Choose another folder.")

    def claim(self, identity: str, names: Collection[str], *, read: Collection[str] = (), size: float = 0) -> None:
        """Refuse now, before any work is done, what would stop these files from being written.

        ``read`` holds the identities of the runs, and the checksums of the files, that the work starts from.
        """
        with self._explained():
            for record in self._records()[:1]:
                if record["identity"] != identity and {record["identity"], *record["checksums"].values()} & set(read):
                    raise InputError(
                        f"{self.path} holds what this command reads, which would be lost. Choose another folder."
                    )
                if not self._overwrite and record["identity"] != identity:
                    raise InputError(
                        f"{self.path} holds a different run. Choose another folder, or replace that run with "
                        "--overwrite."
                    )
                if not (self._overwrite or self._moving.exists()) and (
                    edited := changed_files(self.path, record["checksums"])
                ):
                    raise InputError(
                        f"{self.path / edited[0]} was edited after it was written. Choose another folder, or give up "
                        "the edits with --overwrite."
                    )
            self._refuse_strangers([*names, self._record])
            for folder in {(self.path / name).parent for name in [*names, *self._ours()]}:
                if folder.exists() and not os.access(folder, os.W_OK):
                    raise OutputError(f"{folder} is read-only. Allow writing to it, or choose another folder.")
            if (free := shutil.disk_usage(self.path).free) < size:
                raise OutputError(
                    f"{self.path} has {free / 1e6:.1f} MB free, and this run needs over {size / 1e6:.0f} MB."
                )

    def holds(self, identity: str) -> bool:
        return [record["identity"] for record in self._records()] == [identity]

    def keep_work_of(self, identity: str) -> None:
        """Until this run ends, no other that finishes here removes the journal."""
        self._unfinished = self._work / f"unfinished-{identity[:16]}"
        with self._explained():
            self._unfinished.touch()

    def write(
        self, writer: Callable[[Path], Mapping[str, Any]], *, keep: Callable[[str], bool] = lambda _: False
    ) -> None:
        """Let ``writer`` fill an empty folder and give the record. Its files replace all ours but those to ``keep``."""
        with self._explained():
            shutil.rmtree(self._staging, ignore_errors=True)
            self._staging.mkdir()
            record = dict(writer(self._staging))
            new = sorted(
                path.relative_to(self._staging).as_posix() for path in self._staging.rglob("*") if path.is_file()
            )
            self._refuse_strangers(new)
            ours, old = (
                self._ours(),
                {name: value for one in self._records() for name, value in one["checksums"].items()},
            )
            kept = [name for name in sorted(ours - {*new, self._record}) if keep(name) and (self.path / name).is_file()]
            checksums = {name: old.get(name) or checksum(self.path / name) for name in kept}
            checksums |= {name: checksum(self._staging / name) for name in new}
            record |= {"files": [*kept, *new], "checksums": checksums}
            write_record(record, self._staging / self._record)
            write_record(record | {"files": sorted(ours | set(new))}, self._staging / self._moving.name)
            (self._staging / self._moving.name).replace(self._moving)
            self._exchange([self._record, *sorted((ours | set(new)) - {*kept, self._record})], [*new, self._record])

    def _exchange(self, old: list[str], new: list[str]) -> None:
        """Only renames, which are undone if one fails. The record goes first and comes last, so no mixture loads."""
        aside = Path(tempfile.mkdtemp(prefix="replaced-", dir=self._work))
        moves = [(self.path / name, aside / name) for name in old if os.path.lexists(self.path / name)]
        moves += [(self._staging / name, self.path / name) for name in new]
        with contextlib.ExitStack() as undo:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
                undo.callback(target.replace, source)
            undo.pop_all()
        self._moving.unlink()
        shutil.rmtree(aside, ignore_errors=True)


def claim_for_run(folder: OutputFolder, identity: str, study: Study, read: Collection[str] = ()) -> None:
    names = ["replay.R", *_REPORT_FILES, *(f"{name}.tsv" for name in _USUAL_TABLES), *STUDY_FILES]
    size = 8 * len(study.expression) * len({gene for genes in study.gene_sets.values() for gene in genes}) + 2e6
    folder.claim(identity, names, read=[*read, *(source["sha256"] for source in study.sources)], size=size)


def write_run(folder: OutputFolder, result: Result, *, report: bool) -> None:
    """Put the tables in place, and only then draw the report, so that a failing plot costs no result."""
    claim_for_run(folder, result.identity, result.study)
    record: dict[str, Any] = {}

    def tables(staging: Path) -> dict[str, Any]:
        record.update(write_tables(result, staging))
        return record

    def page(staging: Path) -> dict[str, Any]:
        from rfbridge.report.page import write_report

        write_report(result, staging)
        return record

    again = folder.holds(result.identity)
    folder.write(tables, keep=lambda name: again and name in _REPORT_FILES)
    if report:
        try:
            folder.write(page, keep=lambda _: True)
        except Exception as error:
            warnings.warn(f"The tables are saved, but the report could not be made: {error}", stacklevel=2)


def save_result(
    result: Result, outdir: str | os.PathLike[str], *, overwrite: bool = False, report: bool = True
) -> Path:
    with OutputFolder(outdir, overwrite=overwrite) as folder:
        write_run(folder, result, report=report)
    return folder.path


def save_files(
    outdir: str | os.PathLike[str],
    record: str,
    files: Mapping[str, bytes],
    *,
    overwrite: bool,
    identity: str | None = None,
) -> Path:
    """Write files that are no run, and list them in ``record``. By default their content is their identity."""
    identity = identity or hashlib.sha256(b"".join(files.values())).hexdigest()

    def writer(staging: Path) -> dict[str, Any]:
        for name, content in files.items():
            (staging / name).write_bytes(content)
        return {"identity": identity}

    with OutputFolder(outdir, record, overwrite=overwrite) as folder:
        folder.claim(identity, ())
        folder.write(writer)
    return folder.path
