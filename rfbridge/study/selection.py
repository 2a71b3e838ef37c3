"""Choose the samples to analyse: by the user's conditions, and by what is known of each."""

from __future__ import annotations

import operator
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import cell_text, fold, identifiers, is_missing
from rfbridge.io.headings import heading_words
from rfbridge.io.numbers import NotANumberError, looks_numeric, to_numbers
from rfbridge.options import listed
from rfbridge.study.ledger import Ledger
from rfbridge.study.sample_names import is_normal_tissue
from rfbridge.study.samples import Column, SampleTables, find_samples
from rfbridge.study.settings import StudySettings
from rfbridge.text import counted, quoted

Where = Mapping[str, Any] | Iterable[str] | None
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_UNKNOWN = re.compile(
    r"\W*(unknown|unk|missing|unspecified|unavailable|unreported|no data|(data )?not "
    r"(reported|available|applicable|known|specified|stated|recorded|collected|provided|assessed|evaluated|determined"
    r"|performed|tested|allowed to collect))\W*"
)
_MISSING_CODE = re.compile(r"(-9|-?9{2,}8?|-(6{3,}|7{3,}|8{3,}))([.,]0+)?")


def conditions(where: Where) -> dict[tuple[str, str], list[Any]]:
    """The values given for each column and operator."""
    if isinstance(where, Mapping):
        return {(cell_text(name), "="): listed(values) or [""] for name, values in where.items()}
    result: dict[tuple[str, str], list[Any]] = {}
    for condition in identifiers(listed(where)):
        text = condition if "=" in condition else condition.replace("≥", ">=").replace("≤", "<=")
        # A heading or a value may hold < or >, so those are the operator only where there is no other.
        match = re.fullmatch(r"([^=]+?)\s*([!<>=]?=)(.*)", text) or re.fullmatch(r"(.+?)\s*([<>])(.*)", text)
        if not match:
            raise InputError(
                f"--where {condition!r} is not a condition. Write COLUMN=VALUE or COLUMN!=VALUE, or compare a column "
                "with a number by <, <=, > or >=."
            )
        result.setdefault((match[1], match[2].replace("==", "=")), []).append(match[3])
    return result


def analysed_samples(
    described: SampleTables, outcome: Sequence[Column], design: Sequence[Column], settings: StudySettings
) -> np.ndarray:
    """Which samples were chosen, and have an outcome, the design's columns and expression values."""
    matrix, ledger = described.matrix, described.ledger
    reasons = _chosen(described, settings)

    def leave_out(which: np.ndarray, reason: str) -> None:
        reasons[which & (reasons == "")] = reason

    subject = [
        column for (flag, _), column in zip(settings.design_columns(), design, strict=True) if flag == "--subject"
    ]
    time = outcome[0] if len(outcome) == 2 else None
    # A negative time is refused later, and a subject may well be number 99.
    gaps = {
        column: _gaps(column, ledger, low=column is not time, high=column not in subject)
        for column in (*outcome, *design)
    }
    if time is not None:
        _check_follow_up(described, time, outcome[1], gaps[time], (reasons == "").to_numpy() & ~gaps[outcome[1]])
    for column, missing in gaps.items():
        leave_out(missing, f"no value for {column.name}")
    leave_out(np.isnan(np.fmax.reduce(matrix.values, axis=0)), "all its expression values are missing")
    if outcome and all(column.by_patient for column in outcome) and not subject:
        normal = np.array([is_normal_tissue(name) for name in described.samples])
        if (~normal & (reasons == "")).any():
            leave_out(normal, "normal tissue, while the outcome is that of the patient's tumour")

    left_out = reasons[reasons != ""]
    ledger.skipped += [("sample", name, reason) for name, reason in left_out.items()]
    tally = "; ".join(f"{reason} ({count:,})" for reason, count in Counter(left_out).most_common(6))
    if len(left_out) == len(reasons):
        raise InputError(f"No sample of {matrix.name} is left to analyse: {tally}. Check the outcome and --where.")
    if len(left_out):
        ledger.note(f"Left out {len(left_out):,} of {counted(len(reasons), 'sample')}: {tally}.")
    return (reasons == "").to_numpy()


