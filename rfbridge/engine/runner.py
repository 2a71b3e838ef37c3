"""Get tasks done: each once, longest first, with progress, R's warnings, and a journal to resume from."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import sqlite3
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from rfbridge import __version__, machine
from rfbridge.engine import wire
from rfbridge.engine.local import LocalExecutor
from rfbridge.engine.tasks import Executor, Reply, SharedMatrix, Task
from rfbridge.errors import InputError, OutputError, RWarning
from rfbridge.options import whole_number
from rfbridge.progress import progress_bar


class Journal:
    """Replies by key. A key covers all that decides a reply, so nothing stale can be found here."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explained():
            self._store = sqlite3.connect(path, isolation_level=None)
            # The run folder's lock makes this the only connection, and then WAL needs no shared memory.
            self._store.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply BLOB)"
            )

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise OutputError(
                f"Finished work cannot be kept in {self._path.parent}: {error}. "
                "Make room on the disk and run the same command again to resume."
            ) from error
        except sqlite3.DatabaseError as error:
            raise OutputError(f"{self._path} is damaged ({error}). Delete it and run again.") from error

    def get(self, key: str) -> Reply | None:
        with self._explained():
            row = self._store.execute("SELECT reply FROM replies WHERE key = ?", (key,)).fetchone()
        return row and tuple(wire.decode(row[0]))

    def put(self, key: str, reply: Reply) -> None:
        with self._explained():
            self._store.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", (key, wire.encode(reply)))

    def close(self) -> None:
        self._store.close()


class Runner:
    """Use as a context manager. R starts only when a task or the versions are first asked for.

    ``scheduler`` is a Dask address or client, and ``journal`` a file in which finished tasks are kept.
    """

    def __init__(
        self, *, jobs: int | None = None, scheduler: Any = None, journal: Path | None = None, progress: bool = False
    ) -> None:
        self._jobs = None if jobs is None else whole_number("jobs", jobs, 1)
        self.progress = progress
        self.warnings: list[str] = []
        self._matrices: dict[str, np.ndarray] = {}
        self._executor: Executor = LocalExecutor(self._jobs) if scheduler is None else _cluster(scheduler)
        self._journal = journal and Journal(journal)

    @property
    def cores(self) -> int:
        """How many threads the analysis may use for its own arithmetic."""
        return self._jobs or machine.usable_cores()

    @functools.cached_property
    def versions(self) -> dict[str, str]:
        return self._executor.versions()

    def share(self, matrix: SharedMatrix) -> None:
        """Hold a matrix for tasks to take slices of."""
        self._matrices[matrix.name] = matrix.values

    def run(self, tasks: Sequence[Task], title: str = "Growing forests") -> list[Any]:
        """The answer to each task, in the order given."""
        answers: list[Any] = [None] * len(tasks)
        places: defaultdict[str, list[int]] = defaultdict(list)
        engine = hashlib.sha256(wire.encode([__version__, self.versions])).hexdigest()[:16] if self._journal else ""
        for index, task in enumerate(tasks):
            places[engine + task.key()].append(index)

        def accept(key: str, reply: Reply) -> None:
            for index in places[key]:
                answers[index] = reply[0]
            for message in reply[1]:
                if message not in self.warnings:
                    self.warnings.append(message)
                    warnings.warn(f"R: {message}", RWarning, stacklevel=2)

        waiting = []
        for key, (first, *_) in places.items():
            if self._journal and (kept := self._journal.get(key)):
                accept(key, kept)
            else:
                waiting.append((key, tasks[first]))
        if not waiting:
            return answers
        waiting.sort(key=lambda entry: -entry[1].cost)
        with (
            progress_bar(title, sum(task.cost for _, task in waiting), self.progress) as advance,
            contextlib.closing(self._executor.stream([task for _, task in waiting], self._matrices)) as replies,
        ):
            for index, reply in replies:
                key, task = waiting[index]
                if self._journal:
                    self._journal.put(key, reply)
                accept(key, reply)
                advance(task.cost)
        return answers

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._journal:
            self._journal.close()
        self._executor.close()


def _cluster(scheduler: Any) -> Executor:
    try:
        from rfbridge.engine.cluster import DaskExecutor
    except ModuleNotFoundError as error:
        raise InputError("A scheduler needs Dask: install rfbridge with its `dask` extra.") from error
    return DaskExecutor(scheduler)
