"""Chen and Ishwaran's (2013) simulations: survival that depends on products of genes, and on no gene alone."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rfbridge.errors import InputError
from rfbridge.machine import require_memory
from rfbridge.options import checked_seed, positive_number, whole_number
from rfbridge.simulation.data import Simulation, chained_genes, checked_correlation, chosen_set, labelled, real_genes
from rfbridge.stats.gene_tests import standardised
from rfbridge.study.outcome import Survival


def simulate_chen(
    seed: int = 1,
    *,
    rho: float = 0.5,
    causal_pathways: int = 1,
    beta: float = 8,
    n_samples: int = 250,
    n_sets: int = 50,
    set_size: int = 10,
) -> Simulation:
    """Simulate a study of Chen and Ishwaran's Table 1, whose sizes are the defaults.

    Survival is exponential with mean ``exp(beta * (x1 x4 + x2 x5 + x3 x6))``. **That formula is our reading**: the
    paper's was missing from our copy. Censoring is exponential with the mean of those means. The times given are log
    times, shifted to start at 1, which keeps their order and so every test.

    Parameters
    ----------
    rho
        Genes ``i`` and ``k`` are standard normal, and correlate ``rho ** abs(i - k)``.
    causal_pathways
        ``x1`` to ``x3`` are in the first pathway. With 1 the others are any other genes; with 2 they share a pathway.

    Examples
    --------
    >>> import rfbridge as rb
    >>> data = rb.simulate_chen(rho=0.9)
    >>> data.expression.shape, data.causal_pathways
    ((250, 500), ('PATHWAY_1',))
    """
    random, rho = np.random.default_rng(checked_seed(seed)), checked_correlation(rho)
    n_samples, n_sets = whole_number("n_samples", n_samples, 10), whole_number("n_sets", n_sets, 2)
    set_size = whole_number("set_size", set_size, 3)
    require_memory(60.0 * n_samples * n_sets * set_size, "This simulation", "Ask for fewer samples or genes.")
    expression, sets = labelled(chained_genes(random, n_samples, n_sets * set_size, rho), set_size)
    first, *others = sets
    causal, partners = [first], list(expression.columns[set_size:])
    if whole_number("causal_pathways", causal_pathways, 1, 2) == 2:
        causal.append(others[random.integers(len(others))])
        partners = sets[causal[1]]
    inside, outside = (random.choice(genes, 3, replace=False).tolist() for genes in (sets[first], partners))
    survival, model = _survival(random, expression[inside], expression[outside], beta)
    genes = f"The genes are simulated: standard normal, with correlation {rho:g}^|i - k|."
    return Simulation(expression, survival, sets, tuple(causal), (*inside, *outside), f"{genes} {model}")


def simulate_chen_on(
    expression: Any, gene_sets: Any, pathway: str, seed: int = 1, *, pairs: int = 3, beta: float = 15
) -> Simulation:
    """Simulate survival on real expression, as in Chen and Ishwaran's Table 2.

    Each of ``pairs`` genes of ``pathway`` is multiplied by one gene from the other sets, all standardised, and the
    sum of the products drives survival as in `simulate_chen`. **That is our reading of the paper.** The result holds
    the genes that vary and are in some set.

    Parameters
    ----------
    expression, gene_sets
        As for `rank_pathways`.
    """
    random, pairs = np.random.default_rng(checked_seed(seed)), whole_number("pairs", pairs, 1)
    table, sets = real_genes(expression, gene_sets)
    members = chosen_set(sets, pathway)
    others = list(table.columns.difference(members, sort=False))
    if pairs > min(len(members), len(others)):
        raise InputError(
            f"{pairs} pairs need as many genes inside {pathway!r} and in the other sets, which have {len(members)} "
            f"and {len(others)}. Lower pairs."
        )
    inside, outside = (random.choice(genes, pairs, replace=False).tolist() for genes in (members, others))
    scaled = pd.DataFrame(standardised(table[inside + outside].to_numpy()), table.index, inside + outside)
    survival, model = _survival(random, scaled[inside], scaled[outside], beta)
    genes = "The expression is real, and is standardised in the formula."
    return Simulation(table, survival, sets, (pathway,), (*inside, *outside), f"{genes} {model}")


def _survival(random: np.random.Generator, left: pd.DataFrame, right: pd.DataFrame, beta: Any) -> tuple[Survival, str]:
    """All on the log scale, as the times span hundreds of orders of magnitude."""
    beta, n = positive_number("beta", beta), len(left)
    if beta > 1e6:
        raise InputError(f"--beta must be at most a million, not {beta:g}.")
    log_mean = beta * (left.to_numpy() * right.to_numpy()).sum(axis=1)
    death = log_mean + np.log(random.standard_exponential(n))
    censoring = special.logsumexp(log_mean) - np.log(n) + np.log(random.standard_exponential(n))
    time, event = np.minimum(death, censoring), (death <= censoring).astype(int)
    products = " + ".join(f"{one} * {other}" for one, other in zip(left, right, strict=True))
    model = (
        f"Survival is simulated: exponential with mean exp({beta:g} * ({products})), a formula that is our reading of "
        f"Chen and Ishwaran (2013). Censoring is exponential with the mean of those means, and took {n - event.sum()} "
        f"of {n} samples. Times are log times, shifted to start at 1."
    )
    columns = pd.DataFrame({"time": time - time.min() + 1, "event": event}, left.index)
    return Survival(columns["time"], columns["event"]), model
