"""The rules for gene rows and their values."""

import numpy as np
import pandas as pd
import pytest

from rfbridge.errors import InputError
from rfbridge.study.sets import constant_genes
from tests.inputs.tables import GENES, SAMPLES, assert_same, by_gene, expression, skipped, study


def rows(*pairs):
    """A table with a column for each name and mean, beside a gene ``Z``."""
    names, means = zip(*pairs, ("Z", 0), strict=True)
    return pd.DataFrame(np.add.outer(np.arange(14.0), means), SAMPLES, names)


@pytest.mark.parametrize("names", [[7157, 1956], [7157.0, 1956.0], ["7157.0", " 1956"]])
def test_identifiers_are_text(names):
    table = expression().iloc[:, :2].set_axis(names, axis=1)
    assert study(table, None, {"S": ["7157", 1956]}).gene_sets == {"S": ("7157", "1956")}


@pytest.mark.parametrize(
    ("in_data", "in_set"),
    [
        ("Tp53", "TP53"),
        ("HLA.A", "HLA-A"),
        ("X1007_s_at", "1007_s_at"),
        ("HLA‑A", "HLA-A"),
        ("ENSG00000141510.16", "ENSG00000141510"),
        ("TP53|7157", "7157"),
        ("TP53 (7157)", "TP53"),
        ("HLA.A..3105.", "HLA-A"),
        ("ENSG00000141510.16_TP53", "TP53"),
        ("ENSG00000141510.16_TP53", "ENSG00000141510"),
        ("Trp53:ENSMUSG00000059552", "Trp53"),
        ("ENSG00000206503 (HLA-A)", "HLA-A"),
    ],
)
def test_near_spellings_are_joined(in_data, in_set):
    assert study(rows((in_data, 1)), None, {"S": [in_set, "Z"]}).gene_sets == {"S": (in_data, "Z")}


def test_an_exact_name_wins_and_two_readings_are_refused():
    table = rows(("dl", 1), ("Dl", 2))
    assert study(table, None, {"S": ["Dl", "Z"]}).gene_sets == {"S": ("Dl", "Z")}
    with pytest.raises(InputError, match=r"'DL' is not in .* 'dl', 'Dl' are, and differ"):
        study(table, None, {"S": ["DL", "Z"]})


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        ({"S": ["dl", "Tl", "Z"]}, {"S": ("Tl", "Z")}),
        ({"S": ["h", "Tl", "Z"]}, {"S": ("Tl", "Z")}),
        ({"S": ["caT", "Tl", "Z"], "T": ["CAT", "Z"]}, {"S": ("Tl", "Z"), "T": ("CAT", "Z")}),
        ({"S": ["Cat", "Tl", "Z"], "T": ["CAT", "Z"]}, {"S": ("CAT", "Tl", "Z"), "T": ("CAT", "Z")}),
        ({"S": ["cat", "egfR", *"abcdefg"], "T": ["CAT", "EGFR"]}, {"T": ("CAT", "EGFR")}),
        ({"S": ["Cat", "Egfr"], "T": ["CAT", "Z"]}, {"S": ("CAT", "EGFR"), "T": ("CAT", "Z")}),
    ],
)
def test_case_is_ignored_only_where_it_cannot_tell_genes_apart(sets, expected):
    assert study(rows(*((name, 1) for name in ("Dl", "Tl", "H", "CAT", "EGFR"))), None, sets).gene_sets == expected


def test_na_and_nan_are_genes_unless_they_repeat():
    sets = {"S": ["nan", "NA", "Z", "A"]}
    assert study(rows(("nan", 1), ("NA", 2)), None, sets).gene_sets == {"S": ("nan", "NA", "Z")}
    assert study(rows(("A", 1), ("NA", 2), ("NA", 3)), None, sets).gene_sets == {"S": ("Z", "A")}
    assert study(rows(("A", 1), ("NA", 2)), None, {"S": ["A", "Z", "NA", "NA"]}).gene_sets == {"S": ("A", "Z")}
    assert study(rows(("p", 1)), None, sets, chip={"p": "nan", "Z": "Z"}).gene_sets == {"S": ("nan", "Z")}


