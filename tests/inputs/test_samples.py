"""Sample tables, their join to the expression, and the choice of samples."""

import numpy as np
import pandas as pd
import pytest

from rfbridge.errors import InputError
from rfbridge.study.outcome import Survival
from tests.inputs.tables import (
    CLASSES,
    EVENTS,
    SAMPLES,
    TIMES,
    assert_same,
    classes,
    edit_lines,
    expression,
    labels,
    sample_table,
    skipped,
    study,
)

TABLE = sample_table().iloc[::-1]
CSV = TABLE.to_csv(lineterminator="\n")
FORMS = {
    "csv": CSV,
    "write.csv2": TABLE.rename_axis("").to_csv(sep=";", decimal=","),
    "write.table": TABLE.to_csv(sep=" ", index_label=False),
    "write.table with an empty last column": TABLE.assign(note=["x"] + [""] * 13).to_csv(sep="\t", index_label=False),
    "row numbers": TABLE.reset_index().to_csv(),
    "names last": TABLE.reset_index().iloc[:, ::-1].to_csv(index=False),
    "title": "Patients,,,\nExported by,Ann,on,Monday\n\n" + CSV + "Source: the clinic\n",
    "commented header": "#" + CSV,
    "cbioportal": "#Sample,Group,Months,Status\n#STRING,STRING,NUMBER,NUMBER\n#1,1,1,1\n" + CSV,
    "other headings": CSV.replace("group,months,status", "Group ,MONTHS,Status"),
    "unnamed remarks": edit_lines(CSV, lambda line: line + ("," if line.startswith("sample") else ",seen")),
    "excel's unicode text": CSV.replace(",", "\t").encode("utf-16"),
    "windows-1252": CSV.encode("cp1252"),
    "decomposed accents": CSV.replace("é", "e\u0301"),
    "make.names": CSV.replace("s-", "S."),
    "each row twice": pd.concat([TABLE.assign(drug="a"), TABLE.assign(drug="b")]).to_csv(),
    "samples in columns": TABLE.T.to_csv(index_label="variable"),
    "samples in columns, from R": TABLE.T.to_csv(sep="\t", index_label=False),
    "leading zeros": CSV.replace("s-", "s-0"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_outcomes(write, form):
    path = write("samples.txt", FORMS[form])
    assert_same(study(None, "group", samples=path))
    assert_same(study(None, Survival("months", "status"), samples=path), study(None, Survival(TIMES, EVENTS)))


def test_tables_as_frames_and_parquet(tmp_path):
    TABLE.to_parquet(tmp_path / "samples.parquet")
    for samples in (TABLE, TABLE.reset_index(), tmp_path / "samples.parquet"):
        assert_same(study(None, "group", samples=samples))


@pytest.mark.parametrize(
    "outcome", [classes()[::-1], classes().to_dict(), pd.Series(CLASSES), np.array(CLASSES), CLASSES]
)
def test_outcomes_go_by_name_or_else_by_position(outcome):
    assert_same(study(None, outcome))


def test_a_default_index_is_refused_where_position_and_label_disagree():
    table, outcome = expression().reset_index(drop=True), pd.Series(CLASSES)
    for given in ((table[::-1], outcome), (table, outcome[::-1])):
        with pytest.raises(InputError, match="position and label disagree"):
            study(*given)
    with pytest.raises(InputError, match="position and label disagree"):
        study(table[::-1], "group", samples=outcome.to_frame("group"))
    table = table[::-1]
    assert labels(study(table, outcome.loc[table.index])) == labels(study(table, outcome.to_dict())) == CLASSES[::-1]
    assert labels(study(table, outcome.set_axis(table.index))) == CLASSES
    assert labels(study(table[1:], outcome)) == CLASSES[::-1][1:]
    with pytest.raises(InputError, match="position and label disagree"):
        study(table.assign(sample=SAMPLES), outcome)


def test_a_filtered_index_joins_by_label():
    table, kept = expression().reset_index(drop=True), sample_table().reset_index().drop([0, 5])
    assert labels(study(table, kept["group"])) == labels(study(table, "group", samples=kept)) == list(kept["group"])


def test_row_numbers_are_not_taken_for_numbered_samples(write):
    numbered = expression().set_axis(range(1, 15))
    table = pd.DataFrame({"sample": [*range(14, 1, -1), 99], "group": CLASSES[::-1]}, range(1, 15))
    result = study(numbered, "group", samples=write("samples.csv", table.to_csv()))
    assert labels(result) == CLASSES[1:]
    with pytest.raises(InputError, match="No sample of"):
        study(numbered, "group", samples=pd.DataFrame({"group": CLASSES}))


def test_samples_without_an_outcome_or_expression_are_listed(write):
    text = CSV.replace("s-2,ctl", "s-2,").replace("s-3,case", "s-3,[Not Available]").replace("s-4,", "other,")
    result = study(None, "group", samples=write("samples.csv", text))
    assert list(result.expression.index) == [SAMPLES[0], *SAMPLES[4:]]
    assert skipped(result, "sample") == dict.fromkeys(SAMPLES[1:4], "no value for group") | {
        "other": "in samples.csv, but not in the expression table"
    }


@pytest.mark.parametrize("order", [1, -1])
def test_a_patient_table_joins_through_the_sample_table(order):
    owners = [f"p{number % 12}" for number in range(14)]
    samples = pd.DataFrame({"PATIENT_ID": owners, "SAMPLE_ID": SAMPLES})
    patients = pd.DataFrame({"PATIENT_ID": owners[:12], "group": CLASSES[:12]}).iloc[::-1]
    assert_same(study(None, "group", samples=[samples, patients][::order]))


def test_tcga_barcodes_join_their_patients():
    patients = [f"TCGA-A1-{number:04}" for number in range(14)]
    table = expression().set_axis([f"{patient}-01A-11R".replace("-", ".") for patient in patients])
    result = study(table, pd.Series(CLASSES, patients)[::-1])
    assert labels(result) == CLASSES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV + "s-2,case,1,1\n", "samples.csv, a sample name is used more than once: 's-2'"),
        (CSV.replace("s-2,", "S.2,") + "S_2,case,1,1\n", "'S.2', 'S_2' are, and differ"),
        (CSV.replace("s-", "t").replace("é", "t"), "No sample of .*'é1'.* is named in samples.csv .*'t14'"),
        (CSV.replace("group", "kind"), "no column 'group'.*Give outcome one of 'sample', 'kind'"),
        (CSV.replace("status", "group"), "two different columns 'group'"),
        (CSV.replace("s-14,", "s-14,a,"), "line 2 has 5 cells, but the header has 4"),
        (CSV.replace(",", " ").replace("s-14 ctl", "s-14"), "line 2 has 3 cells"),
        ("sample,group\n", "no rows"),
    ],
    ids=range(8),
)
def test_faults(write, text, message):
    with pytest.raises(InputError, match=message):
        study(None, "group", samples=write("samples.csv", text))


