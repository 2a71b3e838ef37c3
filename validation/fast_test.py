"""Does the ranking's default test hold its level and agree with permutations, and do groups and the map hold up?

python -m validation.fast_test [level] [p53] [agreement] [groups] [mds] [--shuffles 40] [--jobs N]
"""

import functools
import io
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import rfbridge as rb
from rfbridge.machine import usable_cores
from rfbridge.stats.pooled_null import effective_dimension
from validation import datasets
from validation.datasets import kept, run_parts, shuffled
from validation.designs import KINDS, outcome_from
from validation.measure import processor_seconds
from validation.plain_r import PLAIN, rscript, write_matrix


def twelve_samples():
    study = datasets.p53()
    names = pd.Series(study.expression.index).groupby(study.outcome.codes).tail(-6)
    return study.without_samples(names, "to make a small study")


def nine_to_one():
    study = datasets.p53()
    return replace(study, outcome=replace(study.outcome, codes=(np.arange(50) % 10 == 0).astype(np.int32)))


STUDIES = {
    "p53": datasets.p53,
    "colon survival": datasets.colon,
    "cisplatin": lambda: datasets.drug("cisplatin"),
    "12 samples": twelve_samples,
    "9 to 1": nine_to_one,
}


def level(args):
    """Each shuffle takes 120 of the sets at random, and forests of 60 trees. Subgroups are fifths of the sets."""

    def one(study, trial):
        names = np.random.default_rng(trial).choice(list(study.gene_sets), 120, replace=False)
        part = replace(shuffled(study, trial), gene_sets={str(name): study.gene_sets[name] for name in names})
        table = rb.rank_pathways(part, seed=trial, ntree=60, top=0, test="fast", jobs=args.jobs).pathways
        dimensions = [
            effective_dimension(study.expression[list(study.gene_sets[name])].to_numpy()) for name in table["pathway"]
        ]
        return table[["size", "pval", "padj"]].assign(dimension=dimensions).to_dict("list")

    rows = []
    for name, read in STUDIES.items():
        study = read()
        runs = [
            pd.DataFrame(kept(f"fast/{name}-{trial}", functools.partial(one, study, trial)))
            for trial in range(1, args.shuffles + 1)
        ]
        table = pd.concat(runs, ignore_index=True)
        low, size = table["pval"] < 0.05, table["size"].rank(pct=True)
        tight = ((table["size"] / table["dimension"] - 1) / (table["size"] - 1)).rank(pct=True) > 0.8
        error = stats.sem([(run["pval"] < 0.05).mean() for run in runs])
        found = sum((run["padj"] <= 0.05).any() for run in runs)
        rows.append(
            (
                name,
                low.mean(),
                low[size <= 0.2].mean(),
                low[size > 0.8].mean(),
                low[tight].mean(),
                error,
                (table["pval"] < 0.001).mean(),
                found,
            )
        )
    shares = ["p < 0.05", "smallest", "largest", "most correlated"]
    table = pd.DataFrame(rows, columns=["data", *shares, "SE", "p < 0.001", "any at FDR 0.05"])
    by_chance = stats.binom.ppf(0.95, args.shuffles, 0.05)
    holds = table[shares].stack().between(0.025, 0.06).all() and (table["p < 0.001"] <= 0.002).all()
    return table, holds and (table["any at FDR 0.05"] <= by_chance).all()


def p53(args):
    """What passes in a default ranking, and the processor time that its test adds."""
    study, seconds = datasets.p53(), {}
    rb.rank_pathways(study, ntree=3, top=0, jobs=args.jobs)
    for test in ("none", "fast"):
        start = processor_seconds()
        ranking = rb.rank_pathways(study, test=test, jobs=args.jobs)
        seconds[test] = processor_seconds() - start
    passing, added = (ranking.pathways["padj"] <= 0.05).sum(), seconds["fast"] / seconds["none"] - 1
    table = pd.DataFrame([{"passing": passing, "smallest p": ranking.pathways["pval"].min(), "time added": added}])
    return table, passing >= 25 and added <= 0.4


