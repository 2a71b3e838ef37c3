"""The trees of either package in one form, from which come their tables and minimal depth."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rfbridge.forests.arrays import Factors
from rfbridge.stats.depth import minimal_depth


@dataclass(frozen=True, eq=False)
class Trees:
    """All nodes of a forest, tree after tree. ``starts`` holds each root's position, and then the number of nodes.

    ``left`` and ``right`` are node numbers within the tree and ``variable`` a column, all from 1 and 0 for a leaf.
    At an unordered factor ``split`` means nothing, and ``words[word_starts[node]:]`` has a bit set for each level
    that goes left, 32 to a word.
    """

    starts: np.ndarray
    left: np.ndarray
    right: np.ndarray
    variable: np.ndarray
    split: np.ndarray
    words: np.ndarray
    word_starts: np.ndarray
    prediction: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.starts) - 1

    def table(self, factors: Factors, first: int, stop: int) -> pd.DataFrame:
        """The nodes of trees ``first`` to ``stop - 1``, with ``left_levels`` as tuples of level numbers."""
        nodes = np.arange(self.starts[first], self.starts[stop])
        tree = np.searchsorted(self.starts, nodes, side="right")
        variable = self.variable[nodes]
        split = np.where(variable > 0, self.split[nodes], np.nan)
        left_levels: list[tuple[int, ...]] = [()] * len(nodes)
        for row in np.flatnonzero(np.isin(variable - 1, list(factors))):
            factor = factors[variable[row] - 1]
            count = len(factor.levels)
            if factor.ordered:
                left_levels[row] = tuple(range(1, int(split[row]) + 1))
            else:
                words = self.words[self.word_starts[nodes[row]] :][: (count + 31) // 32].tolist()
                left_levels[row] = tuple(level + 1 for level in range(count) if words[level // 32] >> level % 32 & 1)
                split[row] = np.nan
        columns = {
            "tree": tree,
            "node": nodes - self.starts[tree - 1] + 1,
            "left": self.left[nodes],
            "right": self.right[nodes],
            "variable": variable,
            "split": split,
            "left_levels": left_levels,
        }
        if self.prediction is not None:
            columns["prediction"] = np.where(variable > 0, np.nan, self.prediction[nodes])
        return pd.DataFrame(columns)

    def minimal_depth(self, n_variables: int) -> np.ndarray:
        return minimal_depth(self._pre_order(), n_variables).depths

    def _pre_order(self) -> np.ndarray:
        """Each node's variable, with a node before its left subtree and that before its right."""
        offset = np.repeat(self.starts[:-1], np.diff(self.starts)) - 1
        left, right = self.left + offset, self.right + offset
        generations, nodes = [], self.starts[:-1]
        while len(parents := nodes[self.variable[nodes] > 0]):
            generations.append(parents)
            nodes = np.concatenate([left[parents], right[parents]])
        size, place = np.ones_like(offset), offset + 1
        for parents in reversed(generations):
            size[parents] += size[left[parents]] + size[right[parents]]
        for parents in generations:
            place[left[parents]] = place[parents] + 1
            place[right[parents]] = place[parents] + 1 + size[left[parents]]
        ordered = np.zeros_like(self.variable)
        ordered[place] = self.variable
        return ordered
