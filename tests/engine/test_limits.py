"""Workers under low ulimits, in an odd environment, and when R leaks."""

import os
import shutil
import subprocess
import sys

import numpy as np
import psutil
import pytest

import rfbridge as rb
from rfbridge.engine.install import ready_engine
from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import Task

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and file names")
SQUARE_ROOTS = """
import os, resource, sys, psutil
import rfbridge as rb
from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import Task

own = [found for found in psutil.process_iter(["uids", "num_threads"]) if found.info["uids"].real == os.getuid()]
threads = sum(found.info["num_threads"] for found in own)
{limit}
try:
    with Runner(jobs=12) as runner:
        print(sum(runner.run([Task("sqrt", dict(x=float(n * n)), "a root") for n in range(12)]))[0])
except rb.EngineError as error:
    sys.exit(str(error))
"""


def square_roots(limit="", prefix=(), **options):
    ready_engine()
    command = [*prefix, sys.executable, "-c", SQUARE_ROOTS.format(limit=limit)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def assert_one_line(done, words):
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert words in line


@linux
def test_too_few_files_for_r_is_one_line():
    assert_one_line(square_roots("resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))"), "ulimit -n")


@linux
def test_few_files_mean_fewer_workers():
    done = square_roots("resource.setrlimit(resource.RLIMIT_NOFILE, (24, 1024))")
    assert (done.stdout, done.stderr) == ("66.0\n", "")


@pytest.fixture
def own_user():
    """Words that run a command as a user with no other process, who can read what root can."""
    keep = ["--securebits=+no_setuid_fixup", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    prefix = ["setpriv", f"--reuid={2_000_000 + os.getpid()}", *keep]
    if not shutil.which("setpriv") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("only root can run a command as another user")
    return prefix


@pytest.mark.parametrize("spare", [0, 3])
def test_too_few_processes_for_r_is_one_line(own_user, spare):
    done = square_roots(f"resource.setrlimit(resource.RLIMIT_NPROC, (threads + {spare},) * 2)", own_user)
    assert_one_line(done, "ulimit -u")


def test_few_processes_mean_fewer_workers(own_user):
    done = square_roots("resource.setrlimit(resource.RLIMIT_NPROC, (threads + 16,) * 2)", own_user)
    assert (done.stdout, done.stderr) == ("66.0\n", "")


@linux
def test_variables_that_are_not_utf8_stop_nothing(tmp_path, monkeypatch):
    latin = os.fsdecode(b"caf\xe9")
    (tmp_path / latin).mkdir()
    odd = {"PLACE": latin, latin: "1", "PATH": f"/{latin}:{os.environ['PATH']}", "TMPDIR": str(tmp_path / latin)}
    done = square_roots("os.environ['SLURM_MEM_PER_NODE'] = '400'", env=os.environ | odd)
    assert (done.stdout, done.stderr) == ("66.0\n", "")


def test_a_worker_that_leaks_is_renewed_with_the_same_numbers():
    """Each of these forests leaks about 100 MB."""
    rb.shutdown()
    values = np.arange(5000.0)
    options = {"ntree": 5000, "replace": False, "sampsize": 20}
    arguments = {"x": values[:, None] % 97, "outcome": {"values": values}, "seed": 1, "options": options}
    held, errors, workers = [], set(), set()
    with Runner(jobs=1) as runner:
        for _ in range(6):
            (answer,) = runner.run([Task("score_random_forest", arguments, "a forest")])
            errors.add(answer["curve"][-1])
            workers.add(pid := int(runner.run([Task("Sys.getpid", {}, "its process")])[0][0]))
            held.append(psutil.Process(pid).memory_info().rss)
    assert max(held) < 450e6
    assert 1 < len(workers) < 6
    assert len(errors) == 1
