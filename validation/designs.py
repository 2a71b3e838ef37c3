"""Do p-values hold their level, and find what is planted, on studies with counts, subjects and covariates?

python -m validation.designs [null] [planted] [cost] [--studies 30] [--jobs N]

Every study is made from real expression and a simulated outcome. Its gene sets are 25 genes of each Hallmark set.
"""

import functools
import warnings

import numpy as np
import pandas as pd
from scipy import stats

import rfbridge as rb
from validation import datasets
from validation.datasets import DATA, kept, run_parts
from validation.measure import processor_seconds

KINDS = ("classes", "measurement", "survival")


@functools.cache
def real(name):
    """Samples by genes, the sample table, and the Hallmark sets of genes that are well expressed."""
    chip = {"tcga_luad": "entrez", "hapmap": "ensembl"}.get(name)
    options = {"samples": DATA / name / "samples.tsv", "chip": chip and datasets.chip(chip), "normalize": "none"}
    study = rb.build_study(DATA / name / "expression.tsv.gz", None, datasets.HALLMARK, **options)
    if chip:
        study = study.without_genes(study.expression.columns[study.expression.median() < 10], "few reads")
    return study.expression, study.samples, study.gene_sets


def outcome_from(score, kind, random):
    """Columns of an outcome that follows a score, and the argument that names them."""
    if kind == "classes":
        return {"y": np.where(score > np.median(score), "b", "a")}, "y"
    if kind == "measurement":
        return {"y": score}, "y"
    time = -np.log(stats.norm.cdf(stats.zscore(score)))
    censoring = random.exponential(4, len(score))
    return {"y": np.minimum(time, censoring), "event": time <= censoring}, rb.Survival("y", "event")


def depth(random, kind):
    """40 lung tumours. Those of one class have a fifth of their reads."""
    counts, samples, _ = real("tcga_luad")
    counts, label = counts[samples["group"] == "tumour"].sample(40, random_state=random), np.arange(40) % 2
    thinned = random.binomial(counts.to_numpy(int), np.where(label, 0.2, 1)[:, None])
    return "tcga_luad", pd.DataFrame(thinned, counts.index, counts.columns), label, {"y": label}, "y", {}


def replicates(random, kind):
    """30 colon tumours, each measured one to three times with noise of 0.3 standard deviations."""
    table = real("colon")[0].sample(30, random_state=random)
    subject, score = np.repeat(np.arange(30), random.integers(1, 4, 30)), random.standard_normal(30)
    noise = 0.3 * table.std().to_numpy() * random.standard_normal((len(subject), table.shape[1]))
    columns, outcome = outcome_from(score, kind, random)
    columns = {name: values[subject] for name, values in columns.items()} | {"patient": subject}
    table = (table.iloc[subject] + noise).set_axis([f"s{row}" for row in range(len(subject))])
    return "colon", table, score[subject], columns, outcome, {"subject": "patient"}


def _lung_pairs(random):
    counts, samples, _ = real("tcga_luad")
    chosen = samples[samples["patient"].isin(random.choice(samples["patient"].unique(), 24, replace=False))]
    return counts.loc[chosen.sort_values("patient").index], np.repeat(np.arange(24), 2)


def pairs(random, kind):
    """24 pairs of lung tumour and normal tissue, with two labels dealt at random within each pair."""
    counts, subject = _lung_pairs(random)
    label = np.concatenate([random.permutation(2) for _ in range(24)])
    return "tcga_luad", counts, label, {"y": label, "patient": subject}, "y", {"subject": "patient"}


def sampled_twice(random, kind):
    """The same pairs, with an outcome that belongs to the patient."""
    (counts, subject), score = _lung_pairs(random), random.standard_normal(24)
    columns, outcome = outcome_from(score, kind, random)
    columns = {name: values[subject] for name, values in columns.items()} | {"patient": subject}
    return "tcga_luad", counts, score[subject], columns, outcome, {"subject": "patient"}


def batch(random, kind):
    """30 samples from each HapMap study. The outcome follows the study: classes about 80 to 20."""
    counts, samples, _ = real("hapmap")
    chosen, own = samples.groupby("study").sample(30, random_state=random), random.standard_normal(60)
    columns, outcome = outcome_from(1.7 * (chosen["study"] == "Pickrell").to_numpy() + own, kind, random)
    return "hapmap", counts.loc[chosen.index], own, columns | {"study": chosen["study"]}, outcome, {"adjust": "study"}


def covariate(random, kind):
    """70 breast tumours. The outcome follows their real proliferation score, and the analysis goes beyond that."""
    table, _, sets = real("breast_scanb")
    table, own = table.sample(70, random_state=random), random.standard_normal(70)
    score = stats.zscore(table[list(sets["HALLMARK_G2M_CHECKPOINT"])].mean(axis=1).to_numpy())
    columns, outcome = outcome_from(1.2 * score + own, kind, random)
    return "breast_scanb", table, own, columns | {"score": score}, outcome, {"adjust": "score"}


