"""Chen and Ishwaran's Tables 1 and 2: how well each method finds the causal pathways of simulated survival.

python -m validation.papers.chen_tables 1|2 [--size full]
"""

import functools

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

import rfbridge as rb
from rfbridge.simulation.data import real_genes
from validation.papers import common
from validation.plain_r import DATA

SIZES = {
    "here": {
        "repeats": 12,
        "hunt": {"replicates": 50, "ntree": 50, "null_draws": 2000},
        "forest": {"ntree": 30},
        "gsea": {"permutations": 200},
        "maxmean": {"permutations": 20},
    },
    "full": {"repeats": 100, "hunt": {"replicates": 200}, "forest": {}, "gsea": {}, "maxmean": {}},
}
HUNT, CALIBRATED, FOREST = "hunt, published test", "hunt, calibrated test", "one forest per pathway"
CAUSAL_CORRELATION = 0.17
TESTS = ("random-set", "fisher", "gsea", "maxmean")


@functools.cache
def colon():
    return real_genes(DATA / "colon" / "expression.tsv.gz", common.KEGG_BIOCARTA)


@functools.cache
def like_the_papers(size):
    """Of the sets within an eighth of this size, the four whose genes' mean correlation is nearest the paper's."""
    expression, sets = colon()
    pairs = {
        name: expression[genes].corr().to_numpy()[np.triu_indices(len(genes), 1)]
        for name, genes in sets.items()
        if abs(len(genes) - size) <= size / 8
    }
    means = pd.Series({name: correlations.mean() for name, correlations in pairs.items()})
    return means[(means - CAUSAL_CORRELATION).abs().nsmallest(4).index]


def on_colon(seed, size, pairs):
    """The paper does not name its 40 pathways: each repeat draws a causal one like the paper's, and 39 more."""
    (expression, sets), random = colon(), np.random.default_rng([seed, size])
    causal = str(random.choice(like_the_papers(size).index))
    others = random.choice([name for name in sets if name != causal], 39, replace=False)
    return rb.simulate_chen_on(expression, {name: sets[name] for name in [causal, *others]}, causal, seed, pairs=pairs)


def chained(pathways, rho):
    return functools.partial(rb.simulate_chen, causal_pathways=pathways, rho=rho)


# Each scenario's generator, and the AUC that the paper gives for hunting.
TABLES = {
    1: {
        "one, 0.5": (chained(1, 0.5), 0.805),
        "one, 0.7": (chained(1, 0.7), 0.838),
        "one, 0.9": (chained(1, 0.9), 0.917),
        "two, 0.5": (chained(2, 0.5), 0.809),
        "two, 0.7": (chained(2, 0.7), 0.886),
        "two, 0.9": (chained(2, 0.9), 0.959),
    },
    2: {
        "10 genes": (functools.partial(on_colon, size=10, pairs=3), 0.868),
        "21 genes": (functools.partial(on_colon, size=21, pairs=6), 0.856),
        "43 genes": (functools.partial(on_colon, size=43, pairs=13), 0.861),
    },
}


def seed_of(repeat, scenario_number):
    return 10 * repeat + scenario_number


def scores_of(method, data, options):
    """Each pathway's published p-value, or for the forests its error: lower is better."""
    inputs = data.expression, data.outcome, data.gene_sets
    if method == "hunt":
        table, columns = rb.hunt_pathways(*inputs, **options).pathways, {"paper_pval": HUNT, "pval": CALIBRATED}
    elif method == "forest":
        table, columns = rb.rank_pathways(*inputs, top=0, **options).pathways, {"oob_error": FOREST}
    else:
        table, columns = rb.enrich_pathways(*inputs, method=method, **options).pathways, {"paper_pval": method}
    scores = table.set_index("pathway")[list(columns)].rename(columns=columns).reindex(list(data.gene_sets))
    return scores.fillna(1)


def one_repeat(scenario, generate, seed, size, args):
    data = generate(seed)
    parts = []
    for method in args.methods:
        options = size.get(method, {}) | {"seed": seed}
        compute = functools.partial(scores_of, method, data, options | {"jobs": args.jobs})
        parts.append(common.kept(args.work / "chen", [scenario, method, options], compute))
    scores = pd.concat(parts, axis=1)
    return scores.assign(causal=scores.index.isin(data.causal_pathways), censored=1 - data.outcome.event.mean())


