"""Rank pathways by one forest each (Pang et al. 2006)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from rfbridge.analyses import rank_tests, screening, views
from rfbridge.analyses.base import Analysis, Estimate
from rfbridge.analyses.explaining import explain_task, look_inside, ranked_table, ranking_fields, with_partial_r
from rfbridge.analyses.rank_result import Ranking
from rfbridge.analyses.settings import DEFAULT_TOP, RankSettings
from rfbridge.engine.runner import Runner
from rfbridge.forests.backend import Answer
from rfbridge.forests.pathways import PathwayForests, covariate_score
from rfbridge.forests.settings import with_usable_mtry
from rfbridge.forests.single import backend_for
from rfbridge.options import one_of
from rfbridge.stats.pvalues import ENOUGH, adjust
from rfbridge.study.model import Study

_IMPORTANCE_NTREE = 5000
_PERMUTATION_NTREE = 500
RECURRING = 2


@dataclass(frozen=True)
class ForestPlan:
    """The settings of a ranking that depend on the kind of outcome, with their defaults filled in."""

    metric: Any
    ntree: int
    importance_ntree: int
    permutation_ntree: int
    screened: bool

    @classmethod
    def of(cls, settings: RankSettings, study: Study) -> Self:
        backend = backend_for(study.y)
        ntree = settings.ntree or backend.default_ntree
        return cls(
            one_of("--rank-by", settings.rank_by or study.y.default_metric(), study.y.metrics),
            ntree,
            settings.importance_ntree or min(ntree, _IMPORTANCE_NTREE),
            settings.permutation_ntree or min(ntree, _PERMUTATION_NTREE),
            backend.screened and settings.ntree is None,
        )

    def filled_in(self, settings: RankSettings) -> RankSettings:
        test = "none" if settings.permutations else settings.test or ("fast" if settings.top else "none")
        return replace(
            settings,
            test=test,
            rank_by=self.metric,
            ntree=self.ntree,
            importance_ntree=self.importance_ntree,
            permutation_ntree=self.permutation_ntree,
        )


class RankAnalysis(Analysis[Ranking]):
    result = Ranking
    settings: RankSettings

    def __init__(self, study: Study, settings: RankSettings) -> None:
        self.study, self._plan = study.sets_only(), ForestPlan.of(settings, study)
        self._asked, largest = settings.forest, max(map(len, study.gene_sets.values()))
        self.settings = self._plan.filled_in(with_usable_mtry(settings, largest))
        self._test_ntree = min(self._plan.ntree, backend_for(study.y).test_ntree)
        self.facts = {"genes_read": study.expression.shape[1], "screened": self._plan.screened}
        self._forests = self._forests_of(self.study)

    def _forests_of(self, study: Study) -> PathwayForests:
        return PathwayForests(study, self.settings.seed, self._asked, self.settings.balance)

    def estimate(self) -> Estimate:
        chosen, sizes, forests = self.settings, self._plan, self._forests
        count = len(forests.columns)

        def every_set(ntree: int) -> float:
            return sum(forests.seconds(name, ntree) for name in forests.columns)

        seconds = every_set(sizes.ntree)
        plan = f"{count:,} forests of {sizes.ntree:,} trees"
        if sizes.screened:
            finalists = min(1, 2.5 * (chosen.top or DEFAULT_TOP) / count)
            seconds = every_set(screening.SMALL_FORESTS[0]) + 1.3 * finalists * seconds
            plan = f"{count:,} small forests, then {sizes.ntree:,} trees for the sets that could lead"
        seconds += 2 * min(1, chosen.top / count) * every_set(sizes.importance_ntree)
        if chosen.test == "fast":
            seconds += (1 + rank_tests.pool_size(count) / count) * every_set(self._test_ntree)
            plan += f", and {rank_tests.pool_size(count):,} small forests on shuffled outcomes"
        if chosen.permutations:
            shuffles = min(chosen.permutations, ENOUGH * (1 + math.log(max(1, chosen.permutations / ENOUGH))))
            seconds += shuffles * every_set(sizes.permutation_ntree)
            plan += f", and up to {max(chosen.permutations, chosen.leading_permutations):,} permutations per set"
        largest = max(forests.columns, key=lambda name: len(forests.columns[name]))
        needs = [forests.task_bytes(largest, sizes.ntree)]
        needs += [explain_task(forests, largest, chosen).memory] if chosen.top else []
        return Estimate(plan, seconds * (1 + chosen.remove_outliers), max(needs))

    def run(self, runner: Runner) -> Ranking:
        first = self._rank(self.study, self._forests, runner)
        if not self.settings.remove_outliers:
            return first
        recurring = list(first.outliers.loc[first.outliers["n_pathways"] >= RECURRING, "sample"].unique())
        if not recurring:
            return replace(first, facts=first.facts | {"removed_outliers": []})
        study = first.study.without_samples(recurring, f"an outlier in at least {RECURRING} of the top pathways")
        second = self._rank(study, self._forests_of(study), runner, first.pathways.set_index("pathway"))
        return replace(
            second,
            facts=second.facts | {"removed_outliers": recurring},
            pathways_before_removal=first.pathways,
            outliers_before_removal=first.outliers,
        )

    def _rank(
        self, study: Study, forests: PathwayForests, runner: Runner, earlier: pd.DataFrame | None = None
    ) -> Ranking:
        """Removing outliers looks at the outcome, so the p-values then stay those of the ``earlier`` table."""
        chosen, sizes = self.settings, self._plan
        metric, seed = sizes.metric, chosen.seed
        runner.share(forests.matrix)

        def ranked(answers: dict[str, Answer]) -> pd.DataFrame:
            return ranked_table(forests, answers, metric)

        if sizes.screened:
            places = chosen.top or DEFAULT_TOP
            answers = screening.screen(
                forests, runner, ntree=sizes.ntree, places=places, metric=metric, seed=seed, ranked=ranked
            )
        else:
            answers = screening.grow(forests, runner, forests.columns, sizes.ntree)
        pathways = ranked(answers)
        alone = covariate_score(study, seed, runner)
        pathways = pathways.assign(**alone).join(self._tested(forests, runner, list(pathways["pathway"]), earlier))
        pathways = with_partial_r(study, pathways, answers)
        if "partial_r" in pathways:
            pathways = pathways.sort_values("partial_r", ascending=False, kind="stable", ignore_index=True)
        inside = look_inside(study, forests, runner, chosen, answers, pathways)
        pathways = pathways.assign(top_genes=views.top_genes(list(pathways["pathway"]), inside["genes"]))
        facts = alone | {"test_ntree": self._test_ntree}
        return Ranking(**inside, **ranking_fields(study, forests, chosen, answers, pathways, facts))

    def _tested(
        self, forests: PathwayForests, runner: Runner, names: list[str], earlier: pd.DataFrame | None
    ) -> pd.DataFrame:
        """The columns of the test that was asked for, in the order of ``names``."""
        chosen = self.settings
        if earlier is not None:
            return earlier.filter(["pval", "padj"]).reindex(names).reset_index(drop=True)
        if chosen.permutations:
            return rank_tests.permutation_test(
                forests,
                runner,
                names,
                metric=self._plan.metric,
                ntree=self._plan.permutation_ntree,
                permutations=chosen.permutations,
                leading_permutations=chosen.leading_permutations,
                seed=chosen.seed,
            )
        if chosen.test == "none":
            return pd.DataFrame()
        pvalues = rank_tests.fast_test(forests, runner, ntree=self._test_ntree, seed=chosen.seed)["pval"][
            names
        ].to_numpy()
        return pd.DataFrame({"pval": pvalues, "padj": adjust(pvalues)})
