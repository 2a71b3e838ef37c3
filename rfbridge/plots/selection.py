"""The part of a result that one picture shows, or an error that says where to get it."""

from __future__ import annotations

from typing import Any

import pandas as pd

from rfbridge.analyses import ANALYSES
from rfbridge.analyses.base import Result
from rfbridge.analyses.hunt import Hunt
from rfbridge.analyses.rank_result import Ranking
from rfbridge.errors import InputError


def require(result: Any, *kinds: str) -> None:
    """Refuse what is not a result of one of these kinds, or of a subclass."""
    classes = tuple(ANALYSES[kind].load().result for kind in kinds)
    if not isinstance(result, classes):
        needed = " or ".join(accepted.noun for accepted in classes)
        raise InputError(f"This needs {needed}; it was given {type(result).__name__}.")


def chosen_pathway(result: Result, pathway: str | None) -> str:
    """The pathway that was named, or else the first."""
    if pathway is None:
        return str(result.pathways["pathway"].iloc[0])
    result.require_pathway(pathway)
    return pathway


def forest_metric(result: Ranking) -> str:
    """The score of the forests that ``low`` and ``high`` belong to, even if a subclass orders its rows by another."""
    return Ranking.ordered_by(result)[0]


def is_concordance(result: Result, metric: str) -> bool:
    """Whether this metric is 1 - C, which is shown as the C-index."""
    return result.study.y.kind == "survival" and metric == "oob_error"


def inside(result: Result, table: str, pathway: str | None) -> tuple[str, pd.DataFrame]:
    """A pathway's name, and its rows of a ranking's or an inspection's ``genes``, ``predictions`` or ``curves``."""
    require(result, "rank", "inspect")
    name, rows = chosen_pathway(result, pathway), result.tables()[table]
    rows = rows[rows["pathway"] == name]
    if rows.empty:
        raise InputError(f"This ranking did not look inside {name!r}. Plot result.inspect({name!r}) instead.")
    return name, rows.drop(columns="pathway")


def in_second_cohort(result: Result, table: str, pathway: str | None) -> tuple[str, pd.DataFrame]:
    """A pathway's name, and its rows of a validation's ``genes`` or ``predictions``."""
    require(result, "validate")
    name, rows = chosen_pathway(result, pathway), result.tables()[table]
    return name, rows[rows["pathway"] == name].drop(columns="pathway")


def looked_into(result: Result, top: int) -> list[str]:
    """The first pathways whose genes have scores."""
    names = result.pathways["pathway"]
    if not isinstance(result, Hunt):
        names = names[names.isin(result.tables()["genes"]["pathway"].unique())]
    return list(names[:top])


def scored_genes(result: Result, pathway: str | None) -> tuple[str, pd.DataFrame, str]:
    """A pathway's name, its genes best first, and the column that orders them."""
    require(result, "rank", "hunt", "inspect")
    if isinstance(result, Hunt):
        name, genes = chosen_pathway(result, pathway), result.tables()["genes"]
        return name, genes[genes["gene"].isin(result.study.gene_sets[name])], "centred_depth"
    name, genes = inside(result, "genes", pathway)
    return name, genes, str(genes.columns[1])


def merit(genes: pd.DataFrame, column: str) -> pd.Series:
    """A gene score turned so that higher is better, and above zero helps."""
    return -genes[column] if column == "centred_depth" else genes[column]
