"""Hunt for pathways with many forests on random subsets of all genes (Chen and Ishwaran 2013)."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.analyses.base import (
    REPORTED_FDR,
    Analysis,
    Estimate,
    Replay,
    Result,
    covariate_findings,
    fdr_verdict,
    public_api,
)
from rfbridge.analyses.groups import gene_effects, group_findings, interpreted
from rfbridge.analyses.hunt_scores import SetScorer, calibration_seconds, require_other_genes, with_unscored_genes
from rfbridge.analyses.settings import DEFAULT_TOP, NULL_DRAWS, HuntSettings, RescoreSettings
from rfbridge.engine.runner import Runner
from rfbridge.errors import InputError
from rfbridge.forests.backend import require_splits_and_oob
from rfbridge.forests.pathways import covariate_score
from rfbridge.forests.replicates import (
    Replicate,
    draw_plan,
    forest_cost,
    forest_table,
    gene_depths,
    grow_plan,
    safe_units,
)
from rfbridge.forests.rfsrc import RFSRC
from rfbridge.forests.settings import with_usable_mtry
from rfbridge.machine import require_memory
from rfbridge.options import whole_number
from rfbridge.stats.descriptive import centred_threshold
from rfbridge.study.design import TRAINING_SHARE
from rfbridge.study.model import Study


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Hunt(Result):
    """Pathways in order of the evidence that their genes split trees nearer the root than other genes do.

    Attributes
    ----------
    pathways
        One row per pathway, best first. ``pval`` and ``padj`` are the calibrated test. ``z``, ``paper_pval`` and
        ``paper_padj`` are the published formulas, which find pathways in noise and are there for replication.
    genes
        Each gene's minimal depth, averaged over the forests that drew it; smaller is more predictive. ``selected``
        marks those within the paper's threshold, and ``effect`` says which way each points.
    groups
        As in a `Ranking`.
    forests
        Each replicate's test error and depth threshold.
    """

    kind, noun = "hunt", "a hunt"
    settings: HuntSettings
    genes: pd.DataFrame
    forests: pd.DataFrame
    groups: pd.DataFrame | None = None

    def rescore(self, gene_sets: Any, **options: Any) -> Hunt:
        """Score these depths against other gene sets, with no R; see `rescore_hunt`."""
        return public_api().rescore_hunt(self, gene_sets, **options)

    def ordered_by(self) -> list[str]:
        return ["pval", "centred_depth"]

    def replay(self) -> Replay:
        units = safe_units(self.study.y)._asdict()
        return (
            ("hunt",),
            self.settings.pick("seed", "ntree", "replicates", "genes_per_forest") | units,
            self.settings.forest,
        )

    def leading(self, rows: int = 10) -> pd.DataFrame:
        return self.pathways.filter(["pathway", "size", "pval", "padj", "group", "direction", "top_genes"]).head(rows)

    def findings(self) -> list[str]:
        padj, count = self.pathways["padj"], len(self.pathways)
        sentences = [
            *fdr_verdict(self.pathways, self.study),
            *group_findings(self.pathways, self.groups, self.study.y),
            *covariate_findings(self),
        ]
        if extra := int(((self.pathways["paper_padj"] <= REPORTED_FDR) & (padj > REPORTED_FDR)).sum()):
            sentences.append(
                f"The published test (paper_padj) passes {extra:,} that the calibrated one does not. It takes genes to "
                "be independent and finds pathways in noise, so use it only to replicate."
            )
        if hunts := self.settings.permutations:
            sentences.append(
                f"The p-values count {hunts:,} real hunts on shuffled outcomes, so a lone true pathway cannot have a "
                f"false discovery rate below {min(count / (hunts + 1), 1):.2g}. The fast test is in fast_pval."
            )
        if idle := int(self.forests["threshold"].isna().sum()):
            sentences.append(f"{idle:,} of {len(self.forests):,} forests made no split, and count for nothing.")
        return [*sentences, *self.notes]


_REPLICATES = 200
_DRAWS_A_GENE = 10


def hunt_tables(
    study: Study, pathways: pd.DataFrame, genes: pd.DataFrame, forests: pd.DataFrame, seed: int
) -> dict[str, Any]:
    """The tables of a hunt, with groups, directions, effects and the genes that the paper's threshold selects."""
    depths = genes.set_index("gene")["centred_depth"]
    threshold = centred_threshold(forests["paper_threshold"].to_numpy(), forests["mean_depth"].to_numpy())
    genes = genes.assign(effect=genes["gene"].map(gene_effects(study)), selected=genes["centred_depth"] <= threshold)
    pathways, groups = interpreted(study, pathways, DEFAULT_TOP, seed, weights=depths.clip(upper=0) ** 2)
    genes = genes.sort_values("centred_depth", kind="stable", ignore_index=True)
    return {"pathways": pathways, "groups": groups, "genes": genes, "forests": forests}


