"""Does a set predict the outcome? The fast test, with one null for all sets, and the exact permutation test."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rfbridge.engine.runner import Runner
from rfbridge.forests.pathways import PathwayForests
from rfbridge.stats.pooled_null import effective_dimension, fisher_z, pooled_z, tail_pvalues
from rfbridge.stats.pvalues import SequentialTest, adjust

LEADING_AS_GOOD = 4
_TASK_SHUFFLES = 100
_ROUND_SHUFFLES = 10_000
_POOL = (300, 1500)


def permutation_test(
    forests: PathwayForests,
    runner: Runner,
    pathways: Sequence[str],
    *,
    metric: str,
    ntree: int,
    permutations: int,
    leading_permutations: int,
    seed: int,
) -> pd.DataFrame:
    """``pval padj permutations`` for each pathway. Observed and shuffled forests have the same trees and seed."""
    shuffles = forests.design.shuffles(seed)
    unshuffled = [forests.shuffled(name, ntree, np.arange(forests.n)[None], metric) for name in pathways]
    observed = runner.run(unshuffled, "Growing the forests to be tested")
    tests = {name: SequentialTest(loss[0]) for name, loss in zip(pathways, observed, strict=True)}

    def carry(names: Sequence[str], limit: int) -> None:
        while names := [name for name in names if tests[name].wanted(limit)]:
            owners, tasks = [], []
            for name in names:
                stop = tests[name].done + min(tests[name].wanted(limit), _ROUND_SHUFFLES)
                for start in range(tests[name].done, stop, _TASK_SHUFFLES):
                    orders = shuffles.between(start, min(start + _TASK_SHUFFLES, stop))
                    owners.append(name)
                    tasks.append(forests.shuffled(name, ntree, orders, metric))
            for name, losses in zip(owners, runner.run(tasks, f"Shuffling for {len(names):,} open sets"), strict=True):
                tests[name].add(losses)

    carry(pathways, permutations)
    carry([name for name in pathways if tests[name].as_good <= LEADING_AS_GOOD], leading_permutations)
    pvalues = np.array([test.pvalue for test in tests.values()])
    return pd.DataFrame({"pval": pvalues, "padj": adjust(pvalues), "permutations": [t.done for t in tests.values()]})


def pool_size(sets: int) -> int:
    """How many forests the fast test grows on shuffled outcomes."""
    return int(np.clip(2 * sets, *_POOL))


def fast_test(forests: PathwayForests, runner: Runner, *, ntree: int, seed: int) -> pd.DataFrame:
    """``z pval`` by pathway: do its out-of-bag predictions go with the outcome more than on shuffled outcomes?

    The shuffles are dealt to the sets in order of size. Observed and shuffled forests have the same trees and seed.
    """
    design, outcome = forests.design, forests.outcome
    names = sorted(forests.columns, key=lambda name: (len(forests.columns[name]), name))
    count = pool_size(len(names))
    owners, orders = (
        ((np.arange(count) + 0.5) * len(names) / count).astype(int),
        design.shuffles(seed).between(0, count),
    )
    owned = np.split(orders, np.searchsorted(owners, np.arange(1, len(names))))
    plans = [np.vstack([np.arange(design.n), own]) for own in owned]
    parts = [
        (name, part)
        for name, plan in zip(names, plans, strict=True)
        for part in np.array_split(plan, len(plan) // 20 + 1)
    ]
    answers = runner.run([forests.shuffled(name, ntree, part) for name, part in parts], "Testing on shuffled outcomes")
    statistics = np.array(
        [
            fisher_z(design.independent(predicted)[0], design.independent(outcome.take(order).residuals()[0])[0])
            for (_, part), answer in zip(parts, answers, strict=True)
            for order, predicted in zip(part, answer, strict=True)
        ]
    )
    first = np.cumsum([0, *map(len, plans)])[:-1]
    genes = (forests.matrix.values[:, forests.columns[name]] for name in names)
    traits = np.log([(values.shape[1], effective_dimension(values)) for values in genes])
    z, null = pooled_z(statistics[first], np.delete(statistics, first), owners, traits)
    return pd.DataFrame({"z": z, "pval": np.maximum(tail_pvalues(z, null), design.smallest_p(outcome))}, names)
