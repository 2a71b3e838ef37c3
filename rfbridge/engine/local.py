"""Run tasks on this machine's workers."""

from __future__ import annotations

import functools
import math
import queue
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

from rfbridge import machine
from rfbridge.engine import limits
from rfbridge.engine.install import ready_engine
from rfbridge.engine.location import Engine, r_sources_digest
from rfbridge.engine.process import Worker, WorkerDiedError, borrow, give_back
from rfbridge.engine.tasks import Matrices, Reply, Task
from rfbridge.errors import EngineError

T = TypeVar("T")
ATTEMPTS = 3
IDLE_WORKER_BYTES = 250e6
SURPLUS_BYTES = 150e6
"""A worker is renewed once it holds this much more than it and its last task should need.

R cannot free what its packages' C code leaks, as randomForest does for each tree with ``replace=FALSE`` or ``weights``.
"""


def worker_count(jobs: int | None, task_bytes: float) -> int:
    """As many workers as asked for or as there are cores, but no more than fit in memory and the ulimits."""
    each = IDLE_WORKER_BYTES + task_bytes
    machine.require_memory(each, "One forest", "Use fewer trees, genes or samples.")
    room = min(0.8 * machine.usable_memory() / each, limits.room_for_workers())
    return max(1, int(min(jobs or machine.usable_cores(), room)))


class WorkerPool:
    """The workers that are busy with one batch of tasks, so that the batch can be stopped."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._busy: set[Worker] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def _attempt(self, action: Callable[[Worker], T], task_bytes: float) -> T:
        with self._lock:
            if self._stopped:
                raise CancelledError
            worker = borrow(self._engine)
            self._busy.add(worker)
        try:
            answer = action(worker)
        except BaseException:
            worker.close()
            raise
        finally:
            with self._lock:
                self._busy.discard(worker)
        if worker.resident_bytes() > IDLE_WORKER_BYTES + task_bytes + SURPLUS_BYTES:
            worker.close()
        else:
            give_back(worker)
        return answer

    def _persist(self, action: Callable[[Worker], T], task_bytes: float = math.inf) -> T:
        """Replace a worker that dies, and try again."""
        for _ in range(ATTEMPTS - 1):
            try:
                return self._attempt(action, task_bytes)
            except WorkerDiedError:
                continue
        return self._attempt(action, task_bytes)

    def versions(self) -> dict[str, str]:
        return self._persist(Worker.versions) | {"r_functions": r_sources_digest()}

    def run(self, task: Task, matrices: Matrices) -> Reply:
        arguments = task.resolved(matrices)
        try:
            answer = self._persist(lambda worker: worker.call(task.function, arguments), task.memory)
        except WorkerDiedError as error:
            raise EngineError(f"Gave up on {task.label} after {ATTEMPTS} tries: {error}") from None
        if answer["error"]:
            raise EngineError(f"R failed on {task.label}: {answer['error'][0]}")
        value = answer["value"] if task.reduce is None else task.reduce(answer["value"], **task.context)
        return value, answer["warnings"]

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for worker in self._busy:
                worker.process.kill()
                worker.process.wait()


class LocalExecutor:
    def __init__(self, jobs: int | None = None) -> None:
        self._jobs = jobs

    @functools.cached_property
    def _engine(self) -> Engine:
        return ready_engine()

    def versions(self) -> dict[str, str]:
        return WorkerPool(self._engine).versions()

    def stream(self, tasks: Sequence[Task], matrices: Matrices) -> Generator[tuple[int, Reply], None, None]:
        workers = WorkerPool(self._engine)
        threads = ThreadPoolExecutor(worker_count(self._jobs, max(task.memory for task in tasks)))
        ended: queue.SimpleQueue[Future[Reply]] = queue.SimpleQueue()
        try:
            try:
                positions = {threads.submit(workers.run, task, matrices): index for index, task in enumerate(tasks)}
            except RuntimeError as error:  # No thread could start.
                raise limits.too_few_processes() from error
            for future in positions:
                future.add_done_callback(ended.put)
            while positions:
                try:
                    future = ended.get(timeout=0.2)  # On Windows, Ctrl-C cannot break into a wait.
                except queue.Empty:
                    continue
                yield positions.pop(future), future.result()
        finally:
            workers.stop()
            threads.shutdown(cancel_futures=True)

    def close(self) -> None:
        """The workers stay warm for the next call."""
