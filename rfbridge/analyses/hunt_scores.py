"""Score gene sets from a hunt's gene depths. This needs no forest and no R."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from rfbridge.analyses.base import REPORTED_FDR, gene_list
from rfbridge.engine.runner import Runner
from rfbridge.errors import InputError
from rfbridge.progress import progress_bar
from rfbridge.stats.calibration import LowerTail, PermutedDepths, calibrated_pvalues
from rfbridge.stats.gene_tests import basis_of, linear_test, standardised
from rfbridge.stats.marginal_scores import MarginalScores
from rfbridge.stats.pvalues import adjust, membership, random_set_test, set_means
from rfbridge.study.model import CONSTANT, Study

_UNDRAWN = "never drawn into a forest that split"
_FEWEST_GENES = 10


def require_other_genes(analysis: str, varying: int) -> None:
    if varying < _FEWEST_GENES:
        raise InputError(
            f"{analysis} compares a set's genes with all the others, and needs at least {_FEWEST_GENES} that vary; "
            f"there are {varying}. Use `rank` for so few."
        )


def with_unscored_genes(study: Study) -> Study:
    """A hunt's study for another analysis, to which the genes that the hunt could not score are not lost."""
    kept = study.skipped["reason"].isin([CONSTANT, _UNDRAWN]) & study.skipped["name"].isin(study.expression.columns)
    return replace(study, skipped=study.skipped[~kept].reset_index(drop=True))


def calibration_seconds(study: Study, draws: int) -> float:
    n, p = study.expression.shape
    return draws * p * (n + 150) * 1.2e-10


def _without_clear_effects(study: Study) -> np.ndarray:
    """The expression, with the outcome regressed out of the genes that pass a Bonferroni test of going with it.

    Such genes all move with the outcome. Among few subjects some shuffles come near it, and would put them first again.
    """
    values, design = study.expression.to_numpy(copy=True), study.design
    residuals, (independent, freedom) = study.y.residuals()[0], design.independent(values)
    clear = linear_test(independent, design.independent(residuals)[0], freedom)[1] < REPORTED_FDR / values.shape[1]
    basis = basis_of(standardised(design.adjusted(residuals)))
    values[:, clear] -= basis @ (basis.T @ values[:, clear])
    return values


class SetScorer:
    """``genes`` holds the depths of the genes that were drawn. ``study`` keeps all its genes, and the sets scored."""

    def __init__(self, study: Study, genes: pd.DataFrame) -> None:
        pool = study.varying()
        self._scored = pool.without_genes(pool.expression.columns.difference(genes["gene"], sort=False), _UNDRAWN)
        self._depths = genes.set_index("gene").loc[self._scored.expression.columns]
        self._columns = self._scored.set_columns()
        self._members = membership(self._columns.values(), len(self._depths))
        self._centred = self._depths["centred_depth"].to_numpy()
        self._smallest_p = study.design.smallest_p(study.y)
        sets = {name: study.gene_sets[name] for name in self._columns}
        self.study = replace(study, gene_sets=sets, skipped=self._scored.skipped)

    @functools.cached_property
    def _marginal(self) -> MarginalScores:
        study = self._scored
        values = study.expression.to_numpy() if study.design.subjects is None else _without_clear_effects(study)
        return MarginalScores(values, *study.y.residuals())

    def fast_test(self, seed: int, most: int, runner: Runner) -> tuple[np.ndarray, int]:
        """The calibrated p-values, and the number of shuffles behind them."""
        with progress_bar("Calibrating the test", most, runner.progress) as advance:
            pvalues, draws = calibrated_pvalues(
                self._marginal,
                self._members,
                self._centred,
                shuffle=self.study.design.random_shuffles,
                seed=seed,
                most=most,
                threads=runner.cores,
                advance=advance,
            )
        return np.maximum(pvalues, self._smallest_p), draws

    def slow_test(self, shuffled_hunts: Iterable[pd.DataFrame], count: int) -> np.ndarray:
        """The same test, with the genes put in order by the depths of real hunts on shuffled outcomes."""
        dealt = PermutedDepths(self._members, self._centred, self._marginal.strata)
        null = LowerTail(dealt.observed, count)
        for genes in shuffled_hunts:
            depths = genes.set_index("gene").loc[self._depths.index, "centred_depth"].fillna(0)
            null.add(dealt.means(-depths.to_numpy()))
        return np.maximum(null.pvalues(), self._smallest_p)

    def table(self, pvalues: np.ndarray, **more: np.ndarray) -> pd.DataFrame:
        """One row per set, by p-value, then centred depth, then name."""
        depths = self._depths["mean_depth"].to_numpy()
        z, published = random_set_test(self._members, depths)
        names = self._depths.index.to_numpy()
        leaders = (genes[np.argsort(self._centred[genes], kind="stable")] for genes in self._columns.values())
        table = pd.DataFrame(
            {
                "pathway": list(self._columns),
                "size": np.diff(self._members.indptr).astype(np.int64),
                "pval": pvalues,
                "padj": adjust(pvalues),
                "mean_depth": set_means(self._members, depths),
                "z": z,
                "paper_pval": published,
                "paper_padj": adjust(published),
                "top_genes": [gene_list(names[genes[self._centred[genes] < 0]]) for genes in leaders],
                "centred_depth": set_means(self._members, self._centred),
                **more,
            }
        )
        return table.sort_values(["pval", "centred_depth", "pathway"], ignore_index=True)
