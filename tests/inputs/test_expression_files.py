"""Every form of an expression file gives the clean one's study, or a message with the place and the cause."""

import bz2
import csv
import datetime
import gzip
import lzma
import sys

import numpy as np
import pandas as pd
import pytest

from rfbridge.errors import InputError
from rfbridge.io.expression import read_expression
from rfbridge.io.files import read_lines
from rfbridge.study.outcome import Survival
from tests.inputs import tables
from tests.inputs.tables import (
    CLASSES,
    GENES,
    SAMPLES,
    assert_same,
    by_gene,
    edit_lines,
    expression,
    labels,
    skipped,
    study,
)

TSV = by_gene().to_csv(sep="\t", lineterminator="\n")
CSV = by_gene().to_csv(lineterminator="\n")
HEADER, BODY = TSV.split("\n", 1)
DESCRIBED = by_gene().assign(Description='a "b", c')[["Description", *SAMPLES]]
GCT = "#1.2\n6\t14\n" + DESCRIBED.to_csv(sep="\t", lineterminator="\n")
GCT13 = (
    "#1.3\n6\t14\t1\t1\nid\tsymbol\t"
    + "\t".join(SAMPLES)
    + "\ngroup\tna\t"
    + "\t".join(CLASSES)
    + "\n"
    + edit_lines(BODY, lambda line: f"probe_{line[:3]}\t{line}")
)
RES = "Description\tAccession\t{}\n\n6\n".format("\t\t".join(SAMPLES)) + "".join(
    f"about\t{gene}\t" + "\t".join(f"{value}\tP" for value in row) + "\n" for gene, row in by_gene().iterrows()
)
GEO = (
    '!Series_title\t"A series"\n\n!Sample_title\t{titles}\n!Sample_characteristics_ch1\t{first}\n'
    "!Sample_characteristics_ch1\t{second}\n!series_matrix_table_begin\n{table}!series_matrix_table_end\n"
).format(
    titles="\t".join(f'"title {number}"' for number in range(14)),
    first="\t".join(['"age: 50"', *(f'"group: {label}"' for label in CLASSES[1:])]),
    second="\t".join(['"group: case"', *['""'] * 13]),
    table=by_gene().to_csv(sep="\t", quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"),
)


def as_r_writes(sep, decimal="."):
    return by_gene().to_csv(sep=sep, decimal=decimal, index_label=False, lineterminator="\n")


def grouped(thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    return by_gene().map(lambda value: f"{value:,.2f}".translate(marks)).to_csv(sep="\t")


FORMS = {
    "tsv": TSV,
    "csv": CSV,
    "all quoted": by_gene().to_csv(quoting=csv.QUOTE_ALL),
    "write.csv": by_gene().rename_axis("").to_csv(quoting=csv.QUOTE_NONNUMERIC),
    "write.csv with row numbers": by_gene().reset_index().set_axis(range(1, 7)).to_csv(),
    "write.csv2": by_gene().rename_axis("").to_csv(sep=";", decimal=","),
    "write.table": as_r_writes(" "),
    "write.table with tabs": as_r_writes("\t"),
    "write.table with decimal commas": as_r_writes(" ", ","),
    "aligned columns": expression().T.to_string(),
    "pipes": by_gene().to_csv(sep="|"),
    "sep line": "sep=;\n" + by_gene().to_csv(sep=";"),
    "quoted decimal commas": by_gene().to_csv(decimal=","),
    "thousands commas": grouped(",", "."),
    "thousands points": grouped(".", ","),
    "thousands narrow spaces": grouped("\u202f", ","),
    "thousands apostrophes": grouped("'", "."),
    "true minus": HEADER + "\n" + BODY.replace("\t-", "\t−"),
    "crlf": TSV.replace("\n", "\r\n"),
    "cr": TSV.replace("\n", "\r"),
    "byte order mark": TSV.encode("utf-8-sig"),
    "utf-16": TSV.encode("utf-16"),
    "windows-1252": TSV.encode("cp1252"),
    "padding": edit_lines(CSV, lambda line: line + ",,\n,,,") + "\x1a",
    "padding on rows only": HEADER + "\n" + edit_lines(BODY, lambda line: line + "\t"),
    "spaces": CSV.replace(",", " , "),
    "offset": "\n" + edit_lines(TSV, lambda line: "\t" + line),
    "title": "Expression, 2020" + "," * 13 + "\nExported,2020-01-01\n\n" + CSV,
    "comments": "# made by a program\n# version\t2\n" + TSV + "# end\n",
    "commented header": "#" + TSV,
    "group names above": "\t" + "\t".join(CLASSES) + "\n" + TSV,
    "units below": HEADER + "\nREF" + "\tsignal" * 14 + "\n" + BODY,
    "total": TSV + "Total" + "\t1" * 14 + "\n__no_feature" + "\t2" * 14,
    "empty description": DESCRIBED.assign(Description="na").to_csv(),
    "description": DESCRIBED.to_csv(),
    "description of two lines": DESCRIBED.assign(Description="one\ntwo").to_csv(),
    "stray quotes": DESCRIBED.assign(Description='"5 prime').to_csv(sep="\t", quoting=csv.QUOTE_NONE),
    "entrez and length": by_gene().assign(Entrez_Gene_Id=range(6), Length=900).to_csv(),
    "differential expression": by_gene().assign(logFC=1.5, AveExpr=2, t=3, **{"adj.P.Val": 0.1}, B=2).to_csv(),
    "detection p-values": by_gene().join(by_gene().abs().add_suffix(".Detection Pval")).to_csv(),
    "a column beside each sample": pd.concat([by_gene(), by_gene().set_axis(["beads"] * 14, axis=1)], axis=1).to_csv(),
    "text in a column that is no sample": by_gene().assign(linkage=[1, 2, 3, 4, 5, "X"]).to_csv(),
    "counters": TSV
    + "".join(name + "\t9" * 14 + "\n" for name in ("no_feature", "X__ambiguous", "Unassigned_Unmapped")),
    "flagged rows": pd.concat([by_gene().assign(is_decoy=False), by_gene()[:1].add(9).assign(is_decoy=True)]).to_csv(),
    "prefixed rows": TSV + "CON__P1" + "\t9" * 14,
    "two stray quotes": DESCRIBED.assign(Description=['"5', *"abcd", '3"']).to_csv(sep="\t", quoting=csv.QUOTE_NONE),
    "names last": by_gene().reset_index()[[*SAMPLES, "gene"]].to_csv(index=False),
    "samples in rows": expression().to_csv(),
    "samples in rows with text": expression().assign(site="colon").rename_axis("id").to_csv(),
    "samples in numbered rows": expression().rename_axis("sample").reset_index().to_csv(),
    "gct": GCT,
    "gct from a spreadsheet": edit_lines(GCT, lambda line: line + "\t\t\r"),
    "gct without descriptions": "#1.2\n6\t14\n" + TSV,
    "gct 1.3": GCT13,
    "res": RES,
    "geo": GEO,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_study(write, form):
    assert_same(study(write("data.txt", FORMS[form])))


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_files(write, suffix, module):
    packed = module.compress(GCT.encode())
    assert_same(study(write(f"data.gct.{suffix}", packed)))
    with pytest.raises(InputError, match=r"cut\.gct.* cannot be read"):
        study(write(f"cut.gct.{suffix}", packed[:-30]))


@pytest.mark.parametrize("text", [GCT13, GEO, HEADER + "\ngroup\t" + "\t".join(CLASSES) + "\n" + BODY])
def test_the_outcome_can_be_the_files_own_annotation(write, text):
    assert_same(study(write("data.txt", text), "group"))


def test_survival_columns_beside_the_genes_are_not_genes(write):
    path = write("data.csv", expression().assign(months=tables.TIMES, status=tables.EVENTS).to_csv())
    assert_same(study(path, Survival("months", "status")), study(None, Survival(tables.TIMES, tables.EVENTS)))


def test_a_series_matrix_can_describe_the_samples_of_another_file(write):
    counts = by_gene().set_axis([f"title {number}" for number in range(14)], axis=1)
    result = study(write("counts.csv", counts.to_csv()), "group", samples=write("series.txt", GEO))
    assert labels(result) == CLASSES


def test_statistics_and_gene_facts_are_no_samples_without_a_sample_table(write):
    table = by_gene().assign(baseMean=1, log2FoldChange=2, lfcSE=3, stat=4, pvalue=0.5, tx_start=6, gene_chr=7)
    assert_same(study(write("data.csv", table.to_csv()), CLASSES))
    assert_same(study(table, CLASSES))
    with pytest.raises(InputError, match=r"15 samples.* to 'tally'.*not samples"):
        study(write("data.csv", table.assign(tally=1).to_csv()), CLASSES)


def test_short_headings_are_samples_unless_beside_a_statistic(write):
    path = write("data.csv", by_gene().set_axis([*"ABCDEFGHIJKLMN"], axis=1).assign(FDR=0.5).to_csv())
    assert list(study(path, CLASSES).expression.index) == [*"ABCDEFGHIJKLMN"]


def test_a_first_row_of_counts_is_no_header(write):
    text = "Actb" + "".join(f"\t{number}" for number in range(101, 115)) + "\n" + BODY
    with pytest.raises(InputError, match=r"no sample names.*'Actb'.*head the first column 'gene'"):
        study(write("data.txt", text), CLASSES)
    assert list(study(write("data.txt", text.replace("Actb", "gene")), CLASSES).expression.columns) == GENES


def test_spellings_of_a_geo_characteristic_are_one(write):
    assert_same(study(write("data.txt", GEO.replace("group: ctl", "Group : ctl", 3)), "group"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["é", "µ€", "Š\tÄø–’", "coding: latin_1 ’", "1\t" * 300_000 + "€"], ids=range(5))
def test_text_is_decoded_exactly(write, text, encoding):
    assert read_lines(write("a.txt", text.encode(encoding))) == [text]


def test_samples_may_be_named_by_numbers(write):
    names = [str(101 + number) for number in range(14)]
    result = study(write("data.csv", "A title\n" + by_gene().set_axis(names, axis=1).to_csv()), CLASSES)
    assert list(result.expression.index) == names
    assert list(result.expression.columns) == GENES


@pytest.mark.parametrize("options", [{"sep": "\t"}, {"sep": ";", "decimal": ","}])
def test_floats_are_rounded_correctly_across_blocks(write, options):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(2600, 100)) * 10.0 ** rng.integers(-300, 300, (2600, 100))
    values[-1, -1] = np.nan
    table = pd.DataFrame(values).add_prefix("s").add_prefix("g", axis=0)
    matrix = read_expression(write("data.txt", table.to_csv(na_rep="n/a", **options)))
    np.testing.assert_array_equal(matrix.values, values)
    assert list(matrix.rows.index) == list(table.index)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("g;a;b\nA;1,234;5\nB;6;7\n", [1.234, 5]),
        ("g;a;b\nA;1.234;n/a\nB;6.125;7.250\n", [1.234, np.nan]),
        ("g\ta\tb\nA\t1,234\t5\nB\t6,5\t7\n", [1.234, 5]),
        ("g\ta\tb\nA\t1,234\t5\nB\t1,000,000\t7\n", [1234, 5]),
        ("g\ta\tb\nA\t1,230\t567\nB\t6\t7\n", [1230, 567]),
        ("g\ta\tb\nA\t+1.5E3\t-Inf\nB\t6\t7\n", [1500, -np.inf]),
    ],
)
def test_the_other_cells_show_the_decimal_mark(write, text, values):
    np.testing.assert_array_equal(read_expression(write("data.txt", text)).values[0], values)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TSV.replace("\t311.03", "\tabc"), r"data\.txt, line 2: the value of 'TP53' for 'é1' is 'abc'"),
        ("g,a,b,c\nA,x,y,1\nB,1,2,3\nC,1,2,3\n", "line 2: the value of 'A' for 'a' is 'x'"),
        ("#1.2\n6\t0\nName\n", "declares 6 rows"),
        (TSV.replace("\t311.03", "\t#DIV/0!"), "'#DIV/0!', which is not a number"),
        (TSV.replace("\t311.03", "\tInf"), "'TP53' for sample 'é1' is Inf"),
        (TSV.replace("\t311.03", "\t311,03"), "line 2.*decimal mark is not that of the other"),
        ("g\ta\tb\nA\t1,234\t5\nB\t6\t7\n", "line 2.*decimals or for thousands"),
        ("g;a;b\nA;1.234;567\nB;6;7\n", "line 2.*decimals or for thousands"),
        (TSV[:-30], "line 7: row 'KRAS' has 12 cells, but the header has 15.*cut short"),
        (TSV.replace("\t311.03", "\t311.03\t1"), "line 2: row 'TP53' has 16 cells"),
        (as_r_writes("\t").replace("\n", "\t\n", 1), "line 1: the last column has no heading"),
        (BODY, "line 1 should name the columns"),
        (by_gene().astype(int).to_csv(header=False), "has no sample names"),
        (by_gene().astype(int).to_csv(header=CLASSES), "used more than once: 'case', 'ctl'"),
        (TSV.replace("s-3", ""), "sample number 3 has no name"),
        (HEADER, "no column of numbers"),
        (" \n", "is empty"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
        (GCT.replace("6\t14", "7\t14"), "line 2 declares 7 rows, but the file has 6"),
        (GCT.replace("6\t14", "6\t12"), "line 2 declares 12 samples, but the file has 14"),
        (GCT.replace("6\t14\n", ""), "second line of a GCT"),
        (GCT13.rsplit("probe", 1)[0], "declares 6 rows, but the file has 5"),
        (RES.replace("\n6\n", "\n9\n"), "line 3 declares 9 rows"),
        (GEO.replace("!series_matrix_table_end", ""), "cut short"),
    ],
    ids=lambda value: value if len(value) < 40 and isinstance(value, str) and "\n" not in value else "",
)
def test_faults_are_refused_with_their_place(write, content, message):
    with pytest.raises(InputError, match=message):
        study(write("data.txt", content))


