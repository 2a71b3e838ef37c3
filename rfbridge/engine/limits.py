"""How many workers ``ulimit -n`` and ``ulimit -u`` leave room for, and what to say when it is none."""

from __future__ import annotations

import errno

from rfbridge import machine
from rfbridge.errors import EngineError

_FILES_FOR_R = 167  # With fewer, R refuses to start.
_FILES_EACH = 2
_FILES_KEPT = 16  # For starting a worker, and for the run's own files.
_PROCESSES_EACH = 8  # A worker's two threads, the one that drives it, and the shells that R runs as it starts.


def room_for_workers() -> float:
    """How many more can start. It is infinite where there is no limit."""
    return min((machine.spare_files() - _FILES_KEPT) / _FILES_EACH, machine.spare_processes() / _PROCESSES_EACH)


def too_few_files() -> EngineError:
    return EngineError(
        "R cannot start, as too few files may be open here. Raise the limit with `ulimit -n 1024`, in a new shell "
        "if that is refused, and run again."
    )


def too_few_processes() -> EngineError:
    return EngineError(
        "R cannot start, as too few processes and threads are allowed here. Raise `ulimit -u` or the container's "
        "limit, or end other programs, and run again."
    )


def require_room(cause: OSError | None = None) -> None:
    """Raise if a limit would stop one more worker, or is the ``cause`` of a failure to start one."""
    number = cause and cause.errno
    if number in (errno.EMFILE, errno.ENFILE) or machine.most_files() < _FILES_FOR_R:
        raise too_few_files() from cause
    if number == errno.EAGAIN or machine.spare_processes() < _PROCESSES_EACH - 1:
        raise too_few_processes() from cause
