"""The cases that come with rfbridge. All their data are simulated."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.options import checked_seed
from rfbridge.reference.case import Case
from rfbridge.reference.forests import forest_case
from rfbridge.reference.hunts import hunt_case
from rfbridge.reference.spread import DEFAULT_SEEDS
from rfbridge.simulation.data import simulate_planted
from rfbridge.study.outcome import Survival

_N = 60


def builtin_cases(names: Collection[str] = (), *, seed: int = 1, spread_seeds: int | None = None) -> list[Case]:
    """The cases with these names, or all of them, from one tiny tree to a whole hunt. ``seed`` is the forests'."""
    seed, random = checked_seed(seed), np.random.default_rng(1)
    samples = [f"sim{number}" for number in range(1, _N + 1)]
    x = pd.DataFrame(random.normal(size=(_N, 9)).round(3), samples, [f"x{number}" for number in range(1, 10)])
    signal = (x["x1"] + x["x2"] + 0.5 * x["x3"] + 0.5 * random.normal(size=_N)).round(3)
    two = pd.qcut(signal, 2, labels=["case", "control"])
    three = pd.qcut(signal, [0, 0.15, 0.35, 1], labels=["rare", "middling", "common"])
    time = (10 * random.exponential(np.exp(-signal)) + 0.1).round(3)

    def censored(mean: float) -> Survival:
        limit = (random.exponential(mean, _N) + 0.1).round(3)
        return Survival(np.minimum(time, limit), (time <= limit).astype(int))

    survival, scarce = censored(40), censored(2)
    by_months = Survival(np.ceil(survival.time / 3), survival.event)
    tied = x.round().clip(-1, 1).assign(x9=x["x1"].round().clip(-1, 1)) + 0.0  # adding 0 leaves no -0.0
    with_factors = x.iloc[:, 2:].assign(
        site=pd.qcut(x["x1"], 5, labels=list("CAEBD")).cat.reorder_categories(list("ABCDE"), ordered=False),
        grade=pd.qcut(x["x2"], 3, labels=["low", "mid", "high"]),
        batch=pd.Categorical(random.choice(list("abcdefghijkl"), _N)),
    )
    tiny, full = x.iloc[:16, :3], {"ntree": 200, "importance": True, "proximity": True, "oob_prox": False}
    curves = {"ntree": 200, "nodesize": 5, "importance": "permute", "proximity": "all", "use_uno": False}
    one = {"ntree": 1, "proximity": True, "oob_prox": False}
    forests: dict[str, tuple[str, pd.DataFrame, Any, dict[str, Any]]] = {
        "tree-classes": ("One tree for two classes", tiny, two[:16], one),
        "tree-regression": ("One regression tree", tiny, signal[:16], one),
        "tree-survival": (
            "One survival tree that tries every split",
            tiny,
            Survival(survival.time[:16], survival.event[:16]),
            {"ntree": 1, "mtry": 3, "nodesize": 2, "nsplit": 0, "proximity": "all", "use_uno": False},
        ),
        "tied-votes": ("Four trees, so that many votes tie", tied, two, {"ntree": 4}),
        "classes": ("Two classes", x, two, full),
        "classes-ties": ("Predictors with three values, one a copy of another", tied, two, full),
        "classes-unequal": ("Three unequal classes", x, three, full),
        "classes-stratified": (
            "Three unequal classes, drawn equally without replacement",
            x,
            three,
            full | {"sampsize": [6, 6, 6], "replace": False},
        ),
        "classes-factors": ("Three classes, with unordered and ordered factors", with_factors, three, full),
        "regression": ("A measurement", x, signal, full),
        "regression-factors": ("A measurement, with unordered and ordered factors", with_factors, signal, full),
        "survival": ("Survival with light censoring", x, survival, curves),
        "survival-ties": ("Survival with tied times, and factors", with_factors, by_months, curves),
        "survival-censored": ("Survival with heavy censoring", x, scarce, curves | {"samptype": "swr"}),
    }
    if unknown := set(names) - {*forests, "hunt"}:
        raise InputError(f"There is no case {min(unknown)!r}. The cases are: {', '.join(forests)}, hunt.")
    cases = [
        forest_case(
            name,
            predictors,
            outcome,
            seed=seed,
            spread_seeds=spread_seeds if arguments["ntree"] == full["ntree"] else 0,
            about=f"{about}. Simulated data.",
            **arguments,
        )
        for name, (about, predictors, outcome, arguments) in forests.items()
    ]
    data = simulate_planted(n_samples=_N, n_sets=6, set_size=5)
    hunt = hunt_case(
        "hunt",
        data.expression.round(3),
        Survival((data.survival.time + 0.1).round(3), data.survival.event),
        data.gene_sets,
        seed=seed,
        ntree=20,
        replicates=25,
        genes_per_forest=12,
        spread_seeds=DEFAULT_SEEDS if spread_seeds is None else spread_seeds,
        about="A whole hunt on survival, with two planted pathways. Simulated data.",
    )
    return [case for case in [*cases, hunt] if not names or case.name in names]
