"""Compress the page's tables and the genes of its sets, for its script to search, sort and offer for download."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from rfbridge.report.parts import Column, Table


def _packed(data: bytes, strategy: int = zlib.Z_DEFAULT_STRATEGY) -> str:
    packer = zlib.compressobj(3, strategy=strategy)
    return base64.b64encode(packer.compress(data) + packer.flush()).decode()


def _texts(cells: Sequence[str]) -> list[str]:
    if Markup not in set(map(type, cells)):
        return list(cells)
    return [cell.striptags() if isinstance(cell, Markup) else cell for cell in cells]


def _columns(columns: Sequence[Column]) -> list[dict[str, Any]]:
    return [{"heading": one.heading, "style": one.style, "cells": _texts(one.cells)} for one in columns]


class Packer:
    """Collects the tables of one page. ``members`` has the columns ``pathway gene found``.

    ``genes`` has each gene of those once, in alphabetical order: ``gene found``.
    """

    def __init__(self, members: pd.DataFrame) -> None:
        self._tables: list[dict[str, Any]] = []
        sets, self._sets = pd.factorize(members["pathway"])
        genes, names = pd.factorize(members["gene"], sort=True)
        found = np.zeros(len(names), bool)
        found[genes[members["found"].to_numpy(bool)]] = True
        self.genes = pd.DataFrame({"gene": names, "found": found})
        self._cells = np.sort(sets * len(names) + genes)

    def add(self, table: Table) -> int:
        """The number by which the script finds this table."""
        columns = _columns(table.whole or table.columns)
        self._tables.append({"columns": columns, "keywords": list(table.keywords), "printed": table.printed})
        return len(self._tables) - 1

    def text(self, anchors: dict[str, str], complete: bool) -> str:
        """``complete`` says that the members include those that the data lack."""
        record = {
            "tables": self._tables,
            "sets": self._sets.tolist(),
            "genes": self.genes["gene"].tolist(),
            "found": self.genes["found"].astype(int).tolist(),
            "complete": complete,
            "anchors": list(anchors.items()),
        }
        return _packed(json.dumps(record, separators=(",", ":")).encode())

    def members(self) -> str:
        """The gaps between the filled cells of the matrix of sets by genes: every first byte, then every second...

        Most gaps are small, so a member costs little more than a byte.
        """
        gaps = np.diff(self._cells, prepend=0).astype("<u4")
        return _packed(gaps.view(np.uint8).reshape(-1, 4).T.tobytes(), zlib.Z_RLE)
