"""Collections and identifier maps by name."""

import hashlib

import numpy as np
import pandas as pd
import pytest

import rfbridge as rb
from rfbridge.io import msigdb
from tests.inputs.mirrors import (
    ENSEMBL,
    ENTREZ,
    HALLMARK,
    MOUSE_ENSEMBL,
    MOUSE_ENTREZ,
    MOUSE_SYMBOLS,
    SYMBOLS,
    chip,
    expression,
    gmt,
    put,
)

pytestmark = pytest.mark.usefixtures("mirror")
CLASSES = ["a", "b"] * 10


def named_files(study):
    return [source["name"] for source in study.sources if "release" in source]


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("hallmark@2023.1", "2023.1.Hs/h.all.v2023.1.Hs"),
        ("Hallmark@v7.5.1", "7.5.1/h.all.v7.5.1"),
        ("kegg@2023.1", "2023.1.Hs/c2.cp.kegg.v2023.1.Hs"),
        ("kegg@2023.2", "2023.2.Hs/c2.cp.kegg_legacy.v2023.2.Hs"),
        ("GO:BP@2024.1.Mm", "2024.1.Mm/m5.go.bp.v2024.1.Mm"),
        ("m2.cp.reactome@2022.1", "2022.1.Mm/m2.cp.reactome.v2022.1.Mm"),
        ("c8@2024.1", "2024.1.Hs/c8.all.v2024.1.Hs"),
    ],
)
def test_a_name_leads_to_the_file_of_its_release(text, path):
    name = msigdb.collection_name(text)
    assert msigdb.collection(name.name, name.release, name.species or "Hs").path == f"release/{path}.symbols.gmt"


def test_a_collection_is_recorded_and_mixes_with_files_and_mappings(mirror, write):
    own = write("own.gmt", gmt("own", SYMBOLS))
    study = rb.build_study(expression(SYMBOLS), CLASSES, ["hallmark", own, {"mine": SYMBOLS[:3]}, "kegg"])
    assert len(study.gene_sets) == 13
    assert named_files(study) == ["h.all.v2025.1.Hs.symbols.gmt", "c2.cp.kegg_legacy.v2025.1.Hs.symbols.gmt"]
    hallmark, file, kegg = study.sources
    assert hallmark["sha256"] == hashlib.sha256((mirror / HALLMARK).read_bytes()).hexdigest()
    assert (hallmark["release"], file.keys()) == ("2025.1.Hs", {"role", "name", "sha256"})
    assert "Cell Systems" in hallmark["citation"]
    assert "KEGG" in kegg["terms"]


