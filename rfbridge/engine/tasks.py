"""What the engine is asked to do, and the interface of whatever does it."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from typing import Any, Protocol

import numpy as np

from rfbridge.engine import wire

Matrices = Mapping[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Slice:
    """Rows and columns (from 0; None for all) of a shared matrix, cut out just before R is called."""

    matrix: str
    rows: np.ndarray | None = None
    columns: np.ndarray | None = None

    def cut(self, matrices: Matrices) -> np.ndarray:
        values = matrices[self.matrix]
        values = values if self.columns is None else values[:, self.columns]
        return values if self.rows is None else values[self.rows]


class SharedMatrix:
    """Numbers that many tasks take slices of, named by their checksum. ``Runner.share`` makes them available."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values

    @functools.cached_property
    def name(self) -> str:
        checksum = hashlib.sha256(str(self.values.shape).encode())
        checksum.update(np.ascontiguousarray(self.values.T, dtype=float).data)
        return checksum.hexdigest()

    def slice(self, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> Slice:
        return Slice(self.name, rows, columns)


@dataclass(frozen=True, eq=False)
class Task:
    """One call of a function in ``r/``.

    Arguments are None, numbers, text, arrays, lists, dicts or, at the top level, slices. R's answer comes back as
    dicts, lists and arrays (a single number is an array of one), and ``reduce(answer, **context)`` then shrinks it
    where it was computed. ``label`` names the task in an error, ``cost`` is roughly its seconds, and ``memory``
    its bytes beyond an idle worker's.
    """

    function: str
    arguments: dict[str, Any]
    label: str
    cost: float = 1.0
    memory: float = 0.0
    reduce: Callable[..., Any] | None = None
    context: dict[str, Any] = field(default_factory=dict)

    def key(self) -> str:
        """The same for two tasks only if they must give the same answer."""
        arguments, context = (
            {name: vars(item) if is_dataclass(item) else item for name, item in values.items()}
            for values in (self.arguments, self.context)
        )
        reducer = self.reduce and f"{self.reduce.__module__}.{self.reduce.__qualname__}"
        return hashlib.sha256(wire.encode([self.function, arguments, reducer, context])).hexdigest()

    def resolved(self, matrices: Matrices) -> dict[str, Any]:
        return {name: item.cut(matrices) if isinstance(item, Slice) else item for name, item in self.arguments.items()}


Reply = tuple[Any, list[str]]
"""A task's reduced answer, and R's warnings."""


class Executor(Protocol):
    def versions(self) -> dict[str, str]:
        """The versions of the engine that every task runs on."""

    def stream(self, tasks: Sequence[Task], matrices: Matrices) -> Generator[tuple[int, Reply], None, None]:
        """Start tasks in the order given and yield each position and reply as it ends. Closing stops the rest."""

    def close(self) -> None: ...
