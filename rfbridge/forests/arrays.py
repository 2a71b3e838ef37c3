"""The ``X`` and ``y`` of one forest as R is given them. A factor's column holds its level numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import as_pandas
from rfbridge.io.numbers import looks_numeric
from rfbridge.stats.outcomes import Classes, SurvivalTimes
from rfbridge.study.events import may_mark_censoring
from rfbridge.study.outcome import Survival
from rfbridge.text import quoted


@dataclass(frozen=True)
class Factor:
    """The labels of a factor, whose level numbers count from 1."""

    levels: tuple[Any, ...]
    ordered: bool = False


Factors = Mapping[int, Factor]
"""By column, from 0."""


@dataclass(frozen=True, eq=False)
class Features:
    values: np.ndarray
    names: Sequence[Any]
    factors: Factors

    def for_r(self) -> dict[str, Any]:
        factors = [
            {"column": column + 1, "levels": len(factor.levels), "ordered": factor.ordered}
            for column, factor in self.factors.items()
        ]
        return {"x": self.values, "factors": factors}


def find_factors(table: Any) -> dict[int, Factor]:
    """A DataFrame's categorical columns, with their own levels, and its columns of text, with sorted levels."""
    factors = {}
    for position, dtype in enumerate(table.dtypes if isinstance(table, pd.DataFrame) else ()):
        if isinstance(dtype, pd.CategoricalDtype):
            factors[position] = Factor(tuple(dtype.categories), bool(dtype.ordered))
        elif dtype.kind in "OU" and pd.api.types.infer_dtype(table.iloc[:, position]) == "string":
            levels = sorted(table.iloc[:, position].dropna().unique())
            if 2 * sum(map(looks_numeric, levels)) > len(levels):
                raise InputError(
                    f"Column {table.columns[position]!r} holds numbers as text: {quoted(levels)}. Convert it with "
                    'pandas.to_numeric, or with astype("category") if they are labels.'
                )
            factors[position] = Factor(tuple(levels))
    return factors


def with_level_numbers(table: Any, factors: Factors) -> Any:
    """A copy with each factor's labels replaced by their level numbers. Labels are matched, never pandas' codes."""
    if strangers := sorted(set(find_factors(table)) - set(factors)):
        raise InputError(f"Column {table.columns[strangers[0]]!r} holds labels, and held numbers when the forest grew.")
    if not factors:
        return table
    if not isinstance(table, pd.DataFrame):
        raise InputError("This forest grew on a DataFrame with factors. Give a DataFrame with the same columns.")
    table = table.copy(deep=False)
    for position, factor in factors.items():
        labels = table.iloc[:, position].astype(object)
        numbers = pd.Index(factor.levels, dtype=object).get_indexer(labels) + 1
        if labels.isna().any():
            raise InputError(f"Column {labels.name!r} has missing values. Fill them, or give them a level.")
        if not numbers.all():
            raise InputError(
                f"Column {labels.name!r} holds {quoted(labels[numbers == 0].unique())}, and its levels are "
                f"{quoted(factor.levels)}. Make it a pandas Categorical with every level before fitting."
            )
        table.isetitem(position, numbers)
    return table


def require_same_order(X: Any, **by_sample: Any) -> None:
    """Refuse values that would be paired with other rows of ``X`` by their index than by their position."""
    for name, given in by_sample.items():
        for part in (given.time, given.event) if isinstance(given, Survival) else (given,):
            if not (isinstance(X, pd.DataFrame) and isinstance(part, pd.Series | pd.DataFrame)) or len(X) != len(part):
                continue
            ours, theirs = X.index.to_flat_index(), part.index.to_flat_index()
            shared = ours.isin(theirs)
            moved = shared & (ours.to_numpy(object) != theirs.to_numpy(object))
            # Row numbers that were reset overlap with the old ones by chance.
            if moved.any() and (shared.all() or ours.dtype.kind not in "iu"):
                row = moved.argmax()
                raise InputError(
                    f"Row {row} of X is labelled {quoted([ours[row]])} and that of {name} {quoted([theirs[row]])}, so "
                    f"position and label disagree. Give {name}.loc[X.index] to go by label, or {name}.to_numpy() to "
                    "go by position."
                )


_SURVIVAL_FORMS = (
    "Give y as two columns, time then event (a DataFrame or an array), as a structured array, or as rfbridge.Survival."
)


def as_classes(labels: np.ndarray, dtype: Any = None) -> tuple[Classes, np.ndarray]:
    """The outcome, and the label of each of R's levels: sorted, or in the order of a categorical ``dtype``."""
    levels = np.unique(labels)
    if isinstance(dtype, pd.CategoricalDtype):
        levels = levels[np.argsort(dtype.categories.get_indexer(levels))]
    if len(levels) < 2:
        raise InputError(f"y has only one class, {quoted(levels)}. A classifier needs at least two.")
    return Classes("y", pd.Index(levels).get_indexer(labels), tuple(map(str, levels))), levels


def _two_columns(y: Any) -> pd.DataFrame:
    if isinstance(y, Survival):
        if np.ndim(y.time) != 1 or np.shape(y.time) != np.shape(y.event):
            raise InputError("The time and the event must each hold one value per sample.")
        if all(isinstance(part, pd.Series) for part in (y.time, y.event)) and not y.time.index.equals(y.event.index):
            raise InputError("The time and the event have different indexes. Put their samples in one order.")
        return pd.DataFrame({"time": np.asarray(y.time), "event": np.asarray(y.event)})
    if y is None:
        raise InputError(f"A survival forest requires y to be passed, but the target y is None. {_SURVIVAL_FORMS}")
    y = as_pandas(y)
    table = y if isinstance(y, pd.DataFrame) else pd.DataFrame(np.asarray(y))
    if table.shape[1] != 2:
        raise InputError(f"y has {table.shape[1]} column(s). {_SURVIVAL_FORMS}")
    first, second = (str(name).casefold() for name in table.columns)
    event_first = pd.api.types.is_bool_dtype(table.dtypes.iloc[0]) or first in ("event", "status") or second == "time"
    table = table.iloc[:, ::-1] if event_first else table
    if isinstance(y, pd.DataFrame) and may_mark_censoring(str(table.columns[1])):
        raise InputError(
            f"By its name, 1 in the column {table.columns[1]!r} of y could mean that there was no event. "
            "Give a column 'event' that is 1 or True where the event happened."
        )
    return table


def as_survival(y: Any) -> SurvivalTimes:
    """Times and events. The event comes second, unless a boolean type or the columns' names say otherwise."""
    table = _two_columns(y)
    time, event = (pd.to_numeric(table.iloc[:, at], errors="coerce").to_numpy(float, na_value=np.nan) for at in (0, 1))
    if len(odd := np.flatnonzero(~np.isin(event, (0, 1)))):
        raise InputError(
            f"An event is 1 or True, and censoring 0 or False, but row {odd[0]} of y has "
            f"{quoted([table.iloc[odd[0], 1]])}. {_SURVIVAL_FORMS}"
        )
    if len(odd := np.flatnonzero(~(np.isfinite(time) & (time >= 0)))):
        raise InputError(
            f"A time is a finite number from 0 up, but row {odd[0]} of y has {quoted([table.iloc[odd[0], 0]])}."
        )
    if not event.any():
        raise InputError("y has no event: every sample is censored.")
    return SurvivalTimes("y", time, event.astype(int))
