"""Gene set files: GMT, GMX, GRP, JSON, and tables with a row for each gene of each set."""

from __future__ import annotations

import json
import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import cell_text, identifiers, may_be_gene
from rfbridge.io.files import SETS, read_lines, reading, suffixes
from rfbridge.io.set_tables import table_sets
from rfbridge.io.sheet import Sheet, read_sheet
from rfbridge.text import quoted

_WEIGHT = re.compile(r"^([^,]+),\s*[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?$", re.IGNORECASE)


@dataclass(frozen=True)
class GeneSets:
    """Sets in the file's order. Names and genes may repeat."""

    name: str
    sets: list[tuple[str, list[str]]]
    notes: tuple[str, ...] = ()


def read_gene_sets(path: Path, known: Container[str] = ()) -> GeneSets:
    """Read a file. ``known`` holds gene names, which show which column has the genes where no header does."""
    kinds = suffixes(path)
    if kinds[-1] == ".json":
        return _read_json(path)
    sheet = read_sheet(path, SETS if ".gmt" in kinds else None)
    numbered = {row: sheet.cells(row) for row in range(len(sheet))}
    kept = [row for row, cells in numbered.items() if not _is_comment(cells, sheet, kinds)]
    rows = [numbered[row] for row in kept]
    notes = list(sheet.notes)
    descriptions: list[str] = []
    if ".gmx" in kinds:
        described = len(sheet) > 1 and sheet.numbers[1] == sheet.numbers[0] + 1  # The descriptions may be a blank row.
        sets, descriptions = _columns(sheet, 1 + described), sheet.cells(1) if described else []
    elif ".grp" in kinds or (".gmt" not in kinds and all(len(cells) == 1 for cells in rows)):
        name = re.sub(r"(\.(grp|txt|csv|tsv|xlsx|gz|bz2|xz))+$", "", path.name, flags=re.IGNORECASE)
        sets = [(name, [gene for cells in rows for gene in takewhile(lambda cell: cell[:1] != "#", cells)])]
    elif ".gmt" not in kinds and (paired := table_sets(rows, known, sheet.name)) is not None:
        sets = paired[0]
        notes += paired[1]
    elif ".gmt" not in kinds and _is_by_column(rows, known):
        sets = _columns(sheet, 1)
    else:
        for row, cells in zip(kept, rows, strict=True):
            if not cells[0]:
                raise InputError(f"{sheet.place(row)}: the gene set has no name. Put one in the first cell.")
        sets = [(cells[0], [_unweighted(gene, known) for gene in cells[2:]]) for cells in rows]
        descriptions = [cells[1] for cells in rows if len(cells) > 1]
    genes = [text for text in descriptions if text in known and not text.isdigit() and text.lower() != "na"]
    if 2 * len(genes) > len(descriptions):
        notes.append(
            f"In {sheet.name}, the cell after each set's name was taken as its description, as the format has it, "
            f"though these look like genes: {quoted(genes)}."
        )
    return _checked(sheet.name, sets, tuple(notes))


def _is_comment(cells: list[str], sheet: Sheet, kinds: list[str]) -> bool:
    """A line that starts with ``#``, unless it has the cells of a set or of a header."""
    return cells[0].startswith("#") and (len(cells) <= 2 or ".grp" in kinds or sheet.separator == " ")


def _unweighted(gene: str, known: Container[str]) -> str:
    return _WEIGHT.sub(r"\1", gene) if "," in gene and gene not in known else gene


def mapping_sets(mapping: Mapping[Any, Any], name: str = "the gene sets") -> GeneSets:
    SETS.check(len(mapping), name)
    sets = []
    for key, genes in mapping.items():
        if isinstance(genes, str | bytes) or not isinstance(genes, Iterable):
            raise InputError(f"In {name}, {key!r} is {quoted([genes])}. Give each set as a list of gene names.")
        # A Python set has no order that is the same from run to run, and a forest depends on the genes' order.
        sets.append((cell_text(key), sorted(identifiers(genes)) if isinstance(genes, set | frozenset) else genes))
    return _checked(name, sets)


def frame_sets(frame: pd.DataFrame, known: Container[str]) -> GeneSets:
    """The sets of a DataFrame with a set and a gene in each row."""
    rows = [identifiers(row) for row in frame.itertuples(index=False, name=None)]
    header = identifiers(frame.columns)
    if (paired := table_sets([header, *rows], known, "the table of gene sets")) is None:
        raise InputError(f"The table of gene sets has the columns {quoted(header)}. Name two of them 'set' and 'gene'.")
    sets, notes = paired
    return _checked("the gene sets", [entry for entry in sets if {entry[0], *entry[1]} != set(header)], tuple(notes))


def _checked(name: str, sets: list[tuple[str, Any]], notes: tuple[str, ...] = ()) -> GeneSets:
    SETS.check(len(sets), name)
    sets = [(title.replace("\xa0", " "), identifiers(genes)) for title, genes in sets]
    padding = {"", *(gene for _, genes in sets for gene in set(genes) if may_be_gene(gene) and genes.count(gene) > 1)}
    cleaned = [(title, [gene for gene in genes if gene not in padding]) for title, genes in sets]
    if not any(genes for _, genes in cleaned):
        raise InputError(
            f"There are no genes in {name}. Each line of a GMT file holds a set's name, a description and its genes, "
            "with tabs between them."
        )
    return GeneSets(name, cleaned, notes)


def _is_by_column(rows: list[list[str]], known: Container[str]) -> bool:
    """Whether the first row names the sets: genes stand below its first cell, and not beside it."""
    return not any(cell in known for cell in rows[0]) and any(cells[0] in known for cells in rows[1:200])


def _columns(sheet: Sheet, start: int) -> list[tuple[str, list[str]]]:
    """A set in each column, with its genes from row ``start``."""
    names = sheet.cells(0)
    members: list[list[str]] = [[] for _ in names]
    for row in range(start, len(sheet)):
        for column, gene in enumerate(sheet.cells(row)):
            if gene and not any(names[column : column + 1]):
                raise InputError(f"{sheet.place(row)}: {gene!r} is in a column with no set name. Name it on line 1.")
            if gene:
                members[column].append(gene)
    return [(name, genes) for name, genes in zip(names, members, strict=True) if name]


def _read_json(path: Path) -> GeneSets:
    """An object of lists, or MSigDB's object of objects with ``geneSymbols``."""
    with reading(path, ValueError, RecursionError):
        content = json.loads("\n".join(read_lines(path)))
    if not isinstance(content, dict):
        raise InputError(f"{path.name} holds no JSON object. Give one that maps each set's name to a list of genes.")
    sets = {name: entry.get("geneSymbols") if isinstance(entry, dict) else entry for name, entry in content.items()}
    return mapping_sets(sets, path.name)
