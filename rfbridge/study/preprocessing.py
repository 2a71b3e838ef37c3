"""From a file's rows to a study's genes: map probes, drop what is no gene, fill gaps and collapse repeats."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import as_pandas, identifiers, is_missing, may_be_gene
from rfbridge.io.headings import is_identifier_heading
from rfbridge.study.counts import Normalization
from rfbridge.study.ledger import Ledger
from rfbridge.study.names import Names, gene_key, genes_of
from rfbridge.text import counted, distinct, quoted

MOST_MISSING_PERCENT = 20


@dataclass(frozen=True)
class Preprocessing:
    """What made a study's genes from the rows of its expression table, as data that `apply` uses again.

    ``rows`` holds the rows that a gene was made from, unless that is just the row of its name.
    ``filled`` holds the value that stood in for each row's gaps. ``summed`` says that a gene is the sum of its rows,
    and not their mean.
    """

    rows: dict[str, list[str]] = field(default_factory=dict)
    filled: dict[str, float] = field(default_factory=dict)
    summed: bool = False
    normalization: Normalization | None = None

    def apply(self, table: pd.DataFrame, genes: Iterable[str]) -> pd.DataFrame:
        """These genes of a samples-by-rows table. A gene is NaN where it has no row, or a gap that was never filled."""
        table = as_pandas(table)
        if isinstance(table.index, pd.RangeIndex) and is_identifier_heading(str(table.columns[0])):
            table = table.set_index(table.columns[0])  # A polars frame has no index to hold the samples' names.
        rows = table.set_axis(identifiers(table.columns), axis=1).astype(float).fillna(self.filled).T
        rows = rows.iloc[np.argsort(-rows.mean(axis=1).to_numpy(), kind="stable")]
        pairs = [(gene, row) for gene in genes for row in self.rows.get(gene, [gene])]
        used = rows[~rows.index.duplicated()].reindex([row for _, row in pairs])
        grouped = used.groupby(np.array([gene for gene, _ in pairs], dtype=object), sort=False)
        made = (grouped.sum(min_count=1) if self.summed else grouped.mean()).T
        if self.normalization is not None:
            made[:] = np.log2(self.normalization.scaled(made) + 1)
        return made


def own_values(values: np.ndarray, samples: np.ndarray, *, shared: bool) -> np.ndarray:
    """The columns marked in ``samples``, as an array that may be changed, copied at most once."""
    if samples.all() and values.flags.carray and not shared:
        return values
    result = np.empty((len(values), samples.sum()))
    for start in range(0, len(values), 256):  # Whole, NumPy would first copy a transposed array again.
        result[start : start + 256] = values[start : start + 256, samples]
    return result


def mend_values(
    values: np.ndarray,
    usable: np.ndarray,
    genes: Sequence[str],
    samples: Sequence[str],
    source: str,
    ledger: Ledger,
    done: Preprocessing,
) -> np.ndarray:
    """Mend the ``usable`` rows of a genes-by-samples array in place, and return which are still usable."""
    usable = usable.copy()
    count = values.shape[1]
    raised = filled = filled_genes = dropped = 0
    gaps_by_sample = np.zeros(count, int)
    floor = None
    for row in np.flatnonzero(usable & ~np.isfinite(values).all(axis=1)).tolist():
        gene = values[row]
        if len(infinite := np.flatnonzero(gene == np.inf)):
            raise InputError(
                f"{source}: the value of {genes[row]!r} for sample {samples[infinite[0]]!r} is Inf, which no "
                "measurement gives. Correct it, or leave it empty if it is missing."
            )
        gaps = np.isnan(gene)
        missing = int(gaps.sum())
        if 100 * missing > MOST_MISSING_PERCENT * count:
            usable[row] = False
            dropped += 1
            ledger.skip("gene", [genes[row]], f"missing in {missing} of {count} samples")
            continue
        if (zeros := gene == -np.inf).any():
            finite = gene[np.isfinite(gene)]
            if not len(finite) and floor is None:
                floor = values.min(initial=0.0, where=np.isfinite(values))
            gene[zeros] = _just_below(finite) if len(finite) else floor
            raised += int(zeros.sum())
        if missing:
            gene[gaps] = done.filled[genes[row]] = float(np.median(gene[~gaps]))
            gaps_by_sample += gaps
            filled, filled_genes = filled + missing, filled_genes + 1
    if dropped:
        ledger.note(f"Dropped {counted(dropped, 'gene row')} missing in over {MOST_MISSING_PERCENT}% of the samples.")
    if filled:
        ledger.note(f"Filled {counted(filled, 'gap')} in {counted(filled_genes, 'gene row')} with the row's median.")
    if raised:
        ledger.note(f"Set {counted(raised, 'value')} of -Inf just below the gene's lowest finite value.")
    if poor := np.flatnonzero(2 * gaps_by_sample > usable.sum()).tolist():
        ledger.note(f"Most values were filled for sample {quoted(samples[at] for at in poor)}; consider --exclude.")
    return usable


def _just_below(finite: np.ndarray) -> float:
    """Below the least by a thousandth of the range: enough for a split to fall between the two."""
    lowest = float(finite.min())
    step = float(finite.max()) / 1000 - lowest / 1000
    return max(lowest - max(step, 1e-6 * max(1.0, abs(lowest))), float(np.finfo(float).min))


_MONTH = r"(jan|feb|fév|m[aä]r|mrz|apr|avr|ma[yi]|jun|jul|aug|sep|set|o[ck]t|nov|de[cz]|déc|dic)[stil]?\.?"
_DATE = re.compile(
    rf"\d\d?(-|\. ?| |/){_MONTH}([- /]\d{{2,4}})?|(?-i:Feb|Mar|Apr|Sep|Oct|Nov|Dec)-\d\d|\d{{4}}-\d\d-\d\d([ T][\d:]+)?"
    r"|\d\d?([/.])\d\d?[/.](19|20)\d\d|\d\d?/\d\d?/\d\d|\d\d?月\d\d?日",
    re.IGNORECASE,
)
# Sums below a spreadsheet's table, and the counters of reads that went to no gene, with or without their prefix.
_SUMMARY = re.compile(
    r"(grand )?totals?:?|sum|(total|library|lib)[ _.](reads|counts|size)|x?__\w+|unassigned[ _.]\w+|\*"
    r"|(n_|_)?(no[ _.]?feature|ambiguous|too[ _.]low[ _.]aqual|not[ _.]aligned|alignment[ _.]not[ _.]unique"
    r"|unmapped|multimapping|unassigned|assigned)",
    re.IGNORECASE,
)
_DECOY = re.compile(r"(CON|REV)__|(?i:contam(inant)?|decoy)_|rev_")


def map_probes(probes: Sequence[str], chip: pd.Series, source: str, ledger: Ledger) -> list[str]:
    """Each probe's symbol, or an empty text."""
    known, symbols = Names(chip.index, gene_key), chip.to_dict()
    names = [symbols.get(known.find(probe, "the chip file"), "") for probe in probes]
    if not (mapped := sum(map(bool, names))):
        raise InputError(
            f"No row of {source} ({quoted(probes)}) is a probe of the chip file ({quoted(chip.index)}). "
            "Give the chip file of this platform, or leave out --chip if the rows are genes already."
        )
    ledger.note(f"The chip file gave a gene for {mapped:,} of {counted(len(probes), 'probe')}.")
    return names


