"""Time every command on a small input, a usual one, and at ten times the samples, genes or sets.

python -m validation.scaling [COMMAND ...] [--sizes NAME ...] [--interface python]

The data are simulated and the forests small, so that whatever grows faster than the forests stands out.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from validation.measure import INTERFACES, measure

SIZES = {  # samples, genes, sets
    "small": (40, 500, 10),
    "usual": (200, 20_000, 500),
    "samples": (2000, 20_000, 500),
    "genes": (200, 200_000, 500),
    "sets": (200, 20_000, 5000),
}


def write_inputs(folder, n, p, n_sets, seed):
    folder.mkdir()
    random = np.random.default_rng(seed)
    values = random.standard_normal((p, n), dtype=np.float32).round(3)
    genes = pd.DataFrame(values).add_prefix("G", axis=0).add_prefix(f"S{seed}_")
    table = pa.Table.from_pandas(genes.reset_index(names="gene"), preserve_index=False)
    csv.write_csv(table, folder / "x.tsv", csv.WriteOptions(delimiter="\t", quoting_style="none"))
    signal = values[:5].sum(axis=0) / 2
    outcomes = {"class": np.where(signal + random.standard_normal(n) > 0, "a", "b")}
    outcomes |= {"response": signal + random.standard_normal(n)}
    outcomes |= {"time": random.exponential(np.exp(-signal)), "event": (random.random(n) < 0.5).astype(int)}
    pd.DataFrame(outcomes, genes.columns).to_csv(folder / "samples.tsv", sep="\t", index_label="sample")
    sets = [np.arange(20), *(random.choice(p, random.integers(10, 60), replace=False) for _ in range(n_sets - 1))]
    lines = ["\t".join([f"SET{number}", "na", *genes.index[members]]) for number, members in enumerate(sets)]
    (folder / "sets.gmt").write_text("\n".join(lines))


def analyses(folder):
    """By label: the analysis, what it starts from, and its options."""

    def inputs(cohort):
        return {"data": folder / cohort / "x.tsv", "samples": folder / cohort / "samples.tsv"}

    sets, times = {"gmt": folder / "first" / "sets.gmt"}, {"time": "time", "event": "event"}
    classes, measurement, survival = (
        inputs("first") | sets | one for one in ({"outcome": "class"}, {"outcome": "response"}, times)
    )
    return {
        "find, classes": (["find"], classes | {"ntree": 10, "null_draws": 1000}),
        "rank, classes": (["rank"], classes | {"ntree": 5}),
        "rank, measurement": (["rank"], measurement | {"ntree": 5, "max_size": 20}),
        "rank, survival": (["rank"], survival | {"ntree": 5, "max_size": 20}),
        "inspect": (["inspect", folder / "rank, survival", "SET0"], {}),
        "validate": (["validate", folder / "rank, survival"], inputs("second") | times | {"top": 3, "random_sets": 5}),
        "hunt": (["hunt"], survival | {"ntree": 2, "replicates": 100, "null_draws": 1000}),
        "rescore": (["rescore", folder / "hunt"], sets),
        "compare": (["compare"], classes | {"pathways": "SET0", "bootstraps": 2, "svm_cost": 1, "ntree": 20}),
        "enrich": (["enrich"], survival | {"method": "random-set"}),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", metavar="COMMAND")
    parser.add_argument("--sizes", nargs="+", default=list(SIZES), choices=SIZES)
    parser.add_argument("--interface", choices=INTERFACES, default="shell", help="how rfbridge is called")
    args = parser.parse_args()
    cells = {}
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            for seed, cohort in enumerate(("first", "second"), 1):
                write_inputs(Path(scratch, cohort), *SIZES[size], seed)
            for name, (start, options) in analyses(Path(scratch)).items():
                if not args.commands or start[0] in args.commands:
                    seconds, memory, _ = measure(
                        INTERFACES[args.interface](*start, **options, outdir=Path(scratch, name))
                    )
                    cells.setdefault(size, {})[name] = f"{seconds:.1f} s, {memory:,.0f} MB"
                    print(size, name, cells[size][name], flush=True)
    print(pd.DataFrame(cells).to_string())


if __name__ == "__main__":
    main()
