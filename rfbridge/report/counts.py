"""Account for the samples, gene sets and genes: those that were used, and those left out for each reason."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from rfbridge.analyses.base import Result
from rfbridge.analyses.compare import Comparison
from rfbridge.analyses.enrich import Enrichment
from rfbridge.analyses.hunt import Hunt
from rfbridge.analyses.inspect import Inspection
from rfbridge.analyses.validate import Validation
from rfbridge.report.privacy import sample_reasons

_MOST_REASONS = 8
_MOST_NAMES = 200
# Reasons that differ only in a detail share a line.
_ALIKE = {
    r"^[\d,]+ genes? in the data, (\w+ than \d+)$": r"with \1 genes in the data",
    r"^missing in \d+ of \d+ samples$": "missing in too many samples",
    r"^another row of .* has the highest mean$": "another row of the same gene has the highest mean",
}


@dataclass(frozen=True)
class Part:
    """So many of a tally, with the first of their ``names`` where those may be shown."""

    count: int
    reason: str
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Tally:
    """The first part is what was used, and the total is the sum of all."""

    title: str
    parts: Sequence[Part]

    @property
    def total(self) -> int:
        return sum(part.count for part in self.parts)


def _named(reason: str, names: pd.Series) -> Part:
    return Part(len(names), reason, list(names.head(_MOST_NAMES)))


def _by_reason(rows: pd.DataFrame) -> list[Part]:
    rows = rows.assign(reason=rows["reason"].replace(_ALIKE, regex=True))
    common = rows["reason"].value_counts().index[:_MOST_REASONS]
    parts = [_named(reason, rows.loc[rows["reason"] == reason, "name"]) for reason in common]
    others = rows[~rows["reason"].isin(common)]
    return [*parts, _named("other reasons", others["name"] + " (" + others["reason"] + ")")]


def _tally(title: str, *parts: Part) -> Tally:
    return Tally(title, [parts[0], *(part for part in parts[1:] if part.count > 0)])


def genes_used(result: Result) -> int:
    return len(result.genes) if isinstance(result, Hunt) else result.study.expression.shape[1]


def _samples(result: Result) -> Tally:
    reasons = sample_reasons(result.study).to_numpy()
    parts = _by_reason(pd.DataFrame({"name": "", "reason": reasons}, dtype=str))
    counted_only = (Part(part.count, part.reason) for part in parts)
    return _tally("Samples", Part(len(result.study.expression), "analysed"), *counted_only)


def _rows(result: Result, dropped: pd.DataFrame) -> Tally:
    study, used = result.study, genes_used(result)
    reads_all = isinstance(result, Hunt | Enrichment)  # these list every gene that they leave out
    in_no_set = 0 if reads_all else result.facts.get("genes_read", used) - used
    merged = sum(len(rows) - 1 for rows in study.preprocessing.rows.values())
    return _tally(
        "Gene rows of the data",
        Part(used, "analysed"),
        Part(in_no_set, "in none of the analysed sets"),
        Part(merged, "merged with another row of the same gene"),
        *_by_reason(dropped),
    )


def _members(genes: pd.DataFrame, dropped: pd.DataFrame) -> Tally:
    missing = genes.loc[~genes["found"], "gene"]
    left_out = missing.isin(dropped["name"])
    return _tally(
        "Genes that the analysed sets name",
        Part(int(genes["found"].sum()), "in the data"),
        _named("in the data, but left out", missing[left_out]),
        _named("not in the data", missing[~left_out]),
    )


def tallies(result: Result, genes: pd.DataFrame) -> list[Tally]:
    """``genes`` has a row for each gene that the sets name: ``gene found``."""
    skipped = result.skipped
    sets, dropped = (skipped[skipped["kind"] == kind] for kind in ("set", "gene"))
    # Where a few sets were picked, a run does not record how many others there were.
    picked = isinstance(result, Inspection) or (isinstance(result, Comparison) and result.settings.pathways is not None)
    found = [_samples(result)]
    if not picked:
        found.append(_tally("Gene sets", Part(len(result.study.gene_sets), "analysed"), *_by_reason(sets)))
    if not isinstance(result, Inspection | Validation):
        found.append(_rows(result, dropped))
    return [*found, _members(genes, dropped)] if result.study.named_sets else found
