"""Turn the names of collections and identifier maps into files, of one release and of the data's species."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io import msigdb
from rfbridge.io.annotations import read_chip
from rfbridge.io.cells import identifiers
from rfbridge.io.headings import is_gene_heading, is_numbering
from rfbridge.io.matrix import Matrix
from rfbridge.io.msigdb import Name, Resource, Species
from rfbridge.study.accessions import PATTERNS, GeneNames, recognised
from rfbridge.study.axes import are_feature_numbers, names_genes
from rfbridge.study.ledger import Ledger
from rfbridge.study.names import Names, find_column, gene_key, genes_of
from rfbridge.study.sets import ROLE, Sets, set_sources
from rfbridge.text import counted, quoted

_NOUNS = {"ensembl": "Ensembl ID", "entrez": "Entrez ID", "symbols": "symbol"}


@dataclass(frozen=True)
class Request:
    """The sources of sets, with a `Name` for each collection; the map's name; and what an earlier study used.

    Only with ``may_map`` is a map fetched that nobody named: a collection is named here, or was in the earlier study.
    """

    sources: list[Any]
    chip: Name | None
    earlier: list[Name]
    may_map: bool

    @classmethod
    def of(cls, gene_sets: Any, chip: Any = None, earlier: Iterable[Mapping[str, str]] = ()) -> Request:
        """This reads nothing, so a misspelt name is refused at once."""
        sources = [msigdb.collection_name(source) or source for source in set_sources(gene_sets)]
        used = sorted((source for source in earlier if "release" in source), key=lambda source: source["role"] != ROLE)
        named = any(isinstance(source, Name) for source in sources) or any(source["role"] == ROLE for source in used)
        editions = [msigdb.recorded_edition(source["release"]) for source in used]
        return cls(sources, msigdb.chip_name(chip), editions, named and chip is None)

    @property
    def collections(self) -> list[Name]:
        return [source for source in self.sources if isinstance(source, Name)]

    @property
    def names(self) -> list[Name]:
        return [*self.collections, *([self.chip] if self.chip else []), *self.earlier]

    @property
    def release(self) -> str:
        """For the names that state none: that of the first that does."""
        return next((name.release for name in self.names if name.release), msigdb.DEFAULT_RELEASE)

    def species(self, genes: GeneNames) -> Species:
        """The one that is stated. Otherwise it is the data's, if every collection exists for that."""
        if stated := next((name.species for name in self.names if name.species), None):
            return stated
        lacking = {
            species
            for species in ("Hs", "Mm")
            for name in self.collections
            if not msigdb.exists_for(name.name, name.release or self.release, species)
        }
        return "Mm" if "Mm" not in lacking and (genes.species == "Mm" or lacking) else "Hs"

    def resolved(self, genes: GeneNames) -> list[Any]:
        """The sources of sets, with MSigDB's file for each name."""
        species = self.species(genes)
        return [
            msigdb.collection(source.name, source.release or self.release, source.species or species)
            if isinstance(source, Name)
            else source
            for source in self.sources
        ]

    def gene_map(self, genes: GeneNames, ledger: Ledger) -> GeneMap:
        """The map that was named, or else the one for this kind of ID."""
        name = self.chip or Name(genes.kind or "")
        species = name.species or self.species(genes)
        if genes.kind == name.name == "ensembl" and genes.species != "Mm" and genes.species != species:
            raise InputError(
                f"The data's Ensembl IDs ({quoted(genes.names)}) are not those of "
                f"{'mouse' if species == 'Mm' else 'human or mouse'} genes. Name a collection of the data's species, "
                "or give --chip a file that maps them to the sets' symbols."
            )
        orthologs = genes.kind == name.name == "ensembl" and (genes.species, species) == ("Mm", "Hs")
        resource = msigdb.chip(name.name, name.release or self.release, species, orthologs=orthologs)
        return GeneMap(resource, read_chip(ledger.source("chip", resource)), orthologs)


