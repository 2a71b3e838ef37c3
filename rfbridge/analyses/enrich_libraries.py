"""The pathway tests that a library carries out: GSEA by GSEApy, and maxmean by R's GSA.

A library's own p-value is ``paper_pval``. It is also ``pval`` where its shuffles are valid for the study.
"""

from __future__ import annotations

import importlib.util
from concurrent import futures

import numpy as np
import pandas as pd

from rfbridge.analyses.base import Estimate
from rfbridge.analyses.enrich_methods import BATCH, TIE, Columns, Method
from rfbridge.analyses.settings import EnrichSettings
from rfbridge.engine.runner import Runner
from rfbridge.engine.tasks import Task
from rfbridge.errors import InputError
from rfbridge.machine import require_memory
from rfbridge.progress import progress_bar
from rfbridge.stats.gene_tests import standardised
from rfbridge.stats.outcomes import Classes
from rfbridge.stats.pvalues import set_means
from rfbridge.study.model import Study


class Gsea(Method):
    """GSEApy shuffles two classes of independent samples. Other studies go to it as ranked genes."""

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
        return isinstance(self.study.y, Classes) and self.study.design.plain

    def evidence(self, statistics: np.ndarray, pvalues: np.ndarray) -> np.ndarray:
        """The size of the enrichment score: the greatest height or depth of each set's running sum."""
        p, starts, order = len(statistics), self.members.indptr[:-1], np.argsort(-statistics, kind="stable")
        sets = np.repeat(np.arange(len(starts)), self.sizes)
        places = np.sort(sets * p + np.argsort(order)[self.members.indices]) % p
        steps = np.abs(statistics)[order[places]] + 1e-12
        steps /= np.add.reduceat(steps, starts)[sets]
        walk = np.cumsum(steps) - sets - (places - np.arange(len(places)) + starts[sets]) / (p - self.sizes[sets])
        return np.maximum(np.maximum.reduceat(walk, starts), -np.minimum.reduceat(walk - steps, starts))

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
        import loky

        sets, parts = list(self.study.set_columns().values()), []
        # GSEApy ignores Ctrl-C while it computes, so it gets a process that can be killed.
        process = loky.ProcessPoolExecutor(1)
        try:
            with progress_bar("Running GSEApy", len(sets), runner.progress) as advance:
                for start in range(0, len(sets), self._part):
                    part = sets[start : start + self._part]
                    work = process.submit(self._gseapy, part, genes["statistic"], runner.cores)
                    while not futures.wait([work], 0.2).done:  # a wait with no end can miss Ctrl-C
                        continue
                    parts.append(work.result())
                    advance(self._part)
        finally:
            process.shutdown(kill_workers=True)
        pval, es, nes, fdr = np.vstack(parts).T
        pval = np.maximum(pval, 1 / (self.shuffles + 1))
        columns = {"pval": pval if self.shuffles_outcome else self.permutation_pvalues(runner), "es": es, "nes": nes}
        return columns | ({"gsea_fdr": fdr} if len(parts) == 1 else {}) | {"paper_pval": pval}

    def _gseapy(self, sets: list[np.ndarray], statistics: pd.Series, threads: int) -> np.ndarray:
        import gseapy

        # Made-up names, as GSEApy changes the case of some and splits others.
        names = np.array([f"G{column}" for column in range(len(statistics))], dtype=object)
        named = {f"S{row}": list(names[members]) for row, members in enumerate(sets)}
        options = {"gene_sets": named, "min_size": 1, "max_size": len(names), "permutation_num": self.shuffles}
        options |= {"seed": self.seed, "threads": threads}
        if isinstance(outcome := self.study.y, Classes) and self.shuffles_outcome:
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
        pval = np.minimum(tail / (self.shuffles + 1), 1)
        return {
            "pval": pval if self.study.design.plain else self.permutation_pvalues(runner),
            "maxmean": answers[0]["observed"],
            "gsa_pval_hi": higher / self.shuffles,
            "gsa_pval_lo": lower / self.shuffles,
            "paper_pval": pval,
        }

    def evidence(self, statistics: np.ndarray, pvalues: np.ndarray) -> np.ndarray:
        """The larger of the set's mean positive and mean negative parts, each standardised over all genes."""
        return set_means(self.members, standardised(np.maximum(statistics[:, None] * [1, -1], 0))).max(axis=1)


def _tails(answer: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """How many shuffles score at least and at most as high as each set, and how many strictly higher and lower."""
    gain = answer["shuffled"] - answer["observed"][:, None]
    tails = np.array([~(gain < -TIE), ~(gain > TIE), gain > 0, gain < 0]).sum(axis=2)
    return {"observed": answer["observed"], "tails": tails}
