"""Pang's type I error and power: a pathway's permutation test with the forest and with the SVM, at sizes 10 to 40.

The genes are a mixture of two classes like those of a real pathway, and the power hangs on which pathway that is.

python -m validation.papers.pang_power [--size full] [--classes random model halves]
"""

import functools
import itertools
from dataclasses import replace

import numpy as np
import pandas as pd

import rfbridge as rb
from rfbridge.analyses.settings import SVM_COSTS
from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import Task
from rfbridge.forests.pathways import PathwayForests
from validation.papers import common

SIZES = {
    "here": {"repeats": 40, "permutations": 100, "ntree": 200},
    "full": {"repeats": 100, "permutations": 1000, "ntree": 50_000},
}
SET_SIZES = (10, 20, 30, 40)
LEVEL = 0.05
SOURCES = ("p53, leading", "p53, any", "lung, leading", "ovarian, leading")
CLASSES = {"random": "Type I error", "model": "Power under the model", "halves": "Power between the halves"}
_LEADING = 5
_BATCH = 10
_TIE = 1e-9


@functools.cache
def real_study(name):
    """The study, and its pathways from the least out-of-bag error to the greatest. All are on a log scale."""
    study = common.classes_study(name)
    if study.expression.max(axis=None) > 100:
        study = replace(study, expression=np.log2(study.expression.clip(lower=1)))
    return study, rb.rank_pathways(study, ntree=500, top=0, jobs=1).pathways


def simulated(seed, source, set_size, classes):
    """Each data set is like one real pathway, of this size or up to half as large again."""
    name, which = source.split(", ")
    study, ranked = real_study(name)
    fitting = ranked.loc[ranked["size"].between(set_size, 1.5 * set_size), "pathway"]
    pathway = str(np.random.default_rng(seed).choice(fitting[:_LEADING] if which == "leading" else fitting))
    genes = list(study.gene_sets[pathway])
    real = {"expression": study.expression[genes], "gene_sets": {pathway: genes}, "pathway": pathway}
    real["outcome"] = pd.Series(study.y.codes, study.expression.index).map("class {}".format)
    data = rb.simulate_pang(seed, set_size=set_size, null=classes == "random", halves=classes == "halves", **real)
    return data, ranked.set_index("pathway").loc[pathway, "oob_error"]


def verdicts(errors, shuffles, permutations):
    """Whether each tie rule rejects. Shuffling stops once neither can, which changes no verdict."""
    observed = errors(None)[0]
    below = as_low = done = 0
    while done < permutations and below / permutations < LEVEL:
        found = errors(shuffles.between(done, min(done + _BATCH, permutations)))
        below, as_low = below + (found < observed - _TIE).sum(), as_low + (found <= observed + _TIE).sum()
        done += len(found)
    return {"paper's ties": below / permutations < LEVEL, "our ties": (as_low + 1) / (permutations + 1) < LEVEL}


def one_data_set(runner, seed, source, set_size, classes, permutations, ntree):
    data, error = simulated(seed, source, set_size, classes)
    study = rb.build_study(data.expression, data.outcome, data.gene_sets)
    forests, unshuffled = PathwayForests(study, seed, {}, balance=False), np.arange(len(study.expression))[None]
    runner.share(forests.matrix)

    def forest(orders):
        orders = unshuffled if orders is None else orders
        return runner.run([forests.shuffled("PATHWAY_1", ntree, orders, "oob_error")])[0]

    def svm(orders):
        """The least cross-validated error over the costs. Every shuffle is tuned too, so the test stays valid."""
        arguments = {"score_forest": "score_svm", "x": forests.matrix.slice(), "seed": seed}
        arguments |= {"outcome": study.outcome.for_r(), "options": {"svm_cost": np.array(SVM_COSTS)}}
        arguments |= {"orders": (unshuffled if orders is None else orders).T}
        return np.array([one["error"][0] for one in runner.run([Task("score_shuffled", arguments, "the SVM")])[0]])

    shuffles = study.design.shuffles(seed)
    row = {"source's error": error}
    for method, errors in {"forest": forest, "SVM": svm}.items():
        row |= {f"{method}, {rule}": verdict for rule, verdict in verdicts(errors, shuffles, permutations).items()}
    return pd.DataFrame([row], dtype=float)


def main():
    parser = common.parser_for(__doc__, SIZES)
    parser.add_argument("--classes", nargs="+", choices=CLASSES, default=list(CLASSES))
    args = parser.parse_args()
    count, size = common.chosen_size(args, SIZES)

    def cell(column):
        return common.mean_with_error(column.to_numpy(), 3)

    with Runner(jobs=args.jobs) as runner:
        for classes in args.classes:
            rows = []
            for number, (_, source, set_size) in enumerate(itertools.product(range(count), SOURCES, SET_SIZES), 1):
                key = [2 * number - (classes == "random"), source, set_size, classes]
                found = common.kept(
                    args.work / "power", [*key, size], functools.partial(one_data_set, runner, *key, **size)
                )
                rows.append(found.assign(source=source, genes=set_size))
            table = pd.concat(rows).set_index(["source", "genes"])
            table["forest - SVM, paper's ties"] = table["forest, paper's ties"] - table["SVM, paper's ties"]
            title = (
                f"{CLASSES[classes]} at {LEVEL} ± standard error, {count} data sets for each source and size, {size}"
            )
            common.show(title, table.groupby("source", sort=False).agg(cell).T.assign(all=table.apply(cell)))
            by_size = table["forest, paper's ties"].groupby(["source", "genes"], sort=False).agg(cell).unstack()
            common.show("The forest by genes, with the paper's ties", by_size)


if __name__ == "__main__":
    main()
