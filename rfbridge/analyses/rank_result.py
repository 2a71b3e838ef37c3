"""The result of a ranking, and what it says in plain words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from rfbridge.analyses.base import Replay, Result, fdr_verdict
from rfbridge.analyses.rank_tests import LEADING_AS_GOOD
from rfbridge.analyses.settings import RankSettings
from rfbridge.forests.random_forest import RANDOM_FOREST
from rfbridge.forests.single import backend_for
from rfbridge.stats.descriptive import OUTLIER_ABOVE
from rfbridge.stats.outcomes import METRIC_NAMES, as_loss
from rfbridge.study.model import Study


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ranking(Result):
    """Pathways in order of how well their genes predict the outcome.

    Attributes
    ----------
    pathways
        One row a pathway, best first.
    genes, predictions, curves
        For the top pathways: each gene's importance; each sample's out-of-bag prediction, outlier scores and MDS
        coordinates; and the error against the number of trees.
    outliers
        Which samples are outliers in which top pathways, by the paper's formula.
    pathways_before_removal, outliers_before_removal
        The first ranking and its outliers, where outliers were removed; otherwise None.
    """

    kind, noun = "rank", "a ranking"
    settings: RankSettings
    genes: pd.DataFrame
    predictions: pd.DataFrame
    curves: pd.DataFrame
    outliers: pd.DataFrame
    pathways_before_removal: pd.DataFrame | None = None
    outliers_before_removal: pd.DataFrame | None = None

    def ordered_by(self) -> list[str]:
        return [self.metric, "brier"]

    @property
    def metric(self) -> str:
        return self.settings.rank_by or self.study.y.default_metric()

    def replay(self) -> Replay:
        return ranking_replay(self.study, self.settings)

    def leading(self, rows: int = 10) -> pd.DataFrame:
        scores = dict.fromkeys([self.study.y.metrics[0], self.metric])
        return self.pathways.filter(["pathway", "size", *scores, "pval", "padj", "top_genes"]).head(rows)

    def findings(self) -> list[str]:
        verdict = self._tested() if "padj" in self.pathways else [self._untested()]
        return [*verdict, *self._order(), *outlier_findings(self), *self.notes]

    def _tested(self) -> list[str]:
        most = max(self.settings.permutations, self.settings.leading_permutations)
        floor, count = 1 / (most + 1), len(self.pathways)
        sentences = [fdr_verdict(self.pathways["padj"])]
        best = self.pathways.loc[self.pathways["pval"].idxmin()]
        if best["pval"] <= (LEADING_AS_GOOD + 1) * floor and best["padj"] >= 0.05 and count * floor >= 0.05:
            sentences.append(
                f"The number of permutations limits this test: with {most:,}, no p-value can be below {floor:.2g}, "
                f"so a lone true pathway among {count:,} cannot have a false discovery rate below "
                f"{min(count * floor, 1):.2g}. To carry only the leading sets further, add "
                f"--leading-permutations {40 * count}."
            )
        return sentences

    def _untested(self) -> str:
        metric, chance, luck = self.metric, self.facts["chance"], self.facts["luck"]
        best, losses = self.pathways[metric].iloc[0], as_loss(metric, self.pathways[metric])
        score = f"The best {METRIC_NAMES[metric]} is {best:.3g}, and ignoring the genes gives {chance:.3g}."
        advice = "No test was run: --permutations gives p-values."
        if losses.iloc[0] >= as_loss(metric, chance):
            return f"No pathway beats chance. {score}"
        if luck is None:
            return f"{score} The best of many pathways looks good by luck alone. {advice}"
        guide = f"With the outcome shuffled, the best of {len(losses):,} could reach about {luck:.3g} by luck."
        clear = int((losses < min(as_loss(metric, luck), as_loss(metric, chance))).sum())
        lead = "No pathway clearly beats chance."
        if clear:
            lead = f"{clear:,} of {len(losses):,} pathways {'does' if clear == 1 else 'do'} better than luck suggests."
        return f"{lead} {score} {guide} {advice}"

    def _order(self) -> list[str]:
        sentences = []
        if self.metric == self.study.y.default_metric() == "brier":
            sentences.append(
                "The largest class is over three times the smallest, so the out-of-bag error cannot tell signal from "
                "noise. The class-balanced Brier score (brier) orders the rows, and is what permutations test."
            )
        if smaller := int((self.pathways["ntree"] < self.settings.ntree).sum()):
            sentences.append(
                f"{smaller:,} pathways that could not reach the top kept a forest of under {self.settings.ntree:,} "
                "trees; the ntree column shows each one's size."
            )
        return sentences


def outlier_findings(result: Any) -> list[str]:
    """What a result with ``outliers`` has to say of them."""
    sentences = []
    removed = result.facts.get("removed_outliers")
    if removed:
        sentences.append(
            f"Recurring outliers were removed ({', '.join(removed)}) and the pathways ranked again. Errors after such "
            "removal are optimistic; pathways_before_removal holds the first ranking."
        )
    elif removed is not None:
        sentences.append("No sample is an outlier in several top pathways, so none was removed.")
    if len(samples := result.outliers["sample"].unique()):
        more = f" and {len(samples) - 8} more" if len(samples) > 8 else ""
        sentences.append(f"Outliers by the paper's formula: {', '.join(samples[:8])}{more}.")
    sizes = pd.Series(result.study.y.groups()).value_counts()
    if len(result.predictions) and sizes.min() <= OUTLIER_ABOVE:
        sentences.append(
            "An outlier score cannot exceed the size of the sample's class, so no sample in a class of "
            f"{OUTLIER_ABOVE} or fewer can be flagged."
        )
    return sentences


def ranking_replay(study: Study, settings: RankSettings) -> Replay:
    options = settings.forest
    if backend_for(study.y) is RANDOM_FOREST:  # values by class or sample are put in R's order
        options = RANDOM_FOREST.arguments(options, study.y, 1, list(study.expression.index), settings.balance)
    return "rank", {"seed": settings.seed, "top": settings.top, "importance_ntree": settings.importance_ntree}, options
