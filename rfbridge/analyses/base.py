"""What every analysis and every result has in common."""

from __future__ import annotations

import html
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import pandas as pd

from rfbridge.engine.runner import Runner
from rfbridge.errors import InputError
from rfbridge.options import Settings, suggestion
from rfbridge.stats.outcomes import METRIC_NAMES
from rfbridge.study.model import Study

if TYPE_CHECKING:
    from rfbridge.analyses.inspect import Inspection

REPORTED_FDR = 0.05
Replay = tuple[tuple[str, ...], dict[str, Any], Mapping[str, Any]]
"""The names of scripts in ``runs/recipes``, their settings, and the forests' own arguments."""


def public_api() -> Any:
    """The only way up through the layers, for the conveniences of results such as `Result.save`."""
    from rfbridge import api

    return api


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """Labelled tables, with all that is needed to say where they came from. No R is needed to read one.

    Every DataFrame field is saved as a table of its name. ``facts`` holds plain values.
    """

    kind: ClassVar[str]
    noun: ClassVar[str]
    pathways: pd.DataFrame
    study: Study
    settings: Settings
    facts: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    identity: str = ""

    @property
    def skipped(self) -> pd.DataFrame:
        """Every gene set, gene row or sample left out, and why."""
        return self.study.skipped

    def tables(self) -> dict[str, pd.DataFrame]:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, pd.DataFrame)}

    def findings(self) -> list[str]:
        """What was found, in plain sentences, the verdict first."""
        return list(self.notes)

    @property
    def verdict(self) -> str:
        """The one sentence that the terminal and the report also open with."""
        return next(iter(self.findings()), "")

    def leading(self, rows: int = 10) -> pd.DataFrame:
        """The first rows of ``pathways``, with the columns that a summary has room for."""
        return self.pathways.head(rows)

    def model(self, pathway: str) -> Any:
        """One pathway's forest as a fitted scikit-learn estimator; see `pathway_model`."""
        return public_api().pathway_model(self, pathway)

    def ordered_by(self) -> list[str]:
        """The columns that put ``pathways`` in order, the score first; none if its rows are no ranking of pathways."""
        return []

    def replay(self) -> Replay | None:
        """What ``replay.R`` needs to grow this result's forests again, if it has any."""
        return None

    def require_pathway(self, name: str) -> None:
        if name in self.study.gene_sets:
            return
        reasons = self.skipped.loc[(self.skipped["kind"] == "set") & (self.skipped["name"] == name), "reason"]
        if len(reasons):
            raise InputError(f"The pathway {name!r} was left out of this run: {reasons.iloc[0]}.")
        raise InputError(f"This run has no pathway {name!r}.{suggestion(str(name), self.study.gene_sets)}")

    def save(self, outdir: str | os.PathLike[str], *, overwrite: bool = False, report: bool = True) -> Path:
        """Write a run folder, which ``rfbridge.load`` opens. A different run in it is kept unless ``overwrite``."""
        return public_api().save_result(self, outdir, overwrite=overwrite, report=report)

    def inspect(self, pathway: str, **options: Any) -> Inspection:
        """Grow one pathway's forest and look inside it; see `inspect_pathway`."""
        return public_api().inspect_pathway(self, pathway, **options)

    def __repr__(self) -> str:
        table = self.leading().to_string(index=False, float_format="{:.3g}".format, max_colwidth=48, na_rep="")
        return "\n\n".join([table, "\n".join(self.findings())])

    def _repr_html_(self) -> str:
        paragraphs = "".join(f"<p>{html.escape(sentence)}</p>" for sentence in self.findings())
        table = self.leading().to_html(index=False, float_format="{:.3g}".format, na_rep="")
        return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}{table}</div>'


R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Estimate:
    """Rough needs of a run: what it will do, seconds of one core, and the bytes of its largest task."""

    plan: str
    seconds: float
    task_bytes: float


class Analysis(ABC, Generic[R]):
    """A study, with settings whose defaults are filled in and ``facts`` for whatever else decides the result.

    Making one refuses whatever can be refused before a forest is grown.
    """

    result: ClassVar[type[Result]]
    study: Study
    settings: Settings
    facts: Mapping[str, Any] = {}
    starts_from: tuple[Result, ...] = ()
    uses_r: bool = True

    @abstractmethod
    def estimate(self) -> Estimate: ...

    @abstractmethod
    def run(self, runner: Runner) -> R: ...


def first_few(names: pd.Series) -> str:
    return ", ".join(names.head(3)) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def fdr_verdict(pathways: pd.DataFrame, study: Study) -> list[str]:
    """What passes; or that nothing does; or that nothing could. A second sentence may add that the study is small."""
    count, floor = len(pathways), study.design.smallest_p(study.y)
    passing = pathways.loc[pathways["padj"] <= REPORTED_FDR, "pathway"]
    if len(passing):
        names, verb = first_few(passing), "passes" if len(passing) == 1 else "pass"
        return [f"{len(passing):,} of {count:,} pathways {verb} at a false discovery rate of {REPORTED_FDR}: {names}."]
    limit = f"its outcome can be shuffled in so few ways that no p-value can be below {floor:.2g}"
    if floor > REPORTED_FDR:
        return [
            f"This study has too few samples for any pathway to pass at a false discovery rate of {REPORTED_FDR}: "
            f"{limit}.",
            "The order of the pathways is a hint for a larger study, and not a finding.",
        ]
    sentences = [f"No pathway passes at a false discovery rate of {REPORTED_FDR}, of the {count:,} that were tested."]
    if (needed := math.ceil(floor * count / REPORTED_FDR)) > 1:
        sentences.append(f"The study is small: {limit}, so pathways could pass only {needed:,} or more at a time.")
    return sentences


def covariate_findings(result: Result) -> list[str]:
    """What the covariates achieve alone, where a forest was grown on them."""
    metric = result.study.y.metrics[0]
    if (score := result.facts.get(f"covariate_{metric}")) is None or math.isnan(score):
        return []
    concordance = f", a C-index of {1 - score:.2f}" if result.study.y.kind == "survival" else ""
    return [
        f"A forest on the covariates alone gives {METRIC_NAMES[metric]} {score:.3g}{concordance}, where chance is "
        f"{result.study.y.chance(metric):.3g}. The pathways are judged on what their genes tell beyond the "
        "covariates, so one can matter without beating that figure."
    ]


def gene_list(genes: Any) -> str:
    """The ``top_genes`` cell for genes given best first."""
    return "; ".join(list(genes)[:5])
