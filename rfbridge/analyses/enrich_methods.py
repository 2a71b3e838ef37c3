"""The pathway tests: three that sum the tests of single genes, GSEA by GSEApy, and maxmean by R's GSA."""

from __future__ import annotations

import importlib.util
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from rfbridge.analyses.base import Estimate
from rfbridge.analyses.settings import EnrichSettings
from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import Task
from rfbridge.errors import InputError
from rfbridge.machine import require_memory
from rfbridge.progress import progress_bar
from rfbridge.stats.gene_tests import gene_test
from rfbridge.stats.outcomes import Classes
from rfbridge.stats.pvalues import membership, random_set_test
from rfbridge.study.model import Study

Columns = dict[str, np.ndarray]
BATCH = 100
TIE = 1e-9


class Method(ABC):
    """A test of a study with no constant gene. ``statistic`` names the column whose size breaks ties in ``pval``."""

    statistic: ClassVar[str]
    permutations: ClassVar[int] = 1000
    has_formula: ClassVar[bool] = False
    libraries: ClassVar[tuple[str, ...]] = ()

    def __init__(self, study: Study, settings: EnrichSettings) -> None:
        self.study = study
        self.seed, self.shuffles, self.alpha = settings.seed, settings.permutations or 0, settings.alpha
        self.sizes = np.array([len(genes) for genes in study.gene_sets.values()], dtype=np.int64)

    @property
    def shuffles_outcome(self) -> bool:
        """Whether the null distribution keeps the correlation between genes."""
        return self.shuffles > 0

    @abstractmethod
    def estimate(self) -> Estimate: ...

    @abstractmethod
    def columns(self, genes: pd.DataFrame, runner: Runner) -> Columns:
        """``pval`` and the method's own columns, in the order of the sets, given every gene's test."""

    def strength(self, statistic: pd.Series) -> pd.Series:
        return statistic.abs()

    def notes(self) -> list[str]:
        return []


class _FromGeneTests(Method):
    """A sum of the genes' tests. Shuffling the outcome gives any such sum a valid p-value."""

    permutations = 0
    has_formula = True

    @abstractmethod
    def _score(self, members: Any, scores: np.ndarray, pvalues: np.ndarray) -> tuple[Columns, np.ndarray]:
        """The columns, and each set's evidence, which is larger for a better set."""

    def strength(self, statistic: pd.Series) -> pd.Series:
        return statistic

    def estimate(self) -> Estimate:
        each = 2e-8 if self.study.y.kind == "survival" else 5e-10
        n, p = self.study.expression.shape
        seconds = n * p * 3e-8 + self.shuffles * p * (n * each + 3e-7)
        return Estimate(f"one test a gene, and {self.shuffles:,} shuffles of the outcome", seconds, 40.0 * BATCH * p)

    def columns(self, genes: pd.DataFrame, runner: Runner) -> Columns:
        expression, outcome, test = self.study.expression.to_numpy(), self.study.y, gene_test(self.study.y)
        members = membership(self.study.set_columns().values(), len(genes))
        columns, observed = self._score(
            members, test.magnitude(genes["statistic"].to_numpy()), genes["pval"].to_numpy()
        )
        if not self.shuffles:
            return columns
        shuffles, as_good = self.study.design.shuffles(self.seed), np.zeros(len(observed), dtype=int)
        with progress_bar("Shuffling the outcome", self.shuffles, runner.progress) as advance:
            for start in range(0, self.shuffles, BATCH):
                statistics, pvalues = test(
                    expression, outcome, shuffles.between(start, min(start + BATCH, self.shuffles))
                )
                for one in zip(test.magnitude(statistics), pvalues, strict=True):
                    as_good += ~(self._score(members, *one)[1] < observed - TIE)
                advance(len(pvalues))
        formula = {"formula_pval": columns["pval"]} if self.has_formula else {}
        return columns | formula | {"pval": (as_good + 1) / (self.shuffles + 1)}


