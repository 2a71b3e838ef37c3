"""``replay.R``: plain R that gives a run's forest numbers again. It never holds a user's text."""

from __future__ import annotations

import json
from collections.abc import Mapping
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any

import numpy as np

from rfbridge.analyses.base import Result

_RECIPES = resources.files(__package__) / "recipes"
_HEADER = """\
# Grows this run's forests again in plain R, and writes replay_*.tsv to set beside the run's own tables:
#
#     Rscript replay.R [OUTPUT_FOLDER]
#
# The numbers are the same with the versions and platform in run.json. `rfbridge doctor` names an Rscript that has them.
"""


def r_literal(value: Any) -> str:
    """Numbers, flags, checked option values and named lists of them, as R code. Fractions are exact, in hex."""
    if isinstance(value, Mapping):
        return f"list({', '.join(f'{name} = {r_literal(item)}' for name, item in value.items())})"
    if isinstance(value, str):
        return json.dumps(value)
    if np.ndim(value):
        items = [r_literal(item) for item in value]
        return "c(" + ",\n  ".join(", ".join(items[start : start + 8]) for start in range(0, len(items), 8)) + ")"
    if isinstance(value, bool | np.bool_):
        return str(bool(value)).upper()
    return str(int(value)) if value == int(value) else float(value).hex()


def r_script(header: str, values: Mapping[str, Any], *parts: Traversable) -> str:
    """A script that sets these values, defines the plain-R recipe of the forests, and goes on with its own parts."""
    assignments = "".join(f"{name} <- {r_literal(value)}\n" for name, value in values.items())
    texts = [part.read_text(encoding="utf-8") for part in (_RECIPES / "forests.R", *parts)]
    return "\n".join([header, assignments, *texts])


def replay_script(result: Result) -> str | None:
    """The script for a result, or None if it has no forests to replay."""
    if (replay := result.replay()) is None:
        return None
    recipes, settings, options = replay
    settings = {
        "outcome": result.study.outcome and result.study.y.kind,
        "samples": len(result.study.expression),
        **settings,
    }
    settings["subjects"] = result.study.design.subjects is not None
    values = {"settings": settings, "forest_options": options}
    return r_script(_HEADER, values, _RECIPES / "inputs.R", *(_RECIPES / f"{name}.R" for name in recipes))