@pytest.mark.parametrize("numbers", [[1, 2, 4, 5, 7, 8], [8, 5, 1, 4, 2, 7], [900, 5, 3, 7, 41, 1]])
@pytest.mark.parametrize("heading", ["", "X", "Unnamed: 0"])
def test_row_numbers_do_not_name_genes(write, numbers, heading):
    table = by_gene().set_axis(pd.Index([7, 5, 3, 1, 20, 30], name="ENTREZID")).reset_index().set_axis(numbers)
    result = study(write("data.csv", table.to_csv(index_label=heading)), None, {"S": [1, 5, 7]})
    np.testing.assert_array_equal(result.expression[["1", "5", "7"]], expression().iloc[:, [3, 1, 0]])


def test_feature_numbers_are_not_entrez_identifiers(write):
    table, sets = by_gene().set_axis([1, 2, 3, 5, 6, 7]), {"S": [2, 5]}
    path = write("data.csv", table.to_csv(index_label="FeatureNum"))
    with pytest.raises(InputError, match=r"numbered.*chip.*gene_column='FeatureNum'"):
        study(path, None, sets)
    assert study(path, None, sets, gene_column="FeatureNum").gene_sets == {"S": ("2", "5")}
    assert list(study(path, None, sets, chip={1: 5, 3: 2}).expression["5"]) == list(expression()["TP53"])
    with pytest.raises(InputError, match="head their column 'gene'"):
        study(write("data.csv", table.rename_axis("").assign(symbol=GENES).to_csv()), None, sets)
    assert study(write("data.csv", table.to_csv(index_label="gene")), None, sets).gene_sets == {"S": ("2", "5")}


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("ID\tseqname\tgene_assignment", "p{0}\tchr1\tNM_1 // {1} // a protein /// NM_2 // {1} // the same"),
        ("\taffy_u133\texternal_gene_name", "{0}\tp{0}\t{1}"),
    ],
)
def test_platform_tables(write, header, line):
    chip = write("chip.txt", "\n".join([header, *(line.format(*pair) for pair in enumerate(GENES))]))
    assert_same(study(expression().set_axis([f"p{number}" for number in range(6)], axis=1), chip=chip))


def test_dates_are_listed_and_never_guessed():
    dates = ["1-Mar", "6-Sep", "Sep-15", "01. Mrz", "2020-03-01", "3/1/2020"]
    symbols = ["MARCH1", "SEPT6", "DEC1", "Oct-4", "set-16"]
    result = study(rows(*((name, 1) for name in dates + symbols)), None, {"S": ["1-Mar", "SEPT15", *symbols]})
    assert list(skipped(result, "gene")) == dates
    assert result.gene_sets == {"S": tuple(symbols)}


def test_a_shared_row_stands_for_genes_without_their_own_and_enters_once():
    table = rows(("DDR1 /// MIR4640", 1), ("A///B", 9), ("A", 1), ("B /// C", 2))
    result = study(table, None, {"S": ["MIR4640", "Z", "DDR1"], "T": ["A", "C"], "U": ["B", "Z"]})
    assert result.gene_sets == {"S": ("DDR1 /// MIR4640", "Z"), "T": ("A", "B /// C"), "U": ("A///B", "Z")}
    assert result.aliases.keys() == {"DDR1", "MIR4640", "B", "C"}


@pytest.mark.parametrize("means", [(1, 5), (5, 1)])
@pytest.mark.parametrize(
    ("collapse", "first_sample"),
    [("highest-mean", {"A": 5}), ("mean", {"A": 3}), ("all", {"A [row 1]": 5, "A [row 2]": 1})],
)
def test_several_rows_for_a_gene(means, collapse, first_sample):
    result = study(rows(*(("A", mean) for mean in means)), None, {"S": ["A", "Z"]}, collapse=collapse)
    assert result.expression.iloc[0].to_dict() == first_sample | {"Z": 0}
    assert result.gene_sets == {"S": (*first_sample, "Z")}
    assert list(skipped(result, "gene")) == ["A"] * (collapse == "highest-mean")


def test_rows_with_equal_means_give_one_result_in_either_order():
    table = rows(("A", 0), ("A", 0))
    table.iloc[:, 1] = table.iloc[::-1, 1].to_numpy()
    assert_same(*(study(table.iloc[:, order], None, {"S": ["A", "Z"]}) for order in ([0, 1, 2], [1, 0, 2])))


