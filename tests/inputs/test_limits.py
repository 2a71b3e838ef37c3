"""Input past a limit is refused before it is held in memory."""

import gzip
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rfbridge.errors import InputError
from rfbridge.io.files import read_lines
from tests.inputs.tables import study

CAPPED = """
import resource, sys, psutil
from rfbridge.errors import InputError
from rfbridge.api import build_study
cap = psutil.Process().memory_info().vms + 2**29
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    try:
        build_study(path, ["a", "b"], {"S": ["A", "B"]})
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the address space can be capped only on Linux")
def test_refusals_under_a_memory_cap(write):
    megabytes = gzip.compress((b"A" + b"\t0" * 499 + b"\n") * 10_000)
    vast = write("vast.tsv", "")
    with vast.open("wb") as stream:
        stream.truncate(2**42)
    files = {
        write("tall.tsv", "gene\ta\tb\n" + "A\t1\t2\n" * 1_000_001): "more than 1,000,000 expression rows",
        write("many.tsv.gz", gzip.compress(b"A\t1\t2\n" * 1_000_000) * 200): "more than 1,000,000 expression rows",
        # This one is past both limits, and the size of the cap decides which it meets first.
        write("packed.tsv.gz", megabytes * 102): "more than 1,000,000 expression rows|GB of memory",
        write("declared.gct", "#1.2\n2\t100001\n"): "more than 100,000 samples",
        write("line.tsv", "gene" + "\ts" * 5_000_000): "which is the limit",
        vast: "GB of memory",
    }
    printed = subprocess.check_output([sys.executable, "-c", CAPPED, *files], text=True).splitlines()
    for line, (path, message) in zip(printed, files.items(), strict=True):
        assert path.name in line
        assert re.search(message, line)


def test_too_many_samples():
    with pytest.raises(InputError, match="more than 100,000 samples"):
        study(pd.DataFrame(0.0, range(100_001), ["TP53", "MYC"]))


def test_too_many_gene_sets(write):
    for sets in (write("a.gmt", "S\tna\tA\tB\n" * 100_001), dict.fromkeys(range(100_001), ("A", "B"))):
        with pytest.raises(InputError, match="more than 100,000 gene sets"):
            study(None, None, sets)


def test_a_sparse_matrix_is_refused_before_it_is_made_dense(monkeypatch):
    anndata = pytest.importorskip("anndata")
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")
    data = anndata.AnnData(sparse.csr_matrix((20_000, 30_000), dtype=np.float32))
    with pytest.raises(InputError, match=r"20,000 by 30,000 values, would need about 12\.0 GB"):
        study(data, "group")


@pytest.mark.parametrize("block", [5, 13, 14, 1000])
def test_a_packed_file_is_read_whole_whatever_its_number_of_blocks(tmp_path, monkeypatch, block):
    monkeypatch.setattr("rfbridge.io.files._BLOCK", block)
    (tmp_path / "x.gz").write_bytes(gzip.compress("one\r\ntwo\nβ\n\n\n".encode()))
    assert read_lines(tmp_path / "x.gz") == ["one", "two", "β", "", "", ""]