def test_a_gene_is_not_taken_for_a_column_that_the_table_lacks():
    with pytest.raises(InputError, match="no column 'time'"):
        study(None, Survival("time", "status"), samples=TABLE)


def test_two_samples_cannot_share_a_near_name():
    with pytest.raises(InputError, match=r"'S_2' in the outcome could be sample 's-2' or 's\.2'"):
        study(expression().rename({"s-3": "s.2"}), classes().rename({"s-2": "S_2"}))


SITES = sample_table().assign(site=["Colon"] * 3 + ["colon"] * 3 + ["rectum"] * 4 + ["liver"] * 3 + [None])
SITES = SITES.assign(stage=[-999, None] + [1, 2] * 3 + [3] * 6, band=[">=60"] * 4 + ["<60"] * 10)
SITES["age>60"] = ["yes"] * 4 + ["no"] * 10


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("site=colon", SAMPLES[:6]),
        (["site=colon", "site = rectum"], SAMPLES[:10]),
        ({"site": ["rectum", "liver"], "status": 1}, SAMPLES[6:11]),
        (["site!=colon", "site!="], SAMPLES[6:13]),
        ("months>=100", SAMPLES[7:]),
        ("months > 100", SAMPLES[8:]),
        ("months<=50", SAMPLES[:4]),
        (["months>12.5", "months<1e2"], SAMPLES[1:7]),
        ("stage<3", SAMPLES[2:8]),
        ("age>60=yes", SAMPLES[:4]),
        ("band=>=60", SAMPLES[:4]),
    ],
)
def test_where(where, kept):
    result = study(None, "group", samples=SITES, where=where)
    assert list(result.expression.index) == kept
    assert skipped(result, "sample").keys() == set(SAMPLES) - set(kept)


def test_exclude():
    assert skipped(study(exclude=["s-2,s-3", "S.4"]), "sample") == dict.fromkeys(SAMPLES[1:4], "excluded by name")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "site=lung"}, "value 'lung'.*'colon', 'liver', 'rectum'"),
        ({"where": "organ=colon"}, "no column 'organ'.*Give where one of"),
        ({"where": "colon"}, "COLUMN=VALUE"),
        ({"where": ["site=colon", "status=0"]}, "No sample .* is left"),
        ({"where": "site>2"}, "only numbers.*COLUMN=VALUE"),
        ({"where": "stage>=III"}, "'III', which is not a number"),
        ({"sample_column": "barcode"}, "no column 'barcode'.*sample_column one of 'sample'"),
        ({"exclude": "s-99"}, "no sample 's-99'"),
    ],
)
def test_bad_choices(options, message):
    with pytest.raises(InputError, match=message):
        study(None, "group", samples=SITES, **options)
