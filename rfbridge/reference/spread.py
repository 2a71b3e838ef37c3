"""R's own spread between seeds, and whether one run of a port lies within it.

Each measure gives up to three statistics: its ``mean``, its root mean square ``distance`` from R's average vector,
and the share of it that is ``missing``. Predicted classes give their ``disagreement`` with those of R's runs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.options import whole_number
from rfbridge.reference.case import STAGES
from rfbridge.reference.exact import row_fault
from rfbridge.reference.report import Finding

_NOT_MEASURED = {"paper_pval", "paper_padj"}  # they follow from z, and are far from normal


@dataclass(frozen=True, eq=False)
class Measure:
    """With ``labels``, the values are counts, and a label that is absent was counted no times.

    ``grain`` is the least change that one value can make, where that is not tiny. ``choices`` marks a 1 for each
    sample's chosen class.
    """

    values: np.ndarray
    grain: float = 0.0
    labels: tuple[str, ...] | None = None
    choices: bool = False

    def on(self, labels: list[str] | None) -> np.ndarray:
        """The values of these labels, or all values of a measure that has none."""
        if labels is None or self.labels is None:
            return self.values
        found = dict(zip(self.labels, self.values, strict=True))
        return np.array([found.get(label, 0.0) for label in labels])


def _counts(labels: pd.Series, unit: float) -> Measure:
    counts = labels[labels != ""].value_counts()
    return Measure(unit * counts.to_numpy(), unit, tuple(counts.index))


def _of_trees(table: pd.DataFrame) -> dict[str, Measure]:
    count = table.index.get_level_values("tree").nunique()
    found = {"trees": Measure(np.array([count])), "nodes a tree": Measure(np.array([len(table) / count]), 2 / count)}
    if "variable" in table:
        found["splits on each variable"] = _counts(table["variable"], 1 / count)
        found["roots on each variable"] = _counts(
            table["variable"][table.index.get_level_values("node") == 1], 1 / count
        )
    return found


def measures(stage: str, table: pd.DataFrame) -> dict[str, Measure]:
    """From a table indexed by its keys, with rows (except those of trees) and columns in R's order."""
    if stage == "trees":
        return _of_trees(table)
    if stage == "inbag":
        counts = table["count"].to_numpy().reshape(-1, table.index.get_level_values("sample").nunique())
        return {
            "draws of each sample": Measure(counts.mean(axis=0)),
            "share out of bag": Measure((counts == 0).mean(axis=0)),
        }
    if stage == "proximity":
        return {"proximity": Measure(table.to_numpy(float)[np.triu_indices(len(table))])}
    found = {}
    for name, column in table.items():
        if column.dtype.kind not in "fiu":
            chosen = tuple(f"{row} {label}" for row, label in enumerate(column, 1))
            found[str(name)] = Measure(np.ones(len(chosen)), 1 / len(chosen), chosen, choices=True)
        elif name not in _NOT_MEASURED:
            found[str(name)] = Measure(column.to_numpy(float), 1.0 if name == "size" else 0.0)
    return found


DEFAULT_SEEDS = 40
LIMIT = 6.0
"""In standard deviations. Distances are skewed, and a full check makes some hundreds of comparisons."""
_FEWEST_SEEDS = 20
_ROUNDING = 1e-6  # of a measure's size: what a port's printing may cost where R does not vary at all
_WORDING = {
    "missing": "the missing share of {}",
    "mean": "the mean of {}",
    "distance": "the distance of {} from R's",
    "disagreement": "the disagreement of {} with R's",
}


def checked_spread_seeds(given: Any, default: int) -> int:
    count = default if given is None else whole_number("spread_seeds", given, 0, 10_000)
    if 0 < count < _FEWEST_SEEDS:
        raise InputError(f"spread_seeds must be 0, for no statistical check, or at least {_FEWEST_SEEDS}; not {count}.")
    return count


def _statistics(values: np.ndarray, centre: np.ndarray, choices: bool) -> dict[str, float]:
    if choices:
        return {"disagreement": float(1 - values @ centre / centre.sum())}
    known = np.isfinite(values) & np.isfinite(centre)
    missing = {"missing": float(1 - known.mean())}
    if not known.any():
        return missing
    distance = np.sqrt(np.mean((values - centre)[known] ** 2))
    return missing | {"mean": float(values[known].mean()), "distance": float(distance)}


