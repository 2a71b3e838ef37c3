"""Gene set files and the rules for sets."""

import gzip
import json

import pandas as pd
import pytest

from rfbridge.errors import InputError
from rfbridge.io.gene_sets import read_gene_sets
from tests.inputs.tables import SETS, assert_same, skipped, study

GMT = "TGF-β\tna\tEGFR\tHLA-A\ttime\nB\tna\tTP53\tMYC\tKRAS\n"
PAIRS = pd.DataFrame([(name, gene) for name, genes in SETS.items() for gene in genes], columns=["pathway", "gene"])
COLUMNS = pd.DataFrame(SETS).to_csv(sep="\t", index=False, lineterminator="\n")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.gmt", GMT),
        ("a.txt", "# two sets\n" + GMT),
        ("a.gmt.gz", gzip.compress(GMT.encode())),
        ("a.gmt", GMT.encode("utf-16")),
        ("a.gmt", GMT.replace("\tna\t", '\t"a, b"\t').replace("MYC", "MYC\t\t MYC")),
        ("a.gmt", GMT.replace("\tna\t", "\t\t").replace("MYC", "MYC,1.0")),
        ("a.gmt", GMT.replace("MYC", "MYC,1").replace("KRAS", "KRAS,-5.0E-4").replace("time", "time,.5")),
        ("a.gmt", GMT.replace("\tna", '\t"5 prime', 1).replace("\tna", '\t3 prime"')),
        ("a.txt", GMT.replace("\tna", '\t"')),
        ("a.gmt", '"TGF-β"\t"5" end"\t"EGFR"\tHLA-A\ttime\n' + GMT.split("\n")[1]),
        ("a.csv", GMT.replace("\t", ";")),
        ("a.gmx", COLUMNS.replace("\n", "\nna\tna\n", 1)),
        ("a.gmx", COLUMNS.replace("\n", "\n\t\n", 1)),
        ("a.tsv", COLUMNS),
        ("a.csv", PAIRS.to_csv(index=False)),
        ("a.csv", PAIRS.to_csv(index=False, header=False)),
        ("a.csv", PAIRS.iloc[:, ::-1].to_csv(index=False, header=False)),
        ("a.csv", PAIRS.assign(weight=1).to_csv()),
        ("a.txt", PAIRS.to_csv(sep=" ", index_label=False)),
        ("a.tsv", "TGF-β\tEGFR, HLA-A\n\ttime\nB\tTP53;MYC\nb \tKRAS\n"),
        ("a.json", json.dumps({name: {"geneSymbols": genes} for name, genes in SETS.items()})),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_each_form_gives_the_same_sets(write, name, content):
    result = study(None, None, write(name, content))
    assert_same(result)
    assert result.skipped.empty


@pytest.mark.parametrize("sets", [PAIRS, PAIRS.set_axis(["x", "y"], axis=1), pd.Series(SETS)])
def test_sets_as_pandas_objects(sets):
    result = study(None, None, sets)
    assert_same(result)
    assert result.skipped.empty


def test_a_python_set_is_sorted():
    assert study(None, None, {"S": {"TP53", "MYC", "EGFR"}}).gene_sets == {"S": ("EGFR", "MYC", "TP53")}


@pytest.mark.parametrize("name", ["S.grp", "S.txt"])
def test_comments_in_a_list_name_no_genes(write, name):
    text = '# targets of MYC and "EGFR\nTP53\n#KRAS was dropped, too"\nHLA-A\n'
    assert read_gene_sets(write(name, text)).sets == [("S", ["TP53", "HLA-A"])]


def test_a_no_break_space_in_a_name_is_a_space(write):
    assert read_gene_sets(write("a.gmt", "cell\xa0death\tna\tA")).sets == [("cell death", ["A"])]


def test_padding(write):
    path = write("a.gmt", "S\tna\tA\tB\t\t\r\n\r\nT\tna\tB\tC")
    assert read_gene_sets(path).sets == [("S", ["A", "B"]), ("T", ["B", "C"])]


def test_repeated_names_within_and_across_files(write):
    first = write("a.gmt", "S\tna\tTP53\tTP53\tMYC\nS\tother\tMYC\tTP53\nS\tna\tMYC\tKRAS\nS (2)\tna\tMYC\tEGFR\n")
    result = study(None, None, [first, write("S.grp", "# a comment\nKRAS\nEGFR\n")])
    assert result.gene_sets == {
        "S": ("TP53", "MYC"),
        "S (3)": ("MYC", "KRAS"),
        "S (2)": ("MYC", "EGFR"),
        "S (4)": ("KRAS", "EGFR"),
    }


def test_genes_in_place_of_descriptions_are_pointed_out(write):
    result = study(None, None, write("a.gmt", GMT.replace("\tna", "")))
    assert any("look like genes: 'EGFR', 'TP53'" in note for note in result.notes)


def test_sizes_count_the_genes_in_the_data():
    sets = {"none": ["x"], "one": ["TP53", "x"], "two": ["TP53", "x", "MYC"], "three": SETS["B"]}
    result = study(None, None, sets, max_size=2)
    assert result.gene_sets == {"two": ("TP53", "MYC")}
    assert skipped(result, "set") == {
        "none": "no gene in the data",
        "one": "1 gene in the data, fewer than 2",
        "three": "3 genes in the data, more than 2",
    }


def test_no_match_is_refused_with_counts_examples_and_flags(write):
    path = write("a.gmt", "S\tna\t1_at\t2_at\nT\tna\t3_at\nU\tna\tTP53\n")
    message = r"2 with no gene in the data, 1 below .*a\.gmt.*'1_at'.*'HLA-A'.*with chip.*min_size"
    with pytest.raises(InputError, match=message):
        study(None, None, path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.gmt", GMT + "\tna\tA\tB", "line 3: the gene set has no name"),
        ("a.gmt", "S\tna\n", "no genes in a.gmt"),
        ("a.gmx", "S\nna\tna\nA\tB\n", "line 3: 'B' is in a column with no set name"),
        ("a.json", "[1]", "no JSON object"),
        ("a.json", "{", "cannot be read"),
    ],
)
def test_faults(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_gene_sets(write(name, content))
