"""Simulated studies with their truth: the pieces that the generators share, and a small one for examples."""

from __future__ import annotations

import numbers
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rfbridge.errors import InputError
from rfbridge.options import suggestion
from rfbridge.runs.folder import save_files
from rfbridge.study.build import assemble_study
from rfbridge.study.outcome import Survival
from rfbridge.study.settings import StudySettings


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """Inputs for any analysis, and what an analysis should find in them.

    Attributes
    ----------
    expression, outcome, gene_sets
        As `rank_pathways` takes them.
    causal_pathways, causal_genes
        What drives the outcome.
    model
        How the data were made, and which parts of that are our reading of the paper.
    """

    expression: pd.DataFrame
    outcome: pd.Series | Survival
    gene_sets: dict[str, list[str]]
    causal_pathways: tuple[str, ...]
    causal_genes: tuple[str, ...]
    model: str

    def __repr__(self) -> str:
        return f"<Simulation: {self.model}>"

    def save(self, outdir: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write ``expression.tsv``, ``samples.tsv`` and ``sets.gmt``, with ``truth.tsv`` and ``model.txt``."""
        outcome = self.outcome
        samples = pd.concat([outcome.time, outcome.event] if isinstance(outcome, Survival) else [outcome], axis=1)
        truth = [("pathway", name) for name in self.causal_pathways] + [("gene", name) for name in self.causal_genes]
        tsv: dict[str, Any] = {"sep": "\t", "lineterminator": "\n"}
        texts = {
            "expression.tsv": self.expression.T.to_csv(index_label="gene", **tsv),
            "samples.tsv": samples.to_csv(index_label="sample", **tsv),
            "sets.gmt": gmt_text(self.gene_sets),
            "truth.tsv": pd.DataFrame(truth, columns=["kind", "name"]).to_csv(index=False, **tsv),
            "model.txt": self.model + "\n",
        }
        return save_files(
            outdir, "simulation.json", {name: text.encode() for name, text in texts.items()}, overwrite=overwrite
        )


def gmt_text(gene_sets: Mapping[str, Sequence[str]]) -> str:
    return "".join("\t".join([name, "simulated", *genes]) + "\n" for name, genes in gene_sets.items())


def checked_correlation(rho: Any) -> float:
    if isinstance(rho, bool) or not isinstance(rho, numbers.Real) or not -1 < float(rho) < 1:
        raise InputError(f"rho must be a number between -1 and 1, not {rho!r}.")
    return float(rho)


def chained_genes(random: np.random.Generator, n_samples: int, n_genes: int, rho: float) -> np.ndarray:
    """Standard normal genes, of which the i-th and the k-th correlate ``rho ** abs(i - k)``."""
    genes = random.standard_normal((n_genes, n_samples))
    for gene in range(1, n_genes):
        genes[gene] = rho * genes[gene - 1] + np.sqrt(1 - rho**2) * genes[gene]
    return genes.T


def labelled(values: np.ndarray, set_size: int) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """Name the samples and genes, and make each run of ``set_size`` genes a pathway."""
    genes = [f"G{number}" for number in range(1, values.shape[1] + 1)]
    starts = range(0, len(genes), set_size)
    sets = {f"PATHWAY_{number}": genes[start : start + set_size] for number, start in enumerate(starts, 1)}
    return pd.DataFrame(values, [f"sim{number}" for number in range(1, len(values) + 1)], genes), sets


def real_genes(expression: Any, gene_sets: Any) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The genes that vary and are in some set, and the sets."""
    study = assemble_study(expression, None, gene_sets, StudySettings()).varying().sets_only()
    return study.expression, {name: list(members) for name, members in study.gene_sets.items()}


def chosen_set(sets: Mapping[str, Sequence[str]], pathway: Any) -> list[str]:
    if not isinstance(pathway, str) or pathway not in sets:
        raise InputError(f"There is no pathway {pathway!r} with two genes that vary.{suggestion(str(pathway), sets)}")
    return list(sets[pathway])


_PLANTED = ("PLANTED_1", "PLANTED_2")


@dataclass(frozen=True, eq=False)
class PlantedData:
    """Simulated expression and gene sets, and three outcomes that all depend on the ``planted`` sets alone."""

    expression: pd.DataFrame
    gene_sets: dict[str, list[str]]
    classes: pd.Series
    measurement: pd.Series
    survival: Survival
    planted: tuple[str, ...] = _PLANTED


def simulate_planted(seed: int = 1, *, n_samples: int = 160, n_sets: int = 30, set_size: int = 10) -> PlantedData:
    """Simulate disjoint sets of genes that correlate 0.5 within a set. The first two drive the outcomes."""
    random = np.random.default_rng(seed)
    shared = np.repeat(random.standard_normal((n_samples, n_sets)), set_size, axis=1)
    values = (shared + random.standard_normal(shared.shape)) / np.sqrt(2)
    samples = [f"sim{number}" for number in range(1, n_samples + 1)]
    genes = [f"G{number}" for number in range(1, n_sets * set_size + 1)]
    names = [*_PLANTED, *(f"NOISE_{number}" for number in range(1, n_sets - 1))]
    signal = 2 * values[:, : 2 * set_size].sum(axis=1) / set_size
    measurement = signal + 0.5 * random.standard_normal(n_samples)
    time, censoring = 24 * random.exponential(np.exp(-signal)), random.exponential(120, n_samples)
    return PlantedData(
        expression=pd.DataFrame(values + 8, samples, genes),
        gene_sets={name: genes[index * set_size : (index + 1) * set_size] for index, name in enumerate(names)},
        classes=pd.Series(np.where(measurement > np.median(measurement), "case", "control"), samples, name="status"),
        measurement=pd.Series(measurement, samples, name="response"),
        survival=Survival(
            pd.Series(np.minimum(time, censoring), samples, name="months"),
            pd.Series((time <= censoring).astype(int), samples, name="died"),
        ),
    )
