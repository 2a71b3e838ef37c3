"""MSigDB's collections and identifier maps: what each is called here, where it lies there, and its terms."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from typing import Any, Literal

from rfbridge.errors import InputError
from rfbridge.options import suggestion

Species = Literal["Hs", "Mm"]
DEFAULT_RELEASE = "2025.1"
_FIRST_BY_SPECIES = "2022.1"  # Earlier releases are human alone, and have no maps in annotations/.
_KEGG_SPLIT = "2023.2"
_RELEASE = re.compile(r"v?(20\d\d\.\d|7\.[2-5]|7\.5\.1)?\.?(hs|mm|human|mouse)?")
_SPECIES: dict[str, Species] = {"hs": "Hs", "human": "Hs", "mm": "Mm", "mouse": "Mm"}

# The stem of each collection's file, for human and for mouse.
COLLECTIONS: dict[str, tuple[str | None, str | None]] = {
    "hallmark": ("h.all", "mh.all"),
    "reactome": ("c2.cp.reactome", "m2.cp.reactome"),
    "kegg": ("c2.cp.kegg_legacy", None),
    "kegg-medicus": ("c2.cp.kegg_medicus", None),
    "biocarta": ("c2.cp.biocarta", "m2.cp.biocarta"),
    "wikipathways": ("c2.cp.wikipathways", "m2.cp.wikipathways"),
    "pid": ("c2.cp.pid", None),
    "canonical": ("c2.cp", "m2.cp"),
    "perturbations": ("c2.cgp", "m2.cgp"),
    "curated": ("c2.all", "m2.all"),
    "go": ("c5.go", "m5.go"),
    "go-bp": ("c5.go.bp", "m5.go.bp"),
    "go-cc": ("c5.go.cc", "m5.go.cc"),
    "go-mf": ("c5.go.mf", "m5.go.mf"),
    "hpo": ("c5.hpo", None),
    "mpt": (None, "m5.mpt"),
    "ontology": ("c5.all", "m5.all"),
    "positional": ("c1.all", "m1.all"),
    "regulatory": ("c3.all", "m3.all"),
    "mir": ("c3.mir", None),
    "mirdb": ("c3.mir.mirdb", "m3.mirdb"),
    "mir-legacy": ("c3.mir.mir_legacy", None),
    "tft": ("c3.tft", None),
    "gtrd": ("c3.tft.gtrd", "m3.gtrd"),
    "tft-legacy": ("c3.tft.tft_legacy", None),
    "computational": ("c4.all", None),
    "3ca": ("c4.3ca", None),
    "cgn": ("c4.cgn", None),
    "cancer-modules": ("c4.cm", None),
    "oncogenic": ("c6.all", None),
    "immunologic": ("c7.all", "m7.all"),
    "immunesigdb": ("c7.immunesigdb", None),
    "vax": ("c7.vax", None),
    "cell-types": ("c8.all", "m8.all"),
    "c9": ("c9.all", None),
}
CHIPS = {
    "ensembl": ("Human_Ensembl_Gene_ID", "Mouse_Ensembl_Gene_ID"),
    "entrez": ("Human_NCBI_Gene_ID", "Mouse_NCBI_Gene_ID"),
    "symbols": ("Human_Gene_Symbol_with_Remapping", "Mouse_Gene_Symbol_Remapping"),
}
_ORTHOLOGS = "Mouse_Ensembl_Gene_ID_Human_Orthologs"

_CITATION = "Subramanian et al. (2005), PNAS 102:15545; Liberzon et al. (2011), Bioinformatics 27:1739"
_HALLMARK_CITATION = "Liberzon et al. (2015), Cell Systems 1:417"
_MOUSE_CITATION = "Castanza et al. (2023), Nature Methods 20:1619"
_TERMS = "https://www.gsea-msigdb.org/gsea/msigdb_license_terms.jsp"
_FURTHER_TERMS = {"kegg": "KEGG", "kegg-medicus": "KEGG", "biocarta": "BioCarta"} | dict.fromkeys(
    ("canonical", "curated"), "KEGG and BioCarta"
)


@dataclass(frozen=True)
class Name:
    """A collection or a map as it was asked for. None leaves the release or the species open."""

    name: str
    release: str | None = None
    species: Species | None = None


@dataclass(frozen=True)
class Resource:
    """A file of MSigDB. ``path`` starts at the top of the site or of a mirror."""

    name: str
    path: str
    release: str
    species: Species

    def record(self) -> dict[str, str]:
        """What a study's sources say of it, beside the file's name and checksum."""
        cited = [_CITATION]
        if self.name == "hallmark":
            cited.append(_HALLMARK_CITATION)
        if self.species == "Mm":
            cited.append(_MOUSE_CITATION)
        owner = _FURTHER_TERMS.get(self.name)
        further = f", with further terms for the sets from {owner}" if owner else ""
        return {
            "release": _edition(self.release, self.species),
            "citation": "; ".join(cited),
            "terms": f"CC BY 4.0{further} ({_TERMS})",
        }


def _key(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())


def _spellings() -> dict[str, Name]:
    """Our names, and MSigDB's own, such as ``c2.cp.reactome``, ``C5:GO:BP`` and ``mh``, which also give the species."""
    names = {"c2.cp.kegg": Name("kegg", None, "Hs"), "kegg-legacy": Name("kegg"), "hallmarks": Name("hallmark")}
    for name, (human, mouse) in COLLECTIONS.items():
        for stem, meant in ((human, Name(name, None, "Hs")), (mouse, Name(name, None, "Mm")), (name, Name(name))):
            if stem:
                names[stem] = names[stem.removesuffix(".all")] = meant
    return {_key(text): name for text, name in names.items()}


