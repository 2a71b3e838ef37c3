"""A small simulated study, and helpers that write it as files."""

from dataclasses import astuple

import numpy as np
import pandas as pd

from rfbridge.api import build_study

GENES = ["TP53", "HLA-A", "time", "EGFR", "MYC", "KRAS"]
SAMPLES = ["é1", *(f"s-{number}" for number in range(2, 15))]
SETS = {"TGF-β": ["EGFR", "HLA-A", "time"], "B": ["TP53", "MYC", "KRAS"]}
CLASSES = ["case", "ctl"] * 7
EVENTS = [1] * 11 + [0] * 3
TIMES = [12.5 * number for number in range(1, 15)]


def expression():
    """Samples by genes."""
    return pd.DataFrame(np.random.default_rng(1).normal(0, 900, (14, 6)).round(2), SAMPLES, GENES)


def by_gene():
    return expression().T.rename_axis("gene")


def classes():
    return pd.Series(CLASSES, SAMPLES, name="group")


def sample_table():
    return pd.DataFrame({"group": CLASSES, "months": TIMES, "status": EVENTS}, pd.Index(SAMPLES, name="sample"))


def study(data=None, outcome=None, gene_sets=SETS, **options):
    return build_study(
        expression() if data is None else data, classes() if outcome is None else outcome, gene_sets, **options
    )


def labels(result):
    return [result.outcome.levels[code] for code in result.outcome.codes]


def skipped(result, kind):
    rows = result.skipped[result.skipped["kind"] == kind]
    return dict(zip(rows["name"], rows["reason"], strict=True))


def assert_same(result, expected=None):
    expected = expected or study()
    pd.testing.assert_frame_equal(result.expression, expected.expression, check_exact=True)
    np.testing.assert_equal(astuple(result.outcome)[1:], astuple(expected.outcome)[1:])  # All but the name.
    assert result.gene_sets == expected.gene_sets


def edit_lines(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())
