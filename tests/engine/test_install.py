"""Installing the engine for real, into an empty cache."""

import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest


def test_a_channel_that_cannot_be_read_is_a_plain_error(cli, tmp_path):
    env = os.environ | {"RFBRIDGE_CACHE": str(tmp_path), "RFBRIDGE_CHANNEL": (tmp_path / "absent").as_uri()}
    done = cli("doctor", env=env)
    assert done.returncode == 1
    assert "Check the network connection" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_full_disk_is_found_before_the_download(cli, small_disk):
    done = cli("doctor", env=os.environ | {"RFBRIDGE_CACHE": str(small_disk)})
    assert done.returncode == 1
    assert "Make room" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only tried on Linux")
def test_two_runs_at_once_recover_from_a_killed_install(tmp_path):
    cache = tmp_path / "my cache é"
    command, env = [sys.executable, "-m", "rfbridge", "doctor"], os.environ | {"RFBRIDGE_CACHE": str(cache)}
    options = {"env": env, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, **options) as first:
        while not list(cache.glob("*.downloads/packages/*/info")):
            assert first.poll() is None, first.stdout.read()
            time.sleep(0.05)
        installers = psutil.Process(first.pid).children()
        first.send_signal(signal.SIGKILL)
    psutil.wait_procs(installers, timeout=5)
    assert not list(cache.glob("*/rfbridge-complete"))
    with subprocess.Popen(command, **options) as one, subprocess.Popen(command, **options) as two:
        printed = one.stdout.read() + two.stdout.read()
    assert (one.returncode, two.returncode) == (0, 0), printed
    assert printed.count("Installing R") == 1
    assert printed.count("All is well") == 2
    sizes = [path.lstat().st_blocks * 512 for path in cache.rglob("*")]
    shutil.rmtree(cache)
    assert sum(sizes) <= 700e6
