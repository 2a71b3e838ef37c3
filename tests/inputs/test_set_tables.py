"""Tables that pair genes with sets."""

import pytest

from rfbridge.errors import InputError
from tests.inputs.tables import SETS, expression, study

ROWS = [
    {"set": name, "id": f"GO:000{at}", "gene": gene, "number": 3 * at + place + 1, "other": f"ENSG0000{at}{place}"}
    for at, (name, genes) in enumerate(SETS.items())
    for place, gene in enumerate(genes)
]
BY_NAME = {name: tuple(genes) for name, genes in SETS.items()}
BY_ID = dict(zip(["GO:0000", "GO:0001"], BY_NAME.values(), strict=True))


def sets_of(write, text, data=None):
    return study(data, None, write("sets.csv", text)).gene_sets


@pytest.mark.parametrize(
    ("header", "line", "expected"),
    [
        ("Gene stable ID,Gene name,GO term accession,GO term name", "{other},{gene},{id},{set}", BY_NAME),
        ("hgnc_symbol,go_id,name_1006,namespace_1003", "{gene},{id},about {set},process", BY_ID),
        ("SYMBOL,GO,EVIDENCE,ONTOLOGY", "{gene},{id},E{number},BP", BY_ID),
        (",gs_name,feature", "{number},{set},{gene}", BY_NAME),
        ("gs_name,gene_symbol,ensembl_gene", "{set},{other},{gene}", BY_NAME),
        ("source,gene,kegg_pathway", "KEGG,{gene},{set}", BY_NAME),
        ("pathway,gene,source", "{set},{gene},paper {number}", BY_NAME),
        ("tf,confidence,target", "{set},A,{gene}", BY_NAME),
        ("protein,process,weight", "{gene},{set},0.{number}", BY_NAME),
        ("gene,go_id,go_name", "{gene},{id},", BY_ID),
        ("Prozess,Gen", "{set},{gene}", BY_NAME),
        ("", "{gene},{id},link/{id},{set},Homo sapiens", BY_ID),
        ("", "{id},{set},{gene}", BY_ID),
        ("", "UniProt,{other},{gene},enables,{id}", BY_ID),
    ],
)
def test_columns_are_chosen_by_heading_and_by_the_data(write, header, line, expected):
    assert sets_of(write, "\n".join([header, *(line.format(**row) for row in ROWS)])) == expected


def test_row_numbers_and_citations_are_not_entrez_identifiers(write):
    data = expression().set_axis([1, 2, 3, 4, 50, 600], axis=1)
    text = ",term,pubmed,ncbi_gene\n1,S,1,50\n2,S,2,600\n3,S,3,77\n4,S,4,88\n"
    assert sets_of(write, text, data) == {"S": ("50", "600")}


def test_two_columns_that_could_be_the_sets_are_refused(write):
    body = "TP53,a,x\nMYC,a,y\nKRAS,b,x\nEGFR,b,y\n"
    with pytest.raises(InputError, match=r"column 2 \('a', 'b'\) or of column 3 \('x', 'y'\).*'set'"):
        sets_of(write, "gene,go_id,kegg_id\n" + body)
    assert sets_of(write, "gene,go_id,set\n" + body) == {"x": ("TP53", "KRAS"), "y": ("MYC", "EGFR")}


@pytest.mark.parametrize("blank", ["", "NA", "-"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_gene_without_a_term_is_in_no_set(write, blank, order):
    rows = [("gene", "term"), ("TP53", "S"), ("MYC", "S"), ("KRAS", blank), ("EGFR", blank)]
    assert sets_of(write, "\n".join(",".join(row[::order]) for row in rows)) == {"S": ("TP53", "MYC")}


@pytest.mark.parametrize("mark", [";", "; ", "|", ", ", " /// "])
@pytest.mark.parametrize(("first", "second"), [("GO:0001", "GO:0002"), ("cell death", "growth")])
def test_several_terms_in_a_cell(write, mark, first, second):
    text = f"TP53\t{first}\nMYC\t{first}{mark}{second}\nKRAS\t{second}\n"
    assert sets_of(write, text) == {first: ("TP53", "MYC"), second: ("MYC", "KRAS")}


@pytest.mark.parametrize(
    "text",
    [
        "TP53\tGO:0001\nMYC\tGO:0001\tGO:0002\nKRAS\tGO:0002\nEGFR\tGO:0002\n",
        "set\tabout\tgenes\nGO:0001\tna\tTP53\tMYC\nGO:0002\tna\tMYC\tKRAS\tEGFR\n",
        "ID\tpathway\tgeneID\n7\tGO:0001\tTP53/MYC\n9\tGO:0002\tMYC/KRAS/EGFR\n",
    ],
)
def test_lists_of_terms_or_genes(write, text):
    assert sets_of(write, text) == {"GO:0001": ("TP53", "MYC"), "GO:0002": ("MYC", "KRAS", "EGFR")}


def test_terms_that_start_with_their_accession(write):
    text = "ID\tGene Name\tGOTERM_BP\nTP53\ta\tGO:0001~x, y,GO:0002~z,\nMYC\tb\tGO:0001~x, y,\nKRAS\tc\tGO:0002~z,\n"
    assert sets_of(write, text) == {"GO:0001~x, y": ("TP53", "MYC"), "GO:0002~z": ("TP53", "KRAS")}


def test_a_comma_within_a_name_parts_nothing(write):
    text = "TP53\tvaline, leucine\nMYC\tvaline, leucine\nKRAS\tvaline, lysine\nEGFR\tvaline, lysine\n"
    assert list(sets_of(write, text)) == ["valine, leucine", "valine, lysine"]


@pytest.mark.parametrize("heading", ["pathway_id", "id", "database", "gs_collection", "source"])
def test_sets_of_one_name_from_two_databases_stay_apart(write, heading):
    text = "\n".join([f"{heading},pathway,gene", *("{id},S,{gene}".format(**row) for row in ROWS)])
    assert sets_of(write, text) == dict(zip(["S", "S (2)"], BY_NAME.values(), strict=True))


def test_a_regulator_names_the_set_of_its_targets(write):
    assert sets_of(write, "MYC,TP53\nMYC,KRAS\nMYC,absent\n") == {"MYC": ("TP53", "KRAS")}
