"""Gather gene sets, match them to a study's genes, and skip those on which no forest should grow."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from typing import Any

import pandas as pd

from rfbridge.errors import InputError
from rfbridge.io.cells import as_pandas, may_be_gene
from rfbridge.io.files import SETS
from rfbridge.io.gene_sets import GeneSets, frame_sets, mapping_sets, read_gene_sets
from rfbridge.io.msigdb import Resource
from rfbridge.options import is_path, listed
from rfbridge.study.accessions import chip_advice
from rfbridge.study.ledger import Ledger
from rfbridge.study.names import Names, gene_key, genes_of
from rfbridge.study.settings import SizeSettings
from rfbridge.text import counted, distinct, quoted

ROLE = "gene_sets"
NOTE_PREFIX = "Gene sets: "  # Marks the notes that go when the sets are replaced.
Sets = dict[str, tuple[str, ...]]
_ADVICE = {
    "with no gene in the data": "If the two use different identifiers, map the data's rows to the sets' with --chip.",
    "below the least size": "Lower --min-size, or check that the data hold the sets' genes.",
    "above the greatest size": "Raise --max-size.",
    "with only constant genes": "Check that the expression values vary between the samples.",
}


def _note(ledger: Ledger, *sentences: str) -> None:
    ledger.note(*(NOTE_PREFIX + sentence[0].lower() + sentence[1:] for sentence in sentences))


def set_sources(given: Any) -> list[Any]:
    """One source of gene sets, or several, as a list."""
    given = as_pandas(given)
    return [given] if isinstance(given, Mapping | pd.Series) else [as_pandas(source) for source in listed(given)]


def gather_sets(sources: list[Any], known: Container[str], ledger: Ledger) -> Sets:
    """The sets of every source under distinct names. A repeat with the same genes is one set."""
    files: list[GeneSets] = []
    for source in sources:
        if isinstance(source, Mapping | pd.Series):
            files.append(mapping_sets(source))
        elif isinstance(source, pd.DataFrame):
            files.append(frame_sets(source, known))
        elif is_path(source) or isinstance(source, Resource):
            files.append(read_gene_sets(ledger.source(ROLE, source), known))
        else:
            raise InputError(
                f"The gene sets are of type {type(source).__name__}. Give a path or a collection's name, "
                "several of those, or a mapping from each set's name to its genes."
            )
        _note(ledger, *files[-1].notes)
        SETS.check(sum(len(file.sets) for file in files), "The collection")
    if not files:
        raise InputError("No gene sets were given. Name a file of them, or a collection such as hallmark, with --gmt.")
    unique: dict[tuple[str, frozenset[str]], tuple[str, ...]] = {}
    for name, genes in (entry for file in files for entry in file.sets):
        if (key := (name, frozenset(genes))) in unique:
            _note(ledger, "A set that was listed again with the same name and genes was used once.")
        unique.setdefault(key, tuple(dict.fromkeys(genes)))
    names = [name for name, _ in unique]
    labels = distinct(names)
    if renamed := [label for name, label in zip(names, labels, strict=True) if label != name]:
        _note(ledger, f"Different sets shared a name, so the later ones are called {quoted(renamed)}.")
    return dict(zip(labels, unique.values(), strict=True))


def match_sets(sets: Sets, genes: Sequence[str], aliases: Sets, ledger: Ledger) -> Sets:
    """Each set as labels of ``genes``, in its own order and with each row once."""
    known = Names([*genes, *aliases], gene_key)
    # A gene that was left out under its exact name is not the same as another with a similar one.
    left_out = {name for kind, name, _ in ledger.skipped if kind == "gene"} - known.exact.keys()
    spellings: dict[str, list[tuple[str, str]]] = {}
    for member in dict.fromkeys(gene for members in sets.values() for gene in members):
        names = [member] if member in known or member in left_out else genes_of(member)
        found = ((name, known.find(name, "the expression data")) for name in names if name not in left_out)
        spellings[member] = [(name, other) for name, other in found if other is not None]
    matched = {}
    taken: dict[tuple[str, str], None] = {}
    refused: dict[tuple[str, str], None] = {}
    for name, members in sets.items():
        pairs = [pair for member in members for pair in spellings[member]]
        other_genes = _other_genes(pairs, len(members), spellings)
        pairs = [pair for pair in pairs if pair not in other_genes]
        matched[name] = tuple(dict.fromkeys(label for _, gene in pairs for label in aliases.get(gene, (gene,))))
        taken |= dict.fromkeys(pairs)
        refused |= dict.fromkeys(other_genes)
    for listing, what in (
        ([pair for pair in taken if pair[0] != pair[1]], "matched another spelling in the data"),
        (list(refused), "differed from one in the data only in case, and counted as another gene"),
    ):
        if listing:
            _note(
                ledger, f"{counted(len(listing), 'gene name')} {what}, such as {listing[0][0]!r} and {listing[0][1]!r}."
            )
    held = sum(any(pair in taken for pair in pairs) for pairs in spellings.values())
    _note(ledger, f"The data hold {held:,} of the {len(spellings):,} genes that they name.")
    return matched


def _other_genes(pairs: list[tuple[str, str]], size: int, in_sets: Container[str]) -> list[tuple[str, str]]:
    """Of a set's names, each with its match in the data, those where case may tell two genes apart, as in dl and Dl.

    Case is ignored if the set is written in another case throughout, or if one spelling is in capitals. Where the sets
    use both spellings, as for a bacterium's dlaT and its host's DLAT, much of this set must differ in that way,
    unless they are the mouse's and the human's, as Egfr and EGFR are.
    """

    def letters(name: str) -> str:
        return "".join(filter(str.isalpha, name))

    recased = [
        (name, found)
        for name, found in pairs
        if name != found and letters(name) != letters(found) and letters(name).lower() == letters(found).lower()
    ]
    throughout = len(recased) > max(1, 2 * (len(pairs) - len(recased)))

    def same_gene(name: str, found: str) -> bool:
        if found in in_sets:
            orthologues = len(name) > 2 and {name, found} == {name.upper(), name.capitalize()}
            return orthologues or (throughout and 3 * len(recased) >= size)
        return throughout or (len(name) > 1 and (name.isupper() or found.isupper()))

    return [(name, found) for name, found in recased if may_be_gene(name) or not same_gene(name, found)]


def usable_sets(sets: Sets, constant: pd.Index, sizes: SizeSettings, ledger: Ledger, examples: str = "") -> Sets:
    """The sets of the right size with a gene that varies. If there is none, the causes are counted."""
    flat = set(constant)
    kept = {}
    causes: Counter[str] = Counter()
    absent, small, large, unvarying = _ADVICE
    for name, genes in sets.items():
        size = f"{counted(len(genes), 'gene')} in the data"
        if not genes:
            cause, reason = absent, "no gene in the data"
        elif len(genes) < sizes.min_size:
            cause, reason = small, f"{size}, fewer than {sizes.min_size}"
        elif sizes.max_size is not None and len(genes) > sizes.max_size:
            cause, reason = large, f"{size}, more than {sizes.max_size}"
        elif flat.issuperset(genes):
            cause, reason = unvarying, "all its genes are constant"
        else:
            kept[name] = genes
            continue
        causes[cause] += 1
        ledger.skip("set", [name], reason)
    if not kept:
        tally = ", ".join(f"{count:,} {cause}" for cause, count in causes.most_common())
        advice = " ".join(_ADVICE[cause] for cause, _ in causes.most_common())
        raise InputError(f"No gene set can be analysed. Of {counted(len(sets), 'set')}: {tally}. {examples}{advice}")
    return kept


def study_sets(sets: Sets, expression: pd.DataFrame, aliases: Sets, sizes: SizeSettings, ledger: Ledger) -> Sets:
    def files(role: str) -> str:
        names = ", ".join(source["name"] for source in ledger.sources if source["role"] == role)
        return f" ({names})" if names else ""

    examples = (
        f"The sets{files(ROLE)} name genes such as {quoted(gene for genes in sets.values() for gene in genes)}; "
        f"the data{files('expression')} have {quoted(expression.columns)}. "
    )
    matched = match_sets(sets, list(expression.columns), aliases, ledger)
    if not any(matched.values()):
        examples += chip_advice(expression.columns)
    return usable_sets(matched, constant_genes(expression), sizes, ledger, examples)


def constant_genes(expression: pd.DataFrame) -> pd.Index:
    values = expression.to_numpy()
    return expression.columns[values.min(axis=0) == values.max(axis=0)]
