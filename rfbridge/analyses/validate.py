"""Apply the forests of a run's leading pathways, unchanged, to a second cohort."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.analyses.base import Analysis, Estimate, Replay, Result, fdr_verdict
from rfbridge.analyses.groups import gene_effects
from rfbridge.analyses.inspect import pathway_forest
from rfbridge.analyses.rank import ForestPlan
from rfbridge.analyses.rank_result import replay_options
from rfbridge.analyses.settings import ValidateSettings
from rfbridge.engine.runner import Runner
from rfbridge.errors import InputError
from rfbridge.forests.backend import Answer
from rfbridge.forests.pathways import PathwayForests, predictions_of
from rfbridge.stats.outcomes import Measurement
from rfbridge.stats.performance import discrimination, interval
from rfbridge.stats.pvalues import adjust
from rfbridge.study.cohort import second_cohort
from rfbridge.study.model import Study
from rfbridge.study.sets import constant_genes
from rfbridge.study.settings import StudySettings
from rfbridge.text import counted

METRICS = {"classes": "auc", "survival": "c_index", "regression": "r"}
METRIC_WORDS = {"auc": "AUC", "c_index": "C-index", "r": "correlation"}
LEAST_FOUND = 0.5
RANDOM_NTREE = 100
SHUFFLES = 9999


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Validation(Result):
    """How the forests of one cohort do in another. ``study`` is the new cohort, on the scale of the ``first``.

    Attributes
    ----------
    pathways
        In the run's order. ``value`` is the ``metric`` in the new cohort, with a 95% interval and a one-sided test;
        higher is better. ``random_median`` and ``random_as_good`` say how random sets of the same size do.
    predictions
        Each forest's prediction for each new sample.
    genes
        Whether each gene was ``found``, the ``fill`` that stood in for it if not, and its effect in both cohorts.
    random_sets
        The value of each random set.
    """

    kind, noun = "validate", "a validation"
    settings: ValidateSettings
    first: Study
    predictions: pd.DataFrame
    genes: pd.DataFrame
    random_sets: pd.DataFrame

    def replay(self) -> Replay:
        return (
            "validate",
            {
                "outcome": self.first.y.kind,
                "first_samples": len(self.first.expression),
                "seed": self.facts["forest_seed"],
            },
            self.facts["forest"],
        )

    def leading(self, rows: int = 10) -> pd.DataFrame:
        columns = ["pathway", "size", "genes_found", "metric", "value", "low", "high", "padj", "random_median"]
        return self.pathways[columns].dropna(axis=1, how="all").head(rows)

    def findings(self) -> list[str]:
        table = self.pathways
        if self.study.outcome is None:
            return [
                "With no outcome there is nothing to test: predictions holds those of "
                f"{counted(len(table), 'pathway')}.",
                *self.notes,
            ]
        first, words = table.iloc[0], METRIC_WORDS[table["metric"].iloc[0]]
        sentences = [
            *fdr_verdict(table, self.study),
            f"The run's first pathway, {first['pathway']}, reaches {words} {first['value']:.2f} in the new cohort (95% "
            f"interval {first['low']:.2f} to {first['high']:.2f}), where chance is "
            f"{0 if words == 'correlation' else 0.5}.",
        ]
        if len(self.random_sets):
            best = int((table["random_as_good"] == 0).sum())
            sentences.append(
                f"Random sets of the same sizes reach a median of {self.random_sets['value'].median():.2f}, and "
                f"{best:,} of the {len(table):,} pathways beat all of their own {self.settings.random_sets:,}. A "
                "pathway that random sets match predicts the outcome, but no better than other genes do."
            )
        return [*sentences, *self.notes]


class ValidateAnalysis(Analysis[Validation]):
    result = Validation
    settings: ValidateSettings

    def __init__(
        self, source: Result, expression: Any, outcome: Any, settings: ValidateSettings, reading: StudySettings
    ) -> None:
        self.settings, self.starts_from = settings, (source,)
        names = list(dict.fromkeys(settings.pathways or source.pathways["pathway"].head(settings.top)))
        forests = {name: pathway_forest(source, name) for name in names}
        first, self._ranked = forests[names[0]]
        self._ntree = {name: ForestPlan.of(ranked, first).ntree for name, (_, ranked) in forests.items()}
        first = replace(first, gene_sets={name: first.gene_sets[name] for name in names})
        study, self._found = second_cohort(first, expression, outcome, reading)
        self._counts = {name: int(pd.Index(first.gene_sets[name]).isin(self._found).sum()) for name in names}
        lost = [name for name in names if self._counts[name] < LEAST_FOUND * len(first.gene_sets[name])]
        if len(lost) == len(names):
            raise InputError(
                f"The new cohort lacks over half the genes of every pathway tried; it has {len(self._found):,} of the "
                f"run's {first.expression.shape[1]:,}. If it names its genes another way, map them with --chip."
            )
        self._names = [name for name in names if name not in lost]
        self._random = self._random_sets(first) if study.outcome is not None else {}
        kept = {name: first.gene_sets[name] for name in self._names}
        self._first = replace(
            first, gene_sets=kept | {label: genes for label, (_, genes) in self._random.items()}
        ).sets_only()
        study = study.without_sets(lost, "the new cohort lacks over half of its genes")
        self.study = replace(study, expression=study.expression[self._first.expression.columns], gene_sets=kept)
        self._forests = PathwayForests(self._first, self._ranked.seed, self._ranked.forest, self._ranked.balance)
        self._tasks = [self._forests.transfer(name, self._ntree[name], self.study.matrix) for name in self._names]
        self._tasks += [
            self._forests.transfer(label, min(RANDOM_NTREE, self._ntree[name]), self.study.matrix)
            for label, (name, _) in self._random.items()
        ]

    def _random_sets(self, first: Study) -> dict[str, tuple[str, tuple[str, ...]]]:
        """By a label of its own: each random set's pathway and genes. They are drawn from the run's other genes."""
        random, sets = np.random.default_rng(self.settings.seed), {}
        usable = self._found.difference(constant_genes(first.expression), sort=False)
        for name in self._names:
            pool = usable.difference(first.gene_sets[name], sort=False)
            for number in range(self.settings.random_sets if len(pool) >= 2 * self._counts[name] else 0):
                sets[f"{name}\trandom set {number + 1}"] = (
                    name,
                    tuple(pool[random.choice(len(pool), self._counts[name], replace=False)]),
                )
        return sets

    def estimate(self) -> Estimate:
        plan = f"{len(self._names):,} forests of the run, and {len(self._random):,} small ones on random sets"
        return Estimate(plan, sum(task.cost for task in self._tasks), max(task.memory for task in self._tasks))

    def run(self, runner: Runner) -> Validation:
        study, first, names = self.study, self._first, self._names
        runner.share(self._forests.matrix)
        runner.share(study.matrix)
        answers = dict(
            zip([*names, *self._random], runner.run(self._tasks, "Growing the run's forests again"), strict=True)
        )
        table = pd.DataFrame({"pathway": names, "size": [len(study.gene_sets[name]) for name in names]})
        table = table.assign(genes_found=table["pathway"].map(self._counts), metric=METRICS[first.y.kind])
        ones = np.ones((len(study.expression), 1))
        values = [
            (name, float(discrimination(study.y, answers[label], ones)[0])) for label, (name, _) in self._random.items()
        ]
        random = pd.DataFrame(values, columns=["pathway", "value"]).astype({"pathway": str, "value": float})
        table = table.join(self._scores([answers[name] for name in names]))
        as_good = random["value"] >= random["pathway"].map(table.set_index("pathway")["value"])
        table["random_median"] = table["pathway"].map(random.groupby("pathway")["value"].median()).astype(float)
        table["random_as_good"] = table["pathway"].map(as_good.groupby(random["pathway"]).mean()).astype(float)
        return Validation(
            pathways=table.assign(ntree=table["pathway"].map(self._ntree)),
            predictions=pd.concat([self._predictions(name, answers[name]) for name in names], ignore_index=True),
            genes=self._genes(),
            random_sets=random,
            study=study,
            first=replace(first, gene_sets=study.gene_sets),
            settings=self.settings,
            facts={
                "forest_seed": self._ranked.seed,
                "forest": {
                    name: np.asarray(value).tolist() for name, value in replay_options(first, self._ranked).items()
                },
            },
            notes=tuple(self._notes()),
        )

    def _notes(self) -> Iterator[str]:
        if self._first.design.covariates is not None and self.study.design.covariates is None:
            yield "The run went beyond covariates and this cohort does not, so its figures include what those explain."
        if self.study.outcome is not None and self.settings.random_sets and not self._random:
            yield "The run holds too few other genes to draw random sets from."

    def _scores(self, answers: list[Answer]) -> pd.DataFrame:
        """``value low high pval padj``. The test shuffles the new outcome against the fixed predictions."""
        design, outcome, columns = self.study.design, self.study.outcome, ["value", "low", "high", "pval", "padj"]
        if outcome is None:
            return pd.DataFrame(np.nan, range(len(answers)), columns)
        weights = np.column_stack([np.ones(design.n), design.random_bootstraps(self.settings.seed)])
        draws = [discrimination(outcome, answer, weights) for answer in answers]
        predicted = [predictions_of(answer) for answer in answers]
        if not isinstance(outcome, Measurement):  # ranks make the test that of the AUC, or a log-rank test for trend
            predicted = [pd.DataFrame(one).rank().to_numpy() for one in predicted]
        predictors = np.column_stack([design.adjusted(one).ravel() for one in predicted])
        residuals, random = outcome.residuals()[0], np.random.default_rng(self.settings.seed)
        observed, as_good = residuals.ravel() @ predictors, np.zeros(len(answers))
        for count in np.diff(np.linspace(0, SHUFFLES, 21).astype(int)):
            shuffled = residuals[design.random_shuffles(random, count)].reshape(count, -1) @ predictors
            as_good += (shuffled >= observed - 1e-9 * np.abs(observed)).sum(axis=0)
        pvalues = (as_good + 1) / (SHUFFLES + 1)
        rows = [(one[0], *interval(one[1:])) for one in draws]
        return pd.DataFrame(np.column_stack([rows, pvalues, adjust(pvalues)]), columns=columns)

    def _predictions(self, name: str, answer: Answer) -> pd.DataFrame:
        samples = self.study.expression.index
        outcome = self.study.outcome or self._first.y.take(np.zeros(len(samples), dtype=int))
        table = pd.DataFrame({"pathway": name, "sample": samples, **outcome.prediction_columns(answer)})
        return table.drop(
            columns=[] if self.study.outcome else ["observed", "misclassified", "time", "event"], errors="ignore"
        )

    def _genes(self) -> pd.DataFrame:
        table = self.study.members()
        table["fill"] = table["gene"].map(self.study.expression.iloc[0]).mask(table["found"])
        table["first_effect"] = table["gene"].map(gene_effects(self._first))
        table["effect"] = (
            table["gene"].map(gene_effects(self.study)).where(table["found"]) if self.study.outcome else np.nan
        )
        return table
