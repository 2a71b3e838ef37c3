"""What every case has: inputs, a record, a plain R script, and the stages whose tables R gives for any seed."""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from rfbridge.engine.runner import Runner
from rfbridge.errors import InputError
from rfbridge.forests.arrays import Features
from rfbridge.runs.replay import r_script
from rfbridge.stats.outcomes import Classes, Measurement, Outcome
from rfbridge.study.model import Study
from rfbridge.text import quoted

FORMAT, VERSION = "rfbridge reference case", 1
RECORD, SCRIPT, INPUTS, EXPECTED, SPREAD = "case.json", "reference.R", "inputs", "expected", "spread.json"


@dataclass(frozen=True)
class Stage:
    """One table. ``keys`` name its rows, and ``lists`` are the columns whose cells hold several whole numbers."""

    name: str
    keys: tuple[str, ...]
    lists: tuple[str, ...] = ()

    @property
    def file(self) -> str:
        return f"{self.name}.tsv"


# In the order in which a port computes them, so that the first to differ is the nearest to the fault.
STAGES = {
    stage.name: stage
    for stage in (
        Stage("draws", ("draw",)),
        Stage("plan", ("replicate",), ("samples", "genes")),
        Stage("inbag", ("tree", "sample")),
        Stage("trees", ("tree", "node"), ("left_levels",)),
        Stage("importance", ("variable",)),
        Stage("proximity", ("sample",)),
        Stage("depths", ("variable",)),
        Stage("oob_hazard", ("sample", "step")),
        Stage("oob_predictions", ("sample",)),
        Stage("scores", ("score",)),
        Stage("forest_depths", ("replicate", "gene")),
        Stage("forests", ("replicate",)),
        Stage("genes", ("gene",)),
        Stage("pathways", ("pathway",)),
    )
}
_NAMES = frozenset({"sample", "variable", "score", "gene", "pathway"})


def holds_names(column: str, outcome: str) -> bool:
    """Whether a key or a column of values is text."""
    return column in _NAMES or (column == "prediction" and outcome == "classes")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}. Export the case again.") from error


def write_json(content: Any, path: Path) -> None:
    text = json.dumps(content, indent=1, ensure_ascii=False, default=lambda array: array.tolist())
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def read_record(folder: Path) -> Mapping[str, Any]:
    record = read_json(folder / RECORD)
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError(f"{folder / RECORD} does not describe a reference case.")
    if record.get("version") != VERSION:
        raise InputError(
            f"{folder} is a reference case of version {record.get('version')}, and this rfbridge reads version "
            f"{VERSION}. Upgrade rfbridge, or export the case again."
        )
    if not {"outcome", "method", "stages", "spread_seeds"} <= set(record) or set(record["stages"]) - set(STAGES):
        raise InputError(f"{folder / RECORD} has been changed, and no longer lists its stages. Export the case again.")
    return record


Tables = dict[str, pd.DataFrame]
"""By the name of a stage, or of an input."""


_HEADER = """\
# Makes the tables of expected/ again in plain R, and writes them to OUTPUT_FOLDER (by default replayed/ beside this):
#
#     Rscript reference.R [OUTPUT_FOLDER]
#
# The numbers are the same with the versions and platform in case.json. `rfbridge doctor` names such an Rscript.
"""


def require_independent(study: Study) -> None:
    if study.design.subjects is not None:
        raise InputError("A reference case holds the published methods, which know no subjects. Leave out --subject.")


def checked_names(names: Sequence[str], what: str) -> list[str]:
    """Names are the keys of a port's rows, and some are headings beside ``sample``."""
    index = pd.Index(names)
    if len(repeated := index[index.duplicated()]):
        raise InputError(f"A case needs a name of its own for each {what}, and {quoted(repeated.unique())} repeats.")
    if unfit := [name for name in names if name in ("", "sample") or re.search(r"[\t\r\n]", name)]:
        raise InputError(f"A {what} cannot be called {quoted(unfit)} in a case's tables. Rename it.")
    return list(names)


@dataclass(frozen=True, eq=False, kw_only=True)
class Case(ABC):
    """A case that is ready for `export`."""

    script_body: ClassVar[str]
    name: str
    about: str
    seed: int
    spread_seeds: int
    samples: Sequence[str]
    features: Features
    outcome: Outcome
    arguments: Mapping[str, Any]

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not re.fullmatch(r"\w[\w.+-]{0,99}", self.name):
            raise InputError(
                f"A case's name is also its folder's, so it takes letters, digits and _.+- only; not {self.name!r}."
            )
        checked_names(self.samples, "sample")
        checked_names(self.features.names, "variable")

    @property
    @abstractmethod
    def method(self) -> str:
        """``randomForest``, ``randomForestSRC`` or ``hunt``."""

    @abstractmethod
    def expected(self, runner: Runner) -> Tables:
        """Every stage under the case's own seed."""

    @abstractmethod
    def repeats(self, runner: Runner, seeds: Sequence[int]) -> Iterator[Tables]:
        """For each other seed, the stages that can be compared between seeds."""

    def description(self) -> dict[str, Any]:
        factors = {
            self.features.names[column]: {"levels": list(map(str, factor.levels)), "ordered": factor.ordered}
            for column, factor in self.features.factors.items()
        }
        return {
            "about": self.about,
            "method": self.method,
            "outcome": self.outcome.kind,
            "classes": list(self.outcome.levels) if isinstance(self.outcome, Classes) else [],
            "factors": factors,
            "seed": self.seed,
            "arguments": self.arguments,
            "spread_seeds": self.spread_seeds,
        }

    def inputs(self) -> Tables:
        samples, outcome = pd.Index(self.samples, name="sample"), self.outcome
        x = pd.DataFrame(self.features.values, samples, self.features.names)
        x = x.astype({self.features.names[column]: int for column in self.features.factors})
        if isinstance(outcome, Classes):
            y = pd.DataFrame({"class": np.array(outcome.levels)[outcome.codes], "level": outcome.codes + 1}, samples)
        elif isinstance(outcome, Measurement):
            y = pd.DataFrame({"value": outcome.values}, samples)
        else:
            y = pd.DataFrame(outcome.for_r(), samples)
        return {"x": x, "y": y}

    def exact_inputs(self) -> str:
        """The numbers of ``y`` and ``x`` in hexadecimal, as R's reader can miss the last bit of a decimal."""
        tables = self.inputs()
        rows = np.hstack([tables["y"].select_dtypes("number"), self.features.values], dtype=float)
        return "".join("\t".join(map(float.hex, row)) + "\n" for row in rows.tolist())

    def script(self) -> str:
        """It holds numbers and fixed words; names are read from the inputs."""
        factors = self.features.factors
        settings = {
            "method": self.method,
            "outcome": self.outcome.kind,
            "seed": self.seed,
            "factors": list(np.array(list(factors), dtype=int) + 1),
            "levels": [len(factor.levels) for factor in factors.values()],
            "ordered": [factor.ordered for factor in factors.values()],
        }
        texts = resources.files(__package__) / "scripts"
        values = {"settings": settings | self.script_settings(), "arguments": self.arguments}
        return r_script(_HEADER, values, texts / "common.R", texts / self.script_body)

    def script_settings(self) -> dict[str, Any]:
        return {}
