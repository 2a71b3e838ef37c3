"""Carry out any analysis: check its options, claim its folder, give it an engine, stamp its result and save it."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from typing import Any, cast

import psutil

from rfbridge import __version__
from rfbridge.analyses import ANALYSES
from rfbridge.analyses.base import Analysis, R, Result
from rfbridge.engine import wire
from rfbridge.engine.local import IDLE_WORKER_BYTES, worker_count
from rfbridge.engine.runner import Runner
from rfbridge.errors import InputError
from rfbridge.options import options_of, split_options
from rfbridge.runs.folder import OutputFolder, claim_for_run, write_run
from rfbridge.runs.settings import RunSettings
from rfbridge.runs.storage import load
from rfbridge.study.build import assemble_study
from rfbridge.study.model import Study
from rfbridge.study.settings import SizeSettings, StudySettings


def execute(analysis: Analysis[R], run: RunSettings) -> R:
    """Run an analysis. With ``outdir``, finished forests are kept there as they come, and the result is saved."""
    analysis.study.require_unconfounded()
    if analysis.uses_r and run.scheduler is None:
        worker_count(1, analysis.estimate().task_bytes)
    with contextlib.ExitStack() as stack:
        folder = None if run.outdir is None else stack.enter_context(OutputFolder(run.outdir, overwrite=run.overwrite))
        journal = folder.journal if folder and analysis.uses_r else None
        with Runner(jobs=run.jobs, scheduler=run.scheduler, journal=journal, progress=run.progress) as runner:
            versions = (runner.versions if analysis.uses_r else {}) | _python_versions()
            identity = _identity(analysis, versions)
            if folder:
                claim_for_run(folder, identity, analysis.study, [run.identity for run in analysis.starts_from])
                folder.keep_work_of(identity)
            result = analysis.run(runner)
        result = replace(
            result,
            identity=identity,
            versions=result.versions | versions,
            facts={"genes_read": analysis.study.expression.shape[1]} | result.facts | dict(analysis.facts),
            notes=(*result.notes, *(f"R warned: {message}" for message in sorted(runner.warnings))),
        )
        if folder:
            write_run(folder, result, report=run.report)
    return result


@functools.cache
def _python_versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("numpy", "pandas", "scipy")}
    return {"rfbridge": __version__, "python": platform.python_version(), **libraries}


def _identity(analysis: Analysis[R], versions: dict[str, str]) -> str:
    """The same for two runs only if their inputs, settings and versions are."""
    study, table = analysis.study, analysis.study.expression
    inputs = [
        study.matrix.name,
        list(table.index),
        list(table.columns),
        study.outcome and vars(study.outcome),
        study.gene_sets,
        study.design.arrays(),
        [run.identity for run in analysis.starts_from],
    ]
    return hashlib.sha256(
        wire.encode([type(analysis).__name__, analysis.settings.record(), dict(analysis.facts), versions, inputs])
    ).hexdigest()


def study_of(expression: Any, outcome: Any, gene_sets: Any, options: Mapping[str, Any]) -> Study:
    """Check the options, and only then read the inputs. A ready `Study` stands for all three."""
    settings = StudySettings(**options)
    if not isinstance(expression, Study):
        if outcome is None or gene_sets is None:
            raise InputError("Give the expression, the outcome and the gene sets, or one Study.")
        return assemble_study(expression, outcome, gene_sets, settings)
    if outcome is not None or gene_sets is not None or options.keys() - options_of(SizeSettings).keys():
        raise InputError("A Study already has its outcome, gene sets and input options: give those to build_study.")
    return expression.with_sizes(**options) if options else expression


def opened(run: Result | str | os.PathLike[str]) -> Result:
    return run if isinstance(run, Result) else load(run)


def prepare(
    name: str, inputs: Sequence[Any], options: Mapping[str, Any], *, start_r: bool = False
) -> tuple[Analysis[Any], RunSettings]:
    """An analysis of the registry, from the arguments of its public function."""
    entry = ANALYSES[name]
    own, running, *reading = split_options(options, entry.settings, RunSettings, *[StudySettings] * entry.reads_data)
    run, implementation = RunSettings(**running), cast("Callable[..., Analysis[Any]]", entry.load())
    if own.get("from_run") is not None:
        own["from_run"] = opened(own["from_run"])
    settings = entry.settings(**own)
    if start_r:
        run.start_r_for(settings)
    if entry.starts_from:
        cohort = [StudySettings(**part) for part in reading]
        return implementation(opened(inputs[0]), *inputs[1:], settings, *cohort), run
    expression, outcome, gene_sets = (*inputs, None, None)[:3]
    return implementation(study_of(expression, outcome, gene_sets, reading[0]), settings), run


def run_analysis(name: str, inputs: Sequence[Any], options: Mapping[str, Any]) -> Any:
    return execute(*prepare(name, inputs, options, start_r=True))


@dataclass(frozen=True)
class RunPlan:
    """What a run would use, and rough estimates of its time and memory."""

    study: Study
    genes_read: int
    work: str
    workers: int
    seconds: float
    memory: float


def plan_run(analysis: Analysis[Any], run: RunSettings) -> RunPlan:
    estimate, study = analysis.estimate(), analysis.study
    workers = worker_count(run.jobs, estimate.task_bytes)
    memory = psutil.Process().memory_info().rss + 2 * study.expression.size * 8
    memory += analysis.uses_r * workers * (IDLE_WORKER_BYTES + estimate.task_bytes)
    genes = analysis.facts.get("genes_read", study.expression.shape[1])
    return RunPlan(study, genes, estimate.plan, workers, 5 + estimate.seconds / workers, memory)
