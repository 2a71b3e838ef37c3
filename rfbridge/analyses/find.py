"""Find the pathways that matter, from one forest a pathway, forests on all their genes, and each gene's own effect."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.analyses import rank_tests, screening
from rfbridge.analyses.base import (
    REPORTED_FDR,
    Analysis,
    Estimate,
    Replay,
    covariate_findings,
    fdr_verdict,
    first_few,
    gene_list,
)
from rfbridge.analyses.find_scores import SpecificTest, overall_score
from rfbridge.analyses.groups import group_findings
from rfbridge.analyses.hunt_scores import calibration_seconds, require_other_genes
from rfbridge.analyses.rank import explain_task, explained_ranking, ranked_table, without_unscored
from rfbridge.analyses.rank_result import Ranking, outlier_findings, ranking_replay
from rfbridge.analyses.settings import FindSettings, FoundSettings
from rfbridge.engine.runner import Runner
from rfbridge.forests.pathways import PathwayForests, covariate_score
from rfbridge.forests.replicates import deal_plan, forest_cost, gene_depths, grow_plan, made_split, safe_units
from rfbridge.stats.pvalues import adjust
from rfbridge.study.model import Study
from rfbridge.text import counted

ROUNDS = 10
_OTHER_GENES = 1000
_GENES_PER_FOREST = 500
_LEAST_FORESTS = 4


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Findings(Ranking):
    """Pathways in order of ``score``, with two tests each.

    Attributes
    ----------
    pathways
        One row a pathway, best first. ``pval`` tests whether it predicts the outcome, and ``specific_pval`` whether
        its genes matter more than other genes. ``score`` is made of ``marginal_z``, ``depth_z`` and ``prediction_z``.
    gene_scores
        For the genes of all the sets and some others: each one's own evidence, its depth in the forests on many genes,
        and the score that they make, which picks ``top_genes``.
    genes, predictions, curves, groups, outliers
        As in a `Ranking`.
    """

    kind, noun = "find", "a search for pathways"
    settings: FoundSettings
    gene_scores: pd.DataFrame

    def ordered_by(self) -> list[str]:
        return ["score"]

    def replay(self) -> Replay:
        _, settings, options = ranking_replay(self, self.settings)
        units = safe_units(self.study.y)._asdict()
        return "rank find", settings | units | self.facts["depth_forests"], options

    def leading(self, rows: int = 10) -> pd.DataFrame:
        columns = ["pathway", "size", "score", "padj", "specific_padj", "group", "direction", "top_genes"]
        return self.pathways[columns].head(rows)

    def findings(self) -> list[str]:
        return [
            *fdr_verdict(self.pathways, self.study),
            *self._specific(),
            *group_findings(self.pathways, self.groups, self.study.y),
            *([self._best()] if self.settings.top else []),
            *covariate_findings(self),
            *outlier_findings(self),
            *self.notes,
        ]

    def _specific(self) -> list[str]:
        table, test = self.pathways, f"than other genes at a false discovery rate of {REPORTED_FDR}"
        predicting = (table["padj"] <= REPORTED_FDR).any()
        if len(names := table.loc[table["specific_padj"] <= REPORTED_FDR, "pathway"]):
            lead = "That test asks whether a pathway predicts the outcome" + ("." if predicting else ", by its forest.")
            return [f"{lead} The genes of {counted(len(names), 'pathway')} matter more {test}: {first_few(names)}."]
        if predicting:
            return [
                f"That test asks whether a pathway predicts the outcome. No pathway's genes matter more {test}, so "
                "other genes may predict it as well."
            ]
        return []


class FindAnalysis(Analysis[Findings]):
    result = Findings
    settings: FoundSettings

    def __init__(self, study: Study, settings: FindSettings) -> None:
        self.facts = {"genes_read": study.expression.shape[1]}
        self.study = study = study.varying()
        n, p = study.expression.shape
        require_other_genes("`find`", p)
        self.settings = FoundSettings(
            **settings.pick("seed", "top", "ntree", "null_draws"),
            importance_ntree=settings.ntree,
            rank_by=study.y.default_metric(),
            test="fast",
        )
        self._sets = study.sets_only()
        self._forests = PathwayForests(self._sets, settings.seed, {}, False)
        self._ntree, self._small = settings.ntree, min(settings.ntree, self._forests.backend.test_ntree)
        # The forests on many genes take all that the sets hold, and an even sample of the others to compare with.
        genes = study.expression.columns
        others = genes.difference(self._sets.expression.columns, sort=False)
        step = max(1, math.ceil(len(others) / _OTHER_GENES))
        self._pool = genes.difference(others.difference(others[::step]), sort=False)
        self._depth_forests = {
            "other_step": step,
            "rounds": ROUNDS,
            "forests_per_round": max(_LEAST_FORESTS, math.ceil(len(self._pool) / _GENES_PER_FOREST)),
            "depth_ntree": min(settings.ntree, int(np.clip(30_000 // n, 100, 400))),
        }

    def estimate(self) -> Estimate:
        forests, depth, count = self._forests, self._depth_forests, len(self._forests.columns)
        many, shuffled, top = ROUNDS * depth["forests_per_round"], rank_tests.pool_size(count), self.settings.top
        seconds, needs = forest_cost(self.study.y, forests.n, len(self._pool) * ROUNDS // many, depth["depth_ntree"])
        mean = {
            ntree: np.mean([forests.seconds(name, ntree) for name in forests.columns])
            for ntree in (self._small, self._ntree)
        }
        seconds = many * seconds + (count + shuffled) * mean[self._small] + 3 * min(top, count) * mean[self._ntree]
        largest = max(forests.columns, key=lambda name: len(forests.columns[name]))
        return Estimate(
            f"{count:,} small forests, {shuffled:,} on shuffled outcomes, and {many:,} on the genes of all the sets",
            float(seconds + calibration_seconds(self._sets, self.settings.null_draws)),
            max(needs, explain_task(forests, largest, self.settings).memory),
        )

    def _depths(self, runner: Runner) -> pd.Series:
        study, depth = self.study, self._depth_forests
        columns = study.expression.columns.get_indexer(self._pool)
        plan = deal_plan(self.settings.seed, study.design.n, columns, ROUNDS, depth["forests_per_round"])
        title = f"Growing {len(plan):,} forests on the genes of all the sets"
        answers = grow_plan(plan, study.matrix, study.y, {"ntree": depth["depth_ntree"]}, runner, title)
        if not any(map(made_split, answers)):
            return pd.Series(0.0, self._pool)  # too few samples for a tree to split
        return (
            gene_depths(plan, answers, study.expression.columns)
            .set_index("gene")["centred_depth"][self._pool]
            .fillna(0)
        )

    def run(self, runner: Runner) -> Findings:
        chosen, forests, metric = self.settings, self._forests, self.study.y.default_metric()
        runner.share(forests.matrix)
        answers = screening.grow(forests, runner, forests.columns, self._small)
        predicts = rank_tests.fast_test(forests, runner, ntree=self._small, seed=chosen.seed, grown=answers)
        test = SpecificTest(self.study, self._depths(runner))
        table, draws = test.sets(chosen.seed, chosen.null_draws, runner)
        table = table.loc[sorted(ranked_table(forests, answers, metric)["pathway"])]
        predicts = predicts.loc[table.index]
        table = pd.DataFrame(
            {
                "pval": predicts["pval"],
                "padj": adjust(predicts["pval"].to_numpy()),
                "specific_pval": table["specific_pval"],
                "specific_padj": adjust(table["specific_pval"].to_numpy()),
                "score": overall_score(table["specific"].to_numpy(), predicts["z"].to_numpy()),
                "marginal_z": table["marginal_z"],
                "depth_z": table["depth_z"],
                "prediction_z": predicts["z"],
            }
        ).sort_values("score", ascending=False, kind="stable")
        if self._ntree > self._small:
            answers |= screening.grow(forests, runner, table.index[: chosen.top], self._ntree)
        gene_scores, scores = test.genes(), ranked_table(forests, answers, metric).set_index("pathway")
        place = {gene: number for number, gene in enumerate(gene_scores.loc[gene_scores["score"] > 0, "gene"])}
        leaders = [
            gene_list(sorted(place.keys() & self._sets.gene_sets[name], key=place.__getitem__)) for name in table.index
        ]
        table.insert(0, "size", scores.pop("size"))
        table.insert(6, "top_genes", leaders)
        alone = covariate_score(self.study, chosen.seed, runner)
        pathways = table.join(scores).assign(**alone).rename_axis("pathway").reset_index()
        ranking = explained_ranking(self._sets, forests, runner, chosen, pathways, answers, alone)
        parts: dict[str, Any] = vars(ranking) | {"study": without_unscored(self.study, pathways)}
        parts["facts"] |= {"null_draws": draws, "depth_forests": self._depth_forests, "test_ntree": self._small}
        return Findings(**parts, gene_scores=gene_scores)
