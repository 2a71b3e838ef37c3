"""A ranking's tables: the scores of all the sets' forests, and the genes and samples of the leading ones."""

from __future__ import annotations

import math
from typing import Any

import pandas as pd

from rfbridge.analyses import views
from rfbridge.analyses.groups import interpreted, leading_sets
from rfbridge.analyses.settings import RankSettings
from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import Task
from rfbridge.errors import InputError
from rfbridge.forests.backend import Answer
from rfbridge.forests.pathways import PathwayForests, predictions_of
from rfbridge.stats.outcomes import as_loss
from rfbridge.study.model import Study

PROXIMITY_SAMPLES = 3000  # proximity grows with the square of the samples
_NO_PROXIMITY = f"With over {PROXIMITY_SAMPLES:,} samples, outlier scores and MDS are left to `inspect`."


def ranked_table(forests: PathwayForests, answers: dict[str, Answer], metric: str) -> pd.DataFrame:
    """A row for each forest that has a score, best first. Ties go by the Brier score, if any, and then by name."""
    rows: list[dict[str, Any]] = [
        {"pathway": name, "size": len(forests.columns[name]), "ntree": int(answer["trees"][-1])}
        | forests.backend.scores(answer, forests.outcome)
        for name, answer in answers.items()
    ]
    rows = [row for row in rows if not math.isnan(row[metric])]
    if not rows:
        raise InputError(
            "No forest gave a score: no tree made a split, or too few samples were out of bag. "
            "Lower nodesize or raise ntree."
        )
    table = pd.DataFrame(rows)
    keys = table.filter(["brier", "pathway"]).assign(loss=as_loss(metric, table[metric]))
    return table.loc[keys.sort_values(["loss", *keys.columns[:-1]]).index].reset_index(drop=True)


def with_partial_r(study: Study, pathways: pd.DataFrame, answers: dict[str, Answer]) -> pd.DataFrame:
    """Adjusted genes still mislead a forest about the covariates, so an adjusted study also gets ``partial_r``."""
    if study.design.covariates is None:
        return pathways
    return pathways.assign(partial_r=[views.partial_r(study, answers[name]) for name in pathways["pathway"]])


def _reads_proximity(forests: PathwayForests, settings: RankSettings) -> bool:
    return forests.n <= PROXIMITY_SAMPLES or settings.remove_outliers


def explain_task(forests: PathwayForests, pathway: str, settings: RankSettings) -> Task:
    proximity = _reads_proximity(forests, settings)
    return forests.explain(pathway, settings.importance_ntree or 1, proximity="read" if proximity else "none")


def look_inside(
    study: Study,
    forests: PathwayForests,
    runner: Runner,
    settings: RankSettings,
    answers: dict[str, Answer],
    pathways: pd.DataFrame,
) -> dict[str, Any]:
    """``genes``, ``predictions``, ``curves`` and ``outliers`` for the top rows of ``pathways``."""
    top = list(pathways["pathway"].head(settings.top))
    explained = runner.run([explain_task(forests, name, settings) for name in top], "Finding the genes")
    inside = views.inside_tables(study, answers, dict(zip(top, explained, strict=True)))
    return inside | {"outliers": views.outlier_table(inside["predictions"])}


def ranking_fields(
    study: Study,
    forests: PathwayForests,
    settings: RankSettings,
    answers: dict[str, Answer],
    pathways: pd.DataFrame,
    facts: dict[str, Any],
) -> dict[str, Any]:
    """The fields of a `Ranking` besides those of `look_inside`, for ``pathways`` that are tested and in order."""
    unscored = list(pd.Index(list(study.gene_sets)).difference(pathways["pathway"], sort=False))
    study = study.without_sets(unscored, "no tree made a split, or too few samples were out of bag to score")
    top, leading = list(pathways["pathway"].head(settings.top)), leading_sets(pathways, settings.top)
    predictions = {name: predictions_of(answers[name]) for name in leading}
    pathways, groups = interpreted(study, pathways, settings.top, settings.seed, predictions=predictions)
    metric = "partial_r" if "partial_r" in pathways else str(settings.rank_by)
    intervals = views.intervals(study, {name: answers[name] for name in (*top, *leading)}, metric, settings.seed)
    return {
        "pathways": pathways.join(intervals, on="pathway"),
        "groups": groups,
        "study": study,
        "settings": settings,
        "facts": {"chance": study.y.chance(str(settings.rank_by)), **facts},
        "notes": (_NO_PROXIMITY,) if top and not _reads_proximity(forests, settings) else (),
    }
