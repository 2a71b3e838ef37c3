"""Turn columns of text into an outcome: classes, a measurement or survival times."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rfbridge.errors import InputError
from rfbridge.io.cells import cell_text, fold, identifiers, is_missing
from rfbridge.io.numbers import NotANumberError, looks_numeric, to_numbers
from rfbridge.options import listed
from rfbridge.stats.outcomes import Classes, Measurement, Outcome, SurvivalTimes
from rfbridge.study.ledger import Ledger
from rfbridge.study.samples import Column
from rfbridge.text import counted, quoted

MIN_EVENTS = 10
MIN_MEASURED = 6
UNKNOWN = frozenset({"unknown", "not reported", "not available", "not applicable", "missing"})
_YES = {"1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar"}
_NO = {"0", "false", "f", "no", "n", "falsch", "faux", "falso", "onwaar"}
_EVENT = {"dead", "deceased", "died", "death", "event"}
_CENSORED = {"alive", "living", "censored", "censor", "no event", "no death"}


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
    times = np.array(_numbers(time))
    if len(negative := time.texts.index[times < 0]):
        raise InputError(
            f"{time} is negative for {counted(len(negative), 'sample')}: {quoted(negative)}. "
            "Correct the times, or leave them empty to drop those samples."
        )
    texts = identifiers(event.texts)
    labels = sorted(set(texts))
    chosen = _given_events(event, labels, event_value) if listed(event_value) else _usual_events(event, labels)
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


def _given_events(event: Column, labels: list[str], event_value: Any) -> set[str]:
    chosen = set()
    for value in identifiers(listed(event_value)):
        if not (found := [label for label in labels if fold(value) in (fold(label), *fold(label).split(":"))]):
            raise InputError(
                f"No sample has the value {value!r} for {event}. Give --event-value one of {quoted(labels, 12)}."
            )
        chosen.update(found)
    return chosen


def _usual_events(event: Column, labels: list[str]) -> set[str]:
    """The labels that mean the event, where the coding is a common one."""
    keys = {label: re.sub(r"^([01])\s*:.*", r"\1", fold(label)) for label in labels}
    found = set(keys.values())
    if re.search(r"cens|cnsr|alive|living", event.name, re.IGNORECASE) and found <= _YES | _NO | {"2"}:
        cause = "and by its name either could mean the event"
    elif found in ({"1", "2"}, {"2"}):
        return {label for label, key in keys.items() if key == "2"}
    elif found <= _YES | _NO | _EVENT | _CENSORED:
        return {label for label, key in keys.items() if key in _YES | _EVENT}
    else:
        cause = "which is not a coding that is known"
    raise InputError(
        f"The values of {event} are {quoted(labels, 8)}, {cause}. Name the value that means the event with "
        "--event-value, once for each such value; all others count as censored."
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
