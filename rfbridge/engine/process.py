"""The parent's end of the worker processes, which are kept warm between calls."""

from __future__ import annotations

import atexit
import contextlib
import os
import shutil
import subprocess
import tempfile
import threading
import weakref
from pathlib import Path
from typing import IO, Any, Self, cast

import psutil

from rfbridge.engine import limits, wire
from rfbridge.engine.location import Engine, locate, r_sources
from rfbridge.engine.platforms import WINDOWS, detached, is_utf8
from rfbridge.errors import EngineError


class WorkerDiedError(EngineError):
    """The process ended without answering."""


class Worker:
    """A fresh subprocess of the engine's Python. It starts in the background; the first call waits for it."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._versions: dict[str, str] = {}
        limits.require_room()
        # R will not start if the path of its temporary folder has a space, or is not UTF-8.
        usable = WINDOWS or (" " not in tempfile.gettempdir() and is_utf8(tempfile.gettempdir()))
        self._scratch = Path(tempfile.mkdtemp(prefix="rfbridge-", dir=None if usable else "/tmp"))
        isolation = "-I" if engine.pinned else "-P"
        try:
            with (self._scratch / "log").open("wb") as log:
                self.process = subprocess.Popen(
                    [engine.python, isolation, "-Xutf8", Path(__file__).with_name("worker.py"), r_sources()],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    cwd=self._scratch,
                    env=engine.environment() | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(self._scratch)),
                    **detached(),
                )
        except OSError as error:
            shutil.rmtree(self._scratch, ignore_errors=True)
            limits.require_room(error)
            raise EngineError(f"R could not be started: {error}. {self._remedy}") from error
        self.pipes = cast("tuple[IO[bytes], IO[bytes]]", (self.process.stdin, self.process.stdout))

    @property
    def _remedy(self) -> str:
        if self.engine.pinned:
            return "Run `rfbridge doctor --reinstall`."
        return (
            f"RFBRIDGE_ENGINE names {self.engine.python}, which must be Python 3.11 or later with rpy2 and numpy, and "
            "find an R with randomForest and randomForestSRC. Unset it to use the engine that rfbridge installs."
        )

    def versions(self) -> dict[str, str]:
        if not self._versions:
            try:
                self._versions = wire.receive(self.pipes[1])
            except EOFError:
                words = self._last_words()
                limits.require_room()
                raise WorkerDiedError(f"R could not be started: {words}\n{self._remedy}") from None
        return self._versions

    def call(self, function: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Run an R function. The answer has ``value``, ``warnings`` and ``error``."""
        self.versions()
        try:
            wire.send(self.pipes[0], {"function": function, "arguments": arguments})
            return wire.receive(self.pipes[1])
        except (EOFError, OSError):
            raise WorkerDiedError(f"its R process ended with {self._last_words()}") from None

    def resident_bytes(self) -> int:
        """The memory that it holds, or 0 if that cannot be read."""
        try:
            process = psutil.Process(self.process.pid)
            # On Windows, a virtual environment's Python is only a launcher of the real one.
            family = [process, *(process.children() if WINDOWS and not self.engine.pinned else [])]
            return sum(member.memory_info().rss for member in family)
        except (psutil.Error, OSError):
            return 0

    def _last_words(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(2)
        status = self.process.returncode
        words = [f"status {status}" + (" (killed, which often means too little memory)" if status == -9 else "")]
        with contextlib.suppress(OSError):
            words += (self._scratch / "log").read_text(errors="replace").strip().splitlines()[-3:]
        return "\n  ".join(words)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in self.pipes:
            with contextlib.suppress(OSError):
                pipe.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


_lock = threading.Lock()
_idle: list[Worker] = []
_started: weakref.WeakSet[Worker] = weakref.WeakSet()
_inherited: list[Worker] = []


def _start(engine: Engine) -> Worker:
    worker = Worker(engine)
    _started.add(worker)
    return worker


def borrow(engine: Engine) -> Worker:
    with _lock:
        for worker in [worker for worker in _idle if worker.engine == engine]:
            _idle.remove(worker)
            if worker.process.poll() is None:
                return worker
            worker.close()
        return _start(engine)


def give_back(worker: Worker) -> None:
    with _lock:
        _idle.append(worker)


def warm_up(count: int) -> None:
    """Let R start while the caller reads its inputs. Nothing is installed for this.

    A fault of the engine is left for the first task to report, so that faults of the inputs come first.
    """
    with contextlib.suppress(EngineError):
        if (engine := locate()).installed:
            for worker in [borrow(engine) for _ in range(int(min(count, limits.room_for_workers())))]:
                give_back(worker)


@atexit.register
def shutdown() -> None:
    """End the idle R workers and free their memory. The next call starts new ones."""
    with _lock:
        while _idle:
            _idle.pop().close()


def _disown() -> None:
    """A forked child must neither talk to its parent's workers nor keep them alive by holding their pipes."""
    global _lock
    _lock = threading.Lock()
    _idle.clear()
    _inherited.extend(_started)
    _started.clear()
    nothing = os.open(os.devnull, os.O_RDWR)
    for pipe in [pipe for worker in _inherited for pipe in worker.pipes if not pipe.closed]:
        os.dup2(nothing, pipe.fileno(), inheritable=False)
    os.close(nothing)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