DESIGNS = (depth, replicates, pairs, sampled_twice, batch, covariate)


def build(design, trial, *, plant=False, allow=True):
    """The kind of outcome changes with the trial. Planting moves 12 genes of the set PLANTED by one SD per SD."""
    random = np.random.default_rng([13, trial])
    source, table, own, columns, outcome, options = design(random, KINDS[trial % 3])
    sets = {name: list(random.permutation(genes)[:25]) for name, genes in real(source)[2].items()}
    sets["PLANTED"] = list(random.permutation(table.columns.difference(np.concatenate(list(sets.values()))))[:25])
    genes = np.union1d(np.concatenate(list(sets.values())), random.choice(table.columns, 300))
    table, moved = table[genes].astype(float), sets["PLANTED"][:12]
    if plant:
        counts = source in ("tcga_luad", "hapmap")
        logs = np.log(table[moved] + 1) if counts else table[moved]
        shift = np.outer(stats.zscore(own), logs.std())
        table[moved] = (table[moved] * np.exp(shift)).round() if counts else logs + shift
    if not allow:
        options = {"normalize": "none", "subject": "none", "adjust": "none"}
    return rb.build_study(table, outcome, sets, samples=pd.DataFrame(columns, table.index), **options)


def analyse(study, analysis, trial, jobs):
    with warnings.catch_warnings(action="ignore", category=rb.RWarning):
        if analysis == "rank":
            result = rb.rank_pathways(study, seed=trial, ntree=75, top=0, test="fast", jobs=jobs)
        else:
            result = rb.hunt_pathways(study, seed=trial, ntree=30, replicates=40, null_draws=2000, jobs=jobs)
    return result.pathways[["pathway", "pval", "padj"]].to_dict("list")


def tables(design, analysis, trials, args, **options):
    def one(trial):
        return analyse(build(design, trial, **options), analysis, trial, args.jobs)

    names = [f"designs/{design.__name__}-{analysis}-{'-'.join(options)}-{trial}" for trial in range(1, trials + 1)]
    return [pd.DataFrame(kept(name, functools.partial(one, trial))) for trial, name in enumerate(names, 1)]


def null(args):
    """The last column shows what the design is up against: three of the studies, analysed as if it were not there."""
    rows = []
    for design in DESIGNS:
        for analysis in ("rank", "hunt"):
            runs, naive = tables(design, analysis, args.studies, args), tables(design, analysis, 3, args, allow=False)
            shares = [(run["pval"] < 0.05).mean() for run in runs]
            found = sum((run["padj"] <= 0.05).any() for run in runs)
            ignored = (pd.concat(naive)["pval"] < 0.05).mean()
            rows.append((design.__name__, analysis, np.mean(shares), stats.sem(shares), found, ignored))
    table = pd.DataFrame(rows, columns=["design", "analysis", "p < 0.05", "SE", "any at FDR 0.05", "design ignored"])
    return table, (table["p < 0.05"] <= 0.07).all()


def planted(args):
    def found(design, analysis):
        runs = tables(design, analysis, 10, args, plant=True)
        return sum(run.set_index("pathway").loc["PLANTED", "padj"] <= 0.05 for run in runs)

    table = pd.DataFrame(
        [{"design": one.__name__} | {name: found(one, name) for name in ("rank", "hunt")} for one in DESIGNS]
    )
    return table, (table[["rank", "hunt"]] >= 8).all(axis=None)


def cost(args):
    """Processor time of building and analysing a study, over that of the same study with its design ignored."""

    def seconds(design, trial, run, allow):
        start = processor_seconds()
        run(build(design, trial, allow=allow))
        return processor_seconds() - start

    runs = {
        "rank": lambda study: rb.rank_pathways(study, ntree=1000, top=5, jobs=args.jobs),
        "hunt": lambda study: rb.hunt_pathways(study, ntree=200, replicates=40, null_draws=8000, jobs=args.jobs),
    }
    rows = []
    for design, trial in ((depth, 3), (pairs, 3), (replicates, 1), (replicates, 2), (batch, 3), (covariate, 2)):
        build(design, trial)  # reads the real data once
        ratios = {
            name: seconds(design, trial, run, True) / seconds(design, trial, run, False) for name, run in runs.items()
        }
        rows.append({"design": design.__name__, "outcome": KINDS[trial % 3], **ratios})
    table = pd.DataFrame(rows)
    return table, (table[list(runs)] <= 2).all(axis=None)


if __name__ == "__main__":
    run_parts(__doc__, [null, planted, cost], studies=30)
