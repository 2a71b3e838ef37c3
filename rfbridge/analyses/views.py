"""The tables made from results: genes, samples and error curves inside pathways, and several runs' ranks."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rfbridge.analyses.base import Result, gene_list
from rfbridge.errors import InputError
from rfbridge.forests.backend import Answer
from rfbridge.forests.single import backend_for
from rfbridge.stats.descriptive import OUTLIER_ABOVE
from rfbridge.study.model import Study


def inside_tables(
    study: Study, scored: Mapping[str, Answer], explained: Mapping[str, Answer]
) -> dict[str, pd.DataFrame]:
    """``genes``, ``predictions`` and ``curves`` of the explained pathways.

    Predictions and curves come from the forest that was ranked, so that they agree with its row. Importance,
    outlier scores and coordinates come from the second fit.
    """
    importances = backend_for(study.y).importances(study.y)
    genes, predictions, curves = [], [], []
    for name, second in explained.items():
        first = scored[name]
        columns = dict(zip(importances, second["importance"].T, strict=True))
        columns |= {key: second[key] for key in ["minimal_depth"] if key in second}
        table = pd.DataFrame({"pathway": name, "gene": study.gene_sets[name], **columns})
        genes.append(table.sort_values(importances[0], ascending=False, kind="stable"))
        places = {"outlier": second["outlier"], "outlier_r": second["outlier_r"]}
        places |= {"mds1": second["mds"][:, 0], "mds2": second["mds"][:, 1]}
        predictions.append(
            pd.DataFrame(
                {"pathway": name, "sample": study.expression.index, **study.y.prediction_columns(first), **places}
            )
        )
        curves.append(pd.DataFrame({"pathway": name, "trees": first["trees"], "error": first["curve"]}))
    return {
        "genes": _stack(genes, ["pathway", "gene"], list(importances)),
        "predictions": _stack(predictions, ["pathway", "sample"], ["outlier"]),
        "curves": _stack(curves, ["pathway"], ["trees", "error"]),
    }


def _stack(tables: list[pd.DataFrame], texts: list[str], numbers: list[str]) -> pd.DataFrame:
    if tables:
        return pd.concat(tables, ignore_index=True)
    return pd.DataFrame({name: pd.Series(dtype=str if name in texts else float) for name in texts + numbers})


def top_genes(pathways: list[str], genes: pd.DataFrame) -> list[str]:
    """For each pathway that was looked into, its most important genes, of those that help at all."""
    helping = genes[genes.iloc[:, 2] > 0]
    lists = {name: gene_list(table["gene"]) for name, table in helping.groupby("pathway")}
    return [lists.get(name, "") for name in pathways]


def outlier_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """``sample pathway outlier n_pathways``: a row for each outlier in each pathway, the most recurring first."""
    table = predictions.loc[predictions["outlier"] > OUTLIER_ABOVE, ["sample", "pathway", "outlier"]]
    table = table.assign(n_pathways=table.groupby("sample")["pathway"].transform("size").astype(np.int64))
    return table.sort_values(["n_pathways", "sample", "outlier"], ascending=[False, True, False], ignore_index=True)


def ranks_table(results: Mapping[str, Result]) -> pd.DataFrame:
    """Each pathway's rank in each result. One with no score has no rank."""
    columns = {}
    for name, result in results.items():
        if not (keys := result.ordered_by()):
            raise InputError(
                f"A run of `{result.kind}` does not rank pathways. Give runs that do, such as rank or hunt."
            )
        table = result.pathways.set_index("pathway")
        columns[name] = (~table.filter(keys).duplicated()).cumsum().where(table[keys[0]].notna()).rank(method="min")
    table = pd.concat(columns, axis=1)
    if not table.notna().all(axis=1).any():
        raise InputError("No pathway is in all of these runs. Give runs that used the same gene sets.")
    return table.rename_axis("pathway")
