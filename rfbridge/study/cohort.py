"""Bring a second cohort onto the genes, scale and classes of the first, without looking at its outcome."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import fold
from rfbridge.stats.outcomes import Classes, Outcome
from rfbridge.study.build import assemble_study
from rfbridge.study.model import Study
from rfbridge.study.outcome import Survival
from rfbridge.study.overlap import refuse_known_samples
from rfbridge.study.overview import ASSOCIATED, outcome_pvalue
from rfbridge.study.sets import NOTE_PREFIX, Sets, constant_genes
from rfbridge.study.settings import StudySettings
from rfbridge.text import counted, quoted

_FEWEST_SAMPLES = 6


def second_cohort(first: Study, expression: Any, outcome: Any, settings: StudySettings) -> tuple[Study, pd.Index]:
    """The new samples with the first cohort's genes and sets, and which of those genes they really have.

    Each gene is mapped by rank onto its values in the first cohort, which undoes any change of platform or scale that
    keeps the samples' order. A gene that is absent, or constant, gets the first cohort's median.
    """
    genes = [*first.expression.columns, *_other_names(first)]
    if isinstance(expression, Study):
        if outcome is not None or settings != StudySettings():
            raise InputError("A Study already has its outcome and input options: give those to build_study.")
        study = expression.with_gene_sets({"genes": list(genes)}, min_size=1, max_size=None)
    else:
        task = {"classes": "classification", "regression": "regression"}.get(first.y.kind)
        if outcome is not None and (task is None) != isinstance(outcome, Survival):
            raise InputError(
                f"The run's outcome is {first.y.describe()}. Give the new cohort one of the same kind, or none."
            )
        changes: dict[str, Any] = {"task": settings.task or task, "min_size": 1, "max_size": None}
        study = assemble_study(
            expression, outcome, {"genes": list(genes)}, replace(settings, **changes), first.sources, first.design
        )
    if len(study.expression) < _FEWEST_SAMPLES:
        raise InputError(
            f"A cohort is put on the run's scale by its own spread, which takes at least {_FEWEST_SAMPLES} samples."
        )
    if first.design.comparison == "within" and study.outcome and _between_subjects(study):
        raise InputError(
            "The run compared samples within each subject, and the new cohort's outcome never varies within one. To "
            "try the forests all the same, keep one sample of each subject and leave out --subject."
        )
    return _on_first_scale(first, study)


def _between_subjects(study: Study) -> bool:
    return study.design.subjects is not None and study.design.comparison == "between"


def _other_names(first: Study) -> Sets:
    """The names that stand for columns with other labels, as ``A`` does for ``A /// B`` or ``A [probe]``."""
    return {name: genes for name, genes in (first.aliases | first.columns_of_genes).items() if set(genes) - {name}}


def _own_columns(first: Study, study: Study) -> dict[str, str]:
    """For each gene of the first cohort, a column of the second that varies and goes by its label or an alias."""
    usable = set(study.expression.columns.difference(constant_genes(study.expression)))
    names = {gene: [gene] for gene in first.expression.columns}
    for alias, genes in _other_names(first).items():
        for gene in filter(names.__contains__, genes):
            names[gene].append(alias)
    columns = {
        gene: [column for name in own for column in study.columns_of_genes[name] if column in usable]
        for gene, own in names.items()
    }
    return {gene: own[0] for gene, own in columns.items() if own}


def _on_first_scale(first: Study, study: Study) -> tuple[Study, pd.Index]:
    genes, own = first.expression.columns, _own_columns(first, study)
    found = genes[genes.isin(own)]
    old, new = first.expression[found], study.expression[list(own.values())].set_axis(found, axis=1)
    namesakes = refuse_known_samples(old, new, first.design.units)
    values = np.tile(first.expression.median(), (len(new), 1))
    values[:, genes.isin(own)] = _onto(new.rank().to_numpy(), np.sort(old.to_numpy(), axis=0))
    notes = [
        *(note for note in study.notes if not note.startswith(NOTE_PREFIX)),
        f"The new cohort has {len(found):,} of the run's {counted(len(genes), 'gene')}. Each was mapped by rank onto "
        "its values in the first cohort."
        + (" The others were given their medians there." if len(own) < len(genes) else ""),
        *_cautions(first, study, namesakes),
    ]
    cohort = replace(
        study,
        expression=pd.DataFrame(values, new.index, genes, copy=False),
        outcome=study.outcome and _like(first.y, study.y),
        gene_sets=first.gene_sets,
        aliases={},
        named_sets=first.gene_sets,
        columns_of_genes=dict.fromkeys(genes.difference(found), ()),
        notes=tuple(notes),
    )
    if cohort.outcome is None and cohort.overview is not None:  # With no test, nothing can be confounded.
        cohort = replace(cohort, overview=replace(cohort.overview, confounding=[]))
    return cohort, found


def _cautions(first: Study, study: Study, namesakes: list[str]) -> Iterator[str]:
    if namesakes:
        yield (
            f"Both cohorts use {counted(len(namesakes), 'sample name')}, such as {namesakes[0]!r}. The values differ, "
            "so these were taken as different samples."
        )
    if first.design.comparison == "within":
        yield (
            "Each gene was centred on its subject's mean, as in the run."
            if study.design.subjects is not None
            else "The run's forests learnt from differences within subjects, and here they meet single samples."
        )
    depth = study.overview.samples.get("depth", []) if study.overview else []
    if study.outcome is None or len(depth) != study.design.n:
        return
    if outcome_pvalue(study.design, study.outcome, np.log1p(depth)[:, None]) < ASSOCIATED:
        yield "Sequencing depth goes with the new outcome, and may account for some of what the forests find."


def _onto(ranks: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """For each rank, the same quantile of the column of ``ordered``."""
    places = ((ranks - 0.5) / len(ranks) * len(ordered) - 0.5).clip(0, len(ordered) - 1)
    below, above = (np.take_along_axis(ordered, side(places).astype(int), axis=0) for side in (np.floor, np.ceil))
    return below + (above - below) * (places % 1)


def _like(first: Outcome, outcome: Outcome) -> Outcome:
    """The outcome, with its classes numbered as in the first cohort."""
    if outcome.kind != first.kind:
        raise InputError(
            f"The run's outcome is {first.describe()}, and the new cohort's is {outcome.describe()}. They must be of "
            "one kind."
        )
    if not (isinstance(first, Classes) and isinstance(outcome, Classes)):
        return outcome
    codes = {fold(level): code for code, level in enumerate(first.levels)}
    if strange := [level for level in outcome.levels if fold(level) not in codes]:
        raise InputError(
            f"The new cohort has the class {quoted(strange)}, and the run knows only {quoted(first.levels, 8)}. Give "
            "the classes the same names in both, or leave the others out with --where."
        )
    return Classes(
        outcome.name, np.array([codes[fold(level)] for level in outcome.levels], np.int32)[outcome.codes], first.levels
    )
