"""Look inside one pathway of a ranking or a hunt, with the views that are too heavy to make for every pathway."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from rfbridge.analyses import views
from rfbridge.analyses.base import Analysis, Estimate, Replay, Result
from rfbridge.analyses.explaining import ranked_table
from rfbridge.analyses.hunt import Hunt
from rfbridge.analyses.hunt_scores import with_unscored_genes
from rfbridge.analyses.rank import ForestPlan
from rfbridge.analyses.rank_result import Ranking, outlier_findings, ranking_replay
from rfbridge.analyses.settings import InspectedSettings, InspectSettings, RankSettings
from rfbridge.engine.runner import Runner
from rfbridge.errors import InputError
from rfbridge.forests.backend import Answer
from rfbridge.forests.pathways import PathwayForests
from rfbridge.stats.outcomes import METRIC_NAMES, Classes
from rfbridge.study.model import Study


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Inspection(Result):
    """One pathway's forest, opened up.

    Attributes
    ----------
    pathways, genes, predictions, curves, outliers
        As in a `Ranking`, for this pathway alone. After a hunt, ``genes`` also has the hunt's depths.
    proximity
        Samples by samples: the share of trees in which two samples end in the same leaf.
    partial
        ``gene value target effect``: partial dependence on the most important genes. The effect is the centred
        log share of votes for the class ``target``, the predicted measurement, or the predicted risk.
    """

    kind, noun = "inspect", "an inspection, from result.inspect(pathway)"
    settings: InspectedSettings
    genes: pd.DataFrame
    predictions: pd.DataFrame
    curves: pd.DataFrame
    outliers: pd.DataFrame
    proximity: pd.DataFrame
    partial: pd.DataFrame
    confusion: pd.DataFrame | None = None

    @property
    def pathway(self) -> str:
        return str(self.pathways["pathway"].iloc[0])

    @property
    def misclassified(self) -> pd.DataFrame:
        """The rows of ``predictions`` whose out-of-bag class is wrong; none unless the outcome is classes."""
        return self.predictions[self.predictions.get("misclassified", pd.Series(False, self.predictions.index))]

    def replay(self) -> Replay:
        return ranking_replay(self, self.settings)

    def leading(self, rows: int = 10) -> pd.DataFrame:
        return self.genes.drop(columns="pathway").head(rows)

    def findings(self) -> list[str]:
        metric = str(self.settings.rank_by)
        score = (
            f"{self.pathway} is number {self.facts['place']:,} of {self.facts['of']:,} in its {self.facts['source']}. "
            f"Its forest's {METRIC_NAMES[metric]} is {self.pathways[metric].iloc[0]:.3g}, and ignoring the genes gives "
            f"{self.facts['chance']:.3g}. A pathway picked for its place looks better than it will on new samples."
        )
        return [score, *outlier_findings(self), *self.notes]


def pathway_forest(source: Result, pathway: str) -> tuple[Study, RankSettings]:
    """The study and the settings of a pathway's forest: a ranking's own, or those that a ranking would give it."""
    if not isinstance(source, Ranking | Hunt):
        raise InputError(
            f"Only a ranking or a hunt has a forest for each pathway, and this run was made by `{source.kind}`."
        )
    source.require_pathway(pathway)
    if isinstance(source, Hunt):
        return with_unscored_genes(source.study), RankSettings(seed=source.settings.seed)
    return source.study, grown_with(source.settings, source, pathway)


def grown_with(settings: RankSettings, source: Result, pathway: str) -> RankSettings:
    """Just the settings that a ranking has, with the trees that this pathway's forest had."""
    ntree = source.pathways.loc[source.pathways["pathway"] == pathway, "ntree"].iloc[0]
    return replace(RankSettings(**settings.pick(*(item.name for item in fields(RankSettings)))), ntree=int(ntree))


def engine_notes(source: Result, runner: Runner) -> tuple[str, ...]:
    """A caution, if a run's forests are grown again by other versions of R or its packages."""
    changed = [key for key, value in source.versions.items() if runner.versions.get(key, value) != value]
    return (f"The engine differs from the run's ({', '.join(changed)}), so these numbers may too.",) if changed else ()


