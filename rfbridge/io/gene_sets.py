"""Gene set files: GMT, GMX, GRP, JSON, and tables with a row for each gene of each set."""

from __future__ import annotations

import json
import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import cell_text, fold, heading_key, identifiers
from rfbridge.io.files import SETS, read_lines, reading, suffixes
from rfbridge.io.sheet import Sheet, read_sheet
from rfbridge.text import quoted

# In order of preference, as msigdbr, decoupler, clusterProfiler and people head them.
_SET_HEADINGS = ("gsname", "geneset", "genesetname", "setname", "set", "pathway", "pathwayname", "term", "source")
_GENE_HEADINGS = ("genesymbol", "symbol", "gene", "genes", "genename", "target", "geneid", "entrezgene", "member")
_WEIGHT = re.compile(r",\d+\.\d+$")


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
    kept = [row for row, cells in numbered.items() if len(cells) > 2 or not cells[0].startswith("#")]
    rows = [numbered[row] for row in kept]
    notes = list(sheet.notes)
    descriptions: list[str] = []
    if ".gmx" in kinds:
        described = len(sheet) > 1 and sheet.numbers[1] == sheet.numbers[0] + 1  # The descriptions may be a blank row.
        sets, descriptions = _columns(sheet, 1 + described), sheet.cells(1) if described else []
    elif ".grp" in kinds or (".gmt" not in kinds and all(len(cells) == 1 for cells in rows)):
        name = re.sub(r"(\.(grp|txt|csv|tsv|xlsx|gz|bz2|xz))+$", "", path.name, flags=re.IGNORECASE)
        sets = [(name, [gene for cells in rows for gene in cells])]
    elif ".gmt" not in kinds and (pairs := _pairs(rows, known)) is not None:
        sets = pairs
    elif ".gmt" not in kinds and _is_by_column(rows, known):
        sets = _columns(sheet, 1)
    else:
        for row, cells in zip(kept, rows, strict=True):
            if not cells[0]:
                raise InputError(f"{sheet.place(row)}: the gene set has no name. Put one in the first cell.")
        sets = [(cells[0], [_WEIGHT.sub("", gene) if "," in gene else gene for gene in cells[2:]]) for cells in rows]
        descriptions = [cells[1] for cells in rows if len(cells) > 1]
    genes = [text for text in descriptions if text in known and not text.isdigit() and text.lower() != "na"]
    if 2 * len(genes) > len(descriptions):
        notes.append(
            f"In {sheet.name}, the cell after each set's name was taken as its description, as the format has it, "
            f"though these look like genes: {quoted(genes)}."
        )
    return _checked(sheet.name, sets, tuple(notes))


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
    sets = _pairs([header, *rows], known) if len(header) > 1 else None
    if sets is None:
        raise InputError(f"The table of gene sets has the columns {quoted(header)}. Name two of them 'set' and 'gene'.")
    return _checked("the gene sets", [(name, genes) for name, genes in sets if {name, *genes} != set(header)])


def _checked(name: str, sets: list[tuple[str, Any]], notes: tuple[str, ...] = ()) -> GeneSets:
    SETS.check(len(sets), name)
    cleaned = [(title, [gene for gene in identifiers(genes) if gene]) for title, genes in sets]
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


def _pairs(rows: list[list[str]], known: Container[str]) -> list[tuple[str, list[str]]] | None:
    """The sets of a table with a set and a gene in each row, or None if it is no such table."""
    for top, cells in enumerate(rows[:20]):
        keys = [heading_key(cell) for cell in cells]
        sets, symbols = ([keys.index(key) for key in kind if key in keys] for kind in (_SET_HEADINGS, _GENE_HEADINGS))
        if sets and symbols:
            rows = rows[top + 1 :]
            shift = int(bool(rows) and len(rows[0]) == len(keys) + 1)  # R's write.table adds row names.
            set_column, choices = sets[0] + shift, [column + shift for column in symbols]
            break
    else:
        both = sum(all(cell in known for cell in cells) for cells in rows[1:200] if len(cells) == 2)
        if any(len(cells) > 2 for cells in rows) or (both and _is_by_column(rows, known) and _no_repeats(rows)):
            return None
        set_column, choices = None, [1, 0]
    gene_column = max(choices, key=lambda at: sum(cells[at] in known for cells in rows[:5000] if at < len(cells)))
    if set_column is None:
        set_column = 1 - gene_column
    members: dict[str, list[str]] = {}
    spelling: dict[str, str] = {}
    name = ""
    for cells in rows:
        if gene_column < len(cells):
            name = "".join(cells[set_column : set_column + 1]) or name  # Merged cells name only a set's first row.
            genes = members.setdefault(spelling.setdefault(fold(name), name), [])
            genes += re.split(r"\s*[,;]\s*", cells[gene_column])
    return [(title, genes) for title, genes in members.items() if title]


def _no_repeats(rows: list[list[str]]) -> bool:
    """Whether no first cell recurs, as the name of a regulator's set of targets would."""
    firsts = [cells[0] for cells in rows if cells[0]]
    return len(set(firsts)) == len(firsts)


def _read_json(path: Path) -> GeneSets:
    """An object of lists, or MSigDB's object of objects with ``geneSymbols``."""
    with reading(path, ValueError, RecursionError):
        content = json.loads("\n".join(read_lines(path)))
    if not isinstance(content, dict):
        raise InputError(f"{path.name} holds no JSON object. Give one that maps each set's name to a list of genes.")
    sets = {name: entry.get("geneSymbols") if isinstance(entry, dict) else entry for name, entry in content.items()}
    return mapping_sets(sets, path.name)