def named_rows(
    names: Sequence[str], rows: pd.DataFrame, not_genes: Sequence[int], in_sets: Container[str], ledger: Ledger
) -> np.ndarray:
    """Which rows are genes with a name. ``rows`` holds a ``flag``, and the ``id`` that ``names`` may replace.

    ``NA`` or ``nan`` is a gene if one row has it, and it is that row's own label or a set names it.
    """
    usable = np.ones(len(names), bool)
    described, counts = set(not_genes), Counter(names)
    dates = []
    flagged = 0
    for row, (name, own, flag) in enumerate(zip(names, rows["id"], rows["flag"], strict=True)):
        if row in described:
            reason = "used as the outcome or to choose samples"
        elif flag or _DECOY.match(own):
            reason = f"flagged as {flag or 'a contaminant or decoy'}"
            flagged += 1
        elif is_missing(name) and not (may_be_gene(name) and counts[name] == 1 and (name == own or name in in_sets)):
            reason = "no gene name" if name == own else "an identifier with no gene symbol"
        elif _DATE.fullmatch(name):
            reason = "the name is a date, as spreadsheets make of symbols such as MARCH1 and SEPT6"
            dates.append(name)
        elif _SUMMARY.fullmatch(name):
            reason = "a total or a counter, not a gene"
        else:
            continue
        usable[row] = False
        ledger.skip("gene", [own or f"row {row + 1}"], reason)
    if flagged:
        ledger.note(f"Left out {counted(flagged, 'row')} flagged as a contaminant, a decoy or a control.")
    if dates:
        ledger.note(f"Left out {counted(len(dates), 'row')} whose gene name is a date: {quoted(dates)}.")
    return usable