def test_paths_that_are_no_files(tmp_path):
    with pytest.raises(InputError, match=r"absent\.gct does not exist"):
        study(tmp_path / "absent.gct")
    with pytest.raises(InputError, match="is a folder"):
        study(tmp_path)


@pytest.mark.parametrize("table", [by_gene(), by_gene().reset_index(), expression()], ids=["index", "column", "turned"])
def test_parquet(tmp_path, table):
    table.to_parquet(tmp_path / "data.parquet")
    assert_same(study(tmp_path / "data.parquet"))


def save_sheets(path, **sheets):
    pytest.importorskip("python_calamine")
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(path) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, startrow=2, startcol=1)
    return path


def test_one_workbook_can_hold_notes_expression_and_samples(tmp_path):
    path = save_sheets(tmp_path / "a.xlsx", notes=pd.DataFrame(["Hello"]), data=by_gene(), who=tables.sample_table())
    result = study(path, "group", samples=path)
    assert_same(result)
    assert "Of the 3 sheets in a.xlsx, 'data' was read." in result.notes


def test_a_workbooks_numbers_are_identifiers_and_its_dates_are_listed(tmp_path):
    table = by_gene().set_axis([7157, 1956, datetime.datetime(2020, 3, 1), "A", "B", "C"])
    result = study(save_sheets(tmp_path / "a.xlsx", data=table), None, {"S": ["7157", "1956", "MARCH1"]})
    assert result.gene_sets == {"S": ("7157", "1956")}
    assert "is a date" in skipped(result, "gene")["2020-03-01"]


def test_sheets_that_could_each_be_meant_are_refused(tmp_path):
    with pytest.raises(InputError, match="'raw', 'scaled'"):
        study(save_sheets(tmp_path / "a.xlsx", raw=by_gene(), scaled=by_gene() / 2))


@pytest.mark.parametrize(
    ("name", "module", "extra"), [("a.xlsx", "python_calamine", "excel"), ("a.h5ad", "anndata", "anndata")]
)
def test_a_missing_extra_is_named(write, monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"pip install 'rfbridge\[{extra}\]'"):
        study(write(name, "x"))
