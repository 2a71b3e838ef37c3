"""Does `find` put the pathway that matters first, hold its level, and do so quickly?

python -m validation.find [known] [weights] [null] [chen] [decisive] [seeds] [speed] [gsea]
    [--repeats 6] [--causal-sets 10] [--jobs N]
"""

import functools
import itertools
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import rfbridge as rb
from rfbridge.analyses import find_scores
from rfbridge.machine import usable_cores
from rfbridge.simulation.data import labelled
from validation import datasets
from validation.datasets import DATA, kept, run_parts
from validation.measure import measure, rfbridge
from validation.papers import chen_tables
from validation.parity import write_study
from validation.plain_r import PLAIN, rscript_command

KNOWN = DATA / "known_answers"
PUBLISHED = ["padog", "safe", "gsea", "ora", "gsa", "globaltest", "samgs", "camera", "roast", "gsva"]


def answers():
    return pd.read_csv(KNOWN / "datasets.tsv", sep="\t", index_col="dataset")


@functools.cache
def known_study(name):
    folder, subject = KNOWN / name, "block" if answers().loc[name, "paired"] else None
    files = {"samples": folder / "samples.tsv", "subject": subject}
    return rb.build_study(folder / "expression.tsv.gz", "group", KNOWN / "kegg_229.gmt", **files)


def found(key, study, args, **options):
    """The leading pathways' own forests change no score, so they are left out."""

    def compute():
        result = rb.find_pathways(study(), top=0, jobs=args.jobs, **options)
        table = result.pathways.filter(regex="pathway|size|pval|padj|score|_z")
        return table.assign(splits=result.facts["splits_per_tree"]).to_dict("list")

    return pd.DataFrame(kept(f"find/{key}", compute)).set_index("pathway")


def known_tables(args):
    return {name: found(name, functools.partial(known_study, name), args) for name in answers().index}


def place(scores, name):
    """In percent of the sets; lower is better."""
    return 100 * scores.rank(ascending=False)[answers().loc[name, "target"]] / len(scores)


def known(args):
    """Standard errors are from resampling the studies. ``behind`` is a method's mean place less that of `find`."""
    ours = {"find": "score", "find without forests": "marginal_z", "depth_z": "depth_z", "prediction_z": "prediction_z"}
    tables = known_tables(args)
    places = pd.DataFrame(
        {label: {name: place(tables[name][column], name) for name in tables} for label, column in ours.items()}
    )
    places = places.join(answers()[PUBLISHED])
    drawn = np.random.default_rng(1).integers(len(places), size=(2000, len(places)))
    behind = places.sub(places["find"], axis=0)
    table = pd.DataFrame(
        {
            "mean": places.mean(),
            "SE": places.sem(),
            "median": places.median(),
            "SE of median": np.nanmedian(places.to_numpy()[drawn], axis=1).std(axis=0),
            "behind": behind.mean(),
            "SE of that": behind.sem(),
        }
    )
    met = (table.loc["find", ["mean", "median"]] <= table.loc["padog", ["mean", "median"]]).all()
    return table.reset_index(names="method"), met


def weights(args):
    """Each study is scored with the two weights that give the other thirteen their best mean place."""
    tables, places = known_tables(args), {}
    for even_at, weight in itertools.product((1.5, 3, 6, 12, 1e9), (0, 0.1, 0.3, 1)):
        places[even_at, weight] = {}
        for name, table in tables.items():
            specific = table[["marginal_z", "depth_z"]] @ find_scores.evidence_weights(table["splits"].iloc[0], even_at)
            places[even_at, weight][name] = place(
                find_scores.overall_score(specific, table["prediction_z"], weight), name
            )
    places = pd.DataFrame(places)
    left_out = pd.Series({name: places.loc[name, places.drop(name).mean().idxmin()] for name in places.index})
    means = places.mean()
    row = {"mean": left_out.mean(), "median": left_out.median(), "best weights": means.min(), "worst": means.max()}
    return pd.DataFrame([row]), None


