"""What goes wrong in a long run, made to happen to real processes."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import rfbridge as rb
from rfbridge.engine.local import WorkerPool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals")
LONG = ["--outcome", "response", "--ntree", "5000000", "--top", "0", "--jobs", "2"]
SHORT = ["--outcome", "response", "--ntree", "8000", "--top", "0", "--jobs", "1", "--no-report"]


def wait_for(condition, process=None):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    return found


def workers_of(pid):
    found = []
    for child in psutil.Process(pid).children():
        with contextlib.suppress(psutil.Error):
            found += [child] * any("worker.py" in word for word in child.cmdline())
    return found


def growing(pid):
    """The workers, once one is well past starting up and so deep in R's C code."""
    workers = workers_of(pid)
    return workers if any(worker.cpu_times().user > 1.5 for worker in workers) else None


def ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def kept_bytes(outdir):
    return sum(path.stat().st_size for path in outdir.glob(".rfbridge/journal*"))


@pytest.fixture
def start(planted_files, tmp_path):
    started = []

    def run(flags):
        command = [sys.executable, "-m", "rfbridge", "rank", *planted_files, *flags, "--outdir", tmp_path / "out"]
        started.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield run
    for process in started:
        with process:
            process.kill()


@pytest.fixture(scope="module")
def unbroken(cli, planted_files, tmp_path_factory):
    outdir = tmp_path_factory.mktemp("unbroken")
    assert cli("rank", *planted_files, *SHORT, "--outdir", outdir).returncode == 0
    return (outdir / "pathways.tsv").read_bytes()


def test_ctrl_c_gives_130_and_leaves_no_worker_or_table(start, tmp_path):
    process = start(LONG)
    workers = wait_for(lambda: growing(process.pid), process)
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 130  # each forest would take minutes
    assert all(map(ended, workers))
    assert "Traceback" not in process.stderr.read()
    assert not list((tmp_path / "out").glob("*.tsv"))


def test_workers_end_with_a_parent_that_is_killed(start):
    process = start(LONG)
    workers = wait_for(lambda: growing(process.pid), process)
    scratch = [worker.cwd() for worker in workers]
    process.kill()
    psutil.wait_procs(workers, timeout=5)
    assert all(map(ended, workers))
    assert not any(map(os.path.exists, scratch))


def test_a_dead_worker_is_replaced_with_the_same_numbers(start, tmp_path, unbroken):
    process = start(SHORT)
    wait_for(lambda: kept_bytes(tmp_path / "out") > 40_000, process)
    workers_of(process.pid)[0].kill()
    assert process.wait(120) == 0
    assert (tmp_path / "out" / "pathways.tsv").read_bytes() == unbroken


@pytest.mark.parametrize(("change", "reused"), [({}, True), ({"seed": 2}, False), ({"engine": "other"}, False)])
def test_a_killed_run_resumes_only_with_the_same_settings_and_engine(
    start, planted_files, tmp_path, unbroken, monkeypatch, change, reused
):
    outdir, process = tmp_path / "out", start(SHORT)
    wait_for(lambda: kept_bytes(outdir) > 50_000, process)
    process.kill()
    process.wait()
    grown, run, versions = [], WorkerPool.run, WorkerPool.versions
    monkeypatch.setattr(
        WorkerPool, "run", lambda workers, task, matrices: grown.append(task) or run(workers, task, matrices)
    )
    if "engine" in change:
        monkeypatch.setattr(WorkerPool, "versions", lambda workers: versions(workers) | {"R": "9.9.9"})
    data, sets, samples = planted_files[1::2]
    options = {"ntree": 8000, "top": 0, "seed": change.get("seed", 1), "outdir": outdir, "report": False}
    rb.rank_pathways(data, "response", sets, samples=samples, **options)
    assert (len(grown) < 8) == reused
    assert ((outdir / "pathways.tsv").read_bytes() == unbroken) == ("seed" not in change)
    assert (kept_bytes(outdir) > 0) != reused  # another run leaves the interrupted one its work


def test_a_full_disk_is_a_clear_error_and_the_earlier_run_stays_whole(planted, small_disk):
    def rank(seed, **options):
        return rb.rank_pathways(planted.expression, planted.classes, planted.gene_sets, ntree=20, seed=seed, **options)

    rank(1, outdir=small_disk, report=False)
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(4_000_000))
    with pytest.raises(rb.OutputError, match=r"room|free"):
        rank(2, outdir=small_disk, overwrite=True)
    with pytest.raises(rb.OutputError, match=r"room|free"):
        rank(2).save(small_disk, overwrite=True)
    assert rb.load(small_disk).settings["seed"] == 1


def test_a_read_only_folder_is_found_before_r_starts(planted, small_disk, monkeypatch):
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    monkeypatch.setenv("RFBRIDGE_ENGINE", "/no/such/python")
    with pytest.raises(rb.OutputError, match="Read-only"):
        rb.rank_pathways(planted.expression, planted.classes, planted.gene_sets, outdir=small_disk)


SCRIPT = """
import rfbridge as rb
data = rb.simulate_planted(n_samples=60, n_sets=8, set_size=6)
def best(ntree=30, **options):
    ranking = rb.rank_pathways(data.expression, data.measurement, data.gene_sets, ntree=ntree, top=0, **options)
    return ranking.pathways.mse[0]
"""


@pytest.fixture(scope="module")
def best():
    names = {}
    exec(SCRIPT, names)
    return names["best"]()


def test_a_script_needs_no_main_guard_and_may_fork(tmp_path, best):
    folder = tmp_path / "my analysis é"
    folder.mkdir()
    forking = "import multiprocessing\nwith multiprocessing.get_context('fork').Pool(1) as p: print(p.apply(best))\n"
    (folder / "script.py").write_text(
        f"{SCRIPT}print(best(outdir='résultats 1', report=False))\n{forking}print(best())"
    )
    env = os.environ | {"LC_ALL": "C", "TMPDIR": str(folder)}
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=folder, env=env, capture_output=True, text=True, timeout=120
    )
    assert list(map(float, done.stdout.split())) == [best] * 3, done.stderr
    assert json.loads((folder / "résultats 1" / "run.json").read_text())["kind"] == "rank"


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_a_jupyter_kernel_works_after_an_interrupt(best):
    manager, client = pytest.importorskip("jupyter_client.manager").start_new_kernel()
    try:
        client.execute(f"{SCRIPT}best(5_000_000)")
        workers = wait_for(lambda: growing(manager.provisioner.pid))
        manager.interrupt_kernel()
        assert client.get_shell_msg(timeout=20)["content"]["ename"] == "KeyboardInterrupt"
        assert all(map(ended, workers))
        time.sleep(0.5)  # the kernel drops requests that arrive with an error
        reply = client.execute_interactive("", user_expressions={"x": "float(best())"}, timeout=60)
        assert float(reply["content"]["user_expressions"]["x"]["data"]["text/plain"]) == best
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
