"""What a column's heading says of it, and whether a column merely numbers the rows."""

from __future__ import annotations

import re
from collections.abc import Collection, Container, Iterable, Sequence

from rfbridge.io.cells import heading_key

_IDENTIFIER = re.compile(
    r"(ensembl|entrez|ncbi|hgnc|hugo)?"
    r"((gene|probe|probeset|feature|sample|patient|subject)s?(id|name|symbol|barcode|no|number)?"
    r"|id|idref|caseid|name|symbol|(geo)?accession|barcode)|entrez|ensembl|subjid|sampid"
)
_LAST_WORD_ID = re.compile(r"\w\w (ids?|identifier|barcode)$")
_GENE = re.compile(
    r"(db|object|external|human|mouse|official|approved|source)*"
    r"(genes?|symbols?|ensembl|entrez|ncbi|hgnc|hugo|mgi|uniprot|targets?|members?)+(stable|ids?|names?|version)*"
)
_SUBJECT = re.compile(
    r"(bcr|tcga)?((patient|pt|subject|subj|usubj|donor|individual|indiv|participant|person|volunteer|animal|mouse|rat|"
    r"pig|twin|pair|block|cellline)(submitter)?(id|identifier|no|nr|num|number|barcode|code|name|uuid)?"
    r"|case(submitter)?id|pid)(ch1)?"
)
# What R, readr, data.table and pandas call a column that had no heading.
_UNNAMED = re.compile(r"|x|x1|v1|1|unnamed0|index|level0|row(names?|number)?")
_GENE_FACT = re.compile(
    r"(gene|transcript|tx|exon|feature|effective|eff|sequence|seq)?"
    r"(chr|chrom|chromosome|start|end|stop|strand|length|width|biotype|gccontent)(name|position|pos|bp)?"
    r"|seqnames?|gweight|description|genetitle|molweight(kda)?|(razor|unique)*peptides"
)
_STATISTIC = re.compile(
    r"\b((p|q) ?val(ue)?s?|p ?adj(ust|usted)?|adj p|fdr|(log ?2? ?)?fold ?change"
    r"|log ?2? ?fc|lfc( ?se)?|base ?mean|ave ?expr)\b"
    r"|^(detection( p)?|log ?cpm)$"
)
_BESIDE_A_STATISTIC = frozenset({"t", "b", "f", "z", "lr", "se", "fc", "stat", "statistic", "score"})
_FLAG = re.compile(r"(is|potential)?(contaminant|decoy|reverse)|onlyidentifiedbysite|controltype")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def heading_words(name: str) -> str:
    """A heading in lower case with a space between its words, however they were joined."""
    return _WORD_BREAK.sub(" ", name).strip().lower()


def is_unnamed(name: str | None) -> bool:
    return _UNNAMED.fullmatch(heading_key(name or "")) is not None


def is_identifier_heading(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(heading_key(name)) or _LAST_WORD_ID.search(heading_words(name)))


def is_gene_heading(name: str) -> bool:
    return _GENE.fullmatch(heading_key(name)) is not None


def is_subject_heading(name: str) -> bool:
    return _SUBJECT.fullmatch(heading_key(name)) is not None


def is_flag_heading(name: str) -> bool:
    """Whether a column marks the rows that measure no gene: contaminants, decoys and controls."""
    return _FLAG.fullmatch(heading_key(name)) is not None


def label_columns(header: Sequence[str], samples: Container[str] = ()) -> set[int]:
    """The columns that hold labels or statistics even if they are numbers. One that ``samples`` names does not.

    A short heading such as ``t`` or ``B`` could be a gene's or a sample's, and counts only beside a statistic.
    """
    statistics = {at for at, name in enumerate(header) if _STATISTIC.search(heading_words(name))}
    found = (
        at
        for at, name in enumerate(header)
        if at in statistics
        or (at < 2 and (name in ("Unnamed: 0", "...1", "index") or (name == "X" and not header[0])))  # Saved twice.
        or is_identifier_heading(name)
        or is_flag_heading(name)
        or _GENE_FACT.fullmatch(key := heading_key(name))
        or (key in _BESIDE_A_STATISTIC and statistics & {at - 1, at + 1})
    )
    return {at for at in found if header[at] not in samples}


def is_no_sample(heading: str, headings: Collection[str], samples: Container[str]) -> bool:
    """Whether the sample tables name many of the columns, but not this one."""
    return heading not in samples and 4 * sum(name in samples for name in headings) >= len(headings)


def is_numbering(names: Iterable[str]) -> bool:
    """Whether names count rows one by one, from 0 as pandas does or from 1 as R does."""
    names = list(names)
    return names[:1] in (["0"], ["1"]) and all(name == str(at) for at, name in enumerate(names, int(names[0])))


def _distinct_whole(names: Iterable[str]) -> list[int]:
    """The names as numbers if all are distinct and written as row numbers are, and otherwise nothing."""
    names = list(names)
    whole = all(re.fullmatch(r"0|[1-9][0-9]{0,6}", name) for name in names) and len(set(names)) == len(names)
    return list(map(int, names)) if whole else []


def counts_rows(names: Iterable[str]) -> bool:
    """Whether names are numbers so close together that they count rows, though some were dropped or moved since."""
    numbers = _distinct_whole(names)
    return bool(numbers) and max(numbers) <= len(numbers) * (2 if len(numbers) < 1000 else 10)


def may_be_row_numbers(heading: str | None, names: Iterable[str]) -> bool:
    """Whether a column is what ``write.csv`` or ``to_csv`` leaves: distinct whole numbers without a heading."""
    return is_unnamed(heading) and bool(_distinct_whole(names))
