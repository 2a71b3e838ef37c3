"""The figures and methods of the page that compares classifiers."""

from __future__ import annotations

from functools import partial

from rfbridge import plots
from rfbridge.analyses.compare import Comparison
from rfbridge.options import listed
from rfbridge.plots.pathways import ERROR_NAMES
from rfbridge.plots.style import rows_size
from rfbridge.report import methods
from rfbridge.report.parts import Chart, Content, Table, columns_of
from rfbridge.text import counted

_MEANINGS = {
    "cv_error": "The share of samples misclassified when their fold was left out of training.",
    "error_632plus": "The .632+ bootstrap estimate of the error.",
    "cv_sd": "The standard deviation of cv_error between repeats, which differ in their folds.",
    "reason": "Why the classifier could not be fitted.",
    "warning": "What R said of a fit that it did make.",
    "mean_place": "The classifier's place among the others by cv_error, averaged over pathways; 1 is best.",
    "n_pathways": "The pathways behind these means: those that all the classifiers could fit.",
}
# What each classifier is, and its R package.
_CLASSIFIERS = {
    "forest": ("a random forest of {ntree:,} trees", "randomForest"),
    "lda": ("linear discriminant analysis", "MASS"),
    "nnet": ("a neural network with three hidden units", "nnet"),
    "bagging": ("25 bagged trees", "ipred"),
    "svm": ("a radial support vector machine", "e1071"),
    "knn1": ("the nearest neighbour", "ipred"),
    "knn3": ("the three nearest neighbours", "ipred"),
    "naive_bayes": ("naive Bayes", "e1071"),
}


def content(result: Comparison) -> Content:
    size, caption = rows_size(len(result.classifiers)), "Lower is better. Every classifier had the same samples."
    charts = [
        Chart(title, caption, partial(plots.classifiers, result, error=error), size)
        for error, title in ERROR_NAMES.items()
        if result.pathways[error].notna().any()
    ]
    names = "; ".join(f"{name} is {_CLASSIFIERS[name][0]}" for name in result.settings.classifiers)
    caption = f"Means over pathways, best first. Here {names.format(ntree=result.settings.ntree)}."
    means = Table("The classifiers", caption, columns_of(result.classifiers, _MEANINGS), browsable=True)
    return Content(
        title="Classifiers compared",
        overview=[means, *charts],
        methods=_methods(result),
        references=[methods.PANG, methods.R_CORE],
        meanings=_MEANINGS,
        reading=[
            "Each classifier was asked to predict the class from one pathway's genes.",
            "There is no p-value to quote. Quote a cross-validated error together with the error at chance.",
        ],
    )


def _methods(result: Comparison) -> list[str]:
    chosen = result.settings
    fitted = (_CLASSIFIERS[name] for name in chosen.classifiers)
    names = ", ".join(
        f"{what.format(ntree=chosen.ntree)} ({methods.versioned(result, package)})" for what, package in fitted
    )
    bootstrap = f", and by the .632+ bootstrap with {chosen.bootstraps:,} samples" if chosen.bootstraps else ""
    sentences = [
        f"Following Pang et al. (2006), each set's genes were given to {names}, in {methods.versioned(result, 'R')} "
        f"(R Core Team) from seed {chosen.seed}.",
        f"Errors were estimated by {counted(chosen.repeats, 'round')} of stratified {chosen.folds}-fold "
        f"cross-validation{bootstrap}, with the same training sets for every classifier.",
    ]
    if "svm" in chosen.classifiers:
        costs = ", ".join(f"{cost:g}" for cost in listed(chosen.svm_cost))
        tuned = "chosen by 5-fold cross-validation inside each training set from " * (len(listed(chosen.svm_cost)) > 1)
        sentences.append(f"The support vector machine's cost was {tuned}{costs}.")
    return sentences + ["Genes were standardised within each training set."] * chosen.standardise