class GeneCount(_FromGeneTests):
    statistic = "share_significant"
    permutations = 1000
    has_formula = False

    def _score(self, members: Any, scores: np.ndarray, pvalues: np.ndarray) -> tuple[Columns, np.ndarray]:
        count = (members @ (pvalues < self.alpha)).astype(np.int64)
        return {"n_significant": count, "share_significant": count / self.sizes}, count


class Fisher(_FromGeneTests):
    statistic = "odds_ratio"

    def _score(self, members: Any, scores: np.ndarray, pvalues: np.ndarray) -> tuple[Columns, np.ndarray]:
        from scipy.stats import hypergeom

        p, hits = len(pvalues), int((pvalues < self.alpha).sum())
        count = (members @ (pvalues < self.alpha)).astype(np.int64)
        (counts, sizes), alike = np.unique([count, self.sizes], axis=1, return_inverse=True)  # each tail is slow
        pval = hypergeom.sf(counts - 1, p, hits, sizes)[alike.ravel()]
        with np.errstate(divide="ignore", invalid="ignore"):
            odds = count * (p - self.sizes - hits + count) / ((self.sizes - count) * (hits - count))
            columns = {"pval": pval, "n_significant": count, "expected": self.sizes * hits / p, "odds_ratio": odds}
            return columns, -np.log(pval)


class RandomSet(_FromGeneTests):
    statistic = "z"

    def _score(self, members: Any, scores: np.ndarray, pvalues: np.ndarray) -> tuple[Columns, np.ndarray]:
        z = random_set_test(members, scores)[0]
        return {"pval": special.ndtr(-z), "mean_score": members @ scores / self.sizes, "z": z}, z