def collection_name(source: Any) -> Name | None:
    """The collection that ``--gmt`` names, or None for a file or an object."""
    return _parsed(source, _spellings(), list(COLLECTIONS), "collection")


def chip_name(source: Any) -> Name | None:
    """The map that ``--chip`` names, or None for a file or an object."""
    return _parsed(source, {name: Name(name) for name in CHIPS}, list(CHIPS), "identifier map")


def _parsed(source: Any, spellings: dict[str, Name], listing: list[str], noun: str) -> Name | None:
    if not isinstance(source, str) or re.search(r"[/\\~]", source):
        return None
    folder = os.path.isdir(source)  # noqa: PTH112 (Path raises on a name that is too long)
    if os.path.exists(source) and not folder:  # noqa: PTH110
        return None
    text, at, edition = source.partition("@")
    if (found := spellings.get(_key(text))) is None:
        if folder or "." in text:
            return None
        hint = suggestion(text, listing) if text else ""
        raise InputError(
            f"{source!r} does not exist as a file, and no {noun} has that name.{hint} "
            f"The names are: {', '.join(listing)}."
        )
    if (at and not edition) or not (parts := _RELEASE.fullmatch(edition.lower())):
        raise InputError(
            f"In {source!r}, {edition!r} is not a release of MSigDB from 7.2 on. Write it as in '{text}@2023.1', or "
            f"for mouse as in '{text}@2023.1.Mm' or '{text}@mouse'."
        )
    return Name(found.name, parts[1], _SPECIES[parts[2]] if parts[2] else found.species)


def recorded_edition(edition: str) -> Name:
    """The release and species in a source's ``release``."""
    return Name("", edition.removesuffix(".Hs").removesuffix(".Mm"), "Mm" if edition.endswith(".Mm") else "Hs")


def _before(release: str, other: str) -> bool:
    return list(map(int, release.split("."))) < list(map(int, other.split(".")))


def _edition(release: str, species: Species) -> str:
    return release if _before(release, _FIRST_BY_SPECIES) else f"{release}.{species}"


def exists_for(name: str, release: str, species: Species) -> bool:
    return COLLECTIONS[name][species == "Mm"] is not None and (
        species == "Hs" or not _before(release, _FIRST_BY_SPECIES)
    )


def collection(name: str, release: str, species: Species) -> Resource:
    if not exists_for(name, release, species):
        others = [other for other in COLLECTIONS if exists_for(other, release, species)]
        remedy = f"Those that it has are: {', '.join(others)}." if others else f"Those start at {_FIRST_BY_SPECIES}."
        if species == "Mm" and COLLECTIONS[name][0]:
            remedy += f" '{name}@human' gives the human sets."
        raise InputError(
            f"MSigDB {release} has no {'mouse' if species == 'Mm' else 'human'} collection {name!r}. {remedy}"
        )
    stem = "c2.cp.kegg" if name == "kegg" and _before(release, _KEGG_SPLIT) else COLLECTIONS[name][species == "Mm"]
    edition = _edition(release, species)
    return Resource(name, f"release/{edition}/{stem}.v{edition}.symbols.gmt", release, species)


def chip(name: str, release: str, species: Species, *, orthologs: bool = False) -> Resource:
    """The map to the symbols of ``species``. With ``orthologs`` it leads from mouse Ensembl IDs to human symbols."""
    if _before(release, _FIRST_BY_SPECIES):
        release = _FIRST_BY_SPECIES
    stem, folder = _ORTHOLOGS if orthologs else CHIPS[name][species == "Mm"], "mouse" if species == "Mm" else "human"
    return Resource(name, f"annotations/{folder}/{stem}_MSigDB.v{release}.{species}.chip", release, species)
