"""Apply the forests of a run's leading pathways, unchanged, to a second cohort."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.analyses.base import Analysis, Estimate, Replay, Result, fdr_verdict
from rfbridge.analyses.groups import gene_effects
from rfbridge.analyses.hunt import Hunt
from rfbridge.analyses.inspect import Inspection, engine_notes, grown_with, pathway_forest
from rfbridge.analyses.rank import ForestPlan
from rfbridge.analyses.rank_result import replay_options
from rfbridge.analyses.settings import RankSettings, ValidateSettings
from rfbridge.engine.runner import Runner
from rfbridge.errors import InputError
from rfbridge.forests.backend import Answer
from rfbridge.forests.pathways import PathwayForests, predictions_of
from rfbridge.stats.outcomes import Classes, Measurement
from rfbridge.stats.performance import discrimination, interval
from rfbridge.stats.pvalues import adjust
from rfbridge.study.cohort import second_cohort
from rfbridge.study.model import Study
from rfbridge.study.sets import constant_genes
from rfbridge.study.settings import SizeSettings, StudySettings
from rfbridge.text import counted, quoted

METRICS = {"classes": "auc", "survival": "c_index", "regression": "r"}
METRIC_WORDS = {"auc": "AUC", "c_index": "C-index", "r": "correlation"}
CHANCE = {"auc": 0.5, "c_index": 0.5, "r": 0.0}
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

    @property
    def metric(self) -> str:
        return METRICS[self.first.y.kind]

    def ranked_with(self) -> RankSettings:
        """The settings with which `rank_pathways` grows these forests on the ``first`` cohort."""
        return RankSettings.from_record(self.facts["ranked_with"])

    def replay(self) -> Replay:
        ranked = self.ranked_with()
        chosen = {"outcome": self.first.y.kind, "first_samples": len(self.first.expression), "seed": ranked.seed}
        return ("validate",), chosen, replay_options(self.first, ranked)

    def leading(self, rows: int = 10) -> pd.DataFrame:
        columns = ["pathway", "size", "genes_found", "metric", "value", "low", "high", "padj", "random_median"]
        return self.pathways[columns if self.study.outcome else columns[:3]].dropna(axis=1, how="all").head(rows)

    def findings(self) -> list[str]:
        table = self.pathways
        if self.study.outcome is None:
            return [
                "With no outcome there is nothing to test. The predictions table holds what the forests of "
                f"{counted(len(table), 'pathway')} say of {counted(len(self.study.expression), 'new sample')}.",
                *self.notes,
            ]
        first, words = table.iloc[0], METRIC_WORDS[self.metric]
        sentences = [
            *fdr_verdict(table, self.study),
            f"The first pathway tried, {first['pathway']}, has {words} {first['value']:.2f} in the new cohort (95% "
            f"interval {first['low']:.2f} to {first['high']:.2f}), where chance is {CHANCE[self.metric]:g}.",
        ]
        if len(self.random_sets):
            shares = table["random_as_good"].dropna()
            sentences.append(
                f"Random sets of the same sizes reach a median of {self.random_sets['value'].median():.2f}, and "
                f"{(shares == 0).sum():,} of {counted(len(shares), 'pathway')} beat all {self.settings.random_sets:,} "
                "of their own. A pathway that random sets match does no better than other genes."
            )
        return [*sentences, *self.notes]


def forest_of(source: Result, pathway: str) -> tuple[Study, RankSettings]:
    """As `pathway_forest`, and also for the results that grew such a forest again."""
    if not isinstance(source, Inspection | Validation):
        return pathway_forest(source, pathway)
    source.require_pathway(pathway)
    if isinstance(source, Inspection):
        return source.study, grown_with(source.settings, source, pathway)
    return source.first, grown_with(source.ranked_with(), source, pathway)


def shuffle_test(study: Study, predicted: list[np.ndarray], seed: int) -> np.ndarray:
    """One-sided p-values of fixed predictions, in the columns of `Outcome.residuals`, against shuffled outcomes."""
    design, outcome = study.design, study.y
    if not isinstance(outcome, Measurement):  # ranks make the test that of the AUC, or a log-rank test for trend
        predicted = [pd.DataFrame(one).rank().to_numpy() for one in predicted]
    predictors = np.column_stack([design.adjusted(one).ravel() for one in predicted])
    residuals, random = outcome.residuals()[0], np.random.default_rng(seed)
    observed, as_good = residuals.ravel() @ predictors, np.zeros(len(predicted))
    for count in np.diff(np.linspace(0, SHUFFLES, 21).astype(int)):
        shuffled = residuals[design.random_shuffles(random, count)].reshape(count, -1) @ predictors
        as_good += (shuffled >= observed - 1e-9 * np.abs(observed)).sum(axis=0)
    return (as_good + 1) / (SHUFFLES + 1)


class ValidateAnalysis(Analysis[Validation]):
    result = Validation
    settings: ValidateSettings

    def __init__(
        self, source: Result, expression: Any, outcome: Any, settings: ValidateSettings, reading: StudySettings
    ) -> None:
        self.settings, self.starts_from = settings, (source,)
        if reading.pick("min_size", "max_size") != SizeSettings().record():
            raise InputError("The run has already chosen its sets, so --min-size and --max-size do not apply here.")
        names = list(dict.fromkeys(settings.pathways or source.pathways["pathway"].head(settings.top)))
        forests = {name: forest_of(source, name) for name in names}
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
        self.facts = {"genes_read": len(self._found)}
        self._lost, self._names = lost, [name for name in names if name not in lost]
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
        as_good = random["value"] >= random["pathway"].map(table.set_index("pathway")["value"]).astype(float)
        table["random_median"] = table["pathway"].map(random.groupby("pathway")["value"].median()).astype(float)
        table["random_as_good"] = table["pathway"].map(as_good.groupby(random["pathway"]).mean()).astype(float)
        return Validation(
            pathways=table.assign(ntree=table["pathway"].map(self._ntree)),
            predictions=pd.concat([self._predictions(name, answers[name]) for name in names], ignore_index=True),
            genes=self._genes(),
            random_sets=random,
            study=study.sets_only(),
            first=replace(first, gene_sets=study.gene_sets).sets_only(),
            settings=self.settings,
            facts={"ranked_with": self._ranked.record()},
            notes=(*self._notes(), *engine_notes(self.starts_from[0], runner)),
        )

    def _notes(self) -> Iterator[str]:
        if self._lost:
            yield f"Skipped {counted(len(self._lost), 'pathway')} with most genes absent: {quoted(self._lost)}."
        if isinstance(self.starts_from[0], Hunt):
            yield "A hunt has no forest for each pathway, so each got the one that a ranking would grow on its cohort."
        if self._first.design.subjects is not None:
            yield (
                "The run's forests held out whole subjects to score themselves. Here each is grown with the same "
                "settings on all the samples of the first cohort."
            )
        outcome = self.study.outcome
        if outcome is None:
            return
        if self._first.design.covariates is not None and self.study.design.covariates is None:
            yield "The run went beyond covariates and this cohort does not, so its figures include what those explain."
        if isinstance(outcome, Classes) and not outcome.counts.all():
            absent = quoted(level for level, count in zip(outcome.levels, outcome.counts, strict=True) if not count)
            yield f"The new cohort has no sample of {absent}, so the AUC is the mean over the other classes."
        alone = len(self._names) - len({name for name, _ in self._random.values()})
        if self.settings.random_sets and alone:
            yield f"The run holds too few other genes to draw random sets for {counted(alone, 'pathway')}."

    def _scores(self, answers: list[Answer]) -> pd.DataFrame:
        """``value low high pval padj``."""
        design, outcome, columns = self.study.design, self.study.outcome, ["value", "low", "high", "pval", "padj"]
        if outcome is None:
            return pd.DataFrame(np.nan, range(len(answers)), columns)
        weights = np.column_stack([np.ones(design.n), design.random_bootstraps(self.settings.seed)])
        draws = [discrimination(outcome, answer, weights) for answer in answers]
        pvalues = shuffle_test(self.study, [predictions_of(answer) for answer in answers], self.settings.seed)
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
        outcome = self.study.outcome
        if outcome is None or (isinstance(outcome, Classes) and not outcome.counts[1]):  # effects are of that class
            return table.assign(effect=np.nan)
        return table.assign(effect=table["gene"].map(gene_effects(self.study)).where(table["found"]))