class HuntAnalysis(Analysis[Hunt]):
    """Forests draw on the study's genes that vary. The constant ones stay in the result, for `inspect`."""

    result = Hunt
    settings: HuntSettings

    def __init__(self, study: Study, settings: HuntSettings) -> None:
        self.facts = {"genes_read": study.expression.shape[1]}
        if settings.background == "sets":
            varying = study.varying()
            outside = varying.expression.columns.difference(varying.sets_only().expression.columns, sort=False)
            study = study.without_genes(outside, "in no gene set, and the background is the sets")
        self.study, self.pool = study, study.varying()
        p = self.pool.expression.shape[1]
        require_other_genes("A hunt", p)
        self._drawn = whole_number("--genes-per-forest", settings.genes_per_forest or min(p // 5, 1000), 2, p)
        self._replicates = settings.replicates or max(_REPLICATES, math.ceil(_DRAWS_A_GENE * p / self._drawn))
        planned = self._replicates * (2000 + 40 * self._drawn + 24 * len(study.expression))
        require_memory(planned, f"A hunt of {self._replicates:,} forests", "Lower --replicates.")
        self._null_draws = settings.null_draws or NULL_DRAWS
        self.settings = replace(
            with_usable_mtry(settings, self._drawn),
            replicates=self._replicates,
            genes_per_forest=self._drawn,
            null_draws=self._null_draws,
        )
        self.options = settings.forest | {"ntree": settings.ntree}
        sizes = np.sort(np.bincount(study.design.units))
        if (trained := int(sizes[: int(TRAINING_SHARE * len(sizes))].sum())) < 4:
            raise InputError(
                f"A hunt trains on 80% of the subjects, and {len(sizes)} are too few for that. Use `rank`."
            )
        RFSRC.arguments(self.options, study.y, self._drawn)
        require_splits_and_oob(self.options, settings.sampsize or trained, trained, replace=True)

    def plan(self, seed: int) -> list[Replicate]:
        return draw_plan(seed, self.pool.design, self.pool.expression.shape[1], self._replicates, self._drawn)

    def estimate(self) -> Estimate:
        seconds, needs = forest_cost(self.pool.y, len(self.pool.expression), self._drawn, self.settings.ntree)
        forests = self._replicates * (1 + self.settings.permutations)
        plan = f"{forests:,} forests of {self.settings.ntree:,} trees, each on {self._drawn:,} genes"
        return Estimate(plan, forests * seconds + calibration_seconds(self.pool, self._null_draws), needs)

    def run(self, runner: Runner) -> Hunt:
        seed, pool, plan = self.settings.seed, self.pool, self.plan(self.settings.seed)
        answers = grow_plan(plan, pool.matrix, pool.y, self.options, runner, f"Growing {len(plan):,} forests")
        genes = gene_depths(plan, answers, pool.expression.columns).dropna()
        scorer = SetScorer(self.study, genes)
        pvalues, draws = scorer.fast_test(seed, self._null_draws, runner)

        def shuffled_hunts(count: int) -> Iterator[pd.DataFrame]:
            for number, order in enumerate(pool.design.shuffles(seed).between(0, count), 1):
                title = f"Shuffled hunt {number} of {count}"
                shuffled = grow_plan(plan, pool.matrix, pool.y.take(order), self.options, runner, title)
                yield gene_depths(plan, shuffled, pool.expression.columns)

        if count := self.settings.permutations:
            pathways = scorer.table(scorer.slow_test(shuffled_hunts(count), count), fast_pval=pvalues)
        else:
            pathways = scorer.table(pvalues)
        forests = forest_table(plan, answers)
        return Hunt(
            **hunt_tables(scorer.study, pathways, genes, forests, seed),
            study=scorer.study,
            settings=self.settings,
            facts={"null_draws": draws, **covariate_score(self.study, seed, runner)},
        )


class RescoreAnalysis(Analysis[Hunt]):
    result = Hunt
    settings: HuntSettings
    uses_r = False

    def __init__(self, hunt: Result, gene_sets: Any, settings: RescoreSettings) -> None:
        if not isinstance(hunt, Hunt):
            raise InputError(f"Only a hunt can be scored again, and this run was made by `{hunt.kind}`.")
        self._hunt, self.starts_from = hunt, (hunt,)
        whole = with_unscored_genes(hunt.study)
        self.study = whole.with_gene_sets(gene_sets, min_size=settings.min_size, max_size=settings.max_size)
        self._null_draws = settings.null_draws or hunt.settings.null_draws or NULL_DRAWS
        self.settings = replace(hunt.settings, permutations=0, null_draws=self._null_draws)
        self.facts = {"rescored_from": hunt.identity}

    def estimate(self) -> Estimate:
        return Estimate("no forests", calibration_seconds(self.study, self._null_draws), 0)

    def run(self, runner: Runner) -> Hunt:
        scorer = SetScorer(self.study, self._hunt.genes)
        pvalues, draws = scorer.fast_test(self.settings.seed, self._null_draws, runner)
        notes = []
        if self.settings.background == "sets":
            notes.append("The hunt drew only the genes of its first gene sets, so these sets are cut down to those.")
        return replace(
            self._hunt,
            **hunt_tables(
                scorer.study, scorer.table(pvalues), self._hunt.genes, self._hunt.forests, self.settings.seed
            ),
            study=scorer.study,
            settings=self.settings,
            facts=self._hunt.facts | {"null_draws": draws},
            notes=tuple(dict.fromkeys([*self._hunt.notes, *notes])),
        )
