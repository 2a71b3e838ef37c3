"""Which column of a table names the samples, and which rows they get."""

import pandas as pd
import pytest

from rfbridge.errors import InputError
from tests.inputs.tables import CLASSES, SAMPLES, assert_same, expression, labels, sample_table, skipped, study

PATIENTS = [f"TCGA-A1-{number:04}" for number in range(10)]
OWNERS = PATIENTS + PATIENTS[:4]
SPECIMENS = [f"{patient}-{'01' if at < 10 else '11'}" for at, patient in enumerate(OWNERS)]
TCGA = expression().set_axis([f"{specimen}A-11R-A00B-07" for specimen in SPECIMENS])
BY_PATIENT = pd.DataFrame({"patient": PATIENTS, "group": CLASSES[:10]})


@pytest.mark.parametrize("heading", ["", "X", "...1"])
@pytest.mark.parametrize("name", ["bcr_patient_barcode", "specimen"])
def test_row_numbers_with_gaps_do_not_name_samples(write, heading, name):
    data = expression().rename_axis(name).reset_index().set_axis([*range(1, 8), *range(9, 16)])
    table = sample_table().rename_axis(name)[::-1].reset_index().set_axis(range(1, 15))
    paths = [write(file, frame.to_csv(index_label=heading)) for file, frame in (("x.csv", data), ("s.csv", table))]
    assert_same(study(paths[0], "group", samples=paths[1]))


def test_names_are_found_in_any_column_of_either_table(write):
    data = expression().assign(site="colon", tube=SAMPLES).set_axis(range(1, 15))
    table = sample_table().assign(tube=SAMPLES)[::-1].set_axis(range(1, 15))
    for text in (data.to_csv(), data.rename_axis("X").reset_index().to_csv(), data.set_index("site").to_csv()):
        assert_same(study(write("x.csv", text), "group", samples=write("s.csv", table.to_csv())))


def test_numbers_that_the_table_has_as_names_stay_names(write):
    numbers = list(range(114, 100, -1))
    path = write("x.csv", expression().rename_axis("tube").reset_index().set_axis(numbers).to_csv())
    table = pd.DataFrame({"sample": numbers, "group": CLASSES})[::-1]
    assert labels(study(path, "group", samples=table)) == CLASSES


def test_row_numbers_do_not_stand_in_for_names_that_match_nothing(write):
    numbered, table = expression().set_axis(range(1, 15)), sample_table().reset_index().set_axis(range(1, 15))
    with pytest.raises(InputError, match=r"only the row numbers.*head that column 'sample'"):
        study(numbered, "group", samples=write("s.csv", table.rename(columns={"sample": "tube_id"}).to_csv()))
    path = write("s.csv", table.rename(columns={"sample": "tube_id"}).to_csv(index_label="sample"))
    assert labels(study(numbered, "group", samples=path)) == CLASSES


def test_two_columns_that_name_the_samples_need_a_choice():
    table = pd.DataFrame({"partner_id": SAMPLES[::-1], "rna_id": SAMPLES, "group": CLASSES})
    with pytest.raises(InputError, match=r"'partner_id' and 'rna_id' both name the samples.*sample_column"):
        study(None, "group", samples=table)
    assert_same(study(None, "group", samples=table, sample_column="RNA id"))


@pytest.mark.parametrize(
    "form",
    [
        "/data/run 2/{}_Aligned.out.bam",
        "LFQ intensity {}",
        "{0}/{0}.quant.sf",
        "GSM77_{}.CEL.gz",
        "C:\\x\\{}.AVG_Signal",
    ],
)
def test_names_within_longer_ones(form):
    names = [f"ctl{number}" if number < 3 else f"ctl1_{number}" for number in range(1, 15)]
    table = expression().set_axis([form.format(name) for name in names])
    assert labels(study(table, pd.Series(CLASSES, names)[::-1])) == CLASSES
    assert labels(study(table.set_axis(names), pd.Series(CLASSES, table.index)[::-1])) == CLASSES


def test_two_measures_of_each_sample_are_refused():
    table = pd.concat([expression().add_prefix("iBAQ ", axis=0), expression().add_prefix("LFQ ", axis=0) + 1])
    with pytest.raises(InputError, match="could be sample 'iBAQ é1' or 'LFQ é1'"):
        study(table, "group", samples=sample_table())
    result = study(table, "group", samples=sample_table().add_prefix("iBAQ ", axis=0))
    assert result.expression.to_numpy().tolist() == expression().to_numpy().tolist()


@pytest.mark.parametrize("heading", ["donor", "Spender"])
def test_a_donors_name_joins_each_of_its_samples(heading):
    table = expression().set_axis([f"DON-{number // 2}-{number:04}-SM" for number in range(14)])
    donors = pd.DataFrame({heading: [f"DON-{number}" for number in range(7)], "group": CLASSES[:7]})
    assert labels(study(table, "group", samples=donors, subject=heading)) == [CLASSES[at // 2] for at in range(14)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_sample_identifier_goes_before_a_patients(order):
    table = BY_PATIENT.assign(specimen=SPECIMENS[:10], kind="Primary").iloc[1:, ::order]
    result = study(TCGA, "group", samples=table, where="kind=Primary", subject="patient")
    assert list(result.expression.index) == list(TCGA.index[1:10])


def test_either_barcode_may_be_the_shorter():
    table = pd.DataFrame({"sample": TCGA.index, "patient": OWNERS, "group": CLASSES})[::-1]
    assert labels(study(TCGA.set_axis(SPECIMENS), "group", samples=table, subject="none")) == CLASSES


def test_normal_tissue_does_not_take_a_patients_outcome():
    specimens = pd.DataFrame({"sample": SPECIMENS, "patient": OWNERS})
    for samples in (BY_PATIENT, [BY_PATIENT, specimens]):
        result = study(TCGA, "group", samples=samples)
        assert list(skipped(result, "sample")) == list(TCGA.index[10:])
    assert len(study(TCGA[10:], "group", samples=BY_PATIENT).expression) == 4


def test_every_sample_of_a_patient_stays_where_that_is_meant():
    assert labels(study(TCGA, "group", samples=BY_PATIENT, subject="patient")) == CLASSES[:10] + CLASSES[:4]
    tissue = ["tumour"] * 10 + ["normal"] * 4
    result = study(TCGA, pd.Series(tissue, TCGA.index), samples=BY_PATIENT)
    assert (labels(result), list(result.samples["patient"])) == (tissue, OWNERS)


def test_repeated_rows_must_agree_only_in_the_columns_used():
    table = pd.concat([sample_table().assign(drug="a"), sample_table().assign(drug="b")])
    assert set(study(None, "group", samples=table).samples["drug"]) == {""}
    with pytest.raises(InputError, match=r"more than once: 'é1', with different values of 'drug' \('a', 'b'\)"):
        study(None, "group", samples=table, where="drug=a")
