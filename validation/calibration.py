"""Do the p-values hold their level, and find what is planted?

python -m validation.calibration [noise] [power] [seeds] [tail] [rank] [--hunts 50] [--ntree 100] [--jobs N]

Each part prints a table. The exit status is 1 if a target is missed.
"""

import functools
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

import rfbridge as rb
from validation import datasets
from validation.datasets import kept, run_parts, shuffled


def simulated_counts(trial):
    """Negative binomial counts, correlated within 200 sets. A third of the genes, in no set, are almost always 0."""
    random = np.random.default_rng([7, trial])
    n, in_sets, rare = 100, 3000, 1500
    modules = np.repeat(random.standard_normal((n, 200)), in_sets // 200, axis=1)
    means = np.exp(random.normal(4, 1.5, in_sets) + random.uniform(0, 0.4, in_sets) * modules)
    means = np.hstack([means, np.tile(random.uniform(0.01, 0.1, rare), (n, 1))])
    counts = pd.DataFrame(random.negative_binomial(5, 5 / (5 + means))).add_prefix("G").add_prefix("S", axis=0)
    sets = {f"SET{index}": list(counts.columns[15 * index : 15 * index + 15]) for index in range(200)}
    time, event = pd.Series(random.exponential(size=n), counts.index), pd.Series(random.random(n) < 0.6, counts.index)
    outcome = [rb.Survival(time, event), event.map({True: "a", False: "b"}), time][trial % 3]
    return rb.build_study(counts, outcome, sets, normalize="none")


def noise(args):
    real = {
        "colon survival": datasets.colon,
        "ovarian survival": datasets.ovarian,
        "p53 classes": datasets.p53,
        "cisplatin response": lambda: datasets.drug("cisplatin"),
    }
    real = {name: functools.cache(read) for name, read in real.items()}

    def hunt(name, trial):
        study = shuffled(real[name](), trial) if name in real else simulated_counts(trial)
        options = {"ntree": args.ntree, "replicates": args.replicates, "null_draws": 2000, "jobs": args.jobs}
        table = rb.hunt_pathways(study, seed=trial, **options).pathways
        return table[["pval", "padj", "paper_pval", "paper_padj"]].to_dict("list")

    names, tables = ["simulated counts", *real], {}
    for trial in range(1, args.hunts + 1):
        for name in names:
            key = f"calibration/{name}-{args.ntree}-{args.replicates}-{trial}"
            tables.setdefault(name, []).append(pd.DataFrame(kept(key, functools.partial(hunt, name, trial))))
    rows = []
    for name in names:
        for test, prefix in (("calibrated", ""), ("published", "paper_")):
            pvalues = pd.concat(tables[name])[f"{prefix}pval"]
            found = sum((table[f"{prefix}padj"] < 0.2).any() for table in tables[name])
            low, lowest = (pvalues < 0.05).mean(), (pvalues < 0.001).mean()
            holds = 0.025 <= low <= 0.06 and lowest <= 0.002 and found <= stats.binom.ppf(0.95, args.hunts, 0.2)
            rows.append((name, test, low, lowest, f"{found} of {args.hunts}", holds))
    table = pd.DataFrame(rows, columns=["data", "test", "p < 0.05", "p < 0.001", "any at FDR < 0.2", "holds"])
    return table, table.loc[table["test"] == "calibrated", "holds"].all()


def planted(study, trial):
    """Six genes of a set of 18 to 22 each double the hazard per standard deviation; about a third are censored."""
    random = np.random.default_rng([11, trial])
    name = random.choice(sorted(name for name, genes in study.gene_sets.items() if 18 <= len(genes) <= 22))
    drivers = study.expression[random.choice(study.gene_sets[name], 6, replace=False)]
    time = random.exponential(np.exp(-np.log(2) * stats.zscore(drivers.to_numpy()).sum(axis=1)))
    censoring = random.exponential(3, len(time))
    outcome = replace(study.outcome, time=np.minimum(time, censoring), event=(time <= censoring).astype(np.int32))
    return str(name), replace(study, outcome=outcome)


def power(args):
    colon = functools.cache(lambda: datasets.colon("os_time", "os_event"))

    def hunt(trial):
        name, study = planted(colon(), trial)
        table = rb.hunt_pathways(study, seed=trial, ntree=args.ntree, null_draws=8000, jobs=args.jobs).pathways
        row = table[table["pathway"] == name]
        return {"place": int(row.index[0]) + 1, **row[["pathway", "pval", "padj"]].iloc[0].to_dict()}

    trials = [kept(f"calibration/power-{args.ntree}-{trial}", functools.partial(hunt, trial)) for trial in range(1, 11)]
    table = pd.DataFrame(trials)
    return table, (table["padj"] < 0.1).sum() >= 8


def colon_hunt(seed, jobs):
    folder = datasets.work_folder() / f"colon-hunt-{seed}"
    if (folder / "run.json").exists():
        return rb.load(folder)
    return rb.hunt_pathways(datasets.colon(), seed=seed, outdir=folder, report=False, jobs=jobs)


def seeds(args):
    first, second = (colon_hunt(seed, args.jobs).pathways.set_index("pathway") for seed in (1, 2))
    scores = ["pval", "centred_depth", "mean_depth", "paper_pval"]
    table = first[scores].corrwith(second[scores], method="spearman").rename("rank correlation").reset_index()
    return table, (table["rank correlation"].iloc[:2] >= 0.9).all()


def tail(args):
    """Fitted p-values against those counted from 1,000,000 shuffles, on a small simulated hunt."""
    data = rb.simulate_planted(n_samples=60, n_sets=100, set_size=8)
    # Sets with more and more of the planted genes give p-values of every size.
    genes, random = list(data.expression.columns), np.random.default_rng(1)
    sets = {
        f"MIX{index}": [*random.choice(genes[:16], 1 + index % 6, replace=False), *random.choice(genes[16:], 10)]
        for index in range(300)
    }
    hunt = rb.hunt_pathways(
        data.expression, data.survival, sets, ntree=200, replicates=100, null_draws=100, jobs=args.jobs
    )

    def pvalues(draws, seed):
        other = replace(hunt, settings=replace(hunt.settings, seed=seed))
        return other.rescore(sets, null_draws=draws, jobs=args.jobs).pathways.set_index("pathway")["pval"]

    truth = pd.Series(kept("calibration/tail", lambda: pvalues(1_000_000, 99).to_dict()))
    rows = []
    for draws in (2000, 32_000):
        fitted = [pvalues(draws, seed) for seed in range(1, 6)]
        for low, high in ((3e-5, 1e-4), (1e-4, 1e-3)):
            chosen = truth[truth.between(low, high)]
            ratios = pd.concat([one[chosen.index] / chosen for one in fitted])
            rows.append((draws, f"{low} to {high}", len(chosen), *ratios.quantile([0.05, 0.5, 0.95])))
    table = pd.DataFrame(rows, columns=["shuffles", "counted p", "sets", "ratio 5%", "median", "95%"])
    return table, (table["median"] > 0.8).all()


def rank(args):
    """The p-values of the ranking's permutation test, on simulated data with the outcome shuffled."""

    def one(kind, trial):
        data = rb.simulate_planted(trial, n_samples=40, n_sets=20, set_size=6)
        study = shuffled(rb.build_study(data.expression, getattr(data, kind), data.gene_sets), trial)
        tested = rb.rank_pathways(study, seed=trial, ntree=50, top=0, permutations=199, jobs=args.jobs).pathways
        return {"pval": list(tested["pval"])}

    rows = []
    for kind in ("classes", "measurement", "survival"):
        runs = [kept(f"calibration/rank-{kind}-{trial}", functools.partial(one, kind, trial)) for trial in range(1, 26)]
        pvalues = np.concatenate([run["pval"] for run in runs])
        allowed = stats.binom.ppf(0.95, len(pvalues), 0.05) / len(pvalues)
        rows.append((kind, len(pvalues), (pvalues <= 0.05).mean(), (pvalues <= 0.01).mean(), allowed))
    table = pd.DataFrame(rows, columns=["outcome", "sets", "p <= 0.05", "p <= 0.01", "allowed"])
    return table, (table["p <= 0.05"] <= table["allowed"]).all()


if __name__ == "__main__":
    run_parts(__doc__, [noise, power, seeds, tail, rank], hunts=50, ntree=100, replicates=60)
