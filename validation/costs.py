"""A ranking worker's peak memory, and the forests that early stopping saves: python -m validation.costs"""

import re
from pathlib import Path
from unittest import mock

import psutil

import rfbridge as rb
from rfbridge.forests.pathways import PathwayForests
from validation import datasets


def main():
    study = datasets.p53()
    genes = study.gene_sets["DNA_DAMAGE_SIGNALLING"]
    rb.rank_pathways(study.with_gene_sets({"one": genes}), ntree=100_000, jobs=1)
    (worker,) = psutil.Process().children()
    status = Path(f"/proc/{worker.pid}/status").read_text()
    peak = int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6
    print(f"One worker, 100,000 trees on {len(genes)} genes and 50 samples: {peak:.0f} MB at its peak")

    with mock.patch.object(PathwayForests, "shuffled", autospec=True, side_effect=PathwayForests.shuffled) as shuffled:
        rb.rank_pathways(study, ntree=50, top=0, permutations=1000)
    grown, full = sum(len(call.args[3]) for call in shuffled.call_args_list), 1000 * len(study.gene_sets)
    print(f"1,000 permutations of the p53 sets, 50 trees each: {grown:,} forests of {full:,}, or {grown / full:.1%}")


if __name__ == "__main__":
    main()
