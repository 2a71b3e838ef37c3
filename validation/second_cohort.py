"""Do a run's forests hold in a second cohort, do the p-values hold their level there, and how long does it take?

python -m validation.second_cohort [breast] [colon] [null] [cost] [--shuffles 200] [--jobs N]

Oestrogen receptor status is learnt on RNA-seq and tried on microarrays. Disease-free survival in colon cancer is learnt
on one platform of arrays and tried in two cohorts on another.
"""

import numpy as np
import pandas as pd

import rfbridge as rb
from rfbridge.analyses.validate import shuffle_test
from rfbridge.stats.pvalues import adjust
from validation import datasets
from validation.datasets import DATA, kept, run_parts, work_folder
from validation.measure import processor_seconds

COHORTS = {"breast_gse3143": "breast_scanb", "colon_gse24549": "colon", "colon_gse24550": "colon"}
COLUMNS = ["pathway", "size", "genes_found", "value", "low", "high", "pval", "padj", "random_median", "random_as_good"]


def timed(name, analysis, *inputs, **options):
    """The folder of an analysis that is run once for this code, and its processor seconds with reading and saving."""
    folder = work_folder() / "second_cohort" / name

    def seconds():
        start = processor_seconds()
        analysis(*inputs, outdir=folder, report=False, **options)
        return processor_seconds() - start

    return folder, kept(f"second_cohort/{name}", seconds)


def first_run(name, jobs):
    expression, options = DATA / name / "expression.tsv.gz", {"samples": DATA / name / "samples.tsv", "jobs": jobs}
    if name == "colon":
        outcome = rb.Survival("dfs_time", "dfs_event")
        return timed(name, rb.hunt_pathways, expression, outcome, datasets.KEGG, ntree=500, **options)
    return timed(name, rb.rank_pathways, expression, "er", datasets.HALLMARK, ntree=500, **options)


def validation(name, jobs):
    """A breast tumour counts as positive at any level of the receptor above 0."""
    samples, outcome = pd.read_csv(DATA / name / "samples.tsv", sep="\t"), rb.Survival("dfs_days", "dfs_event")
    if "er_level" in samples:
        samples, outcome = samples.assign(er=(samples["er_level"] > 0).astype(int)), "er"
    inputs = first_run(COHORTS[name], jobs)[0], DATA / name / "expression.tsv.gz", outcome
    return timed(name, rb.validate_pathways, *inputs, samples=samples, adjust="none", jobs=jobs)


def result(name, args):
    return rb.load(validation(name, args.jobs)[0])


def breast(args):
    """Both sets of the oestrogen response must reach an AUC of 0.8."""
    table = result("breast_gse3143", args).pathways[COLUMNS]
    return table, (table.loc[table["pathway"].str.contains("ESTROGEN_RESPONSE"), "value"] >= 0.8).sum() == 2


def colon(args):
    """The leading pathways of a hunt. There is no target."""
    tables = {name: result(name, args).pathways[COLUMNS] for name in COHORTS if COHORTS[name] == "colon"}
    return pd.concat(tables, names=["cohort"]).reset_index("cohort"), True


def null(args):
    """The new outcome is shuffled against the predictions, which do not depend on it.

    The pathways of one shuffle are correlated, so a share may pass its level by three standard errors between shuffles.
    """
    rows, met = [], True
    for name in COHORTS:
        found = result(name, args)
        scores = found.predictions.groupby("pathway", sort=False)["risk" if "colon" in name else "votes_1"]
        predicted = [own.to_numpy()[:, None] for _, own in scores]
        trials = range(args.shuffles)
        pvalues = np.array([shuffle_test(datasets.shuffled(found.study, trial), predicted, 1) for trial in trials])
        shares = {
            "p <= 0.05": (0.05, (pvalues <= 0.05).mean(axis=1)),
            "p <= 0.01": (0.01, (pvalues <= 0.01).mean(axis=1)),
            "any FDR <= 0.05": (0.05, np.array([adjust(row).min() <= 0.05 for row in pvalues])),
        }
        met &= all(own.mean() <= level + 3 * own.std() / np.sqrt(len(own)) for level, own in shares.values())
        rows.append({"cohort": name} | {label: own.mean() for label, (_, own) in shares.items()})
    return pd.DataFrame(rows), met


def cost(args):
    """Processor seconds of validating 20 pathways, each with 20 random sets, and of the run that they came from."""
    rows = [(name, first_run(run, args.jobs)[1], validation(name, args.jobs)[1]) for name, run in COHORTS.items()]
    table = pd.DataFrame(rows, columns=["cohort", "run", "validation"])
    return table, (table["validation"] < table["run"]).all()


if __name__ == "__main__":
    run_parts(__doc__, [breast, colon, null, cost], shuffles=200)
