"""Compare rfbridge with plain R, and print a table: python -m validation.parity [--quick]

The full check uses the real data at three seeds, on 1 and 2 workers. The quick one uses simulated data.
The exit status is 1 if any quantity differs.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import rfbridge as rb
from rfbridge.engine.runner import Runner
from rfbridge.forests.replicates import draw_plan, grow_plan
from validation import datasets
from validation.plain_r import PLAIN, rscript, write_matrix

# Whatever R computes must be equal. These are sums that Python forms, in another order than R does.
SUMS = dict.fromkeys(["brier", "threshold", "paper_threshold", "mean_depth", "z", "paper_pval", "paper_padj"], 1e-12)
SUMS |= {"outlier": 1e-12, "outlier_r": 1e-12, "partial": 1e-12}
SUMS["mds"] = 1e-10  # eigenvectors, from another LAPACK routine
HUNT_REPLICATES = 4


def write_study(study, folder):
    write_matrix(study.expression, folder / "x")
    write_matrix(np.column_stack([v for v in vars(study.outcome).values() if isinstance(v, np.ndarray)]), folder / "y")
    lines = [" ".join(map(str, columns + 1)) for columns in study.set_columns().values()]
    (folder / "sets").write_text("\n".join(lines) + "\n")


def parse_numbers(printed):
    numbers = defaultdict(list)
    for name, *values in map(str.split, printed.splitlines()):
        numbers[name] += [np.nan if value == "NA" else float.fromhex(value) for value in values]
    return {name: np.array(values) for name, values in numbers.items()}


def ours_rank(study, seed, ntree, jobs):
    backwards = replace(study, gene_sets=dict(reversed(study.gene_sets.items()))) if jobs == 2 else study

    def table(**options):
        ranking = rb.rank_pathways(backwards, seed=seed, ntree=ntree, top=0, jobs=jobs, **options)
        return ranking.pathways.set_index("pathway").loc[list(study.gene_sets)]

    found = dict(table().items())
    if study.outcome.kind == "classes":
        found["balanced_class_errors"] = table(balance=True).filter(regex="^error_").to_numpy().ravel()
    return found


def ours_inspect(study, seed, ntree, jobs):
    name = next(iter(study.gene_sets))
    ranking = rb.rank_pathways(replace(study, gene_sets={name: study.gene_sets[name]}), seed=seed, ntree=ntree, top=0)
    inside = ranking.inspect(name, partial=1, jobs=jobs)
    genes, samples = inside.genes.set_index("gene").loc[list(study.gene_sets[name])], inside.predictions
    found = {
        "predictions": samples.filter(regex="^votes_|^risk$")
        if "predicted" not in samples or "misclassified" in samples
        else samples["predicted"],
        "confusion": inside.confusion,
        "importance": genes.drop(columns=["pathway", "minimal_depth", "effect"], errors="ignore"),
        "minimal_depth": genes.get("minimal_depth"),
        "partial": inside.partial.loc[inside.partial["target"] == inside.partial["target"][0], "effect"],
        "proximity": inside.proximity,
        "mds": samples[["mds1", "mds2"]].abs(),
    }
    return found | dict(samples[["outlier", "outlier_r"]].items())


def ours_hunt(study, seed, ntree, jobs):
    hunt = rb.hunt_pathways(study, seed=seed, ntree=ntree, replicates=HUNT_REPLICATES, null_draws=100, jobs=jobs)
    plan = draw_plan(seed, study.design, study.expression.shape[1], HUNT_REPLICATES, hunt.settings["genes_per_forest"])
    with Runner(jobs=jobs) as runner:
        forests = grow_plan(plan, study.matrix, study.outcome, {"ntree": ntree}, runner, "")
    return {
        **dict(hunt.forests.items()),
        **dict(hunt.pathways.set_index("pathway").loc[list(hunt.study.gene_sets)].items()),
        "forest_depths": np.concatenate([forest["depths"] for forest in forests]),
        "mean_depth": hunt.genes.set_index("gene")["mean_depth"].reindex(study.expression.columns).dropna(),
    }


MODES = {"rank": ours_rank, "inspect": ours_inspect, "hunt": ours_hunt}


def compare(study, mode, seeds, ntree):
    """A row for each quantity that plain R prints."""
    worst, counts = defaultdict(float), defaultdict(int)
    with tempfile.TemporaryDirectory() as folder:
        write_study(study, Path(folder))
        for seed in seeds:
            printed = rscript(PLAIN / "parity.R", folder, mode, study.outcome.kind, seed, ntree, HUNT_REPLICATES)
            for jobs in (1, 2):
                ours = MODES[mode](study, seed, ntree, jobs)
                for name, expected in parse_numbers(printed).items():
                    found = np.asarray(ours[name], dtype=float).ravel(order="F")
                    same = (found == expected) | (np.isnan(found) & np.isnan(expected))
                    gaps = np.abs(found[~same] - expected[~same]) / np.maximum(1, np.abs(expected[~same]))
                    worst[name] = max(worst[name], np.nan_to_num(gaps, nan=np.inf).max(initial=0))
                    counts[name] += len(expected)
    rows = [(study.outcome.kind, mode, name, counts[name], gap, SUMS.get(name, 0)) for name, gap in worst.items()]
    table = pd.DataFrame(rows, columns=["outcome", "step", "quantity", "numbers", "largest gap", "allowed"])
    return table.assign(agrees=table["largest gap"] <= table["allowed"])


def simulated_studies():
    data = rb.simulate_planted(n_samples=60, n_sets=8, set_size=6)
    classes = pd.cut(data.measurement.rank(), [0, 12, 32, 60], labels=["low", "mid", "high"])
    return [rb.build_study(data.expression, y, data.gene_sets) for y in (classes, data.measurement, data.survival)]


def real_studies():
    studies = [datasets.p53(), datasets.drug("cisplatin"), datasets.colon()]
    studies = [study.without_genes(study.constant_genes(), "constant") for study in studies]
    return [replace(study, gene_sets=dict(list(study.gene_sets.items())[::25])) for study in studies]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    studies, seeds, ntree = (simulated_studies(), [7], 53) if quick else (real_studies(), [1, 42, 714024], 203)
    table = pd.concat([compare(study, mode, seeds, ntree) for study in studies for mode in MODES])
    print(table.to_string(index=False, float_format="{:.2g}".format))
    print(f"{table['agrees'].sum()} of {len(table)} quantities agree, over {table['numbers'].sum():,} numbers.")
    return int(not table["agrees"].all())


if __name__ == "__main__":
    sys.exit(main())
