"""Put a study together from files or objects."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.annotations import Annotations, chip_series, frame_annotations, read_annotations, read_chip
from rfbridge.io.cells import as_pandas, cell_text, identifiers
from rfbridge.io.cls import read_cls
from rfbridge.io.expression import read_expression
from rfbridge.io.files import suffixes
from rfbridge.io.headings import is_gene_heading, is_numbering
from rfbridge.io.matrix import Matrix, label_table
from rfbridge.options import is_path, listed
from rfbridge.stats.outcomes import Outcome
from rfbridge.study.accessions import GeneNames, recognised
from rfbridge.study.axes import are_feature_numbers, orient
from rfbridge.study.counts import are_counts
from rfbridge.study.design import Design
from rfbridge.study.joins import name_columns
from rfbridge.study.ledger import Ledger
from rfbridge.study.model import Study
from rfbridge.study.named import Request, genes_of_matrix, needs_map
from rfbridge.study.names import Names, gene_key, genes_of, sample_key
from rfbridge.study.outcome import Survival, check_outcome, single_outcome, survival_outcome
from rfbridge.study.preparing import prepared
from rfbridge.study.preprocessing import Preprocessing, collapse_rows, map_probes, mend_values, named_rows, own_values
from rfbridge.study.samples import Column, SampleTables
from rfbridge.study.selection import analysed_samples, conditions
from rfbridge.study.sets import gather_sets, study_sets
from rfbridge.study.settings import StudySettings
from rfbridge.text import quoted


def assemble_study(
    expression: Any,
    outcome: Any,
    gene_sets: Any,
    settings: StudySettings,
    earlier: Iterable[Mapping[str, str]] = (),
    like: Design | None = None,
) -> Study:
    """Read, align and check the inputs, which are never changed.

    ``earlier`` are the sources of a study that this one follows. Its release and species of MSigDB hold here too.
    ``like`` is its design, as for `prepared`.
    """
    request = Request.of(gene_sets, settings.chip, earlier)
    survival = isinstance(outcome, Survival)
    if survival and settings.task is not None:
        raise InputError("--task does not apply to a survival outcome. Leave it out.")
    if not survival and settings.event_value:
        raise InputError("--event-value applies only to a survival outcome. Leave it out.")
    ledger, done = Ledger(), Preprocessing()
    parts = {"time": outcome.time, "event": outcome.event} if survival else {"outcome": outcome}
    parts = {role: as_pandas(part) for role, part in parts.items() if part is not None or survival}
    wanted = [part for part in parts.values() if isinstance(part, str)] + [
        name for name, _ in conditions(settings.where)
    ]
    wanted += [name for _, name in settings.design_columns()]
    wanted += listed(settings.sample_column)
    tables = [_sample_table(as_pandas(source), wanted, ledger) for source in listed(as_pandas(settings.samples))]
    probes = None if settings.chip is None or request.chip else _chip(as_pandas(settings.chip), ledger)
    sample_names = _sample_names(tables, parts.values(), settings.sample_column)
    file = is_path(expression)
    matrix = read_expression(
        ledger.source("expression", expression) if file else as_pandas(expression), settings.layer, sample_names
    )
    ledger.note(*matrix.notes)

    own = GeneNames()
    if request.names:
        own = genes_of_matrix(matrix, sample_names, settings.gene_column) if probes is None else recognised(probes)
    gene_map = request.gene_map(own, ledger) if request.chip else None
    known = _gene_names(matrix, probes) + ([] if gene_map is None else list(gene_map.symbols))
    sets = gather_sets(request.resolved(own), Names(known, gene_key), ledger)
    if request.may_map and needs_map(own, matrix, sets, settings.gene_column):
        gene_map = request.gene_map(own, ledger)
    if gene_map is not None:
        probes = gene_map.symbols
    in_sets = Names((gene for members in sets.values() for gene in members), gene_key)
    genes = in_sets if probes is None else Names(probes.index, gene_key)
    matrix = orient(matrix, genes, sample_names, settings, ledger, file=file, probes=probes is not None)

    described = SampleTables(matrix, tables, settings, ledger)
    columns = [_outcome_column(part, role, described, ledger) for role, part in parts.items()]
    design = [described.column(name, flag) for flag, name in settings.design_columns()]
    kept = analysed_samples(described, columns, design, settings)
    checked = _outcome([replace(column, texts=column.texts[kept]) for column in columns], settings, ledger)

    source, not_genes, samples = matrix.name, described.not_genes, described.table()[kept]
    rows, index = matrix.rows, list(matrix.columns.index[kept])
    names, ids = list(rows.index), list(rows["id"])
    values = own_values(matrix.values, kept, shared=not file)
    del matrix, described  # Frees the numbers as they were read, before the rows are copied again.
    if gene_map is not None:
        names = gene_map.applied(names, source, ledger)
    elif probes is not None:
        names = map_probes(names, probes, source, ledger)
    usable = named_rows(names, rows, not_genes, in_sets.exact, ledger)
    usable = mend_values(values, usable, ids, index, source, ledger, done)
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
    if gene_map is not None:
        aliases = gene_map.former_names(in_sets.exact, labels, aliases)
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
    outcome_columns = [column.name for column in columns]
    return prepared(study.naming(sets), design, counts=counts, outcome_columns=outcome_columns, like=like)


def _sample_table(source: Any, wanted: list[str], ledger: Ledger) -> Annotations:
    if isinstance(source, pd.DataFrame):
        return frame_annotations(source, "the sample table")
    if not is_path(source):
        raise InputError(f"The sample table is of type {type(source).__name__}. Give a path or a DataFrame.")
    path = ledger.source("samples", source)
    return read_cls(path) if ".cls" in suffixes(path) else read_annotations(path, wanted)


def _sample_names(tables: list[Annotations], outcomes: Iterable[Any], sample_column: str | None) -> Names:
    """The names that tables and outcomes have for the samples, which show where the expression has its own."""
    named = [own for table in tables if not table.by_position for own in name_columns(table, sample_column).values()]
    named += [identifiers(part.index) for part in outcomes if isinstance(part, pd.Series)]
    named += [identifiers(part) for part in outcomes if isinstance(part, Mapping)]
    return Names((name for names in named if not is_numbering(names) for name in names if name), sample_key)


def _gene_names(matrix: Matrix, probes: pd.Series | None) -> list[str]:
    """The names that could be the data's genes, which show where a table of sets has its own."""
    labels = [] if probes is None else list(probes)
    for axis in (matrix.rows, matrix.columns) if probes is None else ():
        headed = [name for heading in filter(is_gene_heading, axis) for name in identifiers(axis[heading])]
        labels += headed if headed and are_feature_numbers(axis.index) else list(axis.index)
    return [name for label in labels for name in (label, *genes_of(label))]


def _chip(chip: Any, ledger: Ledger) -> pd.Series:
    if is_path(chip):
        return read_chip(ledger.source("chip", chip))
    if not isinstance(chip, Mapping | pd.Series):
        raise InputError(f"The chip is of type {type(chip).__name__}. Give a name, a path, or a mapping of probes.")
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
    heading = "(name)" if isinstance(given, Mapping) or series.index.name else ""  # Without one, numbers count rows.
    table = label_table(pd.RangeIndex(len(series)), [(heading, index), (name, series)])
    column = described.join(Annotations(f"the {role}", table, by_position, indexed=True)).column(name)
    described.withdraw(column)
    return column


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
