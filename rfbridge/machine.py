"""The cores, memory, files, processes and cache that this process may use, inside a container or a Slurm job too."""

from __future__ import annotations

import math
import os
import sys
from pathlib import Path

import platformdirs
import psutil

from rfbridge.errors import InputError

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def cache_folder() -> Path:
    return Path(os.environ.get("RFBRIDGE_CACHE") or platformdirs.user_cache_dir("rfbridge")).expanduser().absolute()


def _slurm(variable: str) -> int | None:
    value = os.environ.get(variable, "")
    return int(value) if value.isdigit() and int(value) else None


def _ulimit(name: str, *, hard: bool = False) -> float:
    if sys.platform != "win32":
        import resource

        if (limit := resource.getrlimit(getattr(resource, name))[hard]) != resource.RLIM_INFINITY:
            return limit
    return math.inf


def most_files() -> float:
    """How far a process may raise its own ``ulimit -n``."""
    return _ulimit("RLIMIT_NOFILE", hard=True)


def spare_files() -> float:
    """How many more files this process may open."""
    if (limit := _ulimit("RLIMIT_NOFILE")) == math.inf:
        return limit
    try:
        return limit - int(psutil.Process().num_fds())
    except OSError:  # Counting them takes one more.
        return 0


def spare_processes() -> float:
    """How many more ``ulimit -u`` allows. It counts all of a user's processes, on Linux threads too, but not root's."""
    if (limit := _ulimit("RLIMIT_NPROC")) == math.inf or (user := psutil.Process().uids().real) == 0:
        return math.inf
    everyone = [process.info for process in psutil.process_iter(["uids", "num_threads"])]
    own = [found for found in everyone if found["uids"] and found["uids"].real == user]
    return limit - (sum(found["num_threads"] or 1 for found in own) if sys.platform == "linux" else len(own))


def usable_cores() -> int:
    """The least of the CPU affinity, the container's quota and the Slurm allocation."""
    import loky

    cores = int(loky.cpu_count())
    return min(cores, _slurm("SLURM_CPUS_PER_TASK") or _slurm("SLURM_CPUS_ON_NODE") or cores)


def usable_memory() -> int:
    """In bytes, the least of the machine's memory, the container's limit, ``ulimit -v`` and the Slurm allocation."""
    limits = [int(psutil.virtual_memory().total)]
    texts = [path.read_text().strip() for path in map(Path, _CGROUP_LIMITS) if path.is_file()]
    limits += [int(text) for text in texts if text.isdigit()]
    if (address_space := _ulimit("RLIMIT_AS")) < math.inf:
        limits.append(int(address_space))
    if per_node := _slurm("SLURM_MEM_PER_NODE"):
        limits.append(per_node * 2**20)
    if per_core := _slurm("SLURM_MEM_PER_CPU"):
        limits.append(per_core * usable_cores() * 2**20)
    return min(limits)


def require_memory(needed: float, what: str, remedy: str) -> None:
    """Refuse work that is estimated to need more bytes than there are."""
    if needed > (usable := usable_memory()):
        raise InputError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory, and {usable / 1e9:,.1f} GB can be used here. "
            f"{remedy}"
        )
