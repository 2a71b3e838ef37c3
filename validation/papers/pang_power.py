"""Pang's type I error and power: a pathway's permutation test with the forest and with the SVM, at sizes 10 to 40.

python -m validation.papers.pang_power [--size full]
"""

import functools

import numpy as np
import pandas as pd

import rfbridge as rb
from rfbridge.analyses.settings import SVM_COSTS
from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import Task
from rfbridge.forests.pathways import PathwayForests
from validation.papers import common

SIZES = {
    "here": {"repeats": 100, "permutations": 100, "ntree": 200},
    "full": {"repeats": 100, "permutations": 1000, "ntree": 50_000},
}
SET_SIZES = (10, 20, 30, 40)
LEVEL = 0.05
_BATCH = 10
_TIE = 1e-9


@functools.cache
def p53():
    return common.classes_study("p53")


def simulated(seed, set_size, null):
    """Each data set borrows the correlation of one p53 pathway, of this size or up to a quarter larger."""
    sets = p53().gene_sets
    fitting = [name for name, genes in sets.items() if set_size <= len(genes) <= 1.25 * set_size]
    name = str(np.random.default_rng(seed).choice(fitting))
    real = {"expression": p53().expression[list(sets[name])], "gene_sets": {name: sets[name]}, "pathway": name}
    return rb.simulate_pang(seed, set_size=set_size, null=null, **real)


def verdicts(errors, shuffles, permutations):
    """Whether each tie rule rejects. Shuffling stops once neither can, which changes no verdict."""
    observed = errors(None)[0]
    below = as_low = done = 0
    while done < permutations and below / permutations < LEVEL:
        found = errors(shuffles.between(done, min(done + _BATCH, permutations)))
        below, as_low = below + (found < observed - _TIE).sum(), as_low + (found <= observed + _TIE).sum()
        done += len(found)
    return {"paper's ties": below / permutations < LEVEL, "our ties": (as_low + 1) / (permutations + 1) < LEVEL}


def one_data_set(runner, seed, set_size, null, permutations, ntree):
    data = simulated(seed, set_size, null)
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
    return pd.DataFrame(
        {"forest": verdicts(forest, shuffles, permutations), "SVM": verdicts(svm, shuffles, permutations)}
    )


def main():
    args = common.parser_for(__doc__, SIZES).parse_args()
    count, size = common.chosen_size(args, SIZES)
    found = {}
    with Runner(jobs=args.jobs) as runner:
        for repeat in range(1, count + 1):
            for set_size in SET_SIZES:
                for null in (True, False):
                    key = [100 * repeat + set_size + null, set_size, null]
                    compute = functools.partial(one_data_set, runner, *key, **size)
                    found[null, set_size, repeat] = common.kept(args.work / "power", [*key, size], compute).unstack()
    rejected = pd.DataFrame(found).T.astype(int)
    for rule in ("paper's ties", "our ties"):
        rejected["forest - SVM", rule] = rejected["forest", rule] - rejected["SVM", rule]
    rejected.columns = [", ".join(names) for names in rejected.columns]
    for null, title in ((True, "Type I error"), (False, "Power")):
        part = rejected.loc[null]
        table = part.groupby(level=0).agg(lambda column: common.mean_with_error(column.to_numpy(), 2)).T
        table["all"] = part.apply(common.mean_with_error)
        common.show(
            f"{title} at {LEVEL} ± standard error, {count} data sets a size, {size}", table.rename_axis("genes")
        )


if __name__ == "__main__":
    main()