class InspectAnalysis(Analysis[Inspection]):
    result = Inspection
    settings: InspectedSettings

    def __init__(self, source: Result, pathway: str, settings: InspectSettings) -> None:
        whole, ranked = pathway_forest(source, pathway)
        self._source, self._pathway, self.starts_from = source, pathway, (source,)
        self._place = list(source.pathways["pathway"]).index(pathway)
        self.study = replace(whole, gene_sets={pathway: whole.gene_sets[pathway]}).sets_only()
        ranked = replace(ranked, importance_ntree=settings.importance_ntree or ranked.importance_ntree)
        self._plan = ForestPlan.of(ranked, self.study)
        ranked = replace(
            self._plan.filled_in(ranked),
            top=1,
            test="none",
            permutations=0,
            leading_permutations=0,
            remove_outliers=False,
        )
        self.settings = InspectedSettings.from_record(ranked.record() | {"partial": settings.partial})
        self._forests = PathwayForests(self.study, ranked.seed, ranked.forest, ranked.balance)
        self._tasks = [
            self._forests.score(pathway, self._plan.ntree),
            self._forests.explain(pathway, self._plan.importance_ntree, partial=settings.partial, proximity="keep"),
        ]

    def estimate(self) -> Estimate:
        return Estimate("2 forests", sum(task.cost for task in self._tasks), max(task.memory for task in self._tasks))

    def run(self, runner: Runner) -> Inspection:
        name, source, outcome = self._pathway, self._source, self.study.y
        runner.share(self._forests.matrix)
        scored, explained = runner.run(self._tasks)
        inside = views.inside_tables(self.study, {name: scored}, {name: explained})
        genes, predictions = inside["genes"], inside["predictions"]
        row = ranked_table(self._forests, {name: scored}, self._plan.metric)
        if isinstance(source, Hunt):
            genes = genes.merge(source.genes.drop(columns="effect", errors="ignore"), on="gene", how="left")
        samples = self.study.expression.index
        return Inspection(
            pathways=row.assign(top_genes=views.top_genes([name], genes)),
            genes=genes,
            predictions=predictions,
            curves=inside["curves"],
            outliers=views.outlier_table(predictions),
            proximity=pd.DataFrame(explained["proximity"], samples.rename("sample"), samples.rename(None)),
            partial=self._partial(explained),
            confusion=confusion(predictions, outcome) if isinstance(outcome, Classes) else None,
            study=self.study,
            settings=self.settings,
            facts={
                "chance": outcome.chance(self._plan.metric),
                "source": "hunt" if isinstance(source, Hunt) else "ranking",
                "place": self._place + 1,
                "of": len(source.pathways),
            },
            notes=engine_notes(source, runner),
        )

    def _partial(self, explained: Answer) -> pd.DataFrame:
        genes, outcome = self.study.gene_sets[self._pathway], self.study.y
        targets = (
            outcome.levels if isinstance(outcome, Classes) else ["risk" if outcome.kind == "survival" else outcome.name]
        )
        rows = [
            (genes[column], value, target, effect)
            for column, curve in zip(explained["partial_columns"], explained["partial"], strict=True)
            for target, effects in zip(targets, curve["effect"].T, strict=True)
            for value, effect in zip(curve["grid"], effects, strict=True)
        ]
        table = pd.DataFrame(rows, columns=["gene", "value", "target", "effect"])
        return table.astype({"gene": str, "value": float, "target": str, "effect": float})


def confusion(predictions: pd.DataFrame, outcome: Classes) -> pd.DataFrame:
    """Counts of one pathway's samples: observed classes down, out-of-bag predictions across."""
    levels = list(outcome.levels)
    counts = pd.crosstab(predictions["observed"], predictions["predicted"]).reindex(
        levels, columns=levels, fill_value=0
    )
    return counts.astype(np.int64).rename_axis(index="observed", columns=None)