def auc(scores, causal):
    """For each column, the chance that a causal pathway scores lower than another. Ties count half."""
    ranks, hits = stats.rankdata(-scores, axis=0), causal.sum()
    return (ranks[causal].mean(axis=0) - (hits + 1) / 2) / (len(causal) - hits)


def summarise(repeats, published):
    """Pooled AUCs, with standard errors from resampling whole repeats."""
    methods = list(repeats[0].columns.drop(["causal", "censored"]))
    scores = np.array([repeat[methods].to_numpy() for repeat in repeats])
    causal = np.array([repeat["causal"].to_numpy() for repeat in repeats])
    draws = [np.arange(len(repeats)), *np.random.default_rng(1).integers(len(repeats), size=(500, len(repeats)))]
    aucs = pd.DataFrame([auc(np.vstack(scores[rows]), causal[rows].ravel()) for rows in draws], columns=methods)
    if HUNT in aucs and len(others := aucs.columns.drop([HUNT, CALIBRATED])):
        aucs["hunt's lead over the best other"] = aucs[HUNT] - aucs[aucs[others].iloc[0].idxmax()]
    cells = {name: common.with_error(values.iloc[0], values.iloc[1:].std(), 2) for name, values in aucs.items()}
    censored = np.mean([repeat["censored"].iloc[0] for repeat in repeats])
    return {"the paper's hunt": published} | cells | {"censored": f"{censored:.1%}"}


def roc_figure(results):
    figure = Figure((10, 3.1 * len(results) / 3 + 0.8), layout="constrained")
    panels = figure.subplots(len(results) // 3, 3, sharex=True, sharey=True)
    for axes, (scenario, repeats) in zip(panels.flat, results.items(), strict=True):
        pooled = pd.concat(repeats)
        for method in pooled.columns.drop(["causal", "censored"]):
            counts = pd.crosstab(pooled[method].to_numpy(), pooled["causal"].to_numpy()).cumsum()
            shares = np.vstack([[0, 0], counts / counts.iloc[-1]])
            axes.plot(*shares.T, label=method, linewidth=2 if method in (HUNT, CALIBRATED) else 1)
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.set_title(f"{scenario}: {len(repeats)} simulated studies", fontsize=10)
    figure.supxlabel("Share of other pathways called", fontsize=10)
    figure.supylabel("Share of causal pathways called", fontsize=10)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    return figure


def main():
    parser = common.parser_for(__doc__, SIZES)
    parser.add_argument("table", type=int, choices=TABLES)
    parser.add_argument("--methods", nargs="+", choices=("hunt", *TESTS, "forest"), default=("hunt", *TESTS, "forest"))
    parser.add_argument("--hunt", type=int, nargs=2, metavar=("FORESTS", "TREES"), help="instead of the size's own")
    args = parser.parse_args()
    (count, size), scenarios = common.chosen_size(args, SIZES), TABLES[args.table]
    if args.hunt:
        size["hunt"] = size["hunt"] | dict(zip(("replicates", "ntree"), args.hunt, strict=True))
    results = {scenario: [] for scenario in scenarios}
    for repeat in range(1, count + 1):
        for number, (scenario, (generate, _)) in enumerate(scenarios.items()):
            results[scenario].append(one_repeat(scenario, generate, seed_of(repeat, number), size, args))
    table = pd.DataFrame({name: summarise(results[name], published) for name, (_, published) in scenarios.items()})
    common.show(f"Table {args.table}: AUC ± standard error, {count} repeats, {size}", table.rename_axis("method"))
    if args.table == 2:
        print("\nThe causal sets' mean correlations:", *(like_the_papers(n).round(3).to_dict() for n in (10, 21, 43)))
    roc_figure(results).savefig(path := args.work / f"chen_table{args.table}_roc.png", dpi=90)
    print(f"\nThe ROC curves are in {path}")


if __name__ == "__main__":
    main()