def agreement(args):
    """Every sixth p53 set, against all of 1,000 permutations with forests of 500 trees in plain R."""
    study = datasets.p53()
    sets = dict(list(study.set_columns().items())[::6])

    def permutations():
        with tempfile.TemporaryDirectory() as folder:
            write_matrix(study.expression, Path(folder, "x.f64"))
            write_matrix(study.outcome.codes[:, None], Path(folder, "y.f64"))
            Path(folder, "sets.txt").write_text("".join(" ".join(map(str, one + 1)) + "\n" for one in sets.values()))
            return rscript(PLAIN / "permutations.R", folder, 1000, 500, args.jobs or usable_cores())

    exact = pd.read_csv(io.StringIO(kept("fast/permutations", permutations)), sep=" ").set_axis(list(sets))
    fast = rb.rank_pathways(study, ntree=300, top=0, test="fast", jobs=args.jobs).pathways.set_index("pathway")["pval"]
    found = exact.corrwith(fast[exact.index], method="spearman")
    found["brier with oob_error"] = exact["brier"].corr(exact["oob_error"], "spearman")
    return found.rename_axis("permutations of").reset_index(name="rank correlation"), found["brier"] >= 0.95


def two_signals(trial):
    """Real colon expression. Two groups of 8 simulated, correlated genes drive the outcome, and each lies in 4 sets."""
    random, table = np.random.default_rng([14, trial]), real_colon().sample(100, random_state=trial)
    table = table.sample(1000, axis=1, random_state=trial)
    causes = random.standard_normal((2, 100))
    sets = {f"NOISE_{number}": list(random.choice(table.columns, 15, replace=False)) for number in range(42)}
    for letter, cause in zip("AB", causes, strict=True):
        genes = pd.DataFrame(cause[:, None] + 0.7 * random.standard_normal((100, 8)), table.index).add_prefix(letter)
        for number in range(4):
            sets[f"{letter}_{number}"] = [
                *random.choice(genes.columns, 4, replace=False),
                *sets[f"NOISE_{number + 4 * (letter == 'B')}"][:8],
            ]
        table = table.join(genes)
    columns, outcome = outcome_from(causes.sum(axis=0) + 0.5 * random.standard_normal(100), KINDS[trial % 3], random)
    return rb.build_study(table, outcome, sets, samples=pd.DataFrame(columns, table.index))


@functools.cache
def real_colon():
    return datasets.colon("os_time", "os_event").expression


def groups(args):
    """A trial is right if the planted sets that pass form two groups, one for each signal. Only those are grouped."""

    def right(result):
        table = result.pathways[result.pathways["pathway"].str[1] == "_"].dropna(subset="group")
        pairs = set(zip(table["pathway"].str[0], table["group"], strict=True))
        both = len({letter for letter, _ in pairs}) == 2
        return both, both and len(pairs) == table["group"].nunique() == 2

    runs = {
        "rank": lambda study: rb.rank_pathways(study, ntree=200, top=0, test="fast", jobs=args.jobs),
        "hunt": lambda study: rb.hunt_pathways(study, ntree=50, replicates=60, null_draws=2000, jobs=args.jobs),
    }
    rows = [
        (name, *np.sum([right(run(two_signals(trial))) for trial in range(1, 11)], axis=0))
        for name, run in runs.items()
    ]
    table = pd.DataFrame(rows, columns=["analysis", "both signals pass", "right, of 10"])
    return table, (table["right, of 10"] >= 8).all()


def mds(args):
    """How well the map's first axis parts shuffled classes: the AUC or its complement, whichever is larger."""
    study, aucs = datasets.p53(), []
    for trial in range(1, 11):
        names = np.random.default_rng(trial).choice(list(study.gene_sets), 5, replace=False)
        part = replace(shuffled(study, trial), gene_sets={str(name): study.gene_sets[name] for name in names})
        ranking = rb.rank_pathways(part, ntree=2000, test="none", jobs=args.jobs)
        for _, table in ranking.predictions.groupby("pathway"):
            first, second = (own for _, own in table.groupby("observed")["mds1"])
            aucs.append(0.5 + abs(stats.mannwhitneyu(first, second).statistic / len(first) / len(second) - 0.5))
    return pd.DataFrame([{"maps": len(aucs), "median AUC": np.median(aucs), "highest": max(aucs)}]), np.median(
        aucs
    ) < 0.7


if __name__ == "__main__":
    run_parts(__doc__, [level, p53, agreement, groups, mds], shuffles=40)
