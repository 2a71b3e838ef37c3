"""The result of a ranking, and what it says in plain words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from rfbridge.analyses.base import Replay, Result, covariate_findings, fdr_verdict
from rfbridge.analyses.groups import group_findings
from rfbridge.analyses.rank_tests import LEADING_AS_GOOD
from rfbridge.analyses.settings import RankSettings
from rfbridge.forests.pathways import COVARIATE_NTREE
from rfbridge.forests.random_forest import RANDOM_FOREST
from rfbridge.forests.single import backend_for
from rfbridge.stats.descriptive import OUTLIER_ABOVE
from rfbridge.stats.outcomes import METRIC_NAMES
from rfbridge.study.model import Study


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ranking(Result):
    """Pathways in order of how well their genes predict the outcome.

    Attributes
    ----------
    pathways
        One row per pathway, best first.
    genes, predictions, curves
        For the top pathways: each gene's importance; each sample's out-of-bag prediction, outlier scores and MDS
        coordinates; and the error against the number of trees.
    groups
        The leading pathways gathered into findings, each named by its best set and shared genes.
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
    groups: pd.DataFrame | None = None
    pathways_before_removal: pd.DataFrame | None = None
    outliers_before_removal: pd.DataFrame | None = None

    def ordered_by(self) -> list[str]:
        return ["partial_r"] if "partial_r" in self.pathways else [self.metric, "brier"]

    @property
    def metric(self) -> str:
        return self.settings.rank_by or self.study.y.default_metric()

    def replay(self) -> Replay:
        return ranking_replay(self, self.settings)

    def leading(self, rows: int = 10) -> pd.DataFrame:
        scores = dict.fromkeys([self.study.y.metrics[0], self.ordered_by()[0]])
        return self.pathways.filter(
            ["pathway", "size", *scores, "pval", "padj", "group", "direction", "top_genes"]
        ).head(rows)

    def findings(self) -> list[str]:
        verdict = ["No test was run, so the order of the pathways may be chance alone."]
        if "padj" in self.pathways:
            verdict = [*fdr_verdict(self.pathways, self.study), *self._limit()]
        groups = group_findings(self.pathways, self.groups, self.study.y)
        return [
            *verdict,
            *groups,
            self._best(),
            *covariate_findings(self),
            *self._order(),
            *outlier_findings(self),
            *self.notes,
        ]

    @property
    def chance(self) -> float:
        """What the score that orders the rows is without the genes."""
        return 0.0 if "partial_r" in self.pathways else self.facts["chance"]

    def _best(self) -> str:
        best, metric = self.pathways.iloc[0], "partial_r" if "partial_r" in self.pathways else self.metric
        span = f" (95% interval {best['low']:.3g} to {best['high']:.3g})" if pd.notna(best.get("low")) else ""
        concordance = (
            f", a C-index of {1 - best[self.metric]:.2f},"
            if self.study.y.kind == "survival" and metric == self.metric
            else ""
        )
        return (
            f"The first pathway's {METRIC_NAMES[metric]} is {best[metric]:.3g}{span}{concordance} against "
            f"{self.chance:.3g} without the genes. The best of many is optimistic: expect less in new samples."
        )

    def _limit(self) -> list[str]:
        if not self.settings.permutations:
            return []
        most = max(self.settings.permutations, self.settings.leading_permutations)
        floor, count = 1 / (most + 1), len(self.pathways)
        sentences = []
        best = self.pathways.loc[self.pathways["pval"].idxmin()]
        if best["pval"] <= (LEADING_AS_GOOD + 1) * floor and best["padj"] >= 0.05 and count * floor >= 0.05:
            sentences.append(
                f"The number of permutations limits this test: with {most:,}, no p-value can be below {floor:.2g}, "
                f"so a lone true pathway among {count:,} cannot have a false discovery rate below "
                f"{min(count * floor, 1):.2g}. To carry only the leading sets further, add "
                f"{40 * count:,} leading permutations."
            )
        return sentences

    def _order(self) -> list[str]:
        sentences = []
        if self.metric == self.study.y.default_metric() == "brier":
            sentences.append(
                "The largest class is over three times the smallest, so the out-of-bag error cannot tell signal from "
                "noise. The class-balanced Brier score (brier) orders the rows, and is what permutations test."
            )
        if "partial_r" in self.pathways:
            sentences.append(
                "As the study is adjusted, the rows are ordered by the correlation of a forest's prediction with the "
                "outcome, given the covariates (partial_r). The forests never see those, so their own errors "
                "understate a pathway."
            )
        elif smaller := int((self.pathways["ntree"] < self.settings.ntree).sum()):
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
            "removal are optimistic, so the first ranking is kept too, and any p-values are its."
        )
    elif removed is not None:
        sentences.append("No sample is an outlier in several top pathways, so none was removed.")
    if len(samples := result.outliers["sample"].unique()):
        more = f" and {len(samples) - 8} more" if len(samples) > 8 else ""
        sentences.append(f"Outliers by the formula of Pang et al.: {', '.join(samples[:8])}{more}.")
    sizes = pd.Series(result.study.y.groups()).value_counts()
    if len(result.predictions) and sizes.min() <= OUTLIER_ABOVE:
        sentences.append(
            "An outlier score cannot exceed the size of the sample's class, so no sample in a class of "
            f"{OUTLIER_ABOVE} or fewer can be flagged."
        )
    return sentences


def replay_options(study: Study, settings: RankSettings) -> dict[str, Any]:
    """The forests' own arguments, with values by class or by sample in R's order."""
    if backend_for(study.y) is RANDOM_FOREST:
        return RANDOM_FOREST.arguments(settings.forest, study.y, 1, list(study.expression.index), settings.balance)
    return settings.forest


def ranking_replay(result: Result, settings: RankSettings) -> Replay:
    alone = COVARIATE_NTREE if f"covariate_{result.study.y.metrics[0]}" in result.pathways else 0
    chosen = settings.pick("seed", "top", "importance_ntree") | {"covariate_ntree": alone}
    return ("rank",), chosen, replay_options(result.study, settings)
