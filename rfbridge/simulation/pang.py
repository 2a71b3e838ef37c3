"""Pang et al.'s (2006) simulation: two classes from Dettling's model of interactions within one pathway."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from rfbridge.errors import InputError
from rfbridge.machine import require_memory
from rfbridge.options import checked_seed, truth, whole_number
from rfbridge.simulation.data import Simulation, chained_genes, checked_correlation, chosen_set, labelled
from rfbridge.stats.gene_tests import standardised
from rfbridge.stats.outcomes import Classes
from rfbridge.study.build import assemble_study
from rfbridge.study.model import Study
from rfbridge.study.settings import StudySettings

# From response3() of Dettling's R package boost.
_MODEL_GENES = 25
_LARGEST_WEIGHTS = (2, 0.2, 0.1)
_LOG_ODDS_SD = 10


def simulate_pang(
    seed: int = 1,
    *,
    set_size: int = 20,
    n_samples: int = 30,
    n_sets: int = 1,
    null: bool = False,
    halves: bool = False,
    expression: Any = None,
    outcome: Any = None,
    gene_sets: Any = None,
    pathway: str | None = None,
    samples: Any = None,
    rho: float = 0.5,
) -> Simulation:
    """Simulate normal genes, and two classes that depend on the first pathway or, with ``null``, on nothing.

    The log-odds are ``(b.x) (1 + g.x) (1 + d.x)``, scaled to mean 0 and standard deviation 10, with weights drawn
    uniformly up to 2, 0.2 and 0.1: Dettling's (2004) complex interaction model. Classes are drawn again until each has
    two samples.

    With a real pathway and its ``outcome`` this is the paper's alternative. Half the samples are drawn with the means
    and covariances of each real class. The 25 genes that best separate those halves enter the model, each turned so
    that it is higher in the second half. With no ``outcome`` the genes are standard normal and keep their signs, and 25
    enter at random. A smaller pathway enters whole.

    Parameters
    ----------
    n_sets
        Further pathways are independent copies that drive nothing.
    expression, gene_sets, pathway
        A real pathway. ``set_size`` of its genes, drawn at random, lend their correlation.
    outcome, samples
        Two real classes, as for `rank_pathways`.
    halves
        Take the two halves of the mixture themselves as the classes, with no model.
    rho
        Without a real pathway, genes ``i`` and ``k`` correlate ``rho ** abs(i - k)``.

    Examples
    --------
    >>> import rfbridge as rb
    >>> data = rb.simulate_pang(set_size=40)
    >>> data.expression.shape, len(data.causal_genes)
    ((30, 40), 25)
    """
    random, null = np.random.default_rng(checked_seed(seed)), truth("null", null)
    size, n = whole_number("set_size", set_size, 2), whole_number("n_samples", n_samples, 10)
    n_sets, rho = whole_number("n_sets", n_sets, 1), checked_correlation(rho)
    require_memory(60.0 * n * n_sets * size, "This simulation", "Ask for fewer samples or genes.")
    if truth("halves", halves) and (outcome is None or null):
        raise InputError("The halves of the mixture can be the classes only with a real outcome, and not with null.")
    absent = [given is None for given in (expression, gene_sets, pathway)]
    if all(absent) and outcome is None and samples is None:
        blocks = np.split(chained_genes(random, n_sets * n, size, rho), n_sets)
        source = f"standard normal, with correlation {rho:g}^|i - k|"
    elif any(absent):
        raise InputError("To borrow from a real pathway, give the expression, the gene sets and the pathway.")
    else:
        study = assemble_study(expression, outcome, gene_sets, StudySettings(samples=samples)).varying()
        if len(members := chosen_set(study.gene_sets, pathway)) < size:
            raise InputError(f"{pathway!r} has {len(members)} genes that vary, so set_size cannot be {size}.")
        real = study.expression[random.choice(members, size, replace=False)].to_numpy()
        if outcome is None:
            blocks = np.split(_like(random, standardised(real), n_sets * n, ddof=0), n_sets)
            source = f"standard normal, with the correlation of {pathway}"
        else:
            blocks = [_mixture(random, real, study, n, shuffled=number > 0) for number in range(n_sets)]
            source = f"a mixture of two normals, with the class means and covariances of {pathway}"
    table, sets = labelled(np.hstack(blocks), size)
    causal: tuple[str, ...] = ()
    log_odds, model = np.zeros(n), "Classes are drawn at random."
    if halves:
        causal, model = tuple(table.columns[:size]), "The classes are the two parts of the mixture in PATHWAY_1."
        log_odds = np.where(np.arange(n) < n // 2, -np.inf, np.inf)
    elif not null:
        columns, signs = (random.permutation(size), np.ones(size)) if outcome is None else _separating(blocks[0])
        columns = np.sort(columns[:_MODEL_GENES])
        causal, log_odds = tuple(table.columns[columns]), _log_odds(random, (blocks[0] * signs)[:, columns])
        model = f"Classes follow Dettling's (2004) complex interaction model on {len(causal)} genes of PATHWAY_1."
        if outcome is None:
            model += " The choice, scale and sign of those genes are our reading of Pang et al. (2006)."
    cases = np.zeros(n, dtype=bool)
    while not 2 <= cases.sum() <= n - 2:
        cases = random.random(n) < special.expit(log_odds)
    classes = pd.Series(np.where(cases, "case", "control"), table.index, name="class")
    model = f"The genes are simulated: {source} within a pathway. {model}"
    return Simulation(table, classes, sets, () if null else ("PATHWAY_1",), causal, model)


def _like(random: np.random.Generator, real: np.ndarray, count: int, ddof: int = 1) -> np.ndarray:
    """Normal samples with the means and covariance of the ``real`` ones, which may be fewer than the genes."""
    root = (real - real.mean(axis=0)) / np.sqrt(len(real) - ddof)
    return real.mean(axis=0) + random.standard_normal((count, len(real))) @ root


def _mixture(random: np.random.Generator, real: np.ndarray, study: Study, n: int, *, shuffled: bool) -> np.ndarray:
    """Samples like the first class and then as many like the second, or the same in an order of their own."""
    if not isinstance(study.y, Classes) or len(study.y.counts) != 2:
        raise InputError("The mixture needs a real outcome of two classes.")
    parts = np.vstack([_like(random, real[study.y.codes == code], (n + code) // 2) for code in (0, 1)])
    return random.permutation(parts) if shuffled else parts


def _separating(genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The genes in order of their Wilcoxon statistics between the two halves of the samples, and each one's sign."""
    excess = (stats.rankdata(genes, axis=0) - (len(genes) + 1) / 2)[len(genes) // 2 :].sum(axis=0)
    return np.argsort(-np.abs(excess), kind="stable"), np.where(excess < 0, -1, 1)


def _log_odds(random: np.random.Generator, genes: np.ndarray) -> np.ndarray:
    weights = random.uniform(0, _LARGEST_WEIGHTS, (genes.shape[1], 3))
    main, second, third = ((genes - genes.mean(axis=0)) @ weights).T
    score = main * (1 + second) * (1 + third)
    return _LOG_ODDS_SD * (score - score.mean()) / score.std(ddof=1)
