"""Does a set predict the outcome? The fast test, with one null for all sets, and the exact permutation test."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from rfbridge.engine.runner import Runner
from rfbridge.forests.backend import Answer
from rfbridge.forests.pathways import PathwayForests, predictions_of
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


def fast_test(
    forests: PathwayForests, runner: Runner, *, ntree: int, seed: int, grown: Mapping[str, Answer] | None = None
) -> pd.DataFrame:
    """``z pval`` by pathway: do its out-of-bag predictions go with the outcome more than on shuffled outcomes?

    The shuffles are dealt to the sets in order of size. Observed and shuffled forests have the same trees and seed;
    ``grown`` holds the observed ones if they are at hand.
    """
    design, outcome = forests.design, forests.outcome
    names = sorted(forests.columns, key=lambda name: (len(forests.columns[name]), name))
    count = pool_size(len(names))
    owners, orders = (
        ((np.arange(count) + 0.5) * len(names) / count).astype(int),
        design.shuffles(seed).between(0, count),
    )
    owned = np.split(orders, np.searchsorted(owners, np.arange(1, len(names))))
    unshuffled = np.arange(design.n)[None]
    plans = owned if grown else [np.vstack([unshuffled, own]) for own in owned]
    parts = [
        (name, plan[start : start + 20])
        for name, plan in zip(names, plans, strict=True)
        for start in range(0, len(plan), 20)
    ]
    answers = runner.run([forests.shuffled(name, ntree, part) for name, part in parts], "Testing on shuffled outcomes")

    def statistic(order: np.ndarray, predicted: np.ndarray) -> float:
        return fisher_z(design.independent(predicted)[0], design.independent(outcome.take(order).residuals()[0])[0])

    shuffled = np.array(list(map(statistic, np.vstack(plans), itertools.chain.from_iterable(answers))))
    if grown:
        observed = np.array([statistic(unshuffled[0], predictions_of(grown[name])) for name in names])
    else:
        first = np.cumsum([0, *map(len, plans)])[:-1]
        observed, shuffled = shuffled[first], np.delete(shuffled, first)
    genes = (forests.matrix.values[:, forests.columns[name]] for name in names)
    traits = np.log([(values.shape[1], effective_dimension(values)) for values in genes])
    z, null = pooled_z(observed, shuffled, owners, traits)
    return pd.DataFrame({"z": z, "pval": np.maximum(tail_pvalues(z, null), design.smallest_p(outcome))}, names)
