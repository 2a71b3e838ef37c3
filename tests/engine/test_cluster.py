"""The Dask back end, on a real scheduler and worker processes on loopback."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest

import rfbridge as rb
from rfbridge.engine.install import ready_engine

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextlib.contextmanager
def workers(client, count, **env):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", client.scheduler.address, "--host", "127.0.0.1"]
    command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    started = [subprocess.Popen(command, env=os.environ | env, stderr=subprocess.DEVNULL) for _ in range(count)]
    try:
        client.wait_for_workers(count, timeout=120)
        yield started
    finally:
        for process in started:
            process.kill()
            process.wait()
        while client.nthreads():
            time.sleep(0.05)


def assert_same_tables(one, other):
    for name, table in one.tables().items():
        pd.testing.assert_frame_equal(table, other.tables()[name], check_exact=True)


def test_a_cluster_gives_the_local_tables_even_when_a_worker_is_killed(client, planted, planted_files, cli, tmp_path):
    inputs = planted.expression, planted.survival, planted.gene_sets
    options = {"ntree": 100, "replicates": 60, "null_draws": 200}
    with workers(client, 2) as (victim, _):
        flags = ["--outcome", "status", "--ntree", "50", "--permutations", "20", "--no-report"]
        done = cli("rank", *planted_files, *flags, "--scheduler", client.scheduler.address, "--outdir", tmp_path)
        assert done.returncode == 0, done.stderr
        local = rb.rank_pathways(planted.expression, planted.classes, planted.gene_sets, ntree=50, permutations=20)
        assert_same_tables(rb.load(tmp_path), local)

        def kill_when_busy():
            while len(client.cluster.scheduler.tasks) < 30:
                time.sleep(0.001)
            victim.kill()

        killer = threading.Thread(target=kill_when_busy, daemon=True)
        killer.start()
        remote = rb.hunt_pathways(*inputs, scheduler=client, **options)
        assert victim.poll() is not None
        assert_same_tables(remote, rb.hunt_pathways(*inputs, **options))


def test_expression_reaches_a_worker_once(client):
    data = rb.simulate_planted(n_samples=100, n_sets=400, set_size=10)
    with workers(client, 1):
        (address,) = client.nthreads()
        stream = client.cluster.scheduler.stream_comms[address]
        before = stream.byte_count
        options = {"ntree": 2, "replicates": 10, "genes_per_forest": 2000, "null_draws": 100}
        registered = []
        register = client.register_plugin
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                client, "register_plugin", lambda plugin, name: registered.append(plugin) or register(plugin, name)
            )
            rb.hunt_pathways(data.expression, data.classes, data.gene_sets, scheduler=client, permutations=1, **options)
        (plugin,) = registered
        np.testing.assert_array_equal(*plugin.matrices.values(), data.expression)
        # The 20 tasks would weigh ten times the expression if each held its own slice.
        assert 0 < stream.byte_count - before < data.expression.to_numpy().nbytes / 2
        assert not [name for name in client.cluster.scheduler.worker_plugins if name.startswith("rfbridge")]


def test_a_worker_with_another_engine_is_refused(client, planted, tmp_path):
    engine, library = ready_engine(), tmp_path / "library"
    shutil.copytree(engine.prefix / "lib/R/library/randomForest", library / "randomForest")
    description = library / "randomForest" / "DESCRIPTION"
    description.write_text(description.read_text().replace("Version: 4.7-1.2", "Version: 4.7-1.1"))
    with (
        workers(client, 1, RFBRIDGE_ENGINE=str(engine.python), R_LIBS=str(library)),
        pytest.raises(rb.EngineError, match=r"different engine \(randomForest 4\.7-1\.1, not 4\.7-1\.2\)"),
    ):
        rb.rank_pathways(planted.expression, planted.classes, planted.gene_sets, ntree=10, scheduler=client)