def test_a_file_wins_over_a_name_and_a_folder_does_not(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("hallmark", gmt("own", SYMBOLS))
    write("ensembl", chip(ENSEMBL, SYMBOLS))
    (tmp_path / "kegg").mkdir()
    study = rb.build_study(expression(ENSEMBL), CLASSES, ["hallmark", "kegg"], chip="ensembl")
    assert "own_0" in study.gene_sets
    assert named_files(study) == ["c2.cp.kegg_legacy.v2025.1.Hs.symbols.gmt"]


@pytest.mark.parametrize(
    ("sets", "options", "message"),
    [
        ("halmark", {}, "Did you mean 'hallmark'.*reactome, kegg"),
        ("hallmark", {"chip": "ensemble"}, "ensembl, entrez, symbols"),
        ("hallmark@latest", {}, "hallmark@2023.1"),
        ("kegg@mouse", {}, "no mouse collection 'kegg'.*hallmark"),
        ("absent.gmt", {}, "absent.gmt does not exist"),
    ],
)
def test_a_wrong_name_is_refused_with_the_right_ones(sets, options, message):
    with pytest.raises(rb.InputError, match=message):
        rb.build_study(expression(SYMBOLS), CLASSES, sets, **options)


@pytest.mark.parametrize("ids", [ENSEMBL, [f"{name}.12" for name in ENSEMBL], ENTREZ, list(map(int, ENTREZ))])
@pytest.mark.parametrize("saved", [None, "genes in rows", "genes in columns", "beside row numbers"])
def test_ids_are_mapped_with_no_flag_by_the_same_release(ids, saved, tmp_path):
    given = table = expression(ids)
    if saved:
        forms = {"genes in rows": table.T, "beside row numbers": table.T.rename_axis("gene_id").reset_index()}
        forms.get(saved, table).to_csv(given := tmp_path / "data.csv")
    study = rb.build_study(given, pd.Series(CLASSES, table.index), "hallmark@2023.1")
    pd.testing.assert_frame_equal(study.expression, expression(SYMBOLS))
    assert [source["release"] for source in study.sources if source["role"] == "chip"] == ["2023.1.Hs"]


def test_no_map_is_fetched_where_the_data_have_symbols_too(tmp_path):
    expression(ENSEMBL).T.assign(gene_name=SYMBOLS).to_csv(tmp_path / "data.csv", index_label="gene_id")
    joined = expression([f"{name}_{symbol}" for name, symbol in zip(ENSEMBL, SYMBOLS, strict=True)])
    for given in (tmp_path / "data.csv", joined):
        assert named_files(rb.build_study(given, CLASSES, "hallmark")) == ["h.all.v2025.1.Hs.symbols.gmt"]


def test_counts_of_one_gene_are_summed():
    counts = (expression([*ENSEMBL, "ENSG00000000999"]) * 20).round()
    summed = counts[ENSEMBL].set_axis(SYMBOLS, axis=1)
    summed["GENE0"] += counts["ENSG00000000999"]
    mapped, plain = (rb.build_study(table, CLASSES, "hallmark", normalize="counts") for table in (counts, summed))
    pd.testing.assert_frame_equal(mapped.expression, plain.expression)
    pd.testing.assert_frame_equal(mapped.preprocess(counts), plain.expression, check_names=False)


def test_sets_of_ids_still_match_beside_a_collection():
    study = rb.build_study(expression(ENSEMBL), CLASSES, ["hallmark", {"mine": ENSEMBL[5:7]}])
    assert study.gene_sets["mine"] == ("GENE5", "GENE6")


@pytest.mark.parametrize(("ids", "name"), [(ENSEMBL, "ensembl"), (ENTREZ, "entrez")])
def test_with_ones_own_sets_nothing_is_fetched_until_the_flag_is_given(ids, name, cache):
    with pytest.raises(rb.InputError, match=f"chip='{name}'") as error:
        rb.build_study(expression(ids), CLASSES, {"S": SYMBOLS[:5]})
    assert f"--chip {name}" in error.value.with_flags
    assert not cache.exists()
    assert rb.build_study(expression(ids), CLASSES, {"S": SYMBOLS[:5]}, chip=name).gene_sets["S"] == (*SYMBOLS[:5],)


def test_former_symbols_are_brought_up_to_date_and_others_stay():
    table = expression(["GENE0", "MARCH1", "GENE2", "GENE3", "NOVEL"])
    study = rb.build_study(table, CLASSES, ["hallmark", {"old": ["MARCH1", "NOVEL"]}], chip="symbols")
    assert list(study.expression) == ["GENE0", "GENE1", "GENE2", "GENE3", "NOVEL"]
    assert study.gene_sets["old"] == ("GENE1", "NOVEL")


@pytest.mark.parametrize(
    ("ids", "sets"),
    [(MOUSE_ENSEMBL, "hallmark"), (MOUSE_SYMBOLS, "hallmark"), (MOUSE_ENTREZ, "hallmark@mouse")],
)
def test_mouse_data_get_the_mouse_collection(ids, sets):
    assert rb.build_study(expression(ids), CLASSES, sets).gene_sets["mh.all_0"] == (*MOUSE_SYMBOLS[:10],)


@pytest.mark.parametrize("sets", ["hallmark@human", ["hallmark", "kegg"]])
def test_mouse_ids_meet_a_human_collection_through_orthologues(sets):
    study = rb.build_study(expression(MOUSE_ENSEMBL), CLASSES, sets)
    assert study.gene_sets["h.all_0"] == (*SYMBOLS[:10],)
    assert any("human orthologues" in note for note in study.notes)


@pytest.mark.parametrize(
    ("ids", "sets", "message"),
    [
        (ENSEMBL, "hallmark@mouse", "not those of mouse"),
        ([name.replace("ENSG", "ENSDARG") for name in ENSEMBL], "hallmark", "not those of human or mouse"),
        (MOUSE_ENTREZ[5:] + ENTREZ[:5], "hallmark", "Only 5 of the 120.*@mouse"),
    ],
)
def test_ids_of_another_species_are_refused(ids, sets, message):
    with pytest.raises(rb.InputError, match=message):
        rb.build_study(expression(ids), CLASSES, sets)


def test_row_numbers_are_not_taken_for_entrez_ids(mirror):
    numbers = [str(number) for number in range(1, 121)]
    put(mirror, "annotations/human/Human_NCBI_Gene_ID_MSigDB.v2025.1.Hs.chip", chip(numbers, SYMBOLS))
    with pytest.raises(rb.InputError, match="No gene set can be analysed"):
        rb.build_study(expression(numbers), CLASSES, "hallmark")


def test_a_hunt_on_ids_is_rescored_by_name(tmp_path):
    options = {"ntree": 5, "replicates": 20, "null_draws": 200, "jobs": 1, "report": False}
    rb.hunt_pathways(
        expression(ENSEMBL), CLASSES, {"S": ENSEMBL[:60], "T": ENSEMBL[60:]}, outdir=tmp_path / "h", **options
    )
    again = rb.rescore_hunt(tmp_path / "h", "hallmark@2023.1")
    assert again.study.gene_sets["h.all_0"] == (*ENSEMBL[:10],)
    assert named_files(rb.rescore_hunt(again, "kegg").study) == [
        "Human_Ensembl_Gene_ID_MSigDB.v2023.1.Hs.chip",
        "c2.cp.kegg.v2023.1.Hs.symbols.gmt",
    ]


def test_a_second_cohort_is_mapped_only_if_the_run_named_a_collection(tmp_path):
    options = {"ntree": 10, "top": 0, "jobs": 1, "report": False}
    rb.rank_pathways(expression(SYMBOLS), CLASSES, "hallmark@2023.1", outdir=tmp_path / "run", **options)
    plain, mapped = (rb.validate_pathways(tmp_path / "run", expression(ids, 2), jobs=1) for ids in (SYMBOLS, ENTREZ))
    pd.testing.assert_frame_equal(mapped.predictions, plain.predictions)
    assert named_files(mapped.study) == ["Human_NCBI_Gene_ID_MSigDB.v2023.1.Hs.chip"]
    own = rb.rank_pathways(expression(ENSEMBL), CLASSES, {"S": SYMBOLS[:5]}, chip="ensembl", **options)
    with pytest.raises(rb.InputError, match="chip='entrez'"):
        rb.validate_pathways(own, expression(ENTREZ, 2))


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("tcga_luad", ["--outcome", "group", "--subject", "patient"]),
        ("hapmap", ["--outcome", "sex", "--adjust", "study"]),
    ],
)
def test_real_counts_run_from_their_files_as_they_are(data, mirror, cli, tmp_path, name, flags):
    genes = pd.read_csv(data / "genes" / "human_genes.tsv.gz", sep="\t", dtype=str)
    put(mirror, HALLMARK, (data / "genesets" / "h.all.v7.5.1.symbols.gmt").read_text())
    for column, stem in (("ensembl", "Ensembl"), ("entrez", "NCBI")):
        known = genes.dropna(subset=column)
        path = f"annotations/human/Human_{stem}_Gene_ID_MSigDB.v2025.1.Hs.chip"
        put(mirror, path, chip(known[column], known["symbol"]))
    files = ["--data", data / name / "expression.tsv.gz", "--samples", data / name / "samples.tsv"]
    quick = ["--ntree", 20, "--top", 0, "--no-report", "--outdir", tmp_path / "run"]
    done = cli("rank", *files, "--gmt", "hallmark", *flags, *quick)
    assert done.returncode == 0, done.stderr
    pathways = pd.read_csv(tmp_path / "run" / "pathways.tsv", sep="\t")
    assert (len(pathways), "read counts" in done.stdout) == (50, True)
    assert np.median(pathways["size"]) > 50
