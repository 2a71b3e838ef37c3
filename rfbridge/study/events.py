"""Which values of a column mean that the event happened."""

from __future__ import annotations

import re
from typing import Any

from rfbridge.errors import InputError
from rfbridge.io.cells import fold, identifiers
from rfbridge.io.headings import heading_words
from rfbridge.options import listed
from rfbridge.study.samples import Column
from rfbridge.text import quoted

_YES = {"1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar"}
_NO = {"0", "false", "f", "no", "n", "falsch", "faux", "falso", "onwaar"}
_EVENT = {"dead", "deceased", "died", "death", "event"}
_CENSORED = {"alive", "living", "censored", "censor", "no event", "no death"}
_CODED = re.compile(r"(\d)\s*[:=]\s*(.*)")
_NO_EVENT_WORDS = re.compile(
    r"cens|cnsr|alive|living|surviv(?!al)|remission|cured|free(?!.*(survival|event))|^(no|non|not|without)\b"
)
_EVENT_WORDS = re.compile(r"dead|deceased|died|death|event|recur|relaps|progress|^yes")


def may_mark_censoring(heading: str) -> bool:
    """Whether 1 or yes could mean, under this heading, that the event did not happen."""
    words = heading_words(heading)
    return bool(_NO_EVENT_WORDS.search(words)) or words.endswith("survival")


def event_labels(event: Column, labels: list[str], event_value: Any) -> set[str]:
    return _given_events(event, labels, event_value) if listed(event_value) else _usual_events(event, labels)


def _given_events(event: Column, labels: list[str], event_value: Any) -> set[str]:
    chosen = set()
    for value in identifiers(listed(event_value)):
        if not (found := [label for label in labels if fold(value) in (fold(label), *_code_and_words(label))]):
            raise InputError(
                f"No sample has the value {value!r} for {event}. Give --event-value one of {quoted(labels, 12)}."
            )
        chosen.update(found)
    return chosen


def _code_and_words(label: str) -> tuple[str, str]:
    """The two parts of a label such as ``1:DECEASED``. Any other label is both."""
    match = _CODED.fullmatch(fold(label))
    return (match[1], match[2]) if match else (fold(label), fold(label))


def _contradicts(words: str, is_event: bool) -> bool:
    return is_event if _NO_EVENT_WORDS.search(words) else not is_event and bool(_EVENT_WORDS.search(words))


def _usual_events(event: Column, labels: list[str]) -> set[str]:
    """The labels that mean the event, where the coding is a common one. Plain words go before their codes."""
    parts = {label: _code_and_words(label) for label in labels}
    if {words for _, words in parts.values()} <= _EVENT | _CENSORED:
        return {label for label, (_, words) in parts.items() if words in _EVENT}
    codes = {code for code, _ in parts.values()}
    meant = {"2"} if codes in ({"1", "2"}, {"2"}) else _YES | _EVENT
    if may_mark_censoring(event.name) and codes <= _YES | _NO | {"2"}:
        cause = "and by its name either could mean the event"
    elif any(_contradicts(words, code in meant) for code, words in parts.values() if code != words):
        cause = "whose words and codes disagree"
    elif meant == {"2"} or codes <= _YES | _NO | _EVENT | _CENSORED:
        return {label for label, (code, _) in parts.items() if code in meant}
    else:
        cause = "which is not a coding that is known"
    raise InputError(
        f"The values of {event} are {quoted(labels, 8)}, {cause}. Name the value that means the event with "
        "--event-value, once for each such value; all others count as censored."
    )
