"""Bring a second cohort onto the genes, scale and classes of the first, without looking at its outcome."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import fold
from rfbridge.stats.gene_tests import standardised
from rfbridge.stats.outcomes import Classes, Outcome
from rfbridge.study.build import assemble_study
from rfbridge.study.model import Study
from rfbridge.study.names import sample_key
from rfbridge.study.outcome import Survival
from rfbridge.study.sets import NOTE_PREFIX, constant_genes
from rfbridge.study.settings import StudySettings
from rfbridge.text import counted, quoted

_FEWEST_SAMPLES = 6
_ENOUGH_GENES = 50
_SAME_SAMPLE = 0.9
_GENERIC_NAME = re.compile(r"[a-z_ .-]*\d{1,4}", re.IGNORECASE)


def second_cohort(first: Study, expression: Any, outcome: Any, settings: StudySettings) -> tuple[Study, pd.Index]:
    """The new samples with the first cohort's genes and sets, and which of those genes they really have.

    Each gene is mapped by rank onto its values in the first cohort, which undoes any change of platform or scale that
    keeps the samples' order. A gene that is absent, or constant, gets the first cohort's median.
    """
    genes = first.expression.columns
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
        study = assemble_study(expression, outcome, {"genes": list(genes)}, replace(settings, **changes), first.sources)
    if len(study.expression) < _FEWEST_SAMPLES:
        raise InputError(
            f"A cohort is put on the run's scale by its own spread, which takes at least {_FEWEST_SAMPLES} samples."
        )
    constant = set(constant_genes(study.expression))
    own = {
        gene: next((column for column in study.columns_of_genes[gene] if column not in constant), None)
        for gene in genes
    }
    found = genes[[column is not None for column in own.values()]]
    new = study.expression[[own[gene] for gene in found]].set_axis(found, axis=1)
    _refuse_known_samples(first.expression[found], new)

    table = pd.DataFrame(np.tile(first.expression.median(), (len(new), 1)), new.index, genes)
    table[found] = _onto(new.rank().to_numpy(), np.sort(first.expression[found].to_numpy(), axis=0))
    notes = (
        *(note for note in study.notes if not note.startswith(NOTE_PREFIX)),
        f"The new cohort has {len(found):,} of the run's {counted(len(genes), 'gene')}. Each was mapped by rank onto "
        "its values in the first cohort, and any other was given its median there.",
    )
    parts: dict[str, Any] = {"gene_sets": first.gene_sets, "aliases": {}, "named_sets": {}, "notes": notes}
    parts["columns_of_genes"] = dict.fromkeys(genes.difference(found), ())
    return replace(study, expression=table, outcome=study.outcome and _like(first.y, study.y), **parts), found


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


def _refuse_known_samples(old: pd.DataFrame, new: pd.DataFrame) -> None:
    """By their values or by name. A name as common as ``sample1`` counts only if the values agree somewhat too."""
    step = math.ceil(old.shape[1] / 2000)
    before, after = (standardised(standardised(table.to_numpy()[:, ::step]).T) for table in (old, new))
    exact, places = (
        {row.tobytes() for row in old.to_numpy()},
        {sample_key(name): at for at, name in enumerate(old.index)},
    )
    enough, known = len(before) >= _ENOUGH_GENES, []
    for name, values, profile in zip(new.index, new.to_numpy(), after.T, strict=True):
        alike, twin = profile @ before / len(before), places.get(sample_key(name))
        named = twin is not None and (not _GENERIC_NAME.fullmatch(name) or alike[twin] > (0.6 if enough else 0.98))
        if named or (enough and alike.max() > _SAME_SAMPLE) or (len(values) > 4 and values.tobytes() in exact):
            known.append(name)
    if known:
        raise InputError(
            f"{counted(len(known), 'sample')} of the new cohort were in the first, by name or by their values: "
            f"{quoted(known)}. The forests have seen those, so leave them out with --exclude."
        )
