"""Tables that pair genes with sets: which column holds each, and which rows make one set."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from rfbridge.errors import InputError
from rfbridge.io.cells import fold, heading_key, is_missing
from rfbridge.io.headings import counts_rows, heading_words, is_gene_heading, is_unnamed
from rfbridge.io.numbers import looks_numeric
from rfbridge.text import counted, quoted

Rows = list[list[str]]
NamedSets = list[tuple[str, list[str]]]

# Headings that leave no doubt, in order of preference.
_SET_HEADINGS = ("gsname", "geneset", "genesetname", "setname", "set", "pathway", "pathwayname", "term")
_GENE_HEADINGS = ("genesymbol", "symbol", "gene", "genes", "genename", "target", "geneid", "entrezgene", "member")
_REGULATOR_HEADINGS = ("tf", "regulator", "source")
_SET_HEADING = re.compile(
    r"(gs|gene ?sets?|sets?|path|pathways?|terms?|go|gos|gene ontology|kegg|reactome|signature|module|cluster| )+"
    r"(bp|mf|cc|biological process|molecular function|cellular component|direct|all| )*"
    r"((?P<name>names?|description|title)|(?P<id>ids?|accessions?))?"
)
_DATABASE_HEADINGS = ("database", "collection", "library")
_ACCESSION = re.compile(r"[A-Za-z][A-Za-z:_-]*\d{4,}")
_LIST_MARKS = (r"\s*(?:;|\||///)\s*", r"\s*,\s*")
_EXAMINED_ROWS = 5000
_WIDEST = 20


@dataclass(frozen=True, eq=False)
class _Column:
    """``genes`` is the number of different genes of the data that its examined ``cells`` name."""

    at: int
    heading: str
    cells: Sequence[str]
    genes: int

    def __str__(self) -> str:
        return f"column {self.at + 1} ({quoted(dict.fromkeys(self.filled), 2)})"

    @property
    def key(self) -> str:
        return heading_key(self.heading)

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if not is_missing(cell)]

    @property
    def numeric(self) -> bool:
        return all(map(looks_numeric, self.filled))

    @property
    def numbers_rows(self) -> bool:
        return is_unnamed(self.heading) and counts_rows(self.cells)

    @property
    def set_part(self) -> str | None:
        """What the heading says the column holds of a set: its ``name``, its ``id`` or just the ``set``."""
        if not (match := _SET_HEADING.fullmatch(heading_words(self.heading))):
            return None
        return "name" if match["name"] else "id" if match["id"] else "set"


def table_sets(rows: Rows, known: Container[str], source: str) -> tuple[NamedSets, list[str]] | None:
    """The sets of a table with genes in one column and their sets in another, and notes; None for another layout."""
    top = next((row for row, cells in enumerate(rows[:20]) if _heads_both(cells)), None)
    if top is None and _lists_terms(rows, known):
        rows = _folded(rows, 2)
    if top is None and max(map(len, rows)) > _WIDEST:
        return None
    header, body = _header_and_body(rows, top, known)
    examined = body[:: len(body) // _EXAMINED_ROWS + 1]
    columns = [
        _Column(at, heading, cells, len({gene for cell in set(cells) for gene in _genes(cell, known) if gene in known}))
        for at, (heading, *cells) in enumerate(zip_longest(header, *examined, fillvalue=""))
    ]
    if len(columns) > 2:
        columns = [column for column in columns if column.filled and not column.numbers_rows]
    if len(columns) < 2 or (top is None and not _is_paired(columns)):
        return None
    genes = _gene_column(columns)
    others = [column for column in columns if column is not genes]
    sets = _set_column(others, source)

    def whole(column: _Column) -> list[str]:
        return [cells[column.at] if column.at < len(cells) else "" for cells in body]

    members = whole(genes)
    terms = _terms(whole(sets), one_row_a_gene=len(set(members)) == len(members))
    qualifiers = [whole(column) for column in others if column is not sets and _tells_sets_apart(column, sets)]
    found: dict[tuple[str, ...], tuple[str, list[str]]] = {}
    above: dict[str, tuple[str, ...]] = {}
    for row, names in enumerate(terms):
        for name in names:
            qualifier = tuple(fold(cells[row]) for cells in qualifiers if len(names) == 1)
            above[name] = qualifier if any(qualifier) else above.get(name, qualifier)
            found.setdefault((fold(name), *above[name]), (name, []))[1].extend(_genes(members[row], known))
    notes = []
    if len(columns) > 2 and sets.heading:
        notes.append(f"In {source}, column {sets.heading!r} gave the sets and {genes.heading!r} their genes.")
    if without := sum(bool(gene) and not names for gene, names in zip(members, terms, strict=True)):
        notes.append(f"In {source}, {counted(without, 'row')} named no set.")
    return list(found.values()), notes


def _heads_both(cells: Sequence[str]) -> bool:
    sets = (_SET_HEADING.fullmatch(heading_words(cell)) or heading_key(cell) in _REGULATOR_HEADINGS for cell in cells)
    return any(map(is_gene_heading, cells)) and any(sets)


def _lists_terms(rows: Rows, known: Container[str]) -> bool:
    """Whether each row is a gene and then the accessions of its terms."""
    rest = (cell for cells in rows[1:] for cell in cells[1:])
    return len(rows) > 1 and all(_ACCESSION.fullmatch(cell) and cell not in known for cell in rest)


def _header_and_body(rows: Rows, top: int | None, known: Container[str]) -> tuple[list[str], Rows]:
    """Without known headings, the first row is a header if it has no gene and none of its cells comes again."""
    if top is None:
        first, later = set(rows[0]) - {""}, {cell for cells in rows[1:_EXAMINED_ROWS] for cell in cells}
        is_data = first & later or any(gene in known for cell in first for gene in _genes(cell, known))
        if is_data or not (any(map(is_gene_heading, first)) or len(rows[0]) > 2 or any(c in known for c in later)):
            return [], rows
        top = 0
    header, body = rows[top], rows[top + 1 :]
    wider = [cells for cells in body if len(cells) > len(header)]
    # R's write.table adds a cell before each row, whereas a list that outruns the header adds any number after it.
    if wider and all(len(cells) == len(header) + 1 for cells in wider) and 2 * len(wider) > len(body):
        return ["", *header], body
    return header, _folded(body, len(header)) if is_gene_heading(header[-1]) else body


def _folded(rows: Rows, width: int) -> Rows:
    """Rows whose cells from column ``width`` on are one list."""
    return [[*cells[: width - 1], ";".join(cells[width - 1 :])] if len(cells) > width else cells for cells in rows]


def _genes(cell: str, known: Container[str]) -> list[str]:
    """The genes of a cell. Slashes and spaces also occur within names, and part them only where that finds genes."""
    if cell.isalnum():
        return [cell]
    genes = []
    for name in re.split(r"\s*[,;]\s*", cell):
        parts = [] if name in known else re.split(r"[\s/|]+", name)
        genes += parts if 2 * sum(part in known for part in parts) >= len(parts) > 1 else [name]
    return genes


def _is_paired(columns: list[_Column]) -> bool:
    """Whether columns without telling headings pair genes with sets, and hold neither GMT lines nor a set each."""
    with_genes = [at for at, column in enumerate(columns) if column.genes]
    first = columns[0].filled
    distinct_firsts = 3 * len(set(first)) > 2 * len(first)
    if len(columns) == 2:
        return not (len(with_genes) == 2 and columns[0].heading and len(set(first)) == len(first))
    like_gmt = distinct_firsts and 1 not in with_genes and any(at > 1 for at in with_genes)
    return 0 < len(with_genes) <= 3 and not like_gmt and any(map(_groups_rows, columns))


def _groups_rows(column: _Column) -> bool:
    return not column.genes and 1 < len(set(column.filled)) < len(column.filled)


def _gene_column(columns: list[_Column]) -> _Column:
    """The column that names the most genes of the data. Sizes and citations match Entrez identifiers by chance."""
    headed = any(is_gene_heading(column.heading) for column in columns)

    def fit(column: _Column) -> tuple[bool, int, bool, int, int]:
        usual, gene_heading = column.key in _GENE_HEADINGS, is_gene_heading(column.heading)
        names_sets = column.set_part or column.key in _REGULATOR_HEADINGS
        possible = gene_heading or not (headed and (names_sets or column.numeric))
        order = -_GENE_HEADINGS.index(column.key) if usual else -len(_GENE_HEADINGS)
        return possible, column.genes * (1 + usual), gene_heading, order, column.at if len(columns) == 2 else 0

    return max(columns, key=fit)


def _set_column(columns: list[_Column], source: str) -> _Column:
    """The column whose heading, or else whose cells, show that it names sets. Those that fit equally must agree."""
    by_key = {column.key: column for column in reversed(columns)}
    if usual := [by_key[key] for key in _SET_HEADINGS if key in by_key]:
        return usual[0]
    grouping = [column for column in columns if _groups_rows(column)]
    choices = (
        [column for part in ("name", "set", "id") for column in columns if column.set_part == part]
        or [by_key[key] for key in _REGULATOR_HEADINGS if key in by_key][:1]
        or [column for column in grouping if all(map(_ACCESSION.match, column.filled[1:]))]
        or [column for column in grouping if not column.numeric]
        or columns
    )
    best = choices[0]
    for other in choices[1:]:
        if not (_determines(other, best) and (other.set_part == "id" or _determines(best, other))):
            raise InputError(
                f"In {source}, the sets could be those of {best} or of {other}. "
                "Head the column of sets 'set', and that of genes 'gene'."
            )
    return best


def _determines(one: _Column, other: _Column) -> bool:
    """Whether rows that agree in one column agree in the other."""
    pairs = {(fold(a), fold(b)) for a, b in zip(one.cells, other.cells, strict=True) if a and b}
    return len(pairs) == len({first for first, _ in pairs})


def _tells_sets_apart(column: _Column, sets: _Column) -> bool:
    """Whether a column holds the sets' identifiers or databases. A source that changes from row to row is a gene's."""
    if column.key == "source":
        return sum(1 for _ in groupby(column.filled)) == len(set(column.filled)) < len(column.filled) / 2
    identifies = column.set_part == "id" or (column.key in ("id", "accession") and _groups_rows(column))
    return column.key == "db" or column.key.endswith(_DATABASE_HEADINGS) or (identifies and _determines(column, sets))


def _terms(cells: list[str], *, one_row_a_gene: bool) -> list[list[str]]:
    """The sets of each row. If no set is named twice, blanks are a spreadsheet's merged cells; else they name none."""
    lists = _lists({cell for cell in cells if not is_missing(cell)}, one_row_a_gene)
    terms = [lists.get(cell, []) for cell in cells]
    if terms and terms[0] and max(Counter(name for names in terms for name in names).values()) == 1:
        for row, cell in enumerate(cells):
            if not cell:
                terms[row] = terms[row - 1]
    return terms


def _lists(cells: set[str], one_row_a_gene: bool) -> dict[str, list[str]]:
    """The terms in each cell. Names hold commas and semicolons too, so a cell is split only on evidence.

    Its parts must start with accessions, or each stand alone elsewhere, or recur where each gene has one row.
    """
    lists = {cell: [cell] for cell in cells}
    for mark in _LIST_MARKS:
        split = {cell: parts for cell in cells if (parts := list(filter(None, re.split(mark, cell))))}
        listing = {cell for cell, parts in split.items() if len(parts) > 1 and cells.issuperset(parts)}
        counts = Counter(part for parts in split.values() for part in set(parts))
        needed = len(counts) / 2 if "," in mark else 0  # Commas are common within names.
        if one_row_a_gene and (listing or sum(count > 1 for count in counts.values()) > needed):
            lists = split
            break
        lists |= {cell: split[cell] for cell in listing}
    for cell in filter(_ACCESSION.match, cells):
        parts = re.findall(r"[^\s,;|/]+", cell)
        if not all(map(_ACCESSION.fullmatch, parts)):
            parts = re.split(rf"[,;|]\s*(?={_ACCESSION.pattern})", cell.rstrip(",;|"))
        if parts != [cell]:
            lists[cell] = parts
    return lists
