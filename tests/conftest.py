import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import rfbridge as rb

ROOT = Path(__file__).resolve().parents[1]

# No test, nor any process that it starts, may reach MSigDB's site. Those that need a mirror make their own.
os.environ["RFBRIDGE_MSIGDB"] = str(ROOT / "tests" / "no-mirror")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data, which lies beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def planted():
    """A small simulated study: 60 samples, and 8 sets of 6 genes of which two drive the outcomes."""
    return rb.simulate_planted(n_samples=60, n_sets=8, set_size=6)


@pytest.fixture(scope="session")
def outcomes(planted):
    return {"classes": planted.classes, "regression": planted.measurement, "survival": planted.survival}


@pytest.fixture(scope="session")
def planted_files(planted, tmp_path_factory):
    """The flags that name the planted study as files. Its columns are status, response, months and died."""
    folder = tmp_path_factory.mktemp("planted")
    planted.expression.T.to_csv(folder / "expression.tsv", sep="\t", index_label="gene")
    columns = [planted.measurement, planted.survival.time, planted.survival.event]
    planted.classes.to_frame().join(columns).to_csv(folder / "samples.tsv", sep="\t", index_label="sample")
    lines = ["\t".join([name, "simulated", *genes]) for name, genes in planted.gene_sets.items()]
    (folder / "sets.gmt").write_text("\n".join(lines))
    return ["--data", folder / "expression.tsv", "--gmt", folder / "sets.gmt", "--samples", folder / "samples.tsv"]


@pytest.fixture(scope="session")
def cli():
    """Run the command line in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "rfbridge", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)

    return run


@pytest.fixture(scope="session")
def rscript():
    """Run a script in the engine's plain R, and return what it prints."""
    from validation.plain_r import rscript

    return rscript


@pytest.fixture
def small_disk(tmp_path):
    """An empty file system of 3 MB. Mounting one takes root."""
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", folder]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted here")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)
