"""Any delimited file or spreadsheet as one plain form: numbered rows of tab-separated cells, without quoting."""

from __future__ import annotations

import csv
import importlib
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from rfbridge.errors import InputError
from rfbridge.io.cells import cell_text, heading_key
from rfbridge.io.files import SMALLER, Limit, read_lines, reading, suffixes
from rfbridge.machine import require_memory
from rfbridge.text import quoted

_QUOTED = re.compile(r'"[^"]*"')
_FILLED = re.compile(r"[^\s\x1a]")


@dataclass(frozen=True)
class Sheet:
    """The rows of a file that are not blank. ``numbers`` holds the line of each, from 1."""

    name: str
    lines: list[str]
    numbers: list[int]
    separator: str = "\t"
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self, row: int) -> list[str]:
        """A row's cells, without the empty ones at its end."""
        line = self.lines[row].rstrip() if row < len(self) else ""
        return [cell_text(cell) for cell in line.split("\t")] if line else []

    def width(self, row: int) -> int:
        """A row's number of cells, empty ones included."""
        return self.lines[row].count("\t") + 1

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.numbers[min(row, len(self) - 1)]}"


def read_sheet(path: Path, limit: Limit | None = None, wanted: Iterable[str] = ()) -> Sheet:
    """Read a text table or a workbook. ``wanted`` names cells that show which worksheet is meant."""
    notes: tuple[str, ...] = ()
    with reading(path, csv.Error):
        if suffixes(path)[-1] in WORKBOOKS:
            separator = "\t"
            rows, notes = workbook_rows(path, wanted)
            records: Iterable[tuple[int, str]] = enumerate((_joined(map(cell_text, row)) for row in rows), 1)
        else:
            lines = read_lines(path, limit)
            if declared := re.fullmatch(r'"?sep=(.)"?\W*', lines[0]):
                lines[0] = ""
            separator = declared[1] if declared else _separator(lines)
            records = _records(lines, separator)
        kept = [(number, line) for number, line in records if _FILLED.search(line)]
    if not kept:
        raise InputError(f"{path.name} is empty. Check that it was saved or downloaded whole.")
    if re.match(r"\s*(<!doctype\s+html|<html|version\s\S+git-lfs)", kept[0][1], re.IGNORECASE):
        raise InputError(f"{path.name} is a web page or a link to the data, not the data. Download the raw file.")
    texts = [line for _, line in kept]
    while all(line.startswith("\t") for line in texts):
        texts = [line[1:] for line in texts]
    return Sheet(path.name, texts, [number for number, _ in kept], separator, notes)


def _separator(lines: list[str]) -> str:
    """The mark that most lines hold, and hold equally often. A tab wins, and a space is the last resort."""
    spread = lines[:20] + lines[20 :: len(lines) // 50 + 1]
    sample = [_QUOTED.sub("x", line[:100_000]) for line in spread if line.strip()]
    sample = [line for line in sample if not line.startswith("#")] or sample
    last = "".join(sample[-1:])
    if re.search(r"\d,\d+ +-?\d", last) and not re.search(r"[\t;]|\D,|,\D|,\S*,", last):
        return " "  # The commas are decimal marks.
    scores = {}
    for mark in "\t;,|":
        counts = Counter(line.count(mark) for line in sample if mark in line)
        if counts and 2 * counts.total() >= len(sample):
            scores[mark] = (mark == "\t", counts.total() + max(counts.values()))
    return max(scores, key=scores.__getitem__, default=" ")


def _joined(cells: Iterable[str]) -> str:
    return "\0".join(cells).replace("\t", " ").replace("\n", " ").replace("\r", "").replace("\0", "\t")


def _unquoted(text: str, separator: str) -> str:
    if separator == " ":
        return text if "\t" in text.strip() else "\t".join(text.split())
    return text if separator == "\t" else text.replace("\t", " ").replace(separator, "\t")


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, str]]:
    """Each record with its line number. ``lines`` is emptied on the way, so a large file is not held twice."""
    row = 0
    while row < len(lines):
        line, lines[row] = lines[row].strip(" "), ""
        row += 1
        last_quote = line.rfind('"')
        if last_quote < 0:
            yield row, _unquoted(line, separator)
        elif line.count('"', 0, last_quote) % 2:
            # Quotes mostly surround only the names, so the long run of numbers after them is left as it is.
            middle, found, tail = line[last_quote:].partition(separator)
            head = next(csv.reader([line[:last_quote] + middle], delimiter=separator, skipinitialspace=True))
            yield row, _joined(head) + ("\t" + _unquoted(tail, separator) if found else "")
        else:
            record, further = _open_record(line, [] if line.startswith("#") else lines[row : row + 50], separator)
            yield row, record
            row += further


def _open_record(line: str, following: list[str], separator: str) -> tuple[str, int]:
    """A record with an unpaired quote, and how many further lines it takes.

    The quote is just a character unless it opens a cell that is closed properly, and that swallows no tabs.
    """
    texts = (f"{text}\n" for text in [line, *following])
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    with suppress(csv.Error):
        cells = next(reader)
        if not any("\t" in cell for cell in cells):
            return _joined(cells), reader.line_num - 1
    return "\t".join(re.sub(r'^"(.*)"$', r"\1", cell) for cell in _unquoted(line, separator).split("\t")), 0


WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def import_extra(module: str, extra: str, path: Path) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f"Reading {path.name} needs an extra. Run: pip install 'rfbridge[{extra}]'") from None


def workbook_rows(path: Path, wanted: Iterable[str]) -> tuple[list[list[Any]], tuple[str, ...]]:
    """The rows of the sheet whose top names the most of ``wanted``, else of the largest, and a note on the choice."""
    calamine = import_extra("python_calamine", "excel", path)
    keys = set(map(heading_key, wanted))
    with reading(path, calamine.CalamineError, zipfile.BadZipFile):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                require_memory(4 * sum(part.file_size for part in archive.infolist()), path.name, SMALLER)
        with calamine.CalamineWorkbook.from_path(path) as book:
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]

    def score(sheet: Any) -> tuple[int, int]:
        top = sheet.to_python(nrows=30) if keys else []
        return len(keys & {heading_key(cell_text(cell)) for row in top for cell in row}), sheet.height * sheet.width

    ranked = sorted((sheet for sheet in sheets if sheet.height), key=score, reverse=True)
    if not ranked:
        return [], ()
    best = ranked[0]
    if len(ranked) > 1 and score(best) == score(ranked[1]):
        raise InputError(
            f"{path.name} has sheets of the same size ({quoted(sheet.name for sheet in ranked[:2])}), "
            "and either could be meant. Save the right one as a file of its own."
        )
    require_memory(8 * (best.end[0] + 1) * (best.end[1] + 1), f"Sheet {best.name!r} of {path.name}", SMALLER)
    notes = (f"Of the {len(ranked)} sheets in {path.name}, {best.name!r} was read.",) if len(ranked) > 1 else ()
    return best.to_python(skip_empty_area=False), notes
