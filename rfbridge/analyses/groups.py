"""Say which way each pathway points, and gather the leading ones that are one finding."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.analyses.base import REPORTED_FDR, first_few, gene_list
from rfbridge.stats.gene_tests import standardised
from rfbridge.stats.outcomes import Classes, Measurement, Outcome
from rfbridge.stats.performance import effects
from rfbridge.stats.pooled_null import fisher_z
from rfbridge.stats.pvalues import membership
from rfbridge.study.model import Study
from rfbridge.study.overview import outcome_pvalue
from rfbridge.text import counted

_MOST_GROUPED = 100
_ONE_WAY = 0.75
_SAME_GENES = 0.5
_SAME_SIGNAL = 0.3
_FOLDS = 10


def gene_effects(study: Study) -> pd.Series:
    blocks = np.array_split(study.expression.to_numpy(), study.expression.size // 2**21 + 1, axis=1)
    return pd.Series(np.concatenate([effects(block, study.y) for block in blocks]), study.expression.columns)


def _direction(up: np.ndarray, total: np.ndarray) -> np.ndarray:
    return np.select([up > _ONE_WAY * total, up < (1 - _ONE_WAY) * total], ["up", "down"], "mixed").astype(object)


def direction_votes(study: Study, effect: pd.Series) -> pd.DataFrame:
    """``up total`` by pathway. Genes vote by the fourth power of their effect, so that the strong ones decide."""
    members, votes = membership(study.set_columns().values(), len(effect)), effect.to_numpy() ** 4
    return pd.DataFrame(
        {"up": members @ (votes * (effect.to_numpy() > 0)), "total": members @ votes}, list(study.gene_sets)
    )


def directions(votes: pd.DataFrame) -> pd.Series:
    return pd.Series(_direction(*votes.to_numpy().T), votes.index)


def signature(study: Study, pathway: str, folds: np.ndarray) -> np.ndarray:
    """A prediction with no forest: the genes, weighted by their correlation with the outcome in the other folds."""
    genes = standardised(study.expression[list(study.gene_sets[pathway])].to_numpy())
    residuals = study.design.adjusted(study.y.residuals()[0])
    predicted = np.zeros(residuals.shape)
    for fold in np.unique(folds):
        weights = (genes[folds != fold].T @ standardised(residuals[folds != fold]) / len(genes)) ** 3
        predicted[folds == fold] = standardised(genes @ weights)[folds == fold]
    return predicted


def leading_sets(pathways: pd.DataFrame, top: int) -> list[str]:
    """The first hundred that pass or, if none does, the ``top`` ones."""
    passing = pathways[pathways["padj"] <= REPORTED_FDR] if "padj" in pathways else pathways.head(0)
    return list((passing if len(passing) else pathways.head(top))["pathway"].head(_MOST_GROUPED))


def interpreted(
    study: Study,
    pathways: pd.DataFrame,
    top: int,
    seed: int,
    *,
    predictions: Mapping[str, np.ndarray] | None = None,
    weights: pd.Series | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """``pathways`` with ``group`` and ``direction``, and a table of the groups.

    ``predictions`` are out of bag, by pathway. ``weights`` say how much each gene matters; by default they are the
    fourth power of its effect. Going down the table, a set joins the first group whose best set holds most of its
    weight, or whose best set's prediction errs as its own does.
    """
    effect, leading, design = gene_effects(study), leading_sets(pathways, top), study.design
    weight = (effect**4 if weights is None else weights.reindex(effect.index).fillna(0)).to_dict()
    if predictions is None:
        folds = design.folds(seed, study.y.groups(), _FOLDS, 1)[:, 0]
        predictions = {name: signature(study, name, folds) for name in leading}
    given_outcome = design.beyond(study.y.residuals()[0])
    errors = {name: given_outcome.independent(predictions[name]) for name in leading}

    def belongs(name: str, best: str) -> bool:
        genes, (own, freedom) = study.gene_sets[name], errors[name]
        shared = sum(weight[gene] for gene in set(genes) & set(study.gene_sets[best]))
        if shared > _SAME_GENES * sum(weight[gene] for gene in genes):
            return True
        return math.tanh(fisher_z(own, errors[best][0])) > max(_SAME_SIGNAL, 2.5 / math.sqrt(max(freedom, 1) + 8))

    groups: dict[str, list[str]] = {}
    for name in leading:
        groups.setdefault(next((best for best in groups if belongs(name, best)), name), []).append(name)

    rows: list[tuple[Any, ...]] = []
    tally, before = direction_votes(study, effect), design
    for number, (best, names) in enumerate(groups.items(), 1):
        held = Counter(gene for name in names for gene in study.gene_sets[name])
        common = [gene for gene, count in held.items() if count >= min(2, len(names)) and weight[gene] > 0]
        genes = gene_list(sorted(common or study.gene_sets[best], key=lambda gene: -held[gene] * weight[gene]))
        added = outcome_pvalue(before, study.y, predictions[best]) if rows else np.nan
        rows.append(
            (
                number,
                best,
                len(names),
                genes,
                _direction(*tally.loc[names].sum()).item(),
                added,
                not added >= REPORTED_FDR / len(groups),
            )
        )
        before = before.beyond(predictions[best])
    columns = {
        "group": int,
        "pathway": str,
        "n_pathways": int,
        "shared_genes": str,
        "direction": str,
        "added_pval": float,
        "adds": bool,
    }
    numbers = {name: number for number, names in enumerate(groups.values(), 1) for name in names}
    table = pathways.assign(
        group=pathways["pathway"].map(numbers).astype("Int64"),
        direction=pathways["pathway"].map(directions(tally)),
    )
    return table, pd.DataFrame(rows, columns=list(columns)).astype(columns)


def direction_words(outcome: Outcome) -> dict[str, str]:
    """What each direction means for this outcome."""
    if isinstance(outcome, Classes):
        up, down = f"higher in {outcome.levels[1]}", f"lower in {outcome.levels[1]}"
    elif isinstance(outcome, Measurement):
        up, down = f"rising with {outcome.name}", f"falling as {outcome.name} rises"
    else:
        up, down = "higher with worse survival", "lower with worse survival"
    return {"up": up, "down": down, "mixed": "pointing both ways"}


def group_findings(pathways: pd.DataFrame, groups: pd.DataFrame | None, outcome: Outcome) -> list[str]:
    """The groups in words, unless a test was run and nothing passed."""
    if groups is None or groups.empty or ("padj" in pathways and not (pathways["padj"] <= REPORTED_FDR).any()):
        return []
    words, count, adding = direction_words(outcome), int(groups["n_pathways"].sum()), groups[groups["adds"]]
    sentences = []
    if count > 1:
        sentences.append(
            f"The {count:,} leading pathways fall into {counted(len(groups), 'group')}, by their genes and their "
            "predictions."
        )
    for row in adding.head(5).itertuples():
        others = f" and {row.n_pathways - 1:,} more" if row.n_pathways > 1 else ""
        adds = " It adds to the groups before it." if row.group > 1 else ""
        genes = row.shared_genes.replace(";", ",")
        sentences.append(
            f"Group {row.group} is {row.pathway}{others}, through {genes}, with its strongest genes "
            f"{words[row.direction]}.{adds}"
        )
    if idle := len(groups) - len(adding):
        which = "One more group passes, but adds" if idle == 1 else f"{idle:,} more groups pass, but add"
        if "padj" not in pathways:
            which = "One more group adds" if idle == 1 else f"{idle:,} more groups add"
        names = first_few(groups.loc[~groups["adds"], "pathway"])
        sentences.append(f"{which} nothing clear to the prediction of those before: {names}.")
    return sentences
