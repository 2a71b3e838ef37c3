"""The options with which a study is built from its inputs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from rfbridge.errors import InputError
from rfbridge.options import Option, Settings, choice, each, listed, whole

Collapse = Literal["highest-mean", "mean", "all", "sum"]


@dataclass(frozen=True, kw_only=True)
class SizeSettings(Settings):
    """Limits on a set's size, which is the number of its genes that an analysis can use."""

    min_size: Annotated[int, Option("skip sets with fewer genes", whole(1))] = 2
    max_size: Annotated[int | None, Option("skip sets with more genes", whole(1))] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_size is not None and self.max_size < self.min_size:
            raise InputError(f"--min-size is {self.min_size} and --max-size is {self.max_size}, so no set could fit.")


def _texts(name: str, values: Any) -> list[str]:
    from rfbridge.io.cells import identifiers

    return identifiers(listed(values))


def _conditions(name: str, where: Any) -> dict[str, list[str]] | list[str]:
    if isinstance(where, Mapping):
        return {_texts(name, [column])[0]: _texts(name, values) for column, values in where.items()}
    return _texts(name, where)


def _column(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} takes the name of a column of the sample table, which --samples gives.")
    return value


@dataclass(frozen=True, kw_only=True)
class StudySettings(SizeSettings):
    samples: Annotated[
        Any, Option("a table with a row for each sample, or several such tables", metavar="FILE", many="repeat")
    ] = None
    chip: Annotated[
        Any,
        Option("a table or mapping that gives the gene of each probe; or ensembl, entrez or symbols", metavar="FILE"),
    ] = None
    collapse: Annotated[
        Collapse | None,
        Option(
            "what a gene with several rows gets: highest-mean, mean, sum or all; by default sum for read counts, and "
            "otherwise highest-mean",
            choice(*get_args(Collapse)),
            "RULE",
        ),
    ] = None
    gene_column: Annotated[
        str | None, Option("the column that names the genes; by default the one that matches the sets", metavar="COL")
    ] = None
    sample_column: Annotated[
        str | None, Option("the column that names the samples; by default the one that matches best", _column, "COL")
    ] = None
    layer: Annotated[str | None, Option("the layer of an AnnData object to use instead of X", metavar="NAME")] = None
    where: Annotated[
        Mapping[str, Any] | Iterable[str] | None,
        Option(
            "keep the samples that meet a condition, such as type=tumor, type!=normal or age>=60",
            _conditions,
            "COL=VALUE",
            "repeat",
        ),
    ] = None
    exclude: Annotated[Iterable[str] | None, Option("samples to leave out, by name", _texts, "SAMPLE", "several")] = (
        None
    )
    task: Annotated[
        Literal["classification", "regression"] | None,
        Option(
            "classification or regression, for numbers that could be either",
            choice("classification", "regression"),
            "TASK",
        ),
    ] = None
    event_value: Annotated[
        Any, Option("a value of the event column that means the event", _texts, "VALUE", "repeat")
    ] = None

    normalize: Annotated[
        Literal["auto", "counts", "none"],
        Option(
            "auto normalises the data if they are read counts; counts and none say so outright",
            choice("auto", "counts", "none"),
            "auto|counts|none",
        ),
    ] = "auto"
    subject: Annotated[
        str | None,
        Option("the column whose values each stand for one person, donor or animal; or none", _column, "COL"),
    ] = None
    adjust: Annotated[
        str | Iterable[str] | None,
        Option("a column of batches or a clinical variable to go beyond; or none", each(_column), "COL", "repeat"),
    ] = None

    def design_columns(self) -> list[tuple[str, str]]:
        """Each flag that names a column of the design, with that column. The subject comes first."""
        named = [("--subject", self.subject), *(("--adjust", name) for name in dict.fromkeys(listed(self.adjust)))]
        return [(flag, name) for flag, name in named if name is not None and name.lower() != "none"]

    def record(self) -> dict[str, Any]:
        """Without the tables, which are inputs: a study lists those among its sources."""
        return {name: value for name, value in super().record().items() if name not in ("samples", "chip")}