def _chosen(described: SampleTables, settings: StudySettings) -> pd.Series:
    """For each sample, the reason why the user leaves it out, or an empty text."""
    reasons = pd.Series("", described.samples, dtype=object)
    for (name, sign), values in conditions(settings.where).items():
        column = described.column(name, "--where")
        if sign in _COMPARISONS:
            numbers = _comparable(column, described.ledger)
            for value in identifiers(values):
                out = ~_COMPARISONS[sign](numbers, _bound(name, sign, value))
                reasons[out & (reasons == "")] = f"{column.name} is not {sign} {value}"
        else:
            out = (_among(column, identifiers(values)) == (sign == "!=")) & (reasons == "")
            reasons[out] = [f"{column.name} is {text or 'missing'}" for text in column.texts[out]]
    reasons[find_samples(settings.exclude, described.samples)] = "excluded by name"
    return reasons


def _among(column: Column, values: Sequence[str]) -> np.ndarray:
    texts = identifiers(column.texts)
    keys = [fold(text) for text in texts]
    wanted = set()
    for value in values:
        if fold(value) not in keys and not is_missing(value):
            raise InputError(
                f"No sample has the value {value!r} for {column}. "
                f"Give --where one of {quoted(sorted(set(filter(None, texts))), 12)}."
            )
        wanted.add(fold(value) if fold(value) in keys else "")
    return np.array([key in wanted for key in keys])


def _bound(name: str, sign: str, value: str) -> float:
    try:
        if not np.isnan(bound := to_numbers([value])[0]):
            return bound
    except NotANumberError:
        pass
    raise InputError(
        f"--where compares {name!r} by {sign} with {value!r}, which is not a number. Give a number, or name each "
        "value to keep as COLUMN=VALUE."
    )


def _comparable(column: Column, ledger: Ledger) -> np.ndarray:
    """A column as numbers. A gap is NaN, which meets no condition."""
    try:
        return to_numbers(list(column.texts.mask(_gaps(column, ledger), "")), column.separator)
    except NotANumberError as error:
        raise InputError(
            f"--where can compare only numbers, and {column} holds {column.texts.iloc[error.position]!r}. Name each "
            f"value to keep as COLUMN=VALUE; they are {quoted(sorted(set(filter(None, column.texts))), 12)}."
        ) from None


def _gaps(column: Column, ledger: Ledger, *, low: bool = True, high: bool = True) -> np.ndarray:
    """Where a column has no value: a blank, words such as ``Not Reported``, or a code such as -999.

    A number is a code only if it lies far from the others, on a side that ``low`` and ``high`` allow.
    """
    texts = set(column.texts) - set(column.classes)
    missing = {text for text in texts if _UNKNOWN.fullmatch(fold(text))}
    codes = {text: float(text.replace(",", ".")) for text in texts if _MISSING_CODE.fullmatch(text)}
    if codes:
        others = pd.to_numeric(pd.Series([text.replace(",", ".") for text in texts - codes.keys()]), errors="coerce")
        least, most = others.min(), others.max()
        margin = 2 * (most - least)
        for text, code in codes.items():
            below = code < 0 and (not least < 0 or code < least - margin)
            above = margin > 0 and code > most + margin and (code > 99 or most < 10)  # 99 may be an age.
            if (low and below) or (high and above):
                missing.add(text)
    if missing:
        ledger.note(f"In {column.name!r}, {quoted(sorted(missing))} was taken to mean a missing value.")
    return column.texts.isin(missing | {""}).to_numpy()


def _check_follow_up(described: SampleTables, time: Column, event: Column, gaps: np.ndarray, known: np.ndarray) -> None:
    """Refuse times that are missing mainly for one status, as days to death are for the living."""
    gaps = gaps | (pd.to_numeric(time.texts, errors="coerce") <= 0).to_numpy()
    statuses = np.array([fold(text) for text in identifiers(event.texts)], dtype=object)
    for status, size in Counter(statuses[known]).most_common(2):
        group, rest = known & (statuses == status), known & (statuses != status)
        lacking = group & gaps
        if size < 2 or lacking.sum() < min(3, size) or not rest.any() or gaps[group].mean() < gaps[rest].mean() + 0.4:
            continue
        table = described.table()[lacking].drop(columns=[time.name, event.name], errors="ignore")
        filled = [name for name in table if 2 * table[name].map(looks_numeric).sum() > len(table)]
        timed = [name for name in filled if re.search(r"day|month|time|follow|contact|death", heading_words(name))]
        raise InputError(
            f"{time} is missing, or not above 0, for {lacking.sum():,} of the {size:,} samples whose {event.name!r} is "
            f"{event.texts[group].iloc[0]!r}, which would bias the study. "
            + (f"They have numbers in {quoted(timed or filled)}. " if filled else "")
            + "Make one column with the time to the event, or else to the last follow-up, and give that as --time."
        )
