"""Open a file, compressed or not, and refuse one that is past the limits."""

from __future__ import annotations

import bz2
import gzip
import hashlib
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import charset_normalizer

from rfbridge.errors import InputError
from rfbridge.machine import require_memory


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    remedy: str

    def check(self, count: int, source: str) -> None:
        if count > self.most:
            raise self.error(source)

    def error(self, source: str) -> InputError:
        return InputError(f"{source} has more than {self.most:,} {self.unit}, which is the limit. {self.remedy}")


ROWS = Limit(1_000_000, "expression rows", "Keep only the genes of interest, or the most variable ones.")
SAMPLES = Limit(100_000, "samples", "Analyse a subset, or sum single cells by donor.")
SETS = Limit(100_000, "gene sets", "Split the collection and run each part.")
SMALLER = "Use fewer genes or samples, or a machine with more memory."


def check_shape(shape: tuple[int, ...], source: str) -> None:
    """Refuse a matrix that is too large whichever of its axes holds the genes."""
    ROWS.check(max(shape), source)
    SAMPLES.check(min(shape), source)
    # The matrix as it is read, and the copy that is cleaned.
    require_memory(2.5 * 8 * shape[0] * shape[1], f"{source}, with {shape[0]:,} by {shape[1]:,} values,", SMALLER)


FilePath = str | os.PathLike[str]
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK = 2**26
_HEADER_LINES = 10_000
# Tables are not prose, so next to nothing is sampled for its language: the first encoding that fits every byte wins.
_DECODING: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "cp1252", "latin_1"],
    "steps": 1,
    "chunk_size": 1,
    "threshold": 100,
    "preemptive_behaviour": False,
}
_NOT_TEXT = {
    ".rds": "Write it from R with write.csv().",
    ".rda": "Write its table from R with write.csv().",
    ".rdata": "Write its table from R with write.csv().",
    ".gctx": "Convert it to GCT with cmapR or cmapPy.",
    ".zip": "Unpack it and give the file inside.",
    ".tar": "Unpack it and give the file inside.",
}


def existing(path: FilePath) -> Path:
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on a name such as ~$book.xlsx)
    with reading(file):
        if file.is_dir():
            raise InputError(f"{file} is a folder. Give the file inside it.")
        if not file.exists():
            raise InputError(f"{file} does not exist. Check its name and folder.")
        if not file.is_file():
            raise InputError(f"{file} is a pipe or a device. Save its content as a file and give that.")
    return file


def suffixes(path: Path) -> list[str]:
    """The lower-case extensions, without that of the compression."""
    return [suffix for suffix in map(str.lower, path.suffixes) if suffix not in _OPENERS] or [""]


@contextmanager
def reading(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Turn a library's failure to read ``path`` into an input error."""
    failures: tuple[type[Exception], ...] = (OSError, EOFError, zlib.error, lzma.LZMAError, *also)
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{path.name} does not fit in the memory that can be used here. {SMALLER}") from None
    except PermissionError:
        raise InputError(f"{path} may not be read. Check its permissions, and close it in other programs.") from None
    except failures as error:
        raise InputError(
            f"{path.name} cannot be read: {error}. Check that it is whole and that its extension says what it is."
        ) from error


def checksum(path: Path) -> str:
    with reading(path), path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_lines(path: Path, limit: Limit | None = None) -> list[str]:
    """The lines of a text file. It is measured first, so that one past ``limit`` or the memory is never held."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    with reading(path), opener(path, "rb") as stream:
        require_memory(2 * path.stat().st_size, f"Reading {path.name}", SMALLER)
        size = count = 0
        for block in iter(partial(stream.read, _BLOCK), b""):
            size += len(block)
            count += block.count(b"\n")
            if limit and count > limit.most + _HEADER_LINES:
                raise limit.error(path.name)
            require_memory(2 * size + 100 * count, f"The first {size / 1e9:,.1f} GB of {path.name} alone", SMALLER)
        if not size:
            return [""]
        if size > len(block):
            stream.seek(0)
            block = stream.read(size)
        text = str(charset_normalizer.from_bytes(block, **_DECODING).best())
        del block
        if "\0" in text:
            remedy = _NOT_TEXT.get(suffixes(path)[-1], "Save it as UTF-8 text, or give it the extension of its format.")
            raise InputError(f"{path.name} is not a text file: it holds zero bytes. {remedy}")
        if "\r" in text:
            text = text.replace("\r\n", "\n")
            text = text.replace("\r", "\n")
        return text.split("\n")
