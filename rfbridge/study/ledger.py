"""The record of what was read, decided and left out while a study is put together."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from rfbridge.io.download import fetch
from rfbridge.io.files import FilePath, checksum, existing
from rfbridge.io.msigdb import Resource


@dataclass
class Ledger:
    skipped: list[tuple[str, str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sources: list[dict[str, str]] = field(default_factory=list)
    files: list[tuple[dict[str, str], Path]] = field(default_factory=list)

    def skip(self, kind: Literal["set", "gene", "sample"], names: Iterable[str], reason: str) -> None:
        self.skipped.extend((kind, name, reason) for name in names)

    def note(self, *sentences: str) -> None:
        self.notes.extend(sentence for sentence in sentences if sentence not in self.notes)

    def source(self, role: str, path: FilePath | Resource) -> Path:
        """Record an input file, and return its path. One of MSigDB's is fetched first."""
        file, about = (fetch(path.path), path.record()) if isinstance(path, Resource) else (existing(path), {})
        name = os.fsencode(file.name).decode(errors="replace")
        if about:  # A study that is given new sets may have used this file before.
            self.sources[:] = [old for old in self.sources if (old["role"], old["name"]) != (role, name)]
        self.sources.append({"role": role, "name": name} | about)
        self.files.append((self.sources[-1], file))
        return file

    def fields(self) -> dict[str, Any]:
        """The record as the fields of a study. Checksums wait until now, so that they delay no refusal."""
        for source, file in self.files:
            source["sha256"] = checksum(file)
        skipped = pd.DataFrame(self.skipped, columns=["kind", "name", "reason"], dtype=str)
        return {"skipped": skipped, "notes": tuple(self.notes), "sources": tuple(self.sources)}
