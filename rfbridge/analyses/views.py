"""The tables made from results: genes, samples and error curves inside pathways, and several runs' ranks."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rfbridge.analyses.base import Result, gene_list
from rfbridge.analyses.groups import gene_effects
from rfbridge.errors import InputError
from rfbridge.forests.backend import Answer
from rfbridge.forests.pathways import predictions_of
from rfbridge.forests.single import backend_for
from rfbridge.stats.descriptive import OUTLIER_ABOVE
from rfbridge.stats.performance import correlation, interval, weighted_scores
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
    effect = gene_effects(study) if explained else pd.Series()
    for name, second in explained.items():
        first = scored[name]
        columns = dict(zip(importances, second["importance"].T, strict=True))
        columns |= {key: second[key] for key in ["minimal_depth"] if key in second}
        table = pd.DataFrame({"pathway": name, "gene": study.gene_sets[name], **columns})
        table["effect"] = table["gene"].map(effect)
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
        "genes": _stack(genes, ["pathway", "gene"], [*importances, "effect"]),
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


def _given_covariates(study: Study, answer: Answer) -> tuple[np.ndarray, np.ndarray]:
    return study.design.independent(predictions_of(answer))[0], study.design.independent(study.y.residuals()[0])[0]


def partial_r(study: Study, answer: Answer) -> float:
    """The correlation of out-of-bag predictions with the outcome, given the covariates."""
    predicted, observed = _given_covariates(study, answer)
    return float(correlation(predicted, observed, np.ones((len(observed), 1)))[0])


def intervals(study: Study, answers: Mapping[str, Answer], metric: str, seed: int) -> pd.DataFrame:
    """``low high`` by pathway: a 95% interval for ``metric``, from a bootstrap of out-of-bag predictions."""
    weights, subjects = study.design.random_bootstraps(seed, 1000 if answers else 0), study.design.first_samples

    def ends(answer: Answer) -> tuple[float, float]:
        if metric == "partial_r":
            predicted, observed = _given_covariates(study, answer)
            return interval(
                correlation(predicted, observed, weights if len(observed) == len(weights) else weights[subjects])
            )
        low, high = interval(weighted_scores(study.y, answer, metric, weights))
        if study.y.kind == "classes" and metric != "brier":  # a bootstrap cannot draw a mistake that was never made
            high = max(high, 1 - 0.025 ** (1 / len(subjects)))
        return low, high

    return pd.DataFrame(map(ends, answers.values()), pd.Index(list(answers), dtype=str), ["low", "high"], dtype=float)
