"""Run tasks on a Dask cluster. Each Dask thread drives one R worker on its own machine."""

from __future__ import annotations

import uuid
from collections.abc import Generator, Sequence
from typing import Any

import distributed

from rfbridge import __version__
from rfbridge.engine.install import ready_engine
from rfbridge.engine.local import LocalExecutor, WorkerPool
from rfbridge.engine.tasks import Matrices, Reply, Task
from rfbridge.errors import EngineError


class Run(distributed.WorkerPlugin):
    """A run's matrices and engine versions. The scheduler hands them once to each worker, late arrivals too."""

    def __init__(self, matrices: Matrices, versions: dict[str, str]) -> None:
        self.matrices = dict(matrices)
        self.versions = versions
        self.workers: WorkerPool | None = None

    def checked_workers(self, address: str) -> WorkerPool:
        if self.workers is None:
            workers = WorkerPool(ready_engine())
            found = workers.versions() | {"rfbridge": __version__}
            if differences := [
                f"{name} {found.get(name, 'missing')}, not {wanted}"
                for name, wanted in self.versions.items()
                if found.get(name) != wanted
            ]:
                raise EngineError(
                    f"The Dask worker at {address} has a different engine ({'; '.join(differences)}), so its numbers "
                    "could differ. Give every machine the same rfbridge and the same RFBRIDGE_ENGINE."
                )
            self.workers = workers
        return self.workers

    def teardown(self, worker: distributed.Worker) -> None:
        if self.workers is not None:
            self.workers.stop()


def run_task(task: Task, run: str) -> Reply:
    worker = distributed.get_worker()
    plugin = worker.plugins[run]
    assert isinstance(plugin, Run)
    return plugin.checked_workers(worker.address).run(task, plugin.matrices)


class DaskExecutor:
    """``scheduler`` is an address or a ``distributed.Client``, which is left open."""

    def __init__(self, scheduler: Any) -> None:
        self._own_client = isinstance(scheduler, str)
        try:
            self._client = distributed.Client(scheduler, set_as_default=False) if self._own_client else scheduler
        except (OSError, ValueError) as error:
            raise EngineError(f"No Dask scheduler answers at {scheduler!r}: {error}") from error
        self._run = f"rfbridge-{uuid.uuid4().hex}"
        self._shared: set[str] | None = None

    def versions(self) -> dict[str, str]:
        return LocalExecutor().versions()

    def stream(self, tasks: Sequence[Task], matrices: Matrices) -> Generator[tuple[int, Reply], None, None]:
        if self._shared != set(matrices):
            self._shared = set(matrices)
            self._client.register_plugin(Run(matrices, self.versions() | {"rfbridge": __version__}), name=self._run)
        positions = {
            self._client.submit(run_task, task, self._run, pure=False, priority=-index): index
            for index, task in enumerate(tasks)
        }
        try:
            for future in distributed.as_completed(positions, loop=self._client.loop):
                try:
                    reply = future.result()
                except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
                    raise EngineError(f"The cluster lost {tasks[positions[future]].label}: {error}") from error
                yield positions.pop(future), reply
        finally:
            if positions and self._client.status == "running":
                self._client.cancel(list(positions))

    def close(self) -> None:
        if self._shared is not None and self._client.status == "running":
            self._client.unregister_worker_plugin(self._run)
        if self._own_client:
            self._client.close()
