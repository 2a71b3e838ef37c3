"""Put a study together from files or objects."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.annotations import Annotations, chip_series, frame_annotations, read_annotations, read_chip
from rfbridge.io.cells import cell_text, fold, identifiers
from rfbridge.io.cls import read_cls
from rfbridge.io.expression import read_expression
from rfbridge.io.files import suffixes
from rfbridge.io.matrix import Matrix, label_table
from rfbridge.options import is_path, listed
from rfbridge.stats.outcomes import Outcome
from rfbridge.study.axes import orient
from rfbridge.study.counts import are_counts
from rfbridge.study.design import Design
from rfbridge.study.ledger import Ledger
from rfbridge.study.model import Study
from rfbridge.study.names import Names, gene_key, is_numbering, sample_key
from rfbridge.study.outcome import UNKNOWN, Survival, check_outcome, single_outcome, survival_outcome
from rfbridge.study.preparing import prepared
from rfbridge.study.preprocessing import Preprocessing, collapse_rows, map_probes, mend_values, named_rows, own_values
from rfbridge.study.samples import Column, SampleTables, conditions
from rfbridge.study.sets import gather_sets, study_sets
from rfbridge.study.settings import StudySettings
from rfbridge.text import counted, quoted


def assemble_study(expression: Any, outcome: Any, gene_sets: Any, settings: StudySettings) -> Study:
    """Read, align and check the inputs, which are never changed."""
    survival = isinstance(outcome, Survival)
    if survival and settings.task is not None:
        raise InputError("--task does not apply to a survival outcome. Leave it out.")
    if not survival and settings.event_value:
        raise InputError("--event-value applies only to a survival outcome. Leave it out.")
    ledger, done = Ledger(), Preprocessing()
    parts = {"time": outcome.time, "event": outcome.event} if survival else {"outcome": outcome}
    parts = {role: part for role, part in parts.items() if part is not None or survival}
    wanted = [part for part in parts.values() if isinstance(part, str)] + [
        name for name, _ in conditions(settings.where)
    ]
    wanted += [name for _, name in settings.design_columns()]
    tables = [_sample_table(source, wanted, ledger) for source in listed(settings.samples)]
    probes = None if settings.chip is None else _chip(settings.chip, ledger)
    matrix = read_expression(
        ledger.source("expression", expression) if is_path(expression) else expression, settings.layer
    )
    ledger.note(*matrix.notes)

    known = [*matrix.rows.index, *matrix.columns.index] if probes is None else list(probes)
    sets = gather_sets(gene_sets, Names(known, gene_key), ledger)
    genes = (gene for members in sets.values() for gene in members) if probes is None else probes.index
    named = [identifiers(table.table.iloc[:, 0]) for table in tables if not table.by_position]
    named += [identifiers(part.index) for part in parts.values() if isinstance(part, pd.Series)]
    sample_names = Names((name for names in named if not is_numbering(names) for name in names), sample_key)
    matrix = orient(matrix, Names(genes, gene_key), sample_names, settings.gene_column, ledger)

    described = SampleTables(matrix, tables, ledger)
    columns = [_outcome_column(part, role, described, ledger) for role, part in parts.items()]
    design = [described.column(name, flag) for flag, name in settings.design_columns()]
    kept = _analysed_samples(matrix, [*columns, *design], described.choose(settings.where, settings.exclude), ledger)
    checked = _outcome([replace(column, texts=column.texts[kept]) for column in columns], settings, ledger)

    source, not_genes, samples = matrix.name, described.not_genes, described.table()[kept]
    names, ids, index = list(matrix.rows.index), list(matrix.rows["id"]), list(matrix.columns.index[kept])
    values = own_values(matrix.values, kept, shared=not is_path(expression))
    del matrix, described  # Frees the numbers as they were read, before the rows are copied again.
    if probes is not None:
        names = map_probes(names, probes, source, ledger)
    usable = mend_values(values, named_rows(names, ids, not_genes, ledger), ids, index, source, ledger, done)
    if not usable.any():
        raise InputError(
            f"{source} has no usable gene: each row lacks a name or is missing in too many samples, such as "
            f"{quoted(f'{name}: {why}' for kind, name, why in ledger.skipped if kind == 'gene')}. "
            "Leave out the samples with the most gaps with --exclude, or fill the gaps first."
        )
    counts = settings.normalize == "counts" or (
        settings.normalize == "auto" and are_counts((values if usable.all() else values[usable]).T)
    )
    rule = settings.collapse or ("sum" if counts else "highest-mean")
    values, labels, aliases = collapse_rows(values, usable, names, ids, rule, ledger, done)
    table = pd.DataFrame(values.T, index=index, columns=labels, copy=False)
    study = Study(
        table,
        checked,
        study_sets(sets, table, aliases, settings, ledger),
        aliases=aliases,
        samples=samples,
        design=Design(len(table)),
        settings=replace(settings, samples=None, chip=None),
        preprocessing=replace(done, summed=rule == "sum"),
        **ledger.fields(),
    )
    return prepared(study.naming(sets), design, counts=counts, outcome_columns=[column.name for column in columns])


def _sample_table(source: Any, wanted: list[str], ledger: Ledger) -> Annotations:
    if isinstance(source, pd.DataFrame):
        return frame_annotations(source, "the sample table")
    if not is_path(source):
        raise InputError(f"The sample table is of type {type(source).__name__}. Give a path or a DataFrame.")
    path = ledger.source("samples", source)
    return read_cls(path) if ".cls" in suffixes(path) else read_annotations(path, wanted)


def _chip(chip: Any, ledger: Ledger) -> pd.Series:
    if is_path(chip):
        return read_chip(ledger.source("chip", chip))
    if not isinstance(chip, Mapping | pd.Series):
        raise InputError(f"The chip is of type {type(chip).__name__}. Give a path, or a mapping from probes to genes.")
    pairs = [(probe, gene) for probe, genes in chip.items() for gene in listed(genes)]
    return chip_series([probe for probe, _ in pairs], [gene for _, gene in pairs])


def _outcome_column(given: Any, role: str, described: SampleTables, ledger: Ledger) -> Column:
    """The outcome, the time or the event as a column, however it was given."""
    if isinstance(given, str) and (described.has(given) or not (".cls" in given.lower() or os.path.isfile(given))):  # noqa: PTH113
        return described.column(given, f"--{role}")
    if is_path(given):
        table = read_cls(ledger.source("outcome", given))
        if len(profiles := table.table.columns) > 1:
            raise InputError(
                f"{table.name} holds several profiles: {quoted(profiles)}. "
                "Give it as --samples instead, and choose one with --outcome."
            )
        return described.join(table).column(profiles[0])
    if isinstance(given, pd.DataFrame) and given.shape[1] == 1:
        given = given.iloc[:, 0]
    if not isinstance(given, Mapping) and np.ndim(np.asarray(given, dtype=object)) != 1:
        raise InputError(
            f"The {role} is not one value for each sample. Give a Series, an array or a column's name, "
            "or Survival(time, event) for survival."
        )
    series = given if isinstance(given, pd.Series) else pd.Series(given)
    name = cell_text(series.name) or role
    index = identifiers(series.index.get_level_values(0))
    # pandas' default index is a list of names only where the expression's samples go by the same numbers.
    unnamed = index == identifiers(range(len(index))) and not set(index) >= set(described.samples)
    by_position = unnamed or not isinstance(given, pd.Series | Mapping)
    table = label_table(pd.RangeIndex(len(series)), [(name, series), ("", index)])
    column = described.join(Annotations(f"the {role}", table, by_position)).column(name)
    described.withdraw(column)
    return column


def _analysed_samples(matrix: Matrix, columns: list[Column], reasons: pd.Series, ledger: Ledger) -> np.ndarray:
    """Which samples were chosen and have both an outcome and expression values."""
    for column in columns:
        unknown = UNKNOWN if len(columns) > 1 else frozenset()
        missing = np.array([not text or fold(text) in unknown for text in column.texts])
        reasons[missing & (reasons == "")] = f"no value for {column.name}"
    reasons[np.isnan(np.fmax.reduce(matrix.values, axis=0)) & (reasons == "")] = "all its expression values are missing"
    left_out = reasons[reasons != ""]
    ledger.skipped += [("sample", name, reason) for name, reason in left_out.items()]
    tally = "; ".join(f"{reason} ({count:,})" for reason, count in Counter(left_out).most_common(6))
    if len(left_out) == len(reasons):
        raise InputError(f"No sample of {matrix.name} is left to analyse: {tally}. Check the outcome and --where.")
    if len(left_out):
        ledger.note(f"Left out {len(left_out):,} of {counted(len(reasons), 'sample')}: {tally}.")
    return (reasons == "").to_numpy()


def _outcome(columns: list[Column], settings: StudySettings, ledger: Ledger) -> Outcome | None:
    if not columns:
        return None
    outcome: Outcome
    if len(columns) == 2:
        outcome = survival_outcome(columns[0], columns[1], settings.event_value, ledger)
    else:
        outcome = single_outcome(columns[0], settings.task, ledger)
    check_outcome(outcome, list(columns[0].texts.index))
    return outcome
