"""Workers and the runner, driven with base R functions as tasks."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import rfbridge as rb
from rfbridge import machine
from rfbridge.engine import local, location, wire
from rfbridge.engine.install import ready_engine
from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import SharedMatrix, Task


def call(function, label="a test", **arguments):
    with Runner(jobs=1) as runner:
        return runner.run([Task(function, arguments, label)])[0]


@given(arrays.arrays(st.sampled_from([np.float64, np.int32]), arrays.array_shapes(max_dims=3)))
def test_arrays_cross_to_r_and_back_unchanged(values):
    back = call("identity", x={"values": values, "text": "TGF-β", "nothing": None})
    np.testing.assert_array_equal(back.pop("values"), values, strict=True)
    assert back == {"text": ["TGF-β"], "nothing": None}


def test_r_sees_rows_and_columns_where_numpy_does():
    matrix = SharedMatrix(np.arange(12.0).reshape(3, 4))
    with Runner() as runner:
        runner.share(matrix)
        (sums,) = runner.run([Task("rowSums", {"x": matrix.slice(np.array([2, 0]), np.array([1, 3]))}, "sums")])
    assert list(sums) == [20, 4]


def test_objects_cannot_be_encoded():
    with pytest.raises(TypeError):
        wire.encode(np.array([object()]))


def test_workers_are_reused_and_shut_down():
    rb.shutdown()
    pid = call("Sys.getpid")[0]
    assert call("Sys.getpid")[0] == pid
    rb.shutdown()
    assert not psutil.pid_exists(int(pid))


def test_identical_tasks_run_once():
    with Runner() as runner:
        first, second = runner.run([Task("runif", {"n": 1}, label) for label in "ab"])
    assert first is second


def test_an_r_error_names_the_task_and_leaves_the_engine_working():
    with pytest.raises(rb.EngineError, match="R failed on pathway 'P': no good"):
        call("stop", "pathway 'P'", message="no good")
    assert call("sqrt", x=4.0) == 2


def test_a_task_that_keeps_killing_r_is_given_up(tmp_path):
    script = tmp_path / "die.R"
    script.write_text("tools::pskill(Sys.getpid(), tools::SIGTERM)")
    with pytest.raises(rb.EngineError, match="Gave up on pathway 'P' after 3 tries"):
        call("source", "pathway 'P'", file=str(script))


def test_what_r_prints_cannot_corrupt_a_reply():
    assert call("print", x=3.0) == 3


def test_the_users_r_files_and_libraries_are_not_read(tmp_path, monkeypatch):
    (tmp_path / ".Rprofile").write_text(f"file.create('{tmp_path.as_posix()}/profile-ran')")
    (tmp_path / ".Renviron").write_text("FROM_RENVIRON=1")
    for name in ("HOME", "R_LIBS", "R_LIBS_USER", "R_HOME"):
        monkeypatch.setenv("RFBRIDGE_CACHE", str(location.cache_folder()))
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    rb.shutdown()
    assert call("Sys.getenv", x="FROM_RENVIRON") == [""]
    assert len(call(".libPaths")) == 1
    assert not (tmp_path / "profile-ran").exists()


def test_a_users_own_engine_is_used_and_nothing_is_downloaded(tmp_path, monkeypatch):
    monkeypatch.setenv("RFBRIDGE_ENGINE", str(ready_engine().python))
    monkeypatch.setenv("RFBRIDGE_CACHE", str(tmp_path))
    assert call("sqrt", x=9.0) == 3
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("engine", "message"), [("/no/such/python", "not a program"), (sys.executable, "rpy2")])
def test_an_unusable_engine_says_what_to_do(cli, engine, message):
    done = cli("doctor", env=os.environ | {"RFBRIDGE_ENGINE": engine})
    assert done.returncode == 1
    assert message in done.stderr
    assert "RFBRIDGE_ENGINE" in done.stderr


def test_threads_get_the_numbers_of_single_calls(planted):
    def errors(seed):
        ranking = rb.rank_pathways(
            planted.expression, planted.measurement, planted.gene_sets, ntree=50, top=0, seed=seed
        )
        return list(ranking.pathways["mse"])

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(errors, [1, 2, 3])) == [errors(seed) for seed in (1, 2, 3)]


def test_slurm_and_container_limits_cap_the_workers(monkeypatch, tmp_path):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert local.worker_count(None, 0) == 1
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "4000")
    assert local.worker_count(64, 750e6) == 3
    (tmp_path / "memory.max").write_text("900000000\n")
    monkeypatch.setattr(machine, "_CGROUP_LIMITS", (str(tmp_path / "memory.max"),))
    with pytest.raises(rb.InputError, match=r"0\.9 GB can be used"):
        local.worker_count(64, 750e6)