def _average(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return total / np.where(count > 0, count, np.nan)


def _summary(runs: list[Measure], grain: float) -> dict[str, Any]:
    labels = None if runs[0].labels is None else sorted({label for run in runs for label in run.labels or ()})
    values = np.array([run.on(labels) for run in runs], dtype=float)
    known, filled, size = np.isfinite(values), np.nan_to_num(values), values.shape[1]
    # Each run is set against the average of the others, as a port's run is no part of the average either.
    others = _average(filled.sum(axis=0) - filled, known.sum(axis=0) - known)
    found = pd.DataFrame(_statistics(run, rest, runs[0].choices) for run, rest in zip(values, others, strict=True))
    floors = {"missing": 0.5 / size, "disagreement": grain / 2}
    rounding = _ROUNDING * (np.abs(filled).max() or 1)
    if labels is None:
        floors["mean"] = max(grain / size / 2, rounding)
    if labels or size > 1:
        floors["distance"] = max(grain / np.sqrt(size) / 2, rounding)
    centre = _average(filled.sum(axis=0), known.sum(axis=0))
    return {
        "labels": labels,
        "centre": [None if np.isnan(value) else float(f"{value:.9g}") for value in centre.tolist()],
        "statistics": {
            name: {"mean": found[name].mean(), "sd": max(floor, found[name].std())}
            for name, floor in floors.items()
            if name in found
        },
    }


def measure_spread(runs: Iterable[Mapping[str, pd.DataFrame]]) -> dict[str, Any]:
    """By stage and measure: R's average vector, and the mean and standard deviation of each statistic.

    No standard deviation is less than half of the least step that the statistic can make.
    """
    found: defaultdict[str, defaultdict[str, list[Measure]]] = defaultdict(lambda: defaultdict(list))
    grains = {}
    for tables in runs:
        for stage, table in tables.items():
            for name, measure in measures(stage, table.set_index(list(STAGES[stage].keys))).items():
                if len(measure.values):
                    found[stage][name].append(measure)
        if any(name.startswith("votes_") for name in tables.get("oob_predictions", ())):
            grains["scores"] = 1 / len(tables["oob_predictions"])  # one more misclassified sample
    return {
        stage: {name: _summary(runs, grains.get(stage, runs[0].grain)) for name, runs in by_name.items()}
        for stage, by_name in found.items()
    }


def _departures(found: Mapping[str, Measure], spread: Mapping[str, Any]) -> Iterator[tuple[float, str]]:
    """How many standard deviations out each statistic is. Being nearer R's average than R is no fault."""
    for name in found.keys() & spread.keys():
        summary = spread[name]
        centre = np.array(summary["centre"], dtype=float)
        statistics = _statistics(found[name].on(summary["labels"]), centre, found[name].choices)
        for statistic in statistics.keys() & summary["statistics"].keys():
            value, usual = statistics[statistic], summary["statistics"][statistic]
            away = (value - usual["mean"]) / usual["sd"]
            if statistic == "missing" and value == 1 and usual["mean"] < 1:
                away = np.inf
            yield (
                abs(away) if statistic == "mean" else away,
                f"{_WORDING[statistic].format(name)} is {value:.4g}, and R's seeds give {usual['mean']:.4g} with SD "
                f"{usual['sd']:.2g}",
            )


def compare_statistically(
    base: Finding, expected: pd.DataFrame, found: pd.DataFrame, spread: Mapping[str, Any]
) -> Finding:
    """The verdict names the statistic that is furthest out."""
    if base.stage == "proximity" and base.absent_columns:
        return replace(base, status="differs", detail=f"no column for sample {base.absent_columns[0]!r}")
    if base.stage != "trees":
        if fault := row_fault(expected, found):
            return replace(base, status="differs", detail=fault)
        found = found.reindex(expected.index)[[name for name in expected.columns if name in found.columns]]
    departures = list(_departures(measures(base.stage, found), spread))
    if not departures:
        return replace(base, status="not judged", detail="by the columns supplied")
    away, worst = max(departures)
    if away > LIMIT:
        return replace(base, status="differs", detail=f"{worst}: {away:.3g} SD away")
    return replace(base, status="agrees", detail="within R's spread")
