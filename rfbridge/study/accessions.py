"""Tell from its names whether a list of genes holds Ensembl or Entrez IDs, and whether they are a mouse's."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

from rfbridge.io.msigdb import Species

PATTERNS = {
    "ensembl": re.compile(r"ENS[A-Z]*G\d{11}(\.\d+)?(_PAR_Y)?", re.IGNORECASE),
    "entrez": re.compile(r"X?\d{1,9}"),
}
_SPECIES: dict[Species, re.Pattern[str]] = {
    "Hs": re.compile(r"(?i:ENSG)\d{11}.*"),
    "Mm": re.compile(r"(?i:ENSMUSG)\d{11}.*|[A-Z][a-z][a-z0-9.-]+"),
}


@dataclass(frozen=True)
class GeneNames:
    """``kind`` is the map that most of the names need, and ``species`` the one that they show, if any."""

    names: Collection[str] = ()
    kind: str | None = None
    species: Species | None = None


def recognised(names: Collection[str]) -> GeneNames:
    def mostly(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(pattern.fullmatch(name) is not None for name in names) > len(names)

    kind = next((kind for kind, pattern in PATTERNS.items() if mostly(pattern)), None)
    return GeneNames(names, kind, next((species for species, pattern in _SPECIES.items() if mostly(pattern)), None))


def chip_advice(names: Collection[str]) -> str:
    """A sentence that names the map for these genes; empty if none fits."""
    advice: dict[str | None, str] = {
        "ensembl": "The data have Ensembl IDs, which --chip ensembl maps to symbols. ",
        "entrez": "If the data's numbers are Entrez IDs, --chip entrez maps them to symbols. ",
    }
    return advice.get(recognised(names).kind, "")
