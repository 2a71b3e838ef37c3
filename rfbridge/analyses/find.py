"""Find the pathways that matter, from one forest per pathway, forests on many genes, and each gene's own effect."""

from __future__ import annotations

import math
from dataclasses import dataclass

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
from rfbridge.analyses.explaining import explain_task, look_inside, ranked_table, ranking_fields, with_partial_r
from rfbridge.analyses.find_scores import SpecificTest, evidence_weights, overall_score
from rfbridge.analyses.groups import group_findings
from rfbridge.analyses.hunt_scores import calibration_seconds, require_other_genes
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
        One row per pathway, best first. ``pval`` tests whether it predicts the outcome, and ``specific_pval`` whether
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
        return ("rank", "find"), settings | units | self.facts["depth_forests"], options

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

    def _depths(self, runner: Runner) -> tuple[pd.Series, float]:
        """The centred depth of each gene in the forests on many genes, and the splits of a tree there on average."""
        study, ntree = self.study, self._depth_forests["depth_ntree"]
        columns = study.expression.columns.get_indexer(self._pool)
        plan = deal_plan(self.settings.seed, study.design.n, columns, ROUNDS, self._depth_forests["forests_per_round"])
        title = f"Growing {len(plan):,} forests on the genes of all the sets"
        answers = grow_plan(plan, study.matrix, study.y, {"ntree": ntree}, runner, title)
        splits = sum(answer["splits"] for answer in answers if made_split(answer)) / (len(plan) * ntree)
        if not splits:
            return pd.Series(0.0, self._pool), splits  # too few samples for a tree to split
        depths = gene_depths(plan, answers, study.expression.columns).set_index("gene")["centred_depth"]
        return depths[self._pool].fillna(0), splits

    def _top_genes(self, pathways: pd.Index, gene_scores: pd.DataFrame) -> list[str]:
        place = {gene: number for number, gene in enumerate(gene_scores.loc[gene_scores["score"] > 0, "gene"])}
        return [
            gene_list(sorted(place.keys() & self._sets.gene_sets[name], key=place.__getitem__)) for name in pathways
        ]

    def run(self, runner: Runner) -> Findings:
        chosen, forests, metric = self.settings, self._forests, self.study.y.default_metric()
        runner.share(forests.matrix)
        answers = screening.grow(forests, runner, forests.columns, self._small)
        errors = ranked_table(forests, answers, metric).set_index("pathway").sort_index()
        predicts = rank_tests.fast_test(forests, runner, ntree=self._small, seed=chosen.seed, grown=answers)
        depths, splits = self._depths(runner)
        test = SpecificTest(self.study, depths, evidence_weights(splits))
        specific, draws = test.sets(chosen.seed, chosen.null_draws, runner)
        predicts, specific, gene_scores = predicts.loc[errors.index], specific.loc[errors.index], test.genes()
        table = pd.DataFrame(
            {
                "size": errors["size"],
                "pval": predicts["pval"],
                "padj": adjust(predicts["pval"].to_numpy()),
                "specific_pval": specific["specific_pval"],
                "specific_padj": adjust(specific["specific_pval"].to_numpy()),
                "score": overall_score(specific["specific"].to_numpy(), predicts["z"].to_numpy()),
                "top_genes": self._top_genes(errors.index, gene_scores),
                "marginal_z": specific["marginal_z"],
                "depth_z": specific["depth_z"],
                "prediction_z": predicts["z"],
            }
        ).sort_values("score", ascending=False, kind="stable")
        if self._ntree > self._small and chosen.top:
            larger = screening.grow(forests, runner, table.index[: chosen.top], self._ntree)
            errors.update(ranked_table(forests, larger, metric).set_index("pathway"))
            answers |= larger
        alone = covariate_score(self.study, chosen.seed, runner)
        pathways = table.join(errors.drop(columns="size")).assign(**alone).rename_axis("pathway").reset_index()
        pathways = with_partial_r(self._sets, pathways, answers)
        facts = {"null_draws": draws, "depth_forests": self._depth_forests, "splits_per_tree": splits}
        return Findings(
            **look_inside(self._sets, forests, runner, chosen, answers, pathways),
            **ranking_fields(
                self.study, forests, chosen, answers, pathways, alone | facts | {"test_ntree": self._small}
            ),
            gene_scores=gene_scores,
        )
