"""A case of a whole hunt, with its first forest in full."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.analyses.hunt import HuntAnalysis
from rfbridge.analyses.hunt_scores import SetScorer
from rfbridge.analyses.settings import HuntSettings
from rfbridge.engine.runner import Runner
from rfbridge.errors import InputError
from rfbridge.forests.arrays import Features
from rfbridge.forests.backend import Answer
from rfbridge.forests.replicates import Replicate, forest_table, gene_depths, grow_plan, safe_units
from rfbridge.forests.rfsrc import RFSRC
from rfbridge.forests.single import Forest
from rfbridge.options import split_options
from rfbridge.reference.case import Case, Tables, checked_names, require_independent
from rfbridge.reference.forests import draws_table, forest_tables, spaced
from rfbridge.reference.spread import checked_spread_seeds
from rfbridge.runs.execution import study_of
from rfbridge.study.settings import StudySettings

_SCORES = ["size", "mean_depth", "z", "paper_pval", "paper_padj"]
_FIRST_FOREST = ("inbag", "trees", "depths", "oob_predictions")


@dataclass(frozen=True, eq=False, kw_only=True)
class HuntCase(Case):
    script_body = "hunt.R"
    hunt: HuntAnalysis

    @property
    def method(self) -> str:
        return "hunt"

    def inputs(self) -> Tables:
        members = [(name, gene) for name, genes in self.hunt.pool.gene_sets.items() for gene in genes]
        return super().inputs() | {"sets": pd.DataFrame(members, columns=["pathway", "gene"])}

    def expected(self, runner: Runner) -> Tables:
        plan = self.hunt.plan(self.seed)
        rows = [(b, one.seed, spaced(one.train + 1), spaced(one.genes + 1)) for b, one in enumerate(plan, 1)]
        answers, names = self._grow(runner, plan), self.hunt.pool.expression.columns
        depths = [
            (b, gene, depth)
            for b, (one, answer) in enumerate(zip(plan, answers, strict=True), 1)
            for gene, depth in zip(
                names[one.genes], answer["depths"] if answer else np.full(len(one.genes), np.nan), strict=True
            )
        ]
        return {
            "draws": draws_table(runner, self.seed),
            "plan": pd.DataFrame(rows, columns=["replicate", "seed", "samples", "genes"]),
            **self._first_forest(runner, plan[0]),
            "forest_depths": pd.DataFrame(depths, columns=["replicate", "gene", "minimal_depth"]),
            **self._scores(plan, answers),
        }

    def repeats(self, runner: Runner, seeds: Sequence[int]) -> Iterator[Tables]:
        for plan in map(self.hunt.plan, seeds):
            yield self._scores(plan, self._grow(runner, plan))

    def script_settings(self) -> dict[str, Any]:
        return {"min_size": self.hunt.pool.settings.min_size}

    def _grow(self, runner: Runner, plan: list[Replicate]) -> list[Answer | None]:
        return grow_plan(plan, self.hunt.pool.matrix, self.outcome, self.hunt.options, runner, self.name)

    def _first_forest(self, runner: Runner, first: Replicate) -> Tables:
        table = self.hunt.pool.expression.iloc[first.train, first.genes]
        outcome = self.outcome.take(first.train)
        arguments = RFSRC.arguments(self.hunt.options, outcome, table.shape[1])
        forest = Forest(RFSRC, Features(table.to_numpy(), list(table.columns), {}), outcome, arguments)
        tables = forest_tables(forest, list(table.index), *runner.run([forest.task(first.seed)], self.name))
        return {name: tables[name] for name in _FIRST_FOREST}

    def _scores(self, plan: list[Replicate], answers: list[Mapping[str, Any] | None]) -> Tables:
        """Every gene and set has a row whatever the seed. The calibrated test is no published formula, and left out."""
        genes = gene_depths(plan, answers, self.hunt.pool.expression.columns)
        scorer = SetScorer(self.hunt.pool, genes.dropna())
        scores = scorer.table(np.ones(len(scorer.study.gene_sets))).set_index("pathway")[_SCORES]
        return {
            "forests": forest_table(plan, answers)[["replicate", "test_error", "threshold"]],
            "genes": genes,
            "pathways": scores.reindex(pd.Index(list(self.hunt.pool.gene_sets), name="pathway")).reset_index(),
        }


def hunt_case(
    name: str,
    expression: Any,
    outcome: Any = None,
    gene_sets: Any = None,
    *,
    spread_seeds: int | None = None,
    about: str = "",
    **options: Any,
) -> Case:
    """A case of the hunt that `hunt_pathways` makes with these inputs and arguments.

    Each of ``spread_seeds`` costs another whole hunt, so by default there are none, and no statistical check.
    """
    if fixed := {"background", "permutations", "null_draws"} & set(options):
        raise InputError(f"{min(fixed)} is not part of a reference case, which holds the published hunt only.")
    own, reading = split_options(options, HuntSettings, StudySettings)
    settings, study = HuntSettings(**own), study_of(expression, outcome, gene_sets, reading)
    require_independent(study)
    hunt = HuntAnalysis(study, settings)
    study, settings = hunt.pool, hunt.settings
    if safe_units(study.y) != (0, 1):
        raise InputError("randomForestSRC's trees depend on units as extreme as this outcome's. Standardise it first.")
    checked_names(list(study.gene_sets), "gene set")
    case = HuntCase(
        name=name,
        about=about,
        seed=settings.seed,
        spread_seeds=checked_spread_seeds(spread_seeds, 0),
        samples=list(study.expression.index),
        features=Features(study.expression.to_numpy(), list(study.expression.columns), {}),
        outcome=study.y,
        arguments=settings.pick("replicates", "genes_per_forest", "ntree") | settings.forest,
        hunt=hunt,
    )
    if not study.y.take(hunt.plan(case.seed)[0].train).can_split():
        raise InputError("The first forest of this hunt has no event, or one class, to learn from. Try another seed.")
    return case
