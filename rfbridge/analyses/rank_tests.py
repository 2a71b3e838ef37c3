"""What forests score on shuffled outcomes: the ranking's permutation test, and its quick guide to luck."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rfbridge.engine.runner import Runner
from rfbridge.forests.pathways import PathwayForests
from rfbridge.stats.outcomes import as_loss
from rfbridge.stats.pvalues import SequentialTest, adjust
from rfbridge.stats.scores import luck_level

LEADING_AS_GOOD = 4
_TASK_SHUFFLES = 100
_ROUND_SHUFFLES = 10_000
_LUCK_NTREE = 250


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


def luck(
    forests: PathwayForests, runner: Runner, pathways: Sequence[str], *, metric: str, ntree: int, seed: int
) -> float | None:
    """Roughly the score that the best of these pathways reaches one time in twenty with no signal at all."""
    by_size = sorted(pathways, key=lambda name: (len(forests.columns[name]), name))
    count = int(np.clip(2 * len(by_size), 30, 100))
    chosen = [by_size[int((index + 0.5) * len(by_size) / count)] for index in range(count)]
    orders = forests.design.shuffles(seed).between(0, count)
    tasks = [
        forests.shuffled(name, min(ntree, _LUCK_NTREE), order[None], metric)
        for name, order in zip(chosen, orders, strict=True)
    ]
    losses = np.concatenate(runner.run(tasks, "Measuring luck"))
    losses = losses[~np.isnan(losses)]
    return as_loss(metric, luck_level(losses, len(by_size))) if len(losses) > 2 else None
