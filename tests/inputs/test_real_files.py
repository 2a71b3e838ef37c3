"""Published files, read as they are."""

import numpy as np
import pandas as pd
import pytest

from rfbridge.api import build_study
from rfbridge.errors import InputError
from rfbridge.io.cls import read_cls
from rfbridge.io.expression import read_expression
from rfbridge.io.gene_sets import read_gene_sets
from rfbridge.study.outcome import Survival

KEGG = "genesets/kegg_biocarta_v3.gmt"


@pytest.mark.parametrize(
    ("name", "shape", "gene", "value"),
    [
        ("50train.res", (50, 38), "U22376_cds2_s_at", 3105),
        ("smaller.res", (11, 35), "AB002409_at", 152),
        ("miGCM_expressed.gct", (187, 75), "EAM103", 7.56507),
        ("modzs_n25x50.gct", (50, 25), "200814_at", -1.15),
        ("test_p100.gct", (96, 96), "10011_DYRK_Y321_IYQY[+80]IQSR", 0.918157217057044),
        ("GSE19161_series_matrix.txt.gz", (658, 61), "121_at", 10.03559303),
        ("GSE51280_series_matrix.txt.gz", (123, 24), "142", -5.676808216),
        ("data_expression_median.txt", (6, 526), "CREB3L1", 1.4345),
    ],
)
def test_expression_formats(data, name, shape, gene, value):
    matrix = read_expression(data / "formats" / name)
    assert matrix.values.shape == shape
    assert matrix.values[matrix.rows.index.get_loc(gene), 0] == value


def test_an_empty_series_matrix_gives_the_true_cause(data):
    with pytest.raises(InputError, match=r"expression table is empty.*supplementary"):
        read_expression(data / "formats/GSE99709_series_matrix.txt.gz")


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("breast.cls.txt", {"AT": 6, "BT": 16, "LT": 27}),
        ("all_aml_test.cls", {"ALL": 21, "AML": 14}),
        ("GSE76137.cls", {"Proliferating": 3, "Arrested": 3}),
    ],
)
def test_class_files(data, name, sizes):
    assert read_cls(data / "formats" / name).table["class"].value_counts().to_dict() == sizes


def test_the_numeric_class_file(data):
    profile = read_cls(data / "formats/CCLE_mRNA_20Q2_no_haem_phen.cls").table["HER2"]
    assert (len(profile), profile[0]) == (899, "1.087973")


@pytest.mark.parametrize(
    ("name", "count", "last_size"),
    [("gene_sets.gmt", 7, None), ("lm_probes.gmx", 3, 786), ("test.gmx", 4, 63), ("lm_epsilon_n978.grp", 1, 978)],
)
def test_gene_set_formats(data, name, count, last_size):
    sets = read_gene_sets(data / "formats" / name).sets
    assert len(sets) == count
    assert last_size in (None, len(sets[-1][1]))


def test_the_methods_own_gene_sets(data):
    sets = dict(read_gene_sets(data / "formats/breast.gmt.txt").sets)
    assert len(sets) == 444
    assert "BC-Roles of ß-arrest" in sets


def test_p53_probes_with_their_chip(data):
    probes, chip = data / "p53/P53_hgu95av2.gct", data / "p53/Human_AFFY_HG_U95_MSigDB.v7.1.chip"
    study = build_study(probes, data / "p53/P53.cls", data / KEGG, chip=chip)
    table = pd.read_csv(probes, sep="\t", skiprows=2, index_col=0, engine="python").iloc[:, 1:]
    symbols = pd.read_csv(chip, sep="\t", index_col=0)["Gene Symbol"]
    best = table.mean(axis=1).groupby(symbols).idxmax()
    assert (study.expression[best.index].to_numpy() == table.loc[best].to_numpy().T).all()
    assert study.expression.shape == (50, len(best))
    assert study.outcome.describe() == "33 MUT, 17 WT"


def test_survival_from_a_series_matrix(data):
    outcome = Survival("survival in months", "event indicator")
    study = build_study(data / "formats/GSE19161_series_matrix.txt.gz", outcome, data / "formats/breast.gmt.txt")
    assert study.expression.shape == (61, 658)
    assert (list(study.outcome.time[:3]), list(study.outcome.event[:3])) == ([66, 12, 55], [0, 0, 1])


def test_cbioportal_files_together(data):
    clinical = [data / f"formats/data_clinical_{kind}.txt" for kind in ("samples", "patients")]
    files = (data / "formats/data_expression_median.txt", Survival("OS_MONTHS", "OS_STATUS"))
    study = build_study(*files, {"S": ["MMP2", "ZHX3"]}, samples=clinical)
    row = study.expression.index.get_loc("TCGA-A1-A0SK-01")
    assert (study.outcome.time[row], study.outcome.event[row]) == (31.77, 1)
    assert study.expression.shape == (524, 6)
    assert build_study(*files, {"S": [4313, 23051]}, samples=clinical).gene_sets == {"S": ("4313", "23051")}


def test_ovarian_tumours(data):
    path, samples = data / "ovarian/expression.tsv.gz", data / "ovarian/samples.tsv"
    study = build_study(path, Survival("os_time", "os_event"), data / KEGG, samples=samples, where="sample_type=tumor")
    tumours = pd.read_csv(samples, sep="\t", index_col=0).query("sample_type == 'tumor' and os_time.notna()")
    table = pd.read_csv(path, sep="\t", index_col=0, engine="python")[tumours.index].T
    table = table.loc[:, table.isna().mean() <= 0.2]
    assert (study.expression.to_numpy() == np.where(table.isna(), table.median(), table)).all()
    assert study.outcome.events == tumours["os_event"].sum()
    assert study.aliases["LZTR1"] == ("AIFM3///LZTR1",)
