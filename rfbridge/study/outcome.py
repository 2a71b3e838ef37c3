"""Turn columns of text into an outcome: classes, a measurement or survival times."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import cell_text, fold, identifiers, is_missing
from rfbridge.io.headings import heading_words
from rfbridge.io.numbers import NotANumberError, looks_numeric, to_numbers
from rfbridge.stats.outcomes import Classes, Measurement, Outcome, SurvivalTimes
from rfbridge.study.events import event_labels
from rfbridge.study.ledger import Ledger
from rfbridge.study.samples import Column
from rfbridge.text import counted, quoted

MIN_EVENTS = 10
MIN_MEASURED = 6
_DATE = re.compile(
    r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T].*)?|(19|20)\d\d([-/]\d\d|(0[1-9]|1[0-2])(\d\d)?)|\d\d?/(19|20)\d\d"
    r"|(\d\d?\W*)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d.*",
    re.IGNORECASE,
)
# Calendar years; the days that spreadsheets count, from 1990 to 2050; the seconds that Unix counts, likewise.
_DATE_RANGES = ((1950, 2050), (32_874, 54_789), (6.3e8, 2.5e9))


@dataclass(frozen=True, eq=False)
class Survival:
    """A survival outcome.

    Parameters
    ----------
    time
        Each sample's follow-up time, as a Series, an array or the name of a column.
    event
        Whether that time ended in the event, given likewise: 0/1, 1/2, booleans, or words such as Alive/Dead.
    """

    time: Any
    event: Any


def _numbers(column: Column) -> np.ndarray:
    try:
        numbers = to_numbers(list(column.texts), column.separator)
        if len(infinite := np.flatnonzero(~np.isfinite(numbers))):
            raise NotANumberError(infinite[0], column.texts.iloc[infinite[0]], "which is not finite. Leave it empty.")
    except NotANumberError as error:
        raise InputError(
            f"The value of {column} for sample {column.texts.index[error.position]!r} is {error}"
        ) from None
    return numbers


def single_outcome(column: Column, task: str | None, ledger: Ledger) -> Classes | Measurement:
    """Classes or a measurement, from a column without gaps."""
    texts = list(column.texts)
    numeric = {text for text in set(texts) if looks_numeric(text)}
    all_numeric = len(numeric) == len(set(texts))
    if task is None and column.levels is None and (all_numeric or len(numeric) > max(5, len(set(texts)) / 2)):
        values = np.unique(_numbers(column))
        if 3 <= len(values) <= 5 and (values == values.round()).all():
            raise InputError(
                f"The values of {column} are {', '.join(map(cell_text, values))}, which may be classes or a "
                "measurement. Say which with --task classification or --task regression."
            )
        task = "regression" if len(values) > 2 else "classification"
    if task == "regression":
        return Measurement(column.name, np.array(_numbers(column)))
    if all_numeric and column.levels is None:
        texts = [cell_text(number) for number in _numbers(column)]
    return _classes(column, texts, ledger)


def _classes(column: Column, texts: list[str], ledger: Ledger) -> Classes:
    counts = Counter(texts)
    spellings: dict[str, list[str]] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        spellings.setdefault(fold(text), []).append(text)
    for group in spellings.values():
        if len(group) > 1 and len(spellings) == 1:
            raise InputError(
                f"The labels of {column} differ only in case or punctuation: {quoted(group)}. "
                "If they are different classes, give them names that differ more."
            )
        if len(group) > 1:
            ledger.note(f"The labels {quoted(group)} of {column} were taken as one class, {group[0]!r}.")
    meaning = {text: group[0] for group in spellings.values() for text in group}
    used = set(meaning.values())
    levels = (
        sorted(used) if column.levels is None else [level for level in dict.fromkeys(column.levels) if level in used]
    )
    if unused := [level for level in column.levels or () if level not in meaning and not is_missing(level)]:
        ledger.note(f"No sample in the analysis has the class {quoted(unused)}, so it was dropped.")
    code = {level: position for position, level in enumerate(levels)}
    return Classes(column.name, np.array([code[meaning[text]] for text in texts], np.int32), tuple(levels))


def survival_outcome(time: Column, event: Column, event_value: Any, ledger: Ledger) -> SurvivalTimes:
    _refuse_dates(time)
    times = np.array(_numbers(time))
    if len(negative := time.texts.index[times < 0]):
        raise InputError(
            f"{time} is negative for {counted(len(negative), 'sample')}: {quoted(negative)}. "
            "Correct the times, or leave them empty to drop those samples."
        )
    texts = identifiers(event.texts)
    labels = sorted(set(texts))
    chosen = event_labels(event, labels, event_value)
    events = np.array([text in chosen for text in texts], np.int32)
    if censored := [label for label in labels if label not in chosen]:
        ledger.note(
            f"In {event.name!r}, {quoted(sorted(chosen), 8) or 'nothing'} is the event "
            f"({counted(events.sum(), 'sample')}) and {quoted(censored, 8)} is censored "
            f"({len(events) - events.sum():,})."
        )
    else:
        ledger.note(f"By {event.name!r}, all {len(events):,} samples had the event and none is censored.")
    return SurvivalTimes(time.name, times, events)


def _refuse_dates(time: Column) -> None:
    texts = identifiers(time.texts)
    numbers = pd.to_numeric(pd.Series(texts), errors="coerce")
    words = heading_words(time.name).split()
    dated = {"date", "dt", "datum"} & set(words) and not {"days", "weeks", "months", "years", "time"} & set(words)
    if (
        2 * sum(_DATE.fullmatch(text) is not None for text in texts) > len(texts)
        or (dated and numbers.min() > 5000)
        or (numbers.nunique() > 1 and any(numbers.between(*limits).all() for limits in _DATE_RANGES))
    ):
        raise InputError(
            f"The values of {time} are calendar dates ({quoted(texts)}), and a survival time is a duration. Subtract "
            "each sample's start, such as the date of diagnosis, and give the days or months as --time."
        )


def check_outcome(outcome: Outcome, samples: Sequence[str]) -> None:
    """Refuse an outcome on which a forest would give a meaningless number."""
    name = f"The outcome {outcome.name!r}"
    if isinstance(outcome, Classes):
        if len(outcome.levels) < 2:
            raise InputError(
                f"{name} has one class, {quoted(outcome.levels)}, in the {counted(len(samples), 'sample')} analysed. "
                "Choose an outcome or samples with at least two classes."
            )
        if alone := np.flatnonzero(outcome.counts[outcome.codes] == 1).tolist():
            raise InputError(
                f"{name} has only one sample in class {quoted(outcome.levels[outcome.codes[row]] for row in alone)} "
                f"(sample {quoted(samples[row] for row in alone)}). A class needs at least two: correct the label, "
                "or leave the sample out with --exclude."
            )
    elif isinstance(outcome, Measurement):
        if len(samples) < MIN_MEASURED or np.ptp(outcome.values) == 0:
            raise InputError(
                f"{name} has {counted(len(np.unique(outcome.values)), 'distinct value')} in "
                f"{counted(len(samples), 'sample')}. "
                f"Regression needs values that vary, in at least {MIN_MEASURED} samples."
            )
    elif isinstance(outcome, SurvivalTimes) and outcome.events < MIN_EVENTS:
        raise InputError(
            f"{name} has {counted(outcome.events, 'event')} in {counted(len(samples), 'sample')}, and a survival "
            f"forest needs at least {MIN_EVENTS}. Check the event column and --event-value, or use more samples."
        )
    elif isinstance(outcome, SurvivalTimes) and np.ptp(outcome.time) == 0:
        raise InputError(f"{name} is {outcome.time[0]:g} for every sample. Check that it is the column of times.")
    elif isinstance(outcome, SurvivalTimes) and np.ptp(times := outcome.time[outcome.event == 1]) == 0:
        raise InputError(
            f"{name} is {times[0]:g} for every event, so events have no order to predict, and even noise would seem "
            "to predict them. Give each event's own time, or give the event column as --outcome, to compare classes."
        )