def collapse_rows(
    values: np.ndarray,
    usable: np.ndarray,
    names: Sequence[str],
    ids: Sequence[str],
    rule: str,
    ledger: Ledger,
    done: Preprocessing,
) -> tuple[np.ndarray, list[str], dict[str, tuple[str, ...]]]:
    """The rows that stay, their distinct labels, and the labels that stand for each other gene name.

    A gene stands where its first row stood, so the order of its rows changes nothing. ``values`` may be overwritten.
    """
    groups: dict[str, list[int]] = {}
    for row in np.flatnonzero(usable).tolist():
        groups.setdefault(names[row], []).append(row)

    def rank(row: int) -> tuple[float, bytes]:
        return -float((values[row] / values.shape[1]).sum()), values[row].tobytes()

    kept: list[tuple[str, str, int]] = []
    for name, rows in groups.items():
        if len(rows) > 1:
            rows.sort(key=rank)
            if rule == "all":
                tags = [ids[row] if ids[row] != name else f"row {at}" for at, row in enumerate(rows, 1)]
                kept += [(name, f"{name} [{tag}]", row) for tag, row in zip(tags, rows, strict=True)]
                continue
            if rule in ("mean", "sum"):
                values[rows[0]] = values[rows].sum(axis=0) if rule == "sum" else values[rows].mean(axis=0)
            else:
                ledger.skip("gene", (ids[row] for row in rows[1:]), f"another row of {name} has the highest mean")
        kept.append((name, name, rows[0]))
    if repeated := sum(len(rows) > 1 for rows in groups.values()):
        words = {
            "highest-mean": "Kept the row with the highest mean",
            "mean": "Took the mean",
            "sum": "Took the sum",
            "all": "Kept every row",
        }
        ledger.note(f"{words[rule]} for {counted(repeated, 'gene')} with several rows.")

    labels = distinct(label for _, label, _ in kept)
    rows = [row for _, _, row in kept]
    for label, (name, _, row) in zip(labels, kept, strict=True):
        if (used := [ids[at] for at in (groups[name] if rule in ("mean", "sum") else [row])]) != [label]:
            done.rows[label] = used
    own: dict[str, list[int]] = {}
    shared: dict[str, list[int]] = {}
    for at, (name, _, _) in enumerate(kept):
        own.setdefault(name, []).append(at)
        for gene in genes_of(name):
            if gene not in groups and not is_missing(gene):
                shared.setdefault(gene, []).append(at)
    if several := [name for name in groups if len(genes_of(name)) > 1]:
        ledger.note(
            f"{counted(len(several), 'row')} with several names, such as {several[0]!r}, "
            "stood for each of those genes that has no row of its own."
        )
    aliases = {name: tuple(labels[at] for at in found) for name, found in own.items() if labels[found[0]] != name}
    for gene, found in shared.items():
        ordered = sorted(dict.fromkeys(found), key=lambda at: rank(rows[at])) if len(found) > 1 else found
        aliases[gene] = tuple(labels[at] for at in ordered[: 1 if rule in ("highest-mean", "sum") else None])
    return values if rows == list(range(len(values))) else values[rows], labels, aliases
