"""R's forest arguments that a user may set, under R's names."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeVar

from rfbridge.options import (
    Check,
    Option,
    Settings,
    choice,
    each,
    is_path,
    options_of,
    positive_number,
    split_options,
    truth,
    whole,
)


def _by_group(check: Check) -> Check:
    """One value, several, or several by name."""

    def checked(name: str, value: Any) -> Any:
        if hasattr(value, "items"):
            return {str(key): check(name, item) for key, item in value.items()}
        return each(check)(name, value) if isinstance(value, Iterable) and not is_path(value) else check(name, value)

    return checked


_positive = _by_group(positive_number)
_SPLIT_RULES = ("logrank", "logrankscore", "bs.gradient", "gini", "auc", "entropy", "mse", "random")


@dataclass(frozen=True, kw_only=True)
class ForestSettings(Settings):
    """The arguments of both packages."""

    mtry: Annotated[int | None, Option("genes tried at each split", whole(1))] = None
    nodesize: Annotated[int | None, Option("smallest size of a leaf", whole(1))] = None
    sampsize: Annotated[Any, Option("samples drawn for a tree, or from each class", _by_group(whole(1)), "X")] = None

    @property
    def forest(self) -> dict[str, Any]:
        """R's arguments that were set, under R's names."""
        values = {name: getattr(self, name, None) for name in sorted(FOREST_OPTIONS)}
        return {name.replace("_", "."): value for name, value in values.items() if value is not None}

    def record(self) -> dict[str, Any]:
        others = {name: value for name, value in super().record().items() if name not in FOREST_OPTIONS}
        return others | {"forest": self.forest}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        others = {name: value for name, value in record.items() if name != "forest"}
        return cls(**split_options(others | record["forest"], cls)[0])


@dataclass(frozen=True, kw_only=True)
class RandomForestSettings(ForestSettings):
    maxnodes: Annotated[int | None, Option("most leaves in a tree", whole(2))] = None
    replace: Annotated[bool | None, Option("draw samples with replacement: true or false", truth, "X")] = None
    classwt: Annotated[Any, Option("the prior of each class", _positive, "X")] = None
    cutoff: Annotated[Any, Option("the share of votes that each class needs", _positive, "X")] = None
    nPerm: Annotated[int | None, Option("permutations per tree for importance, in regression", whole(1, 1000))] = None
    corr_bias: Annotated[bool | None, Option("correct the bias of regression: true or false", truth, "X")] = None
    weights: Annotated[Any, Option("each sample's weight", _positive, flag=False)] = None
    strata: Annotated[Any, Option("each sample's stratum", _by_group(lambda _, item: str(item)), flag=False)] = None


@dataclass(frozen=True, kw_only=True)
class RfsrcSettings(ForestSettings):
    nodedepth: Annotated[int | None, Option("greatest depth of a tree", whole(1))] = None
    nsplit: Annotated[int | None, Option("random split points tried per gene; 0 for all", whole(0))] = None
    splitrule: Annotated[str | None, Option("the splitting rule", choice(*_SPLIT_RULES), "RULE")] = None
    samptype: Annotated[str | None, Option("swr or swor", choice("swr", "swor"), "TYPE")] = None
    ntime: Annotated[int | None, Option("size of the time grid; 0 for all event times", whole(0))] = None
    use_uno: Annotated[bool | None, Option("weight the concordance as Uno does: true or false", truth, "X")] = None


FOREST_OPTIONS = options_of(RandomForestSettings) | options_of(RfsrcSettings)


F = TypeVar("F", bound=ForestSettings)


def with_usable_mtry(settings: F, genes: int) -> F:
    """With the ``mtry`` that R goes by: at most the number of genes, and 1 for random splits."""
    if getattr(settings, "splitrule", None) == "random":
        genes = 1
    return dataclasses.replace(settings, mtry=settings.mtry and min(settings.mtry, genes))
