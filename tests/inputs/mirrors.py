"""Mirrors of MSigDB, laid out as its site is, with made-up content."""

import numpy as np
import pandas as pd

SYMBOLS = [f"GENE{number}" for number in range(120)]
MOUSE_SYMBOLS = [symbol.capitalize() for symbol in SYMBOLS]
ENSEMBL = [f"ENSG{number:011}" for number in range(120)]
MOUSE_ENSEMBL = [f"ENSMUSG{number:011}" for number in range(120)]
ENTREZ = [str(5000 + 37 * number) for number in range(120)]
MOUSE_ENTREZ = [str(11000 + 37 * number) for number in range(120)]
HALLMARK = "release/2025.1.Hs/h.all.v2025.1.Hs.symbols.gmt"


def put(folder, path, text):
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_bytes(text.encode())


def gmt(prefix, genes):
    return "".join("\t".join([f"{prefix}_{at}", "made up", *genes[10 * at : 10 * at + 10]]) + "\n" for at in range(4))


def chip(ids, symbols):
    rows = (f"{name}\t{symbol}\ttitle\n" for name, symbol in zip(ids, symbols, strict=True))
    return "Probe Set ID\tGene Symbol\tGene Title\n" + "".join(rows)


def made_up_mirror(folder):
    """ENSG00000000999 is a second ID of GENE0. MARCH1 is GENE1's former symbol, and GENE3 was once GENE2's."""
    for release, kegg in (("2025.1", "kegg_legacy"), ("2023.1", "kegg")):
        for stem, species, genes in [
            ("h.all", "Hs", SYMBOLS),
            (f"c2.cp.{kegg}", "Hs", SYMBOLS[40:]),
            ("mh.all", "Mm", MOUSE_SYMBOLS),
        ]:
            put(folder, f"release/{release}.{species}/{stem}.v{release}.{species}.symbols.gmt", gmt(stem, genes))
        for stem, species, ids, symbols in [
            ("human/Human_Ensembl_Gene_ID", "Hs", [*ENSEMBL, "ENSG00000000999"], [*SYMBOLS, "GENE0"]),
            ("human/Human_NCBI_Gene_ID", "Hs", ENTREZ, SYMBOLS),
            ("human/Human_Gene_Symbol_with_Remapping", "Hs", [*SYMBOLS, "MARCH1", "GENE3"], [*SYMBOLS, *SYMBOLS[1:3]]),
            ("human/Mouse_Ensembl_Gene_ID_Human_Orthologs", "Hs", MOUSE_ENSEMBL, SYMBOLS),
            ("mouse/Mouse_Ensembl_Gene_ID", "Mm", MOUSE_ENSEMBL, MOUSE_SYMBOLS),
            ("mouse/Mouse_NCBI_Gene_ID", "Mm", MOUSE_ENTREZ, MOUSE_SYMBOLS),
        ]:
            put(folder, f"annotations/{stem}_MSigDB.v{release}.{species}.chip", chip(ids, symbols))
    return folder


def expression(genes, seed=1):
    values = np.random.default_rng(seed).normal(8, 1, (20, len(genes)))
    return pd.DataFrame(values, [f"cohort{seed}_{letter}" for letter in "abcdefghijklmnopqrst"], genes)
