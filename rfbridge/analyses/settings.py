"""The options of each analysis. A default of None depends on the data, and a result's settings have it filled in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from rfbridge.errors import InputError
from rfbridge.forests.settings import RandomForestSettings, RfsrcSettings
from rfbridge.options import MOST_TREES, Option, Seed, Settings, choice, each, one_of, positive_number, truth, whole
from rfbridge.study.settings import SizeSettings

DEFAULT_TOP = 20
NULL_DRAWS = 32_000
CLASSIFIERS = ("forest", "lda", "nnet", "bagging", "svm", "knn1", "knn3", "naive_bayes")
SVM_COSTS = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0)
Metric = Literal["oob_error", "balanced_error", "brier", "var_explained", "mse"]
MethodName = Literal["t-test", "fisher", "random-set", "gsea", "maxmean"]
_names = each(lambda _, name: str(name))
_trees, _shuffles = whole(1, MOST_TREES), whole(0, 10_000_000)


@dataclass(frozen=True, kw_only=True)
class _Importance(Settings):
    importance_ntree: Annotated[
        int | None, Option("trees in the second fit, which gives gene importance; by default at most 5,000", _trees)
    ] = None


@dataclass(frozen=True, kw_only=True)
class RankSettings(RandomForestSettings, RfsrcSettings, _Importance):
    seed: Seed = 1
    ntree: Annotated[
        int | None,
        Option(
            "trees for every set; by default 1,000 for survival, and otherwise small forests for all sets and 50,000 "
            "trees for those that could reach the top",
            _trees,
        ),
    ] = None
    top: Annotated[int, Option("leading pathways that get importance, predictions and outlier scores", whole(0))] = (
        DEFAULT_TOP
    )
    rank_by: Annotated[
        Metric | None,
        Option("the column that orders the rows and that permutations test", choice(*get_args(Metric)), "COLUMN"),
    ] = None
    balance: Annotated[bool, Option("draw as many samples from each class as the smallest has", truth)] = False
    test: Annotated[
        Literal["fast", "none"] | None,
        Option(
            "test every set against one pooled null; by default fast, unless top is 0",
            choice("fast", "none"),
            "fast|none",
        ),
    ] = None
    permutations: Annotated[
        int, Option("instead, test each set exactly against up to this many shuffled outcomes", _shuffles)
    ] = 0
    permutation_ntree: Annotated[
        int | None, Option("trees in each forest of that test; by default at most 500", _trees)
    ] = None
    leading_permutations: Annotated[
        int, Option("carry on to this many shuffles for the sets that at most four matched", _shuffles)
    ] = 0
    remove_outliers: Annotated[bool, Option("drop outliers that recur in the top pathways, and rank again", truth)] = (
        False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.leading_permutations and not 0 < self.permutations < self.leading_permutations:
            raise InputError(
                "--leading-permutations carries a test further: give --permutations too, and a smaller number."
            )
        if self.remove_outliers and self.permutations:
            raise InputError(
                "Outliers cannot be removed in a run with permutations: the removal looks at the outcome and lowers "
                "the errors, so the p-values would be too small. Test first, and remove outliers in a second run."
            )
        if self.remove_outliers and self.top < 2:
            raise InputError("Outliers are those that recur in the top pathways, so --top must be at least 2.")


@dataclass(frozen=True, kw_only=True)
class _SpecificTest(Settings):
    null_draws: Annotated[int, Option("the most shuffles for the test against other genes", whole(100, 10_000_000))] = (
        8000
    )


@dataclass(frozen=True, kw_only=True)
class FindSettings(_SpecificTest):
    seed: Seed = 1
    top: Annotated[int, Option("leading pathways that get importance, predictions and outlier scores", whole(0))] = (
        DEFAULT_TOP
    )
    ntree: Annotated[int, Option("trees for each leading pathway; no other forest has more", whole(10, MOST_TREES))] = (
        1000
    )


@dataclass(frozen=True, kw_only=True)
class FoundSettings(RankSettings, _SpecificTest):
    """What `find` keeps: its own settings, as those of the ranking that has the same forests."""


@dataclass(frozen=True, kw_only=True)
class InspectSettings(_Importance):
    partial: Annotated[int, Option("how many of the most important genes get partial dependence", whole(0))] = 6


@dataclass(frozen=True, kw_only=True)
class InspectedSettings(RankSettings, InspectSettings):
    """What an inspection keeps: its own settings, and those of the forest that it opened."""


@dataclass(frozen=True, kw_only=True)
class _Calibration(Settings):
    null_draws: Annotated[
        int | None,
        Option(
            f"the most shuffles for the fast test; by default {NULL_DRAWS:,}, or as in the hunt rescored",
            whole(100, 10_000_000),
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class HuntSettings(RfsrcSettings, _Calibration):
    seed: Seed = 1
    ntree: Annotated[int, Option("trees in each forest", _trees)] = 1000
    replicates: Annotated[
        int | None,
        Option("forests to grow; by default 200, or enough to draw each gene ten times", whole(1, 1_000_000)),
    ] = None
    genes_per_forest: Annotated[
        int | None, Option("genes drawn for each forest; by default a fifth, and at most 1,000", whole(2))
    ] = None
    background: Annotated[
        Literal["all", "sets"],
        Option("draw from all genes, or only from those in the sets", choice("all", "sets"), "all|sets"),
    ] = "all"
    permutations: Annotated[
        int,
        Option(
            "take the p-values from this many real hunts on shuffled outcomes: slow, and a check on the fast test",
            _shuffles,
        ),
    ] = 0


@dataclass(frozen=True, kw_only=True)
class RescoreSettings(SizeSettings, _Calibration):
    uses_r = False


@dataclass(frozen=True, kw_only=True)
class ValidateSettings(Settings):
    seed: Seed = 1
    top: Annotated[int, Option("how many of the run's leading pathways to try", whole(1))] = DEFAULT_TOP
    pathways: Annotated[Iterable[str] | None, Option("try these pathways instead", _names, "NAME", "several")] = None
    random_sets: Annotated[int, Option("random sets of the same size to try beside each pathway", whole(0, 10_000))] = (
        20
    )


@dataclass(frozen=True, kw_only=True)
class CompareSettings(Settings):
    seed: Seed = 1
    pathways: Annotated[
        Iterable[str] | None,
        Option("the sets to fit; by default all", _names, "NAME", "several"),
    ] = None
    from_run: Annotated[Any, Option("fit the leading pathways of this result or run folder", metavar="RUN_DIR")] = None
    top: Annotated[int | None, Option("how many of that run's pathways; by default 10", whole(1))] = None
    classifiers: Annotated[
        Sequence[str], Option("the classifiers to fit", each(choice(*CLASSIFIERS)), "NAME", "several")
    ] = CLASSIFIERS
    folds: Annotated[int, Option("folds of cross-validation, stratified by class", whole(2))] = 5
    repeats: Annotated[int, Option("cross-validate this many times, and add cv_sd", whole(1, 10_000))] = 1
    bootstraps: Annotated[int, Option("bootstrap samples for the .632+ error; 0 for none", whole(0, 10_000))] = 25
    ntree: Annotated[int, Option("trees in the forest", _trees)] = 500
    svm_cost: Annotated[
        float | Sequence[float],
        Option(
            "the costs among which the SVM is tuned inside each training set", each(positive_number), "X", "several"
        ),
    ] = SVM_COSTS
    standardise: Annotated[bool, Option("scale each gene by its mean and SD in the training set", truth)] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for flag, values in (
            ("--pathways", self.pathways),
            ("--classifiers", self.classifiers),
            ("--svm-cost", self.svm_cost),
        ):
            if values == []:
                raise InputError(f"{flag} is empty. Give at least one, or leave it out.")
        if self.from_run is not None and self.pathways is not None:
            raise InputError("Choose the pathways by name or from a run, not both.")
        if self.from_run is None and self.top is not None:
            raise InputError("--top takes the leading pathways of a finished run: name that run with --from-run.")


@dataclass(frozen=True, kw_only=True)
class EnrichSettings(Settings):
    method: Annotated[
        MethodName | None,
        Option(
            "the test, which must be given: t-test, fisher, random-set, gsea or maxmean",
            choice(*get_args(MethodName)),
            "NAME",
        ),
    ] = None
    seed: Seed = 1
    permutations: Annotated[
        int | None,
        Option("shuffles of the outcome; by default 1,000", whole(0, 1_000_000)),
    ] = None
    alpha: Annotated[float, Option("the p-value below which a gene counts as significant", positive_number, "X")] = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("--method", self.method, get_args(MethodName))
        if self.alpha >= 1:
            raise InputError(
                f"--alpha is the p-value below which a gene counts, and must be below 1, not {self.alpha!r}."
            )

    @property
    def uses_r(self) -> bool:
        return self.method == "maxmean"
