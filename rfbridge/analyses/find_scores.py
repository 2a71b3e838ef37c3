"""Do a set's genes matter more than other genes? Their own effects and their depths in forests, in one test."""

from __future__ import annotations

import threading

import numpy as np
import pandas as pd

from rfbridge.engine.runner import Runner
from rfbridge.progress import progress_bar
from rfbridge.stats.calibration import LowerTail, PermutedDepths, batch_size, fill, one_blas_thread
from rfbridge.stats.contrasts import Contrast, moderated_effects
from rfbridge.stats.gene_tests import standardised
from rfbridge.stats.marginal_scores import MarginalScores
from rfbridge.stats.pvalues import membership
from rfbridge.study.model import Study

EVEN_AT = 6
PREDICTION_WEIGHT = 0.1
_MOMENT_DRAWS = 1000


def evidence_weights(splits_per_tree: float, even_at: float = EVEN_AT) -> np.ndarray:
    """Of the genes' own effects and of their depths.

    A forest's evidence is in its splits. Trees make few where samples are few, or where single genes part the classes,
    and depths then only repeat the strongest of the genes' own effects.
    """
    weights = np.array([even_at, splits_per_tree])
    return weights / np.linalg.norm(weights)


def overall_score(specific: np.ndarray, prediction_z: np.ndarray, weight: float = PREDICTION_WEIGHT) -> np.ndarray:
    """Where most sets predict, a forest's z is taken against the other sets', so that it cannot swamp the rest."""
    return specific + weight * (prediction_z - prediction_z.mean()) / max(prediction_z.std(), 1)


class SpecificTest:
    """``depths`` are centred, by gene, for the genes of the sets and some others. See `evidence_weights`."""

    def __init__(self, study: Study, depths: pd.Series, weights: np.ndarray) -> None:
        self._study, self._depths, self._weights = study, depths, weights
        self._residuals = study.y.residuals()[0]
        x, self._freedom = study.design.independent(study.expression.to_numpy())
        self._x = (x / np.abs(x).max(initial=1e-300)).astype(np.float32)
        self._contrast = Contrast(membership(study.set_columns().values(), x.shape[1]))
        self._marginal = MarginalScores(study.expression[depths.index].to_numpy(), *study.y.residuals())
        members = membership([depths.index.get_indexer(list(genes)) for genes in study.gene_sets.values()], len(depths))
        self._permuted = PermutedDepths(members, depths.to_numpy(), self._marginal.strata)
        with one_blas_thread():
            self._observed = self._effects(np.arange(study.design.n)[None])

    def _effects(self, orders: np.ndarray) -> np.ndarray:
        outcomes = self._study.design.independent(self._residuals[orders.T].reshape(orders.shape[1], -1))[0]
        return moderated_effects(
            self._x, outcomes.reshape(len(outcomes), len(orders), -1).swapaxes(0, 1), self._freedom
        )

    def _shuffled(self, random: np.random.Generator, count: int, stop: threading.Event | None = None) -> np.ndarray:
        """The two statistics by sets by shuffles. One shuffle serves both, which keeps their correlation."""
        orders = self._study.design.random_shuffles(random, count)
        return np.array(
            [self._contrast(self._effects(orders)), -self._permuted.shuffled(self._marginal, orders, random, stop)]
        )

    def genes(self) -> pd.DataFrame:
        """``gene marginal centred_depth score``, best first, for the genes that the forests drew."""
        marginal = pd.Series(self._observed[0], self._study.expression.columns, float)[self._depths.index].to_numpy()
        depths = self._depths.to_numpy()
        table = pd.DataFrame({"gene": self._depths.index, "marginal": marginal, "centred_depth": depths})
        table["score"] = standardised(np.column_stack([marginal, -depths])) @ self._weights
        return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)

    def sets(self, seed: int, most: int, runner: Runner) -> tuple[pd.DataFrame, int]:
        """``marginal_z depth_z specific specific_pval`` by pathway, and the number of shuffles behind the p-values."""
        batch = batch_size(self._x.shape[1], len(self._study.gene_sets))
        with progress_bar("Comparing each set with the other genes", most + _MOMENT_DRAWS, runner.progress) as advance:
            random, mean, squares = np.random.default_rng([seed, 0, 1]), np.zeros(1), np.zeros(1)
            with one_blas_thread():
                for _ in range(_MOMENT_DRAWS // batch):
                    draws = self._shuffled(random, batch)
                    mean = mean + draws.sum(axis=2, keepdims=True) / _MOMENT_DRAWS
                    squares = squares + np.square(draws).sum(axis=2, keepdims=True) / _MOMENT_DRAWS
                    advance(batch)
            spread = np.where(squares - mean**2 > 1e-14, np.sqrt(np.abs(squares - mean**2)), np.inf)
            z = (np.array([self._contrast(self._observed), -self._permuted.observed[:, None]]) - mean) / spread

            def draw(random: np.random.Generator, count: int, stop: threading.Event) -> np.ndarray:
                return -np.tensordot(self._weights, (self._shuffled(random, count, stop) - mean) / spread, 1)

            specific = self._weights @ z[:, :, 0]
            null = LowerTail(-specific, most)
            fill(null, draw, seed=seed, batch=batch, threads=runner.cores, advance=advance)
        pvalues = np.maximum(np.minimum(null.pvalues(), null.counted()), self._study.design.smallest_p(self._study.y))
        columns = {"marginal_z": z[0, :, 0], "depth_z": z[1, :, 0], "specific": specific, "specific_pval": pvalues}
        return pd.DataFrame(columns, list(self._study.gene_sets)), null.draws
