"""Keep the names of the samples that were left out off the page, which is sent to others."""

from __future__ import annotations

import re
from collections.abc import Callable

import pandas as pd

from rfbridge.analyses.base import Result
from rfbridge.io.headings import is_identifier_heading, is_subject_heading
from rfbridge.study.model import Study
from rfbridge.study.names import sample_key
from rfbridge.study.selection import conditions

_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")""")


def _left_out(study: Study) -> pd.DataFrame:
    return study.skipped[study.skipped["kind"] == "sample"]


def sample_reasons(study: Study) -> pd.Series:
    """Why each sample was left out. A condition on a column of names gives the column, and not the name."""
    rows = _left_out(study)
    of_names = {
        column.lower()
        for column, _ in conditions(study.settings.where)
        if is_identifier_heading(column) or is_subject_heading(column) or column == study.settings.subject
    }

    def impersonal(name: str, reason: str) -> str:
        column, _, value = reason.partition(" is ")
        personal = column.lower() in of_names
        return f"not chosen, by {column}" if personal or (value and sample_key(value) == sample_key(name)) else reason

    return pd.Series(list(map(impersonal, rows["name"], rows["reason"])), rows["reason"].to_numpy(), dtype=object)


def redactor(result: Result) -> Callable[[str], str]:
    """A function that takes those samples' names out of a sentence that was written for whoever ran the analysis."""
    keys = set(map(sample_key, _left_out(result.study)["name"]))
    changes = {f"{old} (": f"{new} (" for old, new in sample_reasons(result.study).items() if old != new}
    if removed := result.facts.get("removed_outliers"):
        changes[f"removed ({', '.join(removed)})"] = "removed"

    def redact(sentence: str) -> str:
        for old, new in changes.items():
            sentence = sentence.replace(old, new)
        # All that is quoted goes, since the same sample may be there in another spelling.
        named = any(sample_key(text[1:-1]) in keys for text in _QUOTED.findall(sentence))
        return _QUOTED.sub("[name withheld]", sentence) if named else sentence

    return redact
