"""Pang et al.'s (2006) simulation: two classes from Dettling's model of interactions within one pathway."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rfbridge.errors import InputError
from rfbridge.machine import require_memory
from rfbridge.options import checked_seed, truth, whole_number
from rfbridge.simulation.data import Simulation, chained_genes, checked_correlation, chosen_set, labelled, real_genes
from rfbridge.stats.gene_tests import standardised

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
    expression: Any = None,
    gene_sets: Any = None,
    pathway: str | None = None,
    rho: float = 0.5,
) -> Simulation:
    """Simulate normal genes, and two classes that depend on the first pathway or, with ``null``, on nothing.

    The log-odds are ``(b.x) (1 + g.x) (1 + d.x)``, scaled to mean 0 and standard deviation 10, with weights drawn
    uniformly up to 2, 0.2 and 0.1: Dettling's (2004) complex interaction model. **How it meets a pathway is our
    reading**: the genes are standardised and keep their signs, and all enter, or 25 at random if there are more.
    Classes are drawn again until each has two samples.

    Parameters
    ----------
    n_sets
        Further pathways are independent copies that drive nothing.
    expression, gene_sets, pathway
        A real pathway. ``set_size`` of its genes, drawn at random, lend their correlation, as in the paper.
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
    absent = [given is None for given in (expression, gene_sets, pathway)]
    if all(absent):
        values, source = chained_genes(random, n_sets * n, size, rho), f"correlation {rho:g}^|i - k|"
    elif any(absent):
        raise InputError("To borrow a real pathway's correlation, give the expression, the gene sets and the pathway.")
    else:
        real, sets = real_genes(expression, gene_sets)
        if len(members := chosen_set(sets, pathway)) < size:
            raise InputError(f"{pathway!r} has {len(members)} genes that vary, so set_size cannot be {size}.")
        root = standardised(real[random.choice(members, size, replace=False)].to_numpy()) / np.sqrt(len(real))
        values, source = random.standard_normal((n_sets * n, len(real))) @ root, f"the correlation of {pathway}"
    table, sets = labelled(np.hstack(np.split(values, n_sets)), size)
    causal = () if null else tuple(table.columns[np.sort(random.permutation(size)[:_MODEL_GENES])])
    log_odds = np.zeros(n) if null else _log_odds(random, table[list(causal)].to_numpy())
    cases = np.zeros(n, dtype=bool)
    while not 2 <= cases.sum() <= n - 2:
        cases = random.random(n) < special.expit(log_odds)
    model = "Classes are drawn at random."
    if causal:
        model = (
            f"Classes follow Dettling's (2004) complex interaction model on {len(causal)} genes of PATHWAY_1. The "
            "choice, scale and sign of those genes are our reading of Pang et al. (2006)."
        )
    outcome = pd.Series(np.where(cases, "case", "control"), table.index, name="class")
    model = f"The genes are simulated: standard normal, with {source} within a pathway. {model}"
    return Simulation(table, outcome, sets, () if null else ("PATHWAY_1",), causal, model)


def _log_odds(random: np.random.Generator, genes: np.ndarray) -> np.ndarray:
    weights = random.uniform(0, _LARGEST_WEIGHTS, (genes.shape[1], 3))
    main, second, third = ((genes - genes.mean(axis=0)) @ weights).T
    score = main * (1 + second) * (1 + third)
    return _LOG_ODDS_SD * (score - score.mean()) / score.std(ddof=1)
