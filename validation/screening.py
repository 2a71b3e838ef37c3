"""Does screening lose any of the full run's top 20? python -m validation.screening [--ntree 50000]

The exit status is 1 if it does.
"""

import argparse
import functools
import sys
from dataclasses import replace
from unittest import mock

import pandas as pd

import rfbridge as rb
from rfbridge.forests.random_forest import RandomForestBackend
from validation import datasets

STUDIES = {
    "p53": datasets.p53,
    "lung": datasets.lung,
    "cisplatin": lambda: datasets.drug("cisplatin"),
    "paclitaxel": lambda: datasets.drug("paclitaxel"),
}


def trial(name, seed, args):
    study = STUDIES[name]()
    sets = {name: genes for name, genes in study.gene_sets.items() if len(genes) <= args.max_size}
    study = replace(study, gene_sets=sets)
    options = {"seed": seed, "top": 0, "jobs": args.jobs}
    full = rb.rank_pathways(study, ntree=args.ntree, **options).pathways
    with mock.patch.object(RandomForestBackend, "default_ntree", args.ntree):
        screened = rb.rank_pathways(study, **options).pathways
    return {
        "data": name,
        "seed": seed,
        "sets": len(full),
        "grown in full": int((screened["ntree"] == args.ntree).sum()),
        "lost": len(set(full["pathway"][:20]) - set(screened["pathway"][:20])),
        "same rows": full[:20].equals(screened[:20]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ntree", type=int, default=50_000, help="trees in a full forest")
    parser.add_argument("--max-size", type=int, default=100_000, help="leave out larger sets, which take longest")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    rows = [
        datasets.kept(
            f"screening/{name}-{seed}-{args.ntree}-{args.max_size}", functools.partial(trial, name, seed, args)
        )
        for seed in (1, 2, 3)
        for name in STUDIES
    ]
    table = pd.DataFrame(rows).sort_values(["data", "seed"])
    print(table.to_string(index=False))
    return int(not table["same rows"].all())


if __name__ == "__main__":
    sys.exit(main())