class Gsea(Method):
    """GSEApy shuffles two classes. Other outcomes go to it as ranked genes, and it shuffles those."""

    statistic = "nes"
    libraries = ("gseapy",)
    walk_steps = 50_000_000  # GSEApy keeps each set's walk over all the genes, so many sets go to it in parts

    def __init__(self, study: Study, settings: EnrichSettings) -> None:
        super().__init__(study, settings)
        if importlib.util.find_spec("gseapy") is None:
            raise InputError("The gsea method needs GSEApy: install rfbridge with its `gsea` extra.")
        outcome = study.y
        if isinstance(outcome, Classes) and (len(outcome.levels) > 2 or outcome.counts.min() < 3):
            raise InputError(
                f"GSEA compares two classes of at least three samples each, and there are {outcome.describe()}. "
                "Choose two with --where, or use maxmean."
            )
        if self.sizes.max() == study.expression.shape[1]:
            raise InputError("GSEA compares a set with the other genes, and one set holds them all. Lower --max-size.")
        self._part = min(len(self.sizes), max(self.walk_steps // study.expression.shape[1], 1))
        require_memory(self.estimate().task_bytes, "GSEApy", "Use fewer genes or permutations, or use random-set.")

    @property
    def shuffles_outcome(self) -> bool:
        return isinstance(self.study.y, Classes)

    def notes(self) -> list[str]:
        parted = self._part < len(self.sizes)
        return ["The sets went to GSEApy in parts, to save memory, so its own gsea_fdr is left out."] * parted

    def estimate(self) -> Estimate:
        (n, p), sets = self.study.expression.shape, len(self.sizes)
        values = n * p * self.shuffles_outcome
        seconds = self.shuffles * (2e-9 * p * sets + 1e-8 * values * sets / self._part)
        needs = 60.0 * values + 56.0 * p * self._part + 24.0 * p * self.shuffles
        return Estimate(f"GSEApy with {self.shuffles:,} permutations", seconds, needs)

    def columns(self, genes: pd.DataFrame, runner: Runner) -> Columns:
        sets, parts = list(self.study.set_columns().values()), []
        with progress_bar("Running GSEApy", len(sets), runner.progress) as advance:
            for start in range(0, len(sets), self._part):
                parts.append(self._gseapy(sets[start : start + self._part], genes["statistic"], runner.cores))
                advance(self._part)
        pval, es, nes, fdr = np.vstack(parts).T
        columns = {"pval": np.maximum(pval, 1 / (self.shuffles + 1)), "es": es, "nes": nes}
        return columns | {"gsea_fdr": fdr} if len(parts) == 1 else columns

    def _gseapy(self, sets: list[np.ndarray], statistics: pd.Series, threads: int) -> np.ndarray:
        import gseapy

        # Made-up names, as GSEApy changes the case of some and splits others.
        names = np.array([f"G{column}" for column in range(len(statistics))], dtype=object)
        named = {f"S{row}": list(names[members]) for row, members in enumerate(sets)}
        options = {"gene_sets": named, "min_size": 1, "max_size": len(names), "permutation_num": self.shuffles}
        options |= {"seed": self.seed, "threads": threads}
        if isinstance(outcome := self.study.y, Classes):
            data = pd.DataFrame(self.study.expression.to_numpy().T, names).rename(columns="X{}".format)
            found = gseapy.GSEA(data, classes=[f"C{code}" for code in outcome.codes], **options)
            found.pheno_pos, found.pheno_neg = "C1", "C0"
            found.run()
        else:
            found = gseapy.prerank(statistics.set_axis(names), **options)
        table = found.res2d.set_index("Term").reindex(list(named))
        return table[["NOM p-val", "ES", "NES", "FDR q-val"]].to_numpy(float)


class Maxmean(Method):
    statistic = "maxmean"
    _GENES_FOR_S0 = 120  # GSA estimates s0 from the spread within 100 bins of genes

    def __init__(self, study: Study, settings: EnrichSettings) -> None:
        super().__init__(study.sets_only(), settings)
        if len(self.sizes) < 2 or self.sizes.max() < 2:
            raise InputError("maxmean measures each set against the rest: give at least two sets, one of two genes.")
        self._few_genes = self.study.expression.shape[1] < self._GENES_FOR_S0

    def notes(self) -> list[str]:
        note = "The sets hold too few genes for GSA to estimate its s0, so that is the median standard error."
        return [note] * self._few_genes

    def estimate(self) -> Estimate:
        values, padded = self.study.expression.size, len(self.sizes) * self.sizes.max()
        each = values * (5e-8 + 4e-9 * getattr(self.study.y, "events", 0)) + 3e-8 * padded
        return Estimate(f"GSA with {self.shuffles:,} permutations", each * self.shuffles, 80.0 * values + 50.0 * padded)

    def columns(self, genes: pd.DataFrame, runner: Runner) -> Columns:
        matrix, outcome, whole = self.study.matrix, self.study.y, self.estimate()
        runner.share(matrix)
        common = {"x": matrix.slice(), "outcome": outcome.for_r(), "seed": self.seed}
        common |= {"sets": list(self.study.set_columns().values()), "s0_percentile": 50 if self._few_genes else None}
        counts = {done: min(BATCH, self.shuffles - done) for done in range(0, self.shuffles, BATCH)}
        tasks = [
            Task(
                "maxmean_scores",
                common | {"done": done, "permutations": count},
                "GSA's maxmean test",
                cost=whole.seconds * count / self.shuffles,
                memory=whole.task_bytes,
                reduce=_tails,
            )
            for done, count in counts.items()
        ]
        answers = runner.run(tasks, "Shuffling the outcome")
        as_high, as_low, higher, lower = np.sum([answer["tails"] for answer in answers], axis=0)
        unsigned = isinstance(outcome, Classes) and len(outcome.levels) > 2
        tail = as_high + 1 if unsigned else 2 * (np.minimum(as_high, as_low) + 1)
        return {
            "pval": np.minimum(tail / (self.shuffles + 1), 1),
            "maxmean": answers[0]["observed"],
            "gsa_pval_hi": higher / self.shuffles,
            "gsa_pval_lo": lower / self.shuffles,
        }


def _tails(answer: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """How many shuffles score at least and at most as high as each set, and how many strictly higher and lower."""
    gain = answer["shuffled"] - answer["observed"][:, None]
    tails = np.array([~(gain < -TIE), ~(gain > TIE), gain > 0, gain < 0]).sum(axis=2)
    return {"observed": answer["observed"], "tails": tails}