@pytest.mark.parametrize(
    "header",
    ["Probe Set ID\tGene Symbol\n", "^PLATFORM = GPL1\n#ID = probe\n!platform_table_begin\nID\tGene symbol\n", ""],
)
def test_a_chip_maps_probes(write, header):
    table = by_gene().set_axis([f"{number}_at" for number in range(6)])
    table.loc["weak_at"], table.loc["none_at"] = -5000.0, 1.0
    lines = [f"{number}_at\t{gene}" for number, gene in enumerate(GENES)] + ["weak_at\tTP53", "none_at\t---"]
    result = study(write("probes.csv", table.to_csv()), chip=write("a.chip", header + "\n".join(lines)))
    assert_same(result)
    assert skipped(result, "gene") == {
        "none_at": "an identifier with no gene symbol",
        "weak_at": "another row of TP53 has the highest mean",
    }


def test_all_probes_of_a_gene_keep_their_names():
    result = study(rows(("p1", 1), ("p2", 2)), None, {"S": ["A"]}, chip={"p1": "A", "p2": "A"}, collapse="all")
    assert result.gene_sets == {"S": ("A [p2]", "A [p1]")}


def test_the_wrong_chip_is_refused():
    with pytest.raises(InputError, match=r"'TP53'.*'1_at'.*leave out chip"):
        study(chip={"1_at": "TP53"})


def test_the_column_of_gene_names_can_be_chosen(write):
    path = write("data.csv", by_gene().assign(other=GENES[::-1]).to_csv())
    assert list(study(path, gene_column="Other").expression.columns) == GENES[::-1]
    with pytest.raises(InputError, match="'gene', 'other'"):
        study(path, gene_column="symbol")


def test_lengths_are_not_taken_for_entrez_identifiers(write):
    with pytest.raises(InputError, match="no gene in the data"):
        study(write("data.csv", by_gene().assign(Length=range(900, 906)).to_csv()), None, {"S": [900, 901]})


@pytest.mark.parametrize("gap", ["NA", "", "NaN", "null", "#N/A", " n/a "])
def test_gaps_get_the_median_up_to_a_fifth(write, gap):
    table = pd.DataFrame({"A": [np.nan] * 2 + [1, 2, 3, 4, 6, 7, 8, 90], "B": [np.nan] * 3 + [1] * 7, "C": range(10)})
    path = write("data.tsv", table.add_prefix("s", axis=0).T.to_csv(sep="\t", na_rep=gap))
    result = study(path, ["x", "y"] * 5, {"S": ["A", "B", "C"]})
    assert list(result.expression["A"][:3]) == [5, 5, 1]
    assert skipped(result, "gene") == {"B": "missing in 3 of 10 samples"}
    assert "Filled 2 gaps in 1 gene row with the row's median." in result.notes


def test_gaps_are_counted_in_the_analysed_samples():
    table = expression()
    table.iloc[:4, 0] = np.nan
    table.iloc[13] = np.nan
    result = study(table, exclude=SAMPLES[:4])
    assert list(result.expression.columns) == GENES
    assert skipped(result, "sample")["s-14"] == "all its expression values are missing"


def test_a_table_of_gaps_is_refused():
    with pytest.raises(InputError, match=r"no usable gene.*missing in"):
        study(expression().mask(np.indices((14, 6)).sum(axis=0) % 2 == 0))


def test_the_log_of_zero_is_the_lowest_value():
    table = rows(("A", 5), ("B", 0))
    table.iloc[:6, 0], table["B"] = -np.inf, -np.inf
    result = study(table, None, {"S": ["A", "B"]})
    assert result.expression["A"][:6].between(10.9, 11, inclusive="neither").all()
    assert list(result.expression["A"][6:]) == list(range(11, 19))
    assert np.isfinite(result.expression.to_numpy()).all()
    assert list(constant_genes(result.expression)) == ["B"]


def test_constant_genes_stay_but_their_sets_are_skipped():
    result = study(expression().assign(TP53=0, MYC=0, KRAS=0, EGFR=0))
    assert result.gene_sets == {"TGF-β": ("EGFR", "HLA-A", "time")}
    assert skipped(result, "set") == {"B": "all its genes are constant"}
