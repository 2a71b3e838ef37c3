"""A case of one forest, and R's answer for it as the tables of its stages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import Task
from rfbridge.errors import InputError
from rfbridge.forests.arrays import Features, as_classes, as_survival, find_factors, with_level_numbers
from rfbridge.forests.random_forest import RANDOM_FOREST
from rfbridge.forests.rfsrc import RFSRC
from rfbridge.forests.single import Forest, backend_for, forest_arguments
from rfbridge.io.cells import as_pandas, identifiers
from rfbridge.options import checked_seed, suggestion
from rfbridge.reference.case import Case, Tables, checked_names, require_independent
from rfbridge.reference.spread import DEFAULT_SEEDS, checked_spread_seeds
from rfbridge.stats.outcomes import Classes, Measurement, Outcome
from rfbridge.study.model import Study
from rfbridge.study.outcome import Survival

_DRAWS = 700  # more than the 624 words of the generator's state, so that it is refilled once more


def draws_table(runner: Runner, seed: int) -> pd.DataFrame:
    (values,) = runner.run([Task("uniform_draws", {"seed": seed, "count": _DRAWS}, "the random draws")])
    return pd.DataFrame({"draw": np.arange(_DRAWS) + 1, "value": values})


def spaced(numbers: Iterable[int]) -> str:
    return " ".join(map(str, numbers))


def _labels(levels: Sequence[str], numbers: np.ndarray) -> np.ndarray:
    """The label of each number from 1, and an empty text for NaN."""
    return np.array(["", *levels], dtype=object)[np.nan_to_num(numbers).astype(int)]


def _predictions(forest: Forest, answer: Mapping[str, Any]) -> dict[str, Any]:
    outcome = forest.outcome
    if not isinstance(outcome, Classes):
        return {"prediction" if isinstance(outcome, Measurement) else "risk": answer["predicted"]}
    names = [f"votes_{level}" for level, count in zip(outcome.levels, outcome.counts, strict=True) if count]
    if forest.backend is RFSRC:
        return dict(zip(names, answer["predicted"].T, strict=True))
    return {"prediction": _labels(outcome.levels, answer["predicted"] + 1)} | dict(
        zip(names, answer["votes"].T, strict=True)
    )


def forest_tables(forest: Forest, samples: Sequence[str], answer: Mapping[str, Any]) -> Tables:
    names, trees, n = forest.features.names, forest.trees(answer), len(samples)
    nodes = trees.table(forest.features.factors, 0, len(trees))
    nodes["variable"] = _labels(names, nodes["variable"].to_numpy())
    nodes["left_levels"] = [spaced(levels) for levels in nodes["left_levels"]]
    if isinstance(forest.outcome, Classes) and "prediction" in nodes:
        nodes["prediction"] = _labels(forest.outcome.levels, nodes["prediction"].to_numpy())
    by_name = np.array(samples, dtype=object)
    inbag = {"tree": np.repeat(np.arange(len(trees)) + 1, n), "sample": np.tile(by_name, len(trees))}
    tables = {
        "inbag": pd.DataFrame(inbag | {"count": answer["inbag"].ravel(order="F")}),
        "trees": nodes,
        "depths": pd.DataFrame({"variable": names, "minimal_depth": trees.minimal_depth(len(names))}),
        "oob_predictions": pd.DataFrame({"sample": samples} | _predictions(forest, answer)),
        "scores": pd.DataFrame({"score": ["oob_error"], "value": answer["curve"][-1:]}),
    }
    if (importance := forest.importance(answer)) is not None:
        tables["importance"] = importance.reset_index()
    if answer["proximity"] is not None:
        tables["proximity"] = pd.DataFrame(answer["proximity"], pd.Index(samples, name="sample"), samples).reset_index()
    if (times := answer.get("times")) is not None:
        steps = {"sample": np.repeat(by_name, len(times)), "step": np.tile(np.arange(len(times)) + 1, n)}
        tables["oob_hazard"] = pd.DataFrame(steps | {"time": np.tile(times, n), "hazard": answer["hazard"].ravel()})
    return tables


_FEWEST_TREES = 50  # with fewer, some samples are hardly ever out of bag, and a spread says little
_MOST_PROXIMITIES = 500  # samples; the table grows with their square
_BATCH = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class ForestCase(Case):
    script_body = "forest.R"

    @property
    def method(self) -> str:
        return backend_for(self.outcome).package

    def expected(self, runner: Runner) -> Tables:
        (tables,) = self.repeats(runner, [self.seed])
        # randomForestSRC has a generator of its own, whose draws R cannot see.
        return tables | ({"draws": draws_table(runner, self.seed)} if self.method == RANDOM_FOREST.package else {})

    def repeats(self, runner: Runner, seeds: Sequence[int]) -> Iterator[Tables]:
        forest = Forest(backend_for(self.outcome), self.features, self.outcome, self.arguments)
        for start in range(0, len(seeds), _BATCH):
            for answer in runner.run([forest.task(seed) for seed in seeds[start : start + _BATCH]], self.name):
                yield forest_tables(forest, self.samples, answer)


def _outcome(y: Any) -> tuple[Outcome, int]:
    if isinstance(y, Survival) or np.ndim(y) != 1 or np.asarray(y).dtype.names:
        times = as_survival(y)
        return times, len(times.time)
    y = pd.Series(y)
    if y.isna().any() or y.isin([np.inf, -np.inf]).any():
        raise InputError("y has missing or infinite values. Leave those samples out.")
    if y.dtype.kind in "iu":
        raise InputError(
            'y holds whole numbers, which could be classes or measurements. Use astype("category") or astype(float).'
        )
    if y.dtype.kind == "f":
        return Measurement("y", y.to_numpy(float)), len(y)
    outcome, levels = as_classes(y.to_numpy(), y.dtype)
    return Classes("y", outcome.codes, tuple(checked_names(identifiers(levels), "class"))), len(y)


def forest_case(
    name: str, X: Any, y: Any, *, seed: int = 1, spread_seeds: int | None = None, about: str = "", **arguments: Any
) -> Case:
    """A case of one forest on your own data: the forest that the estimators grow with these arguments.

    Parameters
    ----------
    name
        The name of its folder.
    X
        Samples by predictors. A DataFrame's categorical and text columns become factors.
    y
        In the order of ``X``: floats for regression, labels for classes, or survival as for `RandomSurvivalForest`.
    spread_seeds
        How many other seeds measure R's spread for the statistical check: 40, or none under 50 trees.
    **arguments
        R's arguments. ``proximity`` and ``importance`` also add their stages.
    """
    table = pd.DataFrame(as_pandas(X))
    (outcome, n), factors = _outcome(as_pandas(y)), find_factors(table)
    numbers = with_level_numbers(table, factors)
    if len(table) != n or table.empty:
        raise InputError(f"X has {len(table):,} samples of {table.shape[1]:,} predictors, and y has {n:,} samples.")
    named = y.time if isinstance(y, Survival) else y
    if isinstance(X, pd.DataFrame) and isinstance(named, pd.Series | pd.DataFrame) and not X.index.equals(named.index):
        raise InputError("X and y have different indexes. Put their samples in one order.")
    values = numbers.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    if len(odd := np.flatnonzero(~np.isfinite(values).all(axis=0))):
        raise InputError(f"Column {table.columns[odd[0]]!r} has values that are not finite numbers.")
    features = Features(values, identifiers(table.columns), factors)
    return _case(name, identifiers(table.index), features, outcome, seed, spread_seeds, about, arguments)


def pathway_case(
    name: str,
    study: Study,
    pathway: str | None = None,
    *,
    seed: int = 1,
    importance: bool = False,
    spread_seeds: int | None = None,
    about: str = "",
    **arguments: Any,
) -> Case:
    """A case of the forest that `rank_pathways` grows for one set of a study; or of one on the genes of all its sets.

    It has 500 trees unless ``ntree`` says otherwise. The other arguments are as for `forest_case`.
    """
    require_independent(study)
    if pathway is not None and pathway not in study.gene_sets:
        raise InputError(f"No usable gene set is called {pathway!r}.{suggestion(pathway, study.gene_sets)}")
    table = study.sets_only().expression if pathway is None else study.expression[list(study.gene_sets[pathway])]
    proximity = len(table) <= _MOST_PROXIMITIES
    if backend_for(study.y) is RANDOM_FOREST:
        defaults: dict[str, Any] = {"importance": importance, "proximity": proximity, "oob.prox": False}
    else:
        outputs = {"importance": importance and "permute", "proximity": proximity and "all"}
        defaults = RFSRC.arguments({}, study.y, table.shape[1]) | outputs
    features = Features(table.to_numpy(), list(table.columns), {})
    return _case(name, list(table.index), features, study.y, seed, spread_seeds, about, defaults | arguments)


def _case(
    name: str,
    samples: Sequence[str],
    features: Features,
    outcome: Outcome,
    seed: int,
    spread_seeds: int | None,
    about: str,
    options: dict[str, Any],
) -> Case:
    arguments = forest_arguments(features, outcome, options, samples)
    return ForestCase(
        name=name,
        about=about,
        seed=checked_seed(seed),
        spread_seeds=checked_spread_seeds(spread_seeds, DEFAULT_SEEDS if arguments["ntree"] >= _FEWEST_TREES else 0),
        samples=samples,
        features=features,
        outcome=outcome,
        arguments=arguments,
    )
