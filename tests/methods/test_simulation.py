import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import rfbridge as rb


def noise_left(data, genes, beta):
    """Log times less their log means, which leaves the log of a standard exponential plus a constant."""
    left, right = np.split(genes[list(data.causal_genes)].to_numpy(), 2, axis=1)
    return (data.outcome.time - beta * (left * right).sum(axis=1))[data.outcome.event == 1]


def test_chen_follows_its_formula():
    data = rb.simulate_chen(rho=0.7, n_samples=20_000, n_sets=3, set_size=4)
    genes = np.arange(12)
    assert_allclose(data.expression.cov(), 0.7 ** abs(genes[:, None] - genes), atol=0.04)  # four standard errors
    noise = np.exp(noise_left(data, data.expression, 8))
    assert stats.kstest(noise / noise.mean(), "expon").pvalue > 0.01
    assert "our reading" in data.model


def test_chen_censors_half_when_the_genes_do_nothing():
    data = rb.simulate_chen(beta=1e-9, n_samples=10_000, n_sets=2)
    assert data.outcome.event.mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("seed", range(1, 6))
def test_chen_puts_the_causal_genes_where_the_truth_says(seed):
    one, two = (rb.simulate_chen(seed, causal_pathways=count, n_samples=10) for count in (1, 2))
    assert [gene in one.gene_sets["PATHWAY_1"] for gene in one.causal_genes] == [True] * 3 + [False] * 3
    assert one.causal_pathways == ("PATHWAY_1",)
    assert [len(set(two.gene_sets[name]) & set(two.causal_genes)) for name in set(two.causal_pathways)] == [3, 3]


def test_chen_on_given_expression(planted, planted_files):
    data = rb.simulate_chen_on(planted.expression, planted.gene_sets, "NOISE_2", pairs=5)
    assert [gene in planted.gene_sets["NOISE_2"] for gene in data.causal_genes] == [True] * 5 + [False] * 5
    assert noise_left(data, planted.expression.apply(stats.zscore), 15).std() == pytest.approx(np.pi / 6**0.5, abs=0.5)
    from_files = rb.simulate_chen_on(planted_files[1], planted_files[3], "NOISE_2", pairs=5)
    assert_allclose(from_files.outcome.time, data.outcome.time)


def test_pang_borrows_a_real_correlation_and_keeps_other_pathways_apart(planted):
    real = {"expression": planted.expression, "gene_sets": {"S": ["G1", "G2", "G20"]}, "pathway": "S"}
    found = rb.simulate_pang(set_size=3, n_samples=20_000, n_sets=2, **real).expression.cov().to_numpy()
    expected = planted.expression[["G1", "G2", "G20"]].corr().to_numpy()
    assert_allclose(np.sort(found[:3, :3], axis=None), np.sort(expected, axis=None), atol=0.04)
    assert_allclose(found[:3, 3:], 0, atol=0.04)


@pytest.mark.parametrize("null", [False, True])
def test_pang_classes_depend_on_the_causal_genes_alone(null):
    data = rb.simulate_pang(set_size=40, n_samples=5000, n_sets=2, rho=0, null=null)
    cases = (data.outcome == "case").astype(float)
    correlations = data.expression.corrwith(cases)
    assert len(data.causal_genes) == 25 * (not null)
    assert correlations.drop(list(data.causal_genes)).abs().max() < 0.06
    assert (np.square(correlations).sum() > 0.4) != null


def test_command_writes_files_that_give_the_same_study(cli, tmp_path):
    done = cli(
        "simulate", "chen", "--rho", 0.9, "--causal-pathways", 2, "--n-sets", 4, "--seed", 3, "--outdir", tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert "simulated" in done.stdout
    data = rb.simulate_chen(3, rho=0.9, causal_pathways=2, n_sets=4)
    files = tmp_path / "expression.tsv", rb.Survival("time", "event"), tmp_path / "sets.gmt"
    study = rb.build_study(*files, samples=tmp_path / "samples.tsv")
    assert np.array_equal(study.expression, data.expression)
    assert np.array_equal(study.outcome.time, data.outcome.time)
    truth = pd.read_csv(tmp_path / "truth.tsv", sep="\t").groupby("kind")["name"].agg(tuple)
    assert truth.to_dict() == {"gene": data.causal_genes, "pathway": data.causal_pathways}
    data.save(tmp_path)
    with pytest.raises(rb.InputError, match="a different run"):
        rb.simulate_pang().save(tmp_path)
    assert cli("simulate", "pang", "--null", "--outdir", tmp_path, "--overwrite").returncode == 0
    assert (tmp_path / "truth.tsv").read_text() == "kind\tname\n"


@pytest.mark.parametrize(
    ("generate", "message"),
    [
        (lambda _: rb.simulate_chen(rho=1), "between -1 and 1"),
        (lambda _: rb.simulate_chen(causal_pathways=3), "from 1 to 2"),
        (lambda _: rb.simulate_chen(n_samples=10**9), "memory"),
        (lambda _: rb.simulate_pang(pathway="S"), "give the expression"),
        (lambda real: rb.simulate_chen_on(*real, "NOISE1"), "Did you mean"),
        (lambda real: rb.simulate_chen_on(*real, "NOISE_1", pairs=7), "Lower pairs"),
        (lambda real: rb.simulate_pang(expression=real[0], gene_sets=real[1], pathway="NOISE_1"), "has 6 genes"),
    ],
)
def test_refusals(planted, generate, message):
    with pytest.raises(rb.InputError, match=message):
        generate((planted.expression, planted.gene_sets))


def test_pang_mixture_has_the_real_classes_moments_and_follows_the_genes_that_part_them(planted):
    genes = ["G1", "G2", "G30"]
    real = planted.expression[genes] * [1, -1, 3]
    inputs = {"expression": real, "outcome": planted.classes, "gene_sets": {"S": genes}, "pathway": "S"}
    data = rb.simulate_pang(set_size=3, n_samples=40_000, n_sets=2, **inputs)
    first = data.expression.iloc[:, :3]
    first = first[first.mean().sort_values().index].set_axis(real.mean().sort_values().index, axis=1)[genes]
    for half, (_, members) in zip((first[:20_000], first[20_000:]), real.groupby(planted.classes), strict=True):
        assert_allclose(half.mean(), members.mean(), atol=0.08)
        assert_allclose(half.cov(), members.cov(), rtol=0.05, atol=0.08)
    cases = (data.outcome == "case").astype(float)
    assert first["G1"].corr(cases) * first["G2"].corr(cases) < 0
    assert data.expression.iloc[:, 3:].corrwith(cases).abs().max() < 0.02
    assert list(rb.simulate_pang(set_size=3, halves=True, **inputs).outcome) == ["control"] * 15 + ["case"] * 15
    with pytest.raises(rb.InputError, match="two classes"):
        rb.simulate_pang(set_size=3, **inputs | {"outcome": planted.measurement})