def null(args):
    """Half of ``--repeats`` shuffles of each known study, within pairs where it has them, and forests of 30 trees."""

    def shuffled(name, trial):
        study = known_study(name)
        return replace(study, outcome=study.y.take(study.design.random_shuffles(np.random.default_rng(trial), 1)[0]))

    rows = []
    for trial, name in enumerate(list(answers().index) * (args.repeats // 2), 1):
        table = found(
            f"null-{trial}", functools.partial(shuffled, name, trial), args, seed=trial, ntree=30, null_draws=1000
        )
        rows.append(
            {
                "target's place": place(table["score"], name),
                "score with size": table["score"].corr(table["size"], "spearman"),
            }
            | {f"{column} < 0.05": (table[column] < 0.05).mean() for column in ("pval", "specific_pval")}
            | {f"any {column} <= 0.05": (table[column] <= 0.05).any() for column in ("padj", "specific_padj")}
        )
    table = pd.DataFrame(rows).astype(float).agg(["mean", "sem"]).T
    met = 40 <= table["mean"].iloc[0] <= 60 and (table["mean"].filter(like="pval") <= 0.06).all()
    return table.reset_index(names=f"of {len(rows)} runs"), met


def chen(args):
    """Pooled AUC in each scenario of Chen and Ishwaran's Table 1. The hunt has 100 forests of 100 trees."""

    def one(number, generate, repeat):
        seed = chen_tables.seed_of(repeat, number)
        data = generate(seed)
        study = rb.build_study(data.expression, data.outcome, data.gene_sets)
        table = found(f"chen-{seed}", lambda: study, args, seed=seed, null_draws=100)

        def hunted():
            hunt = rb.hunt_pathways(study, seed=seed, replicates=100, ntree=100, null_draws=2000, jobs=args.jobs)
            return hunt.pathways.set_index("pathway")["pval"].to_dict()

        hunt = -pd.Series(kept(f"find/hunt-{seed}", hunted))
        return table.assign(hunt=hunt, causal=table.index.isin(data.causal_pathways))

    rows, columns = [], {"score": "find", "marginal_z": "find without forests", "hunt": "hunt"}
    for number, (scenario, (generate, _)) in enumerate(chen_tables.TABLES[1].items()):
        count = args.causal_sets // len(generate(1).causal_pathways)
        studies = [one(number, generate, repeat) for repeat in range(1, count + 1)]
        draws = [range(count), *np.random.default_rng(1).integers(count, size=(300, count))]
        pools = (pd.concat(studies[study] for study in draw) for draw in draws)
        aucs = np.array([chen_tables.auc(-pool[list(columns)].to_numpy(), pool["causal"].to_numpy()) for pool in pools])
        row = dict(zip(columns.values(), aucs[0], strict=True)) | {
            "SE of hunt - find": np.std(aucs[1:, 2] - aucs[1:, 0])
        }
        rows.append({"scenario": scenario, "studies": count} | row)
    table = pd.DataFrame(rows)
    return table, (table["find"] >= table["hunt"] - 0.03).all()


def decisive(args):
    """Simulated: 50 sets of 20 genes, and 40 to 200 samples whose class is the sign of the first set's mean."""

    def study(rho, n, trial):
        random = np.random.default_rng([15, trial, n])
        shared = np.repeat(random.standard_normal((n, 50)), 20, axis=1)
        table, sets = labelled(np.sqrt(rho) * shared + np.sqrt(1 - rho) * random.standard_normal(shared.shape), 20)
        return rb.build_study(table, (table[sets["PATHWAY_1"]].mean(axis=1) > 0).map({True: "b", False: "a"}), sets)

    rows = []
    for rho, n, trial in itertools.product((0.3, 0.7, 0.9), (40, 100, 200), range(args.repeats // 3)):
        table = found(f"decisive-{rho}-{n}-{trial}", functools.partial(study, rho, n, trial), args)
        passes = table.loc["PATHWAY_1", ["padj", "specific_padj"]] <= 0.05
        rows.append({"correlation": rho, "studies": 1, "first": table.index[0] == "PATHWAY_1", **passes})
    table = pd.DataFrame(rows).groupby("correlation").sum()
    return table.reset_index(), table.eq(table["studies"], axis=0).all(axis=None)


def seeds(args):
    rows = []
    for name, study in {"p53": datasets.p53, "colon": lambda: datasets.colon("os_time", "os_event")}.items():
        first, second = (found(f"{name}-{seed}", study, args, seed=seed) for seed in (1, 2))
        rows.append({"data": name, **first.corrwith(second, method="spearman").filter(regex="score|_z")})
    table = pd.DataFrame(rows)
    return table, (table["score"] >= 0.95).all()


def speed(args):
    """Whole commands, beside the default hunt of the same study in parallel R."""
    survival = ["--time", "os_time", "--event", "os_event", "--gmt", datasets.KEGG]
    colon = ["--data", DATA / "colon/expression.tsv.gz", "--samples", DATA / "colon/samples.tsv", *survival]
    with tempfile.TemporaryDirectory() as folder:
        write_study(datasets.colon("os_time", "os_event"), Path(folder))
        commands = {
            "find": (rfbridge("find", *colon, "--outdir", Path(folder, "find")), None),
            "parallel R": rscript_command(PLAIN / "benchmark.R", folder, "hunt", "parallel", 1000, usable_cores()),
            "demo": (rfbridge("demo", "--outdir", Path(folder, "demo")), None),
        }
        table = pd.DataFrame({name: measure(*command)[:2] for name, command in commands.items()}, ["seconds", "MB"]).T
    seconds = table["seconds"]
    met = seconds["find"] <= seconds["parallel R"] / 3 and table.loc["find", "MB"] < 1000 and seconds["demo"] < 60
    return table.reset_index(names="command"), met


def gsea(args):
    """Seconds in Python for every third known study, beside GSEApy with 1,000 phenotype permutations."""
    import gseapy

    def seconds(run, *inputs, **options):
        start = time.perf_counter()
        run(*inputs, **options)
        return time.perf_counter() - start

    rows = []
    for name in answers().index[::3]:
        study = known_study(name)
        inputs = (
            study.expression.T,
            {name: list(genes) for name, genes in study.gene_sets.items()},
            list(study.y.codes.astype(str)),
        )
        theirs = seconds(
            gseapy.gsea, *inputs, min_size=2, max_size=10_000, threads=args.jobs or usable_cores(), outdir=None
        )
        rows.append({"study": name, "find": seconds(rb.find_pathways, study, jobs=args.jobs), "GSEApy": theirs})
    return pd.DataFrame(rows), None


if __name__ == "__main__":
    run_parts(__doc__, [known, weights, null, chen, decisive, seeds, speed, gsea], repeats=6, causal_sets=10)
