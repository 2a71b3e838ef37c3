"""The checked inputs that every analysis starts from."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from rfbridge.engine.tasks import SharedMatrix
from rfbridge.errors import InputError
from rfbridge.io.cells import identifiers
from rfbridge.options import listed, split_options
from rfbridge.stats.outcomes import Classes, Outcome
from rfbridge.study.design import Design
from rfbridge.study.ledger import Ledger
from rfbridge.study.named import sets_for_columns
from rfbridge.study.names import Names, gene_key
from rfbridge.study.outcome import check_outcome
from rfbridge.study.overview import Overview
from rfbridge.study.preprocessing import Preprocessing
from rfbridge.study.samples import find_samples
from rfbridge.study.sets import (
    NOTE_PREFIX,
    ROLE,
    Sets,
    constant_genes,
    gather_sets,
    match_sets,
    study_sets,
    usable_sets,
)
from rfbridge.study.settings import SizeSettings, StudySettings
from rfbridge.text import counted, quoted

CONSTANT = "constant"


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Expression, outcome and gene sets that agree with each other. `build_study` makes one.

    Attributes
    ----------
    expression
        Samples by genes, finite, with every usable gene whether or not a set holds it. It is what the forests see:
        read counts are normalised, pairs centred, and covariates regressed out.
    outcome
        The outcome of each row of ``expression``, or None.
    gene_sets
        For each set that can be analysed, its columns of ``expression`` in the set's order.
    aliases
        The columns that stand for a gene name that is not itself a column, as ``A`` in ``A /// B``.
    samples
        The sample table, as text, in the order of ``expression``.
    design
        Which samples may be swapped or must stay together. It gives every shuffle, split, fold and bootstrap.
    settings
        The options that the study was built with.
    preprocessing
        How rows were filled, collapsed and normalised; `preprocess` does the same to other samples.
    overview
        A look at the samples before any adjustment, and what in them would mislead an analysis.
    named_sets, columns_of_genes
        The sets as they were given, and the columns that stand for each gene they name. `members` joins the two.
    skipped
        Every set, gene row or sample that was left out: ``kind``, ``name`` and ``reason``.
    notes
        Whatever was filled, recoded or decided.
    sources
        The ``role``, base ``name`` and ``sha256`` of each input file. MSigDB's also have ``release``, ``citation`` and
        ``terms``.
    """

    expression: pd.DataFrame
    outcome: Outcome | None
    gene_sets: Sets
    aliases: Sets
    samples: pd.DataFrame
    design: Design
    settings: StudySettings
    preprocessing: Preprocessing
    skipped: pd.DataFrame
    notes: tuple[str, ...]
    sources: tuple[dict[str, str], ...]
    overview: Overview | None = None
    named_sets: Sets = field(default_factory=dict)
    columns_of_genes: Sets = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Study of {self.describe()}>"

    def describe(self, genes: int | None = None) -> str:
        outcome = "no outcome" if self.outcome is None else self.outcome.describe()
        return (
            f"{counted(len(self.expression), 'sample')} ({outcome}), "
            f"{counted(genes or self.expression.shape[1], 'gene')} and {counted(len(self.gene_sets), 'gene set')}"
        )

    @property
    def y(self) -> Outcome:
        """The outcome, for whatever cannot do without one."""
        if self.outcome is None:
            raise InputError("This study has no outcome, and the analysis needs one. Give it to build_study.")
        return self.outcome

    @cached_property
    def matrix(self) -> SharedMatrix:
        """The expression as tasks take it, named by its checksum."""
        return SharedMatrix(self.expression.to_numpy())

    def set_columns(self) -> dict[str, np.ndarray]:
        """The positions, from 0, of each set's columns in ``expression``."""
        position = {gene: column for column, gene in enumerate(self.expression.columns)}
        return {name: np.array([position[gene] for gene in genes], np.intp) for name, genes in self.gene_sets.items()}

    def naming(self, sets: Sets) -> Self:
        """The study, knowing the genes that its sets named before they were matched."""
        named = {name: sets[name] for name in self.gene_sets}
        alone: Sets = {gene: (gene,) for genes in sets.values() for gene in genes}
        columns = match_sets(alone, list(self.expression.columns), self.aliases, self._ledger())
        return replace(
            self, named_sets=named, columns_of_genes={gene: columns[gene] for genes in named.values() for gene in genes}
        )

    def members(self) -> pd.DataFrame:
        """``pathway gene found``: every gene that a set names, and whether the study holds it."""
        named = {name: self.named_sets.get(name, genes) for name, genes in self.gene_sets.items()}
        genes, held = [gene for members in named.values() for gene in members], set(self.expression.columns)
        found = {gene: not held.isdisjoint(self.columns_of_genes.get(gene, (gene,))) for gene in set(genes)}
        pathways = np.repeat(np.array(list(named), dtype=object), [len(members) for members in named.values()])
        return pd.DataFrame({"pathway": pathways, "gene": genes, "found": [found[gene] for gene in genes]})

    def preprocess(self, table: pd.DataFrame) -> pd.DataFrame:
        """Other samples, by the rows of the same platform, as this study's genes. What they lack gets its median.

        Subjects and covariates play no part, so the result is not centred or adjusted.
        """
        normalization = self.preprocessing.normalization
        made = self.preprocessing.apply(
            table, dict.fromkeys([*self.expression.columns, *(normalization.reference if normalization else ())])
        )
        return made[self.expression.columns].fillna(self.expression.median())

    def with_gene_sets(self, gene_sets: Any, **sizes: int | None) -> Self:
        """The same data with other gene sets: a mapping, or paths and names. ``sizes`` are new limits."""
        old, settings = self._ledger(), replace(self.settings, **split_options(sizes, SizeSettings)[0])
        ledger = Ledger(
            [row for row in old.skipped if row[0] != "set"],
            [note for note in old.notes if not note.startswith(NOTE_PREFIX)],
            [source for source in old.sources if source["role"] != ROLE],
        )
        sources, aliases = sets_for_columns(gene_sets, list(self.expression.columns), self.aliases, old.sources, ledger)
        given = gather_sets(sources, Names([*self.expression.columns, *aliases], gene_key), ledger)
        matched = study_sets(given, self.expression, aliases, settings, ledger)
        return replace(self, gene_sets=matched, aliases=aliases, settings=settings, **ledger.fields()).naming(given)

    def with_sizes(self, **sizes: Any) -> Self:
        """The study under other limits on the size of a set. Sets that were skipped before do not come back."""
        return self._refitted(self._ledger(), settings=replace(self.settings, **sizes))

    def without_sets(self, names: Collection[str], reason: str) -> Self:
        ledger, gone = self._ledger(), set(names)
        ledger.skip("set", names, reason)
        return self._refitted(
            ledger, gene_sets={name: genes for name, genes in self.gene_sets.items() if name not in gone}
        )

    def without_samples(self, names: Iterable[str], reason: str) -> Self:
        """The study without these samples. Values that were filled stay as they are."""
        ledger = self._ledger()
        gone = self.expression.index.isin(find_samples(names, self.expression.index))
        if gone.all():
            raise InputError("No sample would be left. Leave out fewer.")
        ledger.skip("sample", self.expression.index[gone], reason)
        rows = np.flatnonzero(~gone)
        expression, outcome = self.expression.iloc[rows], self.outcome and self.outcome.take(rows)
        if isinstance(outcome, Classes):
            used, codes = np.unique(outcome.codes, return_inverse=True)
            outcome = Classes(outcome.name, codes.astype(np.int32), tuple(outcome.levels[code] for code in used))
        if outcome is not None:
            check_outcome(outcome, list(expression.index))
        return self._refitted(
            ledger,
            expression=expression,
            outcome=outcome,
            samples=self.samples.iloc[rows],
            design=self.design.take(rows),
        )

    def without_genes(self, names: Iterable[str], reason: str) -> Self:
        """The study without these columns of ``expression``. Sets shrink, and those left too small are skipped."""
        ledger = self._ledger()
        if not (gone := dict.fromkeys(identifiers(listed(names)))):
            return self
        if absent := [name for name in gone if name not in self.expression.columns]:
            raise InputError(f"There is no gene {quoted(absent)} to leave out. Use the labels of the study's columns.")
        ledger.skip("gene", gone, reason)

        def shrunk(groups: Sets) -> Sets:
            return {name: tuple(gene for gene in genes if gene not in gone) for name, genes in groups.items()}

        aliases = {name: genes for name, genes in shrunk(self.aliases).items() if genes}
        expression = self.expression.drop(columns=list(gone))
        return self._refitted(ledger, expression=expression, gene_sets=shrunk(self.gene_sets), aliases=aliases)

    def require_unconfounded(self) -> None:
        """Stop at repeated subjects or batches that the options do not allow for."""
        if self.overview is not None and self.overview.confounding:
            raise InputError(" ".join(self.overview.confounding))

    def noting(self, *sentences: str) -> Self:
        return replace(self, notes=(*self.notes, *sentences))

    def varying(self) -> Self:
        """The study without its constant genes."""
        return self.without_genes(constant_genes(self.expression), CONSTANT)

    def sets_only(self) -> Self:
        """The study without the genes that are in no set, for analyses that never read them."""
        in_sets = self.expression.columns.isin({gene for genes in self.gene_sets.values() for gene in genes})
        return replace(self, expression=self.expression.loc[:, in_sets], aliases={})

    def _refitted(self, ledger: Ledger, **changes: Any) -> Self:
        """With these changes, and only the sets that still fit the limits: the one place that applies them again."""
        study = replace(self, **changes)
        kept = usable_sets(study.gene_sets, constant_genes(study.expression), study.settings, ledger)
        return replace(study, gene_sets=kept, **ledger.fields())

    def _ledger(self) -> Ledger:
        rows = self.skipped[["kind", "name", "reason"]].itertuples(index=False, name=None)
        return Ledger(list(rows), list(self.notes), list(self.sources))
