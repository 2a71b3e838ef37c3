"""Whatever a file holds, reading it gives a sound study or an input error."""

import contextlib
import re
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rfbridge.errors import InputError
from rfbridge.io.numbers import to_numbers
from rfbridge.study.outcome import Survival
from tests.inputs import test_expression_files as forms
from tests.inputs.tables import CLASSES, GENES, SETS, TIMES, by_gene, expression, labels, sample_table, study
from tests.inputs.test_gene_sets import COLUMNS, GMT, PAIRS

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
PIECES = st.sampled_from(
    [
        *'\t\n\r,;" #!.-|01\0é²٣',
        "",
        "NA",
        "Inf",
        "-Inf",
        "1e999",
        "///",
        "\t\t",
        "\n\n",
        "\ufeff",
        "TP53",
        "gene",
        "s-2",
    ]
)
USES = {
    "data": lambda path: study(path),
    "outcome": lambda path: study(None, path),
    "samples": lambda path: study(None, Survival("months", "status"), samples=path),
    "sets": lambda path: study(None, None, path),
    "chip": lambda path: study(chip=path),
}
FILES = {
    "a.tsv": ("data", forms.TSV),
    "a.csv": ("data", forms.FORMS["write.csv2"]),
    "turned.csv": ("data", forms.FORMS["samples in rows with text"]),
    "a.gct": ("data", forms.GCT),
    "b.gct": ("data", forms.GCT13),
    "a.res": ("data", forms.RES),
    "series.txt": ("data", forms.GEO),
    "a.cls": ("outcome", "14 2 1\n# case ctl\n" + " ".join(CLASSES)),
    "numeric.cls": ("outcome", "#numeric\n#dose\n" + " ".join(map(str, TIMES))),
    "samples.csv": ("samples", sample_table().to_csv()),
    "a.gmt": ("sets", GMT),
    "a.gmx": ("sets", COLUMNS.replace("\n", "\nna\tna\n", 1)),
    "a.grp": ("sets", "\n".join(GENES)),
    "pairs.csv": ("sets", PAIRS.to_csv(index=False)),
    "a.json": ("sets", '{"S": ["TP53", "MYC"], "T": {"geneSymbols": ["KRAS", 1]}}'),
    "a.chip": ("chip", "Probe Set ID\tGene Symbol\n" + "".join(f"{gene}\t{gene}\n" for gene in GENES)),
}


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        length = draw(st.sampled_from([0, 1, 2, 10, 100, 10_000]))
        text = text[:start] + draw(PIECES) + text[start + length :]
    return text


def check(use, path):
    with contextlib.suppress(InputError):
        result = USES[use](path)
        assert np.isfinite(result.expression.to_numpy()).all()
        assert result.expression.index.is_unique
        assert result.expression.columns.is_unique
        assert len(astuple(result.outcome)[1]) == len(result.expression)
        assert all(len(set(columns)) == len(columns) >= 2 for columns in result.set_columns().values())


@pytest.mark.parametrize("name", FILES)
@seeded
@given(
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    blank=st.integers(0, 3),
)
def test_files_are_read_rightly_however_they_were_saved(write, name, ending, encoding, blank):
    """Refusing is no way out here, and the expected values come from the tables that the files were made from."""
    use, text = FILES[name]
    result = USES[use](write(name, (text.replace("\r\n", "\n") + "\n" * blank).replace("\n", ending).encode(encoding)))
    pd.testing.assert_frame_equal(result.expression, expression(), check_exact=True)
    if use == "samples" or name == "numeric.cls":
        assert list(astuple(result.outcome)[1]) == TIMES
    else:
        assert labels(result) == CLASSES
    others = {"a.grp": [GENES], "a.json": [["TP53", "MYC"]]}
    assert [list(genes) for genes in result.gene_sets.values()] == others.get(name, list(SETS.values()))


@pytest.mark.parametrize("name", [name for name, (use, _) in FILES.items() if use == "data"])
@seeded
@given(sample=st.integers(0, 13), gene=st.integers(0, 5), value=st.integers(-(10**6), 10**6))
def test_a_changed_number_changes_its_own_cell_alone(write, name, sample, gene, value):
    expected, mark = expression(), "," if name == "a.csv" else "."
    old, new = (str(number).replace(".", mark) for number in (expected.iloc[sample, gene], value + 0.25))
    expected.iloc[sample, gene] = value + 0.25
    text = re.sub(rf"(?<![\d-]){re.escape(old)}(?!\d)", new, FILES[name][1])
    pd.testing.assert_frame_equal(study(write(name, text)).expression, expected, check_exact=True)


@pytest.mark.parametrize("name", FILES)
@seeded
@given(choice=st.data())
def test_damaged_text_files(write, name, choice):
    use, text = FILES[name]
    content = choice.draw(damaged(text) | st.lists(PIECES, max_size=30).map("".join) | st.binary(max_size=30))
    check(use, write(name, content))


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.h5ad", "a.tsv.gz"])
@pytest.mark.parametrize(
    "content", [b"", b"gene\ta\nA\t1\n", by_gene().to_parquet()[:-9], b"PK\x05\x06" + bytes(18)], ids=range(4)
)
def test_files_that_are_not_what_their_name_says(write, name, content):
    with pytest.raises(InputError, match=name):
        study(write(name, content))


@seeded
@given(st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from(".,"))
def test_every_float_reads_back_exactly(numbers, mark):
    numbers = [0.5, *numbers]
    assert list(to_numbers([repr(number).replace(".", mark) for number in numbers])) == numbers
