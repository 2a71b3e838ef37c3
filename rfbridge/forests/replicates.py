"""A hunt's plan of samples, genes and seeds, and the forests that carry it out."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeGuard

import numpy as np
import pandas as pd

from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import SharedMatrix, Task
from rfbridge.errors import InputError
from rfbridge.forests.backend import Answer
from rfbridge.forests.rfsrc import RFSRC
from rfbridge.options import LARGEST_SEED
from rfbridge.stats.depth import minimal_depth
from rfbridge.stats.outcomes import Classes, Measurement, Outcome
from rfbridge.stats.sampler import RSampler
from rfbridge.study.design import TRAINING_SHARE, Design


@dataclass(frozen=True, eq=False)
class Replicate:
    """Positions, from 0, of one forest's training samples and genes; and its seed."""

    train: np.ndarray
    genes: np.ndarray
    seed: int


def draw_plan(seed: int, design: Design, p: int, replicates: int, genes_per_forest: int) -> list[Replicate]:
    """The draws that R makes after ``set.seed(seed)``, in the same order."""
    sampler = RSampler(seed)
    return [
        Replicate(
            design.training_set(sampler),
            sampler.sample(p, genes_per_forest),
            int(sampler.sample(LARGEST_SEED, 1)[0]) + 1,
        )
        for _ in range(replicates)
    ]


def deal_plan(seed: int, n: int, genes: np.ndarray, rounds: int, forests: int) -> list[Replicate]:
    """Each round deals all the ``genes`` out among ``forests``, which train on all ``n`` samples. R draws the same."""
    sampler, plan = RSampler(seed), []
    for _ in range(rounds):
        shuffled = genes[sampler.sample(len(genes))]
        plan += [
            Replicate(np.arange(n), shuffled[start::forests], int(sampler.sample(LARGEST_SEED, 1)[0]) + 1)
            for start in range(forests)
        ]
    return plan


def forest_cost(outcome: Outcome, n: int, n_genes: int, ntree: int) -> tuple[float, float]:
    """Roughly, the seconds and bytes of one replicate on ``n`` samples."""
    seconds = 0.01 + 4e-5 * n_genes + ntree * RFSRC.tree_seconds(outcome, int(TRAINING_SHARE * n), n_genes)
    return seconds, 80.0 * n * n_genes + 130.0 * n * ntree


def grow_plan(
    plan: list[Replicate],
    matrix: SharedMatrix,
    outcome: Outcome,
    options: Mapping[str, Any],
    runner: Runner,
    title: str,
) -> list[Answer | None]:
    """Each replicate's depths, thresholds and test error; None where its training samples have nothing to learn."""
    n = len(matrix.values)
    runner.share(matrix)
    shift, scale = safe_units(outcome)
    if isinstance(outcome, Measurement):
        outcome = replace(outcome, values=(outcome.values - shift) * scale)
    tasks = {}
    for number, replicate in enumerate(plan):
        train, genes = replicate.train, replicate.genes
        known, test = outcome.take(train), np.setdiff1d(np.arange(n), train)
        if not known.can_split():
            continue
        arguments = {
            "x": matrix.slice(train, genes),
            "outcome": known.for_r(),
            "seed": replicate.seed,
            "options": RFSRC.arguments(options, known, len(genes)),
        }
        if len(test):
            arguments |= {"test_x": matrix.slice(test, genes), "test_outcome": _test_outcome(known, outcome.take(test))}
        cost = forest_cost(outcome, n, len(genes), options["ntree"])
        label = f"replicate {number + 1} of the hunt"
        tasks[number] = Task(
            "hunt_rfsrc", arguments, label, *cost, reduce=_depths, context={"n_genes": len(genes), "scale": scale}
        )
    answers = dict(zip(tasks, runner.run(list(tasks.values()), title), strict=True))
    return [answers.get(number) for number in range(len(plan))]


def _test_outcome(train: Outcome, test: Outcome) -> dict[str, Any] | None:
    """None if there is no error to report: training lacked a class, or the held-out samples hold no event."""
    scored = train.counts.all() if isinstance(train, Classes) else test.can_split()
    return test.for_r() if scored else None


def _depths(answer: Answer, n_genes: int, scale: float) -> dict[str, Any]:
    return {
        "test_error": float(answer["test_error"][0]) / scale**2,
        "splits": np.count_nonzero(answer["split_variables"]),
        **vars(minimal_depth(answer["split_variables"], n_genes)),
    }


def made_split(answer: Answer | None) -> TypeGuard[Answer]:
    return answer is not None and not np.isnan(answer["threshold"])


def gene_depths(plan: list[Replicate], answers: list[Answer | None], genes: pd.Index) -> pd.DataFrame:
    """``gene n_forests mean_depth centred_depth`` for every gene, in order; NaN where no forest with a split drew it.

    Forests differ in how deep they grow, so the centred depth first takes off each forest's mean.
    """
    count, total, centred = np.zeros(len(genes), dtype=np.int64), np.zeros(len(genes)), np.zeros(len(genes))
    for replicate, answer in zip(plan, answers, strict=True):
        if made_split(answer):
            count[replicate.genes] += 1
            total[replicate.genes] += answer["depths"]
            centred[replicate.genes] += answer["depths"] - answer["depths"].mean()
    if not count.any():
        raise InputError("No tree of the hunt made a split, so there are no depths to score. Lower nodesize.")
    drawn = np.where(count > 0, count, np.nan)
    return pd.DataFrame(
        {"gene": genes, "n_forests": count, "mean_depth": total / drawn, "centred_depth": centred / drawn}
    )


def forest_table(plan: list[Replicate], answers: list[Answer | None]) -> pd.DataFrame:
    """One row per replicate. The threshold is empty for a forest with no split, which counts for nothing."""
    rows = []
    for number, (replicate, answer) in enumerate(zip(plan, answers, strict=True), 1):
        row = {"replicate": number, "seed": replicate.seed}
        if made_split(answer):
            row |= {name: answer[name] for name in ("test_error", "threshold", "paper_threshold")}
            row |= {"mean_depth": answer["depths"].mean()}
        rows.append(row)
    return pd.DataFrame(rows, columns=["replicate", "seed", "test_error", "threshold", "paper_threshold", "mean_depth"])


class Units(NamedTuple):
    shift: float
    scale: float


def safe_units(outcome: Outcome) -> Units:
    """What to subtract from a measurement, and then multiply it by. Both are exact in floating point.

    randomForestSRC compares variances with an absolute 1e-9, so its trees depend on the units once those are extreme.
    """
    if not isinstance(outcome, Measurement):
        return Units(0.0, 1.0)
    values = outcome.values
    shift = float(values[0]) if np.abs(values).min() > 1000 * np.ptp(values) else 0.0
    spread = float(np.ptp(values) * np.std((values - shift) / np.ptp(values)))
    return Units(shift, 1.0 if 1 / 16 <= spread <= 256 else 2.0 ** -math.floor(math.log2(spread)))
