"""Writes a results file, a row at a time."""

import csv
import os
import re
from datetime import datetime
from pathlib import Path
from typing import Any

from benchdnn_py.core.errors import UsageError
from benchdnn_py.report.schema import COLUMNS

# A spreadsheet evaluates a cell that starts like a formula. An apostrophe stops it, and is itself escaped likewise.
_NEEDS_GUARD = re.compile(r"['=+\-@\t\r]")


def guarded(text: str) -> str:
    return "'" + text if _NEEDS_GUARD.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text[:1] == "'" and _NEEDS_GUARD.match(text, 1) else text


def default_path() -> Path:
    return Path("results") / f"{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}.csv"


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("x", newline="", encoding="utf-8", errors="backslashreplace", buffering=1)
        except OSError as error:
            hint = "; choose another --csv, or continue it with --resume" if path.is_file() else ""
            raise UsageError(f"cannot create {path}: {error.strerror}{hint}") from None
        self._writer = csv.writer(self._file, lineterminator="\n")
        self._write(list(COLUMNS))

    def add(self, row: dict[str, Any]) -> None:
        cells = map(row.get, COLUMNS)
        self._write(
            [
                guarded(cell) if isinstance(cell, str) else f"{cell:.9g}" if isinstance(cell, float) else cell
                for cell in cells
            ]
        )

    def _write(self, cells: list[Any]) -> None:
        try:
            self._writer.writerow(cells)
        except OSError as error:
            raise UsageError(f"cannot write {self.path}: {error.strerror}") from None

    def close(self) -> None:
        self._file.close()
