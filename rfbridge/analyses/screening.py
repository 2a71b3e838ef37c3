"""Grow small forests for every set, and large ones only for the sets that could still lead."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.engine.runner import Runner
from rfbridge.forests.backend import Answer
from rfbridge.forests.pathways import PathwayForests
from rfbridge.stats.outcomes import Classes, Outcome
from rfbridge.stats.scores import PLAUSIBLE_DRAWS, brier, class_balanced, contenders, plausible_votes

SMALL_FORESTS = (1000, 5000)


def grow(forests: PathwayForests, runner: Runner, pathways: Iterable[str], ntree: int) -> dict[str, Answer]:
    names = list(pathways)
    title = f"Growing {len(names):,} forests of {ntree:,} trees"
    return dict(zip(names, runner.run([forests.score(name, ntree) for name in names], title), strict=True))


def screen(
    forests: PathwayForests,
    runner: Runner,
    *,
    ntree: int,
    places: int,
    metric: str,
    seed: int,
    ranked: Callable[[dict[str, Answer]], pd.DataFrame],
) -> dict[str, Answer]:
    """The answer of each set's largest forest. The first ``places`` rows of ``ranked`` all have ``ntree`` trees."""
    answers: dict[str, Answer] = {}

    def plausible(name: str) -> np.ndarray:
        random = np.random.default_rng([seed, zlib.crc32(name.encode())])
        return _plausible_losses(
            answers[name], forests.outcome, metric, forests.arguments(name).get("cutoff", 1), random
        )

    running = sorted(forests.columns)
    for size in SMALL_FORESTS:
        if size < ntree and len(running) > places:
            answers |= grow(forests, runner, running, size)
            with ThreadPoolExecutor(runner.cores) as threads:
                kept = contenders(np.array(list(threads.map(plausible, running))), places)
            running = [name for name, keep in zip(running, kept, strict=True) if keep]
    while running:
        answers |= grow(forests, runner, running, ntree)
        leaders = ranked(answers).head(places)
        running = list(leaders.loc[leaders["ntree"] < ntree, "pathway"])
    return answers


def _plausible_losses(
    answer: Answer, outcome: Outcome, metric: str, cutoff: Any, random: np.random.Generator
) -> np.ndarray:
    """Losses that the same forest could show with far more trees. NaN, for unknown, keeps a set in the running."""
    if not isinstance(outcome, Classes):
        return answer["curve"][-1] + answer["curve_error"] * random.standard_normal(PLAUSIBLE_DRAWS)
    codes, parts = outcome.codes, []
    for _ in range(10):  # in parts, to bound the memory
        votes = plausible_votes(answer["votes"], answer["oob_times"], random, PLAUSIBLE_DRAWS // 10)
        scores = brier(votes, codes)
        wrong = ((votes / cutoff).argmax(axis=-1) != codes).astype(float)
        errors = {"oob_error": wrong.mean(axis=-1), "balanced_error": class_balanced(wrong, codes)}
        parts.append(errors.get(metric, scores) + 1e-9 * scores)
    return np.concatenate(parts)