@dataclass(frozen=True, eq=False)
class GeneMap:
    """One of MSigDB's maps to current symbols."""

    resource: Resource
    symbols: pd.Series
    orthologs: bool

    def lookup(self, names: Iterable[str]) -> dict[str, str]:
        """The symbol of each name that has one. A symbol that is current, or that several genes once had, stays."""
        symbols, current = self.symbols.to_dict(), Names((), gene_key)
        if self.resource.name == "symbols":
            current = Names((gene for label in self.symbols for gene in genes_of(label)), gene_key)
            symbols = {former: label for former, label in symbols.items() if len(genes_of(label)) == 1}
        known = Names(symbols, gene_key)
        found = {}
        for name in names:
            meant = current.candidates(name) or [symbols[key] for key in known.candidates(name)]
            if len(set(meant)) == 1:
                found[name] = meant[0]
        return found

    def applied(self, names: Sequence[str], source: str, ledger: Ledger) -> list[str]:
        """Each name's symbol. An ID without one gets an empty text, and any other name stays as it is."""
        found, kind = self.lookup(names), self.resource.name
        noun, edition = _NOUNS[kind], f"MSigDB {self.resource.record()['release']}"
        if kind == "symbols":
            changed = [(old, new) for old, new in found.items() if old != new]
            example = f", such as {changed[0][0]!r} to {changed[0][1]!r}" if changed else ""
            ledger.note(f"{edition} brought {counted(len(changed), noun)} up to date{example}.")
            return [found.get(name, name) for name in names]
        # Numbers of another kind or species match a few Entrez IDs by chance. Many Ensembl genes have no symbol.
        if len(found) < min(len(set(names)), len(self.symbols)) * (0.5 if kind == "entrez" else 0.1):
            mouse = self.resource.species == "Mm"
            other = " If they are a mouse's, add @mouse to the name." if kind == "entrez" and not mouse else ""
            raise InputError(
                f"Only {len(found):,} of the {len(names):,} genes of {source} ({quoted(names)}) are "
                f"{'mouse' if mouse or self.orthologs else 'human'} {noun}s in {edition}.{other} "
                "For other identifiers, give --chip a file that maps them to symbols."
            )
        target = "the symbols of their human orthologues" if self.orthologs else "symbols"
        mapped = sum(name in found for name in names)
        ledger.note(f"Mapped {mapped:,} of {counted(len(names), 'row')} from {noun}s to {target}, by {edition}.")
        return [found.get(name, "" if PATTERNS[kind].fullmatch(name) else name) for name in names]

    def former_names(self, names: Iterable[str], labels: Iterable[str], aliases: Sets) -> Sets:
        """``aliases``, and the columns for those ``names`` that the map replaces, so that sets may go on using them."""
        columns = {label: (label,) for label in labels} | aliases
        found = self.lookup(name for name in dict.fromkeys(names) if name not in columns)
        return aliases | {name: columns[symbol] for name, symbol in found.items() if symbol in columns}


def genes_of_matrix(matrix: Matrix, samples: Names, gene_column: str | None) -> GeneNames:
    """What the matrix calls its genes, before it is known which axis holds them. Row numbers are never IDs."""
    axes = sorted((matrix.rows, matrix.columns), key=lambda axis: (_share(axis.index, samples) > 0.5, -len(axis)))
    if gene_column is not None:
        for axis in axes:
            if heading := find_column(gene_column, [axis.index.name or "", *axis.columns], matrix.name):
                return recognised(identifiers(axis[heading] if heading in axis.columns else axis.index))
    for axis in axes:
        columns = [identifiers(axis[heading]) for heading in axis if is_gene_heading(heading)]
        own = [] if are_feature_numbers(axis.index) else [list(axis.index)]
        found = [recognised([name for name in names if name]) for names in own + columns if not is_numbering(names)]
        for kind in PATTERNS if axis is axes[0] else ("ensembl",):
            if ids := [genes for genes in found if genes.kind == kind]:
                return replace(ids[0], species=next((genes.species for genes in ids + found if genes.species), None))
        if axis is axes[0]:
            plain = next((genes for genes in found if genes.species), GeneNames())
    return plain


def _share(names: pd.Index, known: Names) -> float:
    return sum(name in known for name in names) / max(min(len(names), len(known.exact)), 1)


def needs_map(genes: GeneNames, matrix: Matrix, sets: Sets, gene_column: str | None) -> bool:
    """Whether the data have IDs, and no column of the symbols that the sets use."""
    symbols = [gene for members in sets.values() for gene in members if not _is_id(gene)]
    if genes.kind is None or not symbols:
        return False
    return gene_column is not None or not names_genes(matrix, Names(symbols, gene_key), beside=genes.names)


def _is_id(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in PATTERNS.values())


def sets_for_columns(
    gene_sets: Any, columns: Sequence[str], aliases: Sets, earlier: Iterable[Mapping[str, str]], ledger: Ledger
) -> tuple[list[Any], Sets]:
    """For a finished study: the sources of new sets, and its aliases with the symbols of columns that are IDs."""
    request = Request.of(gene_sets, earlier=earlier)
    if not request.collections:
        return request.sources, aliases
    genes = recognised(columns)
    if genes.kind is None or is_numbering(columns):
        return request.resolved(genes), aliases
    by_symbol: dict[str, list[str]] = {}
    for column, symbol in zip(
        columns, request.gene_map(genes, ledger).applied(columns, "the run", ledger), strict=True
    ):
        if symbol not in ("", column):
            by_symbol.setdefault(symbol, []).append(column)
    return request.resolved(genes), {symbol: tuple(found) for symbol, found in by_symbol.items()} | aliases
