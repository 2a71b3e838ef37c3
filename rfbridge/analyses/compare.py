"""Set the forest beside other classifiers on each pathway, with the same folds for all (Pang et al. 2006)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.analyses.base import Analysis, Estimate, Replay, Result, covariate_findings
from rfbridge.analyses.settings import CLASSIFIERS, CompareSettings
from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import SharedMatrix, Task
from rfbridge.errors import InputError
from rfbridge.forests.pathways import covariate_score
from rfbridge.options import listed, suggestion, whole_number
from rfbridge.stats.outcomes import Classes
from rfbridge.stats.scores import cv_errors, error_632plus
from rfbridge.study.model import Study
from rfbridge.study.sets import Sets


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Result):
    """The errors of several classifiers on each pathway's genes, all trained and tested on the same samples.

    Attributes
    ----------
    pathways
        One row per pathway and classifier, lowest ``cv_error`` first. Where a classifier could not be fitted its error
        is empty, and ``reason`` says why; ``warning`` holds what R said of a fit that it did make.
    classifiers
        Each classifier's mean errors and mean place, best first, over the pathways that all of them could fit.
    folds
        The fold, from 1, in which each sample was tested in each repeat.
    """

    kind, noun = "compare", "a comparison of classifiers"
    settings: CompareSettings
    classifiers: pd.DataFrame
    folds: pd.DataFrame

    @property
    def chance(self) -> float:
        """The error of always naming the largest class."""
        return self.study.y.chance("oob_error")

    def replay(self) -> Replay:
        return (
            ("compare",),
            self.settings.pick("seed", "folds", "repeats", "bootstraps", "ntree", "svm_cost", "standardise"),
            {},
        )

    def leading(self, rows: int = 10) -> pd.DataFrame:
        return self.pathways.filter(["pathway", "classifier", "cv_error", "cv_sd", "error_632plus"]).head(rows)

    def findings(self) -> list[str]:
        return [*self._verdict(), *covariate_findings(self), *self._problems(), *self.notes]

    def _verdict(self) -> list[str]:
        summary = self.classifiers.dropna(subset="cv_error")
        if summary.empty:
            return ["No pathway could be fitted by all the classifiers, so they are not put in order."]
        order = ", ".join(f"{row.classifier} {row.cv_error:.3f}" for row in summary.itertuples())
        count = summary["n_pathways"].iloc[0]
        return [
            f"Mean cross-validated error on {count:,} pathway{'s' * int(count != 1)}: {order}. Ignoring the genes "
            f"gives {self.chance:.3f}.",
            f"No test was run. The lowest of many errors looks good by luck alone, and with {len(self.folds):,} "
            f"samples one of them moves an error by {1 / len(self.folds):.2g}.",
        ]

    def _problems(self) -> list[str]:
        sentences = []
        for column, verb in (("reason", "has no error for"), ("warning", "warned on")):
            for name, texts in self.pathways[self.pathways[column] != ""].groupby("classifier")[column]:
                sentences.append(f"{name} {verb} {len(texts):,} of the pathways, for example: {texts.iloc[0]}.")
        return sentences


def classifier_table(pathways: pd.DataFrame) -> pd.DataFrame:
    """A classifier that fitted nothing is left empty, so that it does not keep the others from being compared."""
    errors = pathways.pivot(index="pathway", columns="classifier", values="cv_error")
    shared = errors.dropna(axis=1, how="all").dropna()
    means = pathways[pathways["pathway"].isin(shared.index)].groupby("classifier")
    table = means[list(pathways.filter(["cv_error", "error_632plus", "cv_sd"]))].mean().reindex(errors.columns)
    table["mean_place"] = shared.round(12).rank(axis=1).mean()
    table["n_pathways"] = table["cv_error"].notna() * len(shared)
    return table.reset_index().sort_values(["cv_error", "classifier"], ignore_index=True)


# Roughly, the seconds of one fit: at least, and for each value of the table. The forest's are for 500 trees.
_FIT_SECONDS = {
    "forest": (0.008, 1e-5),
    "lda": (0.002, 5e-7),
    "nnet": (0.004, 6e-6),
    "bagging": (0.04, 3e-5),
    "svm": (0.002, 1e-6),
    "knn1": (0.002, 1e-6),
    "knn3": (0.002, 1e-6),
    "naive_bayes": (0.002, 6e-6),
}


class CompareAnalysis(Analysis[Comparison]):
    result = Comparison
    settings: CompareSettings

    def __init__(self, study: Study, settings: CompareSettings) -> None:
        if not isinstance(outcome := study.y, Classes):
            raise InputError(f"Classifiers need classes, and the outcome is {outcome.describe()}. Use `rank`.")
        whole_number("--folds", settings.folds, 2, len(study.design.first_samples))
        self.starts_from = () if settings.from_run is None else (settings.from_run,)
        self._classes, self._costs = outcome, sorted(set(listed(settings.svm_cost)))
        self.study = replace(study, gene_sets=_chosen_sets(study, settings)).sets_only()
        self.facts = {"genes_read": study.expression.shape[1], "chosen_by_run": settings.from_run is not None}
        self.settings = replace(
            settings,
            pathways=None if self.study.gene_sets == study.gene_sets else list(self.study.gene_sets),
            from_run=None,
            top=None,
            classifiers=[name for name in CLASSIFIERS if name in settings.classifiers],
            svm_cost=self._costs,
        )

    def _fit_needs(self, classifier: str, n_genes: int) -> tuple[float, float]:
        """Roughly, the seconds and bytes of one fit."""
        chosen, n = self.settings, len(self.study.expression)
        least, each = _FIT_SECONDS[classifier]
        times = {"forest": chosen.ntree / 500, "svm": len(self._costs) * (1 + n / 200)}.get(classifier, 1)
        trees = 130.0 * n * chosen.ntree * (classifier == "forest")
        return times * (least + each * n * n_genes), 200.0 * n * n_genes + trees

    def estimate(self) -> Estimate:
        chosen = self.settings
        fits = chosen.folds * chosen.repeats + chosen.bootstraps + bool(chosen.bootstraps)
        sizes = [len(genes) for genes in self.study.gene_sets.values()]
        needs = np.array([self._fit_needs(name, size) for name in chosen.classifiers for size in sizes])
        plan = f"{fits:,} fits of {len(chosen.classifiers)} classifiers to each of {len(sizes):,} pathways"
        return Estimate(plan, fits * needs[:, 0].sum(), needs[:, 1].max() + 40.0 * fits * len(self.study.expression))

    def run(self, runner: Runner) -> Comparison:
        chosen, study, codes = self.settings, self.study, self._classes.codes
        dealt = study.design.folds(chosen.seed, codes, chosen.folds, chosen.repeats)
        # A table of splits is samples by training sets, and says how often each sample is in each.
        training = (dealt[:, :, None] != np.arange(chosen.folds)).reshape(len(dealt), -1)
        plans = [(SharedMatrix(training.astype(float)), chosen.folds)]
        if chosen.bootstraps:
            drawn, whole = study.design.bootstraps(chosen.seed, chosen.bootstraps), np.ones(len(codes))
            plans.append((SharedMatrix(np.column_stack([drawn, whole])), 0))  # the last gives the apparent error
        matrix, columns = study.matrix, study.set_columns()
        for shared in (matrix, *(splits for splits, _ in plans)):
            runner.share(shared)
        options = {"ntree": chosen.ntree, "standardise": chosen.standardise, "svm_cost": np.array(self._costs)}
        common = {"outcome": self._classes.for_r(), "seed": chosen.seed, "options": options}

        def task(pathway: str, classifier: str, splits: SharedMatrix, folds: int) -> Task:
            seconds, memory = self._fit_needs(classifier, len(columns[pathway]))
            return Task(
                "try_classifier",
                common
                | {"classifier": classifier, "x": matrix.slice(columns=columns[pathway]), "splits": splits.slice()},
                f"{classifier} on pathway {pathway!r}",
                cost=seconds * splits.values.shape[1],
                memory=memory,
                reduce=_errors,
                context={"codes": codes, "folds": folds},
            )

        pairs = [(pathway, classifier) for pathway in columns for classifier in chosen.classifiers]
        answers = iter(runner.run([task(*pair, *plan) for pair in pairs for plan in plans], "Fitting the classifiers"))
        table = pd.DataFrame([_row(*pair, len(columns[pair[0]]), [next(answers) for _ in plans]) for pair in pairs])
        table = table.sort_values(["cv_error", "error_632plus", "pathway", "classifier"], ignore_index=True)
        table = table.drop(columns=["cv_sd"] * (chosen.repeats == 1))
        folds = pd.DataFrame(dealt + 1).rename(columns=lambda repeat: f"repeat_{repeat + 1}")
        folds.insert(0, "sample", list(study.expression.index))
        optimism = (
            "Another run chose these pathways. If it saw these samples, every error here is optimistic, and most of "
            "all that of the method which chose."
        )
        return Comparison(
            pathways=table,
            classifiers=classifier_table(table),
            folds=folds,
            study=study,
            settings=chosen,
            facts=covariate_score(study, chosen.seed, runner),
            notes=(optimism,) if self.facts["chosen_by_run"] else (),
        )


def _chosen_sets(study: Study, settings: CompareSettings) -> Sets:
    names = list(settings.pathways or study.gene_sets)
    if settings.from_run is not None:
        names = list(settings.from_run.pathways["pathway"].drop_duplicates().head(settings.top or 10))
    for name in names:
        if name not in study.gene_sets:
            raise InputError(f"No gene set that can be analysed is named {name!r}.{suggestion(name, study.gene_sets)}")
    return {name: study.gene_sets[name] for name in names}


def _errors(answer: dict[str, Any], codes: np.ndarray, folds: int) -> dict[str, Any]:
    """The error of each repeat, or with no ``folds`` that of the bootstrap; and what R had to say."""
    said = {"reason": answer["error"] or [], "warning": answer["warnings"]}
    if answer["error"]:
        return said | {"errors": np.array([np.nan])}
    if folds:
        return said | {"errors": cv_errors(answer["value"], codes, folds)}
    error = error_632plus(answer["value"], codes)
    return said | {"errors": np.array([error]), "reason": ["no bootstrap left a sample out"] * math.isnan(error)}


def _row(pathway: str, classifier: str, size: int, answers: list[dict[str, Any]]) -> dict[str, Any]:
    def said(key: str) -> str:
        texts = dict.fromkeys(" ".join(text.split()).rstrip(".") for answer in answers for text in answer[key])
        return "; ".join(list(texts)[:2])

    errors = answers[0]["errors"]
    return {
        "pathway": pathway,
        "classifier": classifier,
        "cv_error": errors.mean(),
        "error_632plus": answers[1]["errors"][0] if len(answers) > 1 else np.nan,
        "cv_sd": errors.std(ddof=1) if len(errors) > 1 else np.nan,
        "size": size,
        "reason": said("reason"),
        "warning": said("warning"),
    }
