"""DataFrames, AnnData objects and the methods of a study."""

import hashlib
import json
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rfbridge.errors import InputError
from rfbridge.reference.forests import forest_case
from rfbridge.study.outcome import Survival
from rfbridge.study.sets import constant_genes
from tests.inputs import tables
from tests.inputs.tables import CLASSES, GENES, SAMPLES, SETS, assert_same, by_gene, expression, labels, skipped, study


def test_the_clean_study():
    result = study()
    pd.testing.assert_frame_equal(result.expression, expression(), check_exact=True)
    assert result.gene_sets == {name: tuple(genes) for name, genes in SETS.items()}
    assert (result.outcome.levels, result.outcome.codes.dtype) == (("case", "ctl"), np.int32)
    assert list(result.outcome.codes) == [0, 1] * 7
    assert {name: list(columns) for name, columns in result.set_columns().items()} == {
        "TGF-β": [3, 1, 2],
        "B": [0, 4, 5],
    }
    assert list(result.skipped.columns) == ["kind", "name", "reason"]
    assert result.skipped.empty
    assert repr(result) == "<Study of 14 samples (7 case, 7 ctl), 6 genes and 2 gene sets>"


@pytest.mark.parametrize(
    "table",
    [
        by_gene(),
        by_gene().reset_index(),
        expression().rename_axis("sample").reset_index(),
        expression().astype(str),
        expression().astype(object),
        expression().astype("Float64"),
        expression().astype("float64[pyarrow]"),
        expression().astype(pd.SparseDtype(float)),
        expression().astype({"EGFR": str}).assign(site="colon", treated=True),
        expression().set_axis(pd.MultiIndex.from_arrays([SAMPLES, CLASSES])),
    ],
)
def test_frames_of_every_kind(table):
    assert_same(study(table))


def test_polars_goes_wherever_pandas_does():
    pl = pytest.importorskip("polars")
    table = pl.from_pandas(expression().rename_axis("sample").reset_index())
    samples = pl.from_pandas(tables.sample_table()[::-1].reset_index()).cast({"group": pl.Categorical})
    sets = pl.DataFrame({"set": list(SETS), "gene": list(SETS.values())}).explode("gene")
    assert_same(study(table, "group", sets, samples=samples))
    assert_same(study(table.lazy(), "group", [sets], samples=[samples.lazy()]))
    assert_same(study(pl.from_pandas(by_gene().reset_index()), pl.Series(CLASSES)))
    assert study(table, Survival(pl.Series(tables.TIMES), pl.Series(tables.EVENTS))).outcome.events == 11
    pd.testing.assert_frame_equal(study().preprocess(table), expression(), check_names=False)


def test_inputs_are_neither_changed_nor_shared():
    table = expression()
    table.iloc[0, 0], table.iloc[1, 1] = np.nan, -np.inf
    before, sets = table.copy(), {name: list(genes) for name, genes in SETS.items()}
    result = study(table, None, sets)
    pd.testing.assert_frame_equal(table, before)
    assert sets == SETS
    assert not np.shares_memory(result.expression.to_numpy(), table.to_numpy())


