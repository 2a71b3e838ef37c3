"""The public functions. Their keywords are the fields of the settings classes."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar, cast, get_type_hints

import pandas as pd

from rfbridge.analyses import ANALYSES
from rfbridge.analyses.base import Result
from rfbridge.analyses.compare import Comparison
from rfbridge.analyses.enrich import Enrichment
from rfbridge.analyses.find import Findings
from rfbridge.analyses.hunt import Hunt
from rfbridge.analyses.inspect import Inspection
from rfbridge.analyses.rank_result import Ranking
from rfbridge.analyses.settings import (
    CompareSettings,
    EnrichSettings,
    FindSettings,
    HuntSettings,
    InspectSettings,
    RankSettings,
    RescoreSettings,
    ValidateSettings,
)
from rfbridge.analyses.validate import Validation, forest_of
from rfbridge.analyses.views import ranks_table
from rfbridge.errors import InputError
from rfbridge.options import Settings, listed, one_of, options_of, split_options
from rfbridge.runs.execution import RunPlan, opened, plan_run, prepare, run_analysis
from rfbridge.runs.folder import save_result as save_result
from rfbridge.runs.settings import RunSettings
from rfbridge.study.build import assemble_study
from rfbridge.study.model import Study
from rfbridge.study.settings import StudySettings
from rfbridge.text import distinct

P = ParamSpec("P")
T = TypeVar("T")
Run = Result | str | os.PathLike[str]


def _keywords_of(arguments: Callable[P, Any]) -> Callable[[Callable[..., T]], Callable[P, T]]:
    """Give a function the signature of a dataclass, for editors and for ``help``, and describe its keywords."""

    def described(function: Any) -> Any:
        returned = inspect.signature(function).return_annotation
        hints = get_type_hints(arguments)
        parameters = [
            one.replace(annotation=hints[one.name]) for one in inspect.signature(arguments).parameters.values()
        ]
        function.__signature__ = inspect.Signature(parameters, return_annotation=returned)
        options = options_of(cast("type[Settings]", arguments))
        lines = "".join(f"{name}\n    {one.help[0].upper()}{one.help[1:]}.\n" for name, one in options.items())
        function.__doc__ = f"{inspect.getdoc(function)}\n\nOther Parameters\n----------------\n{lines}"
        return function

    return described


@dataclass(frozen=True)
class _Inputs:
    expression: Any
    outcome: Any = None
    gene_sets: Any = None


@dataclass(frozen=True)
class _Study(StudySettings, _Inputs): ...


@dataclass(frozen=True)
class _Find(RunSettings, _Study, FindSettings): ...


@dataclass(frozen=True, kw_only=True)
class _Rank(RunSettings, _Study, RankSettings): ...


@dataclass(frozen=True)
class _Hunt(RunSettings, _Study, HuntSettings): ...


@dataclass(frozen=True)
class _Compare(RunSettings, _Study, CompareSettings): ...


@dataclass(frozen=True)
class _Enrich(RunSettings, _Study, EnrichSettings): ...


@dataclass(frozen=True)
class _Inspect(RunSettings, InspectSettings):
    run: Run
    pathway: str


@dataclass(frozen=True)
class _Rescore(RunSettings, RescoreSettings):
    run: Run
    gene_sets: Any


@dataclass(frozen=True)
class _Validate(RunSettings, StudySettings, ValidateSettings):
    run: Run
    expression: Any
    outcome: Any = None


@_keywords_of(_Study)
def build_study(expression: Any, outcome: Any = None, gene_sets: Any = None, **options: Any) -> Study:
    """Read, align and check the inputs of an analysis. They are never changed.

    Parameters
    ----------
    expression
        A samples-by-genes DataFrame, an AnnData object, or the path of an expression file.
    outcome
        A Series, joined by name; an array in the samples' order; the path of a CLS file; the name of a column of
        ``samples`` or of the expression's own annotations; a `Survival`; or None.
    gene_sets
        A mapping from each set's name to its genes, a path, the name of a collection of MSigDB such as ``"hallmark"``
        or ``"reactome@2023.1"``, or several of those.

    Examples
    --------
    >>> table = pd.DataFrame({"A": [1, 2, 7, 8], "B": [3, 4, 3, 5]}, index=["s1", "s2", "s3", "s4"])
    >>> build_study(table, ["ctl", "ctl", "case", "case"], {"S": ["B", "A", "absent"]}).gene_sets
    {'S': ('B', 'A')}
    """
    return assemble_study(expression, outcome, gene_sets, StudySettings(**split_options(options, StudySettings)[0]))


@_keywords_of(_Find)
def find_pathways(expression: Any, outcome: Any = None, gene_sets: Any = None, **options: Any) -> Findings:
    """Find the pathways that matter: those that predict the outcome, and whose genes matter more than other genes.

    ``pval`` tests the first and ``specific_pval`` the second. The inputs are as for `rank_pathways`.

    Examples
    --------
    >>> import rfbridge as rb
    >>> data = rb.simulate_planted()
    >>> found = rb.find_pathways(data.expression, data.classes, data.gene_sets, ntree=50, top=2)
    >>> sorted(found.pathways["pathway"].head(2))
    ['PLANTED_1', 'PLANTED_2']
    """
    return run_analysis("find", (expression, outcome, gene_sets), options)


@_keywords_of(_Rank)
def rank_pathways(expression: Any, outcome: Any = None, gene_sets: Any = None, **options: Any) -> Ranking:
    """Rank pathways by how well one forest on each one's genes predicts the outcome (Pang et al. 2006).

    The null hypothesis of ``pval`` is that the set's genes are unrelated to the outcome.

    Parameters
    ----------
    expression, outcome, gene_sets
        As for `build_study`; or a `Study`, which stands for all three.

    Examples
    --------
    >>> import rfbridge as rb
    >>> data = rb.simulate_planted()
    >>> ranking = rb.rank_pathways(data.expression, data.classes, data.gene_sets, ntree=200, top=2)
    >>> sorted(ranking.pathways["pathway"].head(2))
    ['PLANTED_1', 'PLANTED_2']
    """
    return run_analysis("rank", (expression, outcome, gene_sets), options)


@_keywords_of(_Hunt)
def hunt_pathways(expression: Any, outcome: Any = None, gene_sets: Any = None, **options: Any) -> Hunt:
    """Find the pathways whose genes split trees nearest the root, in forests on all genes (Chen and Ishwaran 2013).

    The null hypothesis of ``pval`` is that a set's genes matter no more than other genes. The test is an
    approximation, checked by simulation. The inputs are as for `rank_pathways`.

    Examples
    --------
    >>> import rfbridge as rb
    >>> data = rb.simulate_planted()
    >>> hunt = rb.hunt_pathways(data.expression, data.survival, data.gene_sets, ntree=50, replicates=40)
    >>> sorted(hunt.pathways["pathway"].head(2))
    ['PLANTED_1', 'PLANTED_2']
    """
    return run_analysis("hunt", (expression, outcome, gene_sets), options)


@_keywords_of(_Inspect)
def inspect_pathway(run: Run, pathway: str, **options: Any) -> Inspection:
    """Look inside one pathway of a result or a run folder: its genes, samples, proximity and partial dependence.

    A ranking's forest is grown again as it was. A hunt's pathway gets the forest that `rank_pathways` would give it.
    """
    return run_analysis("inspect", (run, pathway), options)


@_keywords_of(_Rescore)
def rescore_hunt(run: Run, gene_sets: Any, **options: Any) -> Hunt:
    """Score a hunt, or its run folder, against other gene sets. No forest is grown and R is not needed."""
    return run_analysis("rescore", (run, gene_sets), options)


@_keywords_of(_Compare)
def compare_classifiers(expression: Any, outcome: Any = None, gene_sets: Any = None, **options: Any) -> Comparison:
    """Estimate the error of the forest and of seven other classifiers on each pathway's genes (Pang et al. 2006).

    The inputs are as for `rank_pathways`. Every classifier gets the same training sets, and starts from the seed.

    Examples
    --------
    >>> import rfbridge as rb
    >>> data = rb.simulate_planted()
    >>> found = rb.compare_classifiers(data.expression, data.classes, data.gene_sets, classifiers="lda", bootstraps=0)
    >>> sorted(found.pathways["pathway"].head(2))
    ['PLANTED_1', 'PLANTED_2']
    """
    return run_analysis("compare", (expression, outcome, gene_sets), options)


@_keywords_of(_Enrich)
def enrich_pathways(expression: Any, outcome: Any = None, gene_sets: Any = None, **options: Any) -> Enrichment:
    """Test pathways by one of the methods that Pang et al. (2006) and Chen and Ishwaran (2013) compare with.

    The inputs are as for `rank_pathways`. The method ``t-test`` counts a set's significant genes; its null hypothesis
    is that none is related to the outcome. ``fisher``, ``random-set``, ``gsea`` (GSEApy) and ``maxmean`` (R's GSA) ask
    whether the set's genes are more related to it than other genes are.

    Examples
    --------
    >>> import rfbridge as rb
    >>> data = rb.simulate_planted()
    >>> tested = rb.enrich_pathways(data.expression, data.survival, data.gene_sets, method="random-set")
    >>> sorted(tested.pathways["pathway"].head(2))
    ['PLANTED_1', 'PLANTED_2']
    """
    return run_analysis("enrich", (expression, outcome, gene_sets), options)


@_keywords_of(_Validate)
def validate_pathways(run: Run, expression: Any, outcome: Any = None, **options: Any) -> Validation:
    """Apply the forests of a run's leading pathways, unchanged, to a second cohort.

    ``expression`` and ``outcome`` are as for `build_study`. The null hypothesis of ``pval`` is that a forest's
    predictions are unrelated to the new outcome. With no outcome, the result holds the predictions alone.

    Examples
    --------
    >>> import rfbridge as rb
    >>> first, second = rb.simulate_planted(1), rb.simulate_planted(2)
    >>> ranking = rb.rank_pathways(first.expression, first.classes, first.gene_sets, ntree=100, top=0)
    >>> validation = rb.validate_pathways(ranking, second.expression, second.classes, top=2, random_sets=5)
    >>> (validation.pathways["value"] > 0.7).tolist()
    [True, True]
    """
    return run_analysis("validate", (run, expression, outcome), options)


def pathway_model(run: Run, pathway: str) -> Any:
    """A pathway's forest as a fitted scikit-learn estimator, which takes its genes on the scale of the run's study.

    It is the forest that `validate_pathways` applies: the run's own or, where that held out subjects, one forest with
    the same settings on all the samples.
    """
    from rfbridge.estimators.pathway import fitted_estimator

    study, settings = forest_of(opened(run), pathway)
    return fitted_estimator(study, pathway, settings)


def check_run(analysis: str, *inputs: Any, **options: Any) -> RunPlan:
    """Read and match the inputs of an analysis such as ``"rank"``, and estimate its needs. Nothing is grown."""
    return plan_run(*prepare(one_of("analysis", analysis, ANALYSES), inputs, options))


def side_by_side(runs: Iterable[Run] | Mapping[str, Run]) -> pd.DataFrame:
    """Each pathway's rank, from 1, in several rankings, hunts or enrichment tests.

    Parameters
    ----------
    runs
        Results or run folders, or a mapping from column names to them.

    Returns
    -------
    DataFrame
        Indexed by pathway in the first run's order, with a column for each run. Pathways that a run could tell apart
        only by name share the best of their ranks, and one that it did not score has none.

    Examples
    --------
    >>> import rfbridge as rb
    >>> data = rb.simulate_planted()
    >>> study = rb.build_study(data.expression, data.survival, data.gene_sets)
    >>> ranks = rb.side_by_side([rb.enrich_pathways(study, method=name) for name in ("t-test", "random-set")])
    >>> ranks.head(2).max().to_dict()
    {'t-test': 1.0, 'random-set': 2.0}
    """
    given = list(runs.values()) if isinstance(runs, Mapping) else listed(runs)
    if len(given) < 2:
        raise InputError("Give at least two runs to set side by side.")
    results = [opened(run) for run in given]
    names = (
        map(str, runs) if isinstance(runs, Mapping) else [getattr(run.settings, "method", run.kind) for run in results]
    )
    return ranks_table(dict(zip(distinct(names), results, strict=True)))