def test_an_outcome_taken_from_the_table_does_not_predict_itself():
    table = expression().assign(dose=tables.TIMES)
    assert list(study(table, table["dose"]).expression.columns) == GENES


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": np.zeros((14, 6))}, "of type ndarray"),
        ({"data": expression().iloc[:0]}, "holds no expression values"),
        ({"data": expression().astype(str).replace("311.03", "abc")}, "'TP53' for 'é1' is 'abc'"),
        ({"outcome": tables.sample_table()}, "Survival"),
        ({"outcome": 3}, "not one value for each sample"),
        ({"gene_sets": {"S": "TP53"}}, "list of gene names"),
        ({"gene_sets": [["TP53", "MYC"]]}, "of type list"),
        ({"gene_sets": None}, "No gene sets"),
        ({"samples": 3}, "path or a DataFrame"),
        ({"chip": 3}, "path, or a mapping"),
        ({"collapse": "max"}, "highest-mean, mean, all, sum"),
        ({"task": "survival"}, "classification, regression"),
        ({"event_value": 0}, "only to a survival"),
        ({"layer": "counts"}, "only to AnnData"),
        ({"min_size": 0}, "whole number from 1"),
        ({"min_size": 2.5}, "whole number"),
        ({"min_size": 5, "max_size": 4}, "no set could fit"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        study(**arguments)


def annotated(matrix, var=None):
    anndata = pytest.importorskip("anndata")
    obs = tables.sample_table().rename_axis(None)
    return anndata.AnnData(matrix, obs, pd.DataFrame(index=GENES) if var is None else var)


@pytest.mark.parametrize("store", [sparse.csr_matrix, sparse.csc_matrix, np.asarray])
def test_anndata_with_the_outcome_in_obs(tmp_path, store):
    data = annotated(store(expression().to_numpy()))
    assert_same(study(data, "group"))
    assert study(data, Survival("months", "status")).outcome.events == 11
    with warnings.catch_warnings(action="ignore"):
        data.write_h5ad(tmp_path / "data.h5ad")
    assert_same(study(tmp_path / "data.h5ad", "group"))


def test_anndata_layers_and_symbols_in_var():
    var = pd.DataFrame({"symbol": GENES}, [f"ENSG0000000000{number}" for number in range(6)])
    data = annotated(np.zeros((14, 6)), var)
    data.layers["logged"] = expression().to_numpy()
    assert_same(study(data, "group", layer="logged"))
    with pytest.raises(InputError, match=r"no layer 'raw'.*'logged'"):
        study(data, "group", layer="raw")


def test_sources_hold_base_names_and_checksums(write):
    result = study(None, None, write("sets.gmt", "S\tna\tTP53\tMYC\n"))
    assert json.loads(json.dumps(result.sources)) == [
        {"role": "gene_sets", "name": "sets.gmt", "sha256": hashlib.sha256(b"S\tna\tTP53\tMYC\n").hexdigest()}
    ]


def test_other_gene_sets_replace_the_old_ones_and_their_record(write):
    table = expression().rename(columns={"MYC": "MYC /// MAX"})
    first = study(table, None, write("old.gmt", "S\tna\tTP53\tMYC\nsmall\tna\tTP53"), exclude=["s-2"])
    second = first.with_gene_sets(write("new.gmt", "T\tna\tMAX\tKRAS\tX\nlarge\tna\tTP53\tEGFR\tKRAS"), max_size=2)
    assert second.gene_sets == {"T": ("MYC /// MAX", "KRAS")}
    assert list(second.skipped["name"]) == ["s-2", "large"]
    assert [source["name"] for source in second.sources] == ["new.gmt"]
    assert [note for note in second.notes if "hold" in note] == [
        "Gene sets: the data hold 4 of the 5 genes that they name."
    ]
    assert list(first.gene_sets) == ["S"]


def test_leaving_out_samples_checks_the_study_again():
    table = expression().assign(TP53=[1] + [0] * 13, MYC=0, KRAS=0)
    whole = study(table, ["rare", "rare", *CLASSES[2:]])
    result = whole.without_samples(["é1", "s-2"], "outlier")
    assert result.outcome.levels == ("case", "ctl")
    assert labels(result) == CLASSES[2:]
    assert list(constant_genes(result.expression)) == ["TP53", "MYC", "KRAS"]
    assert skipped(result, "sample") == {"é1": "outlier", "s-2": "outlier"}
    assert skipped(result, "set") == {"B": "all its genes are constant"}
    with pytest.raises(InputError, match="only one sample in class 'rare'"):
        whole.without_samples(["é1"], "outlier")
    with pytest.raises(InputError, match="9 events"):
        study(None, Survival(tables.TIMES, tables.EVENTS)).without_samples(SAMPLES[:2], "outlier")


def test_leaving_out_genes_shrinks_the_sets():
    whole = study()
    result = whole.without_genes(["TP53", "MYC", "time"], "never drawn")
    assert result.gene_sets == {"TGF-β": ("EGFR", "HLA-A")}
    assert list(result.expression.columns) == ["HLA-A", "EGFR", "KRAS"]
    assert list(result.skipped["name"]) == ["TP53", "MYC", "time", "B"]
    with pytest.raises(InputError, match="no gene 'absent'"):
        whole.without_genes(["absent"], "")


def test_a_reference_case_takes_polars():
    pl = pytest.importorskip("polars")
    x = expression().reset_index(drop=True).assign(site=pd.Categorical(np.resize(["y", "x"], len(CLASSES))))
    plain = forest_case("case", x, pd.Series(CLASSES), ntree=5)
    case = forest_case("case", pl.DataFrame(x.to_dict("list")), pl.Series(CLASSES), ntree=5)
    np.testing.assert_array_equal(case.features.values, plain.features.values)
    assert (case.features.names, case.outcome.levels) == (list(x), plain.outcome.levels)
