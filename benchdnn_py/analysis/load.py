"""The one reader of results files, as we write them or as a spreadsheet saves them again."""

import csv
import itertools
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.result import Status
from benchdnn_py.report.schema import COLUMNS, FORMAT_VERSION
from benchdnn_py.report.store import unguarded

_REQUIRED = ("format_version", "problem", "status")
_STATUSES = {status: status for status in get_args(Status)}
_TRUTHS = {"true": 1.0, "1": 1.0, "false": 0.0, "0": 0.0, "": np.nan}
_HEADER_WITHIN, _HEADER_LENGTH = 20, 1 << 16  # lines, and characters in one
_DTYPES: dict[type, Any] = {int: "Int64", float: float, bool: "boolean", str: str}
# The settings that change a problem's speed, and not only how long it is timed, get columns of their own.
_WITHIN_SETTINGS = {
    "cold_cache": r"cold-cache=(\S*)",
    "dispatch": r"((?:global-)?(?:skip-)?impl=\S*|cpu-isa-hints=\S*)",
}

Table = dict[str, Any]  # arrays by column


def load(
    paths: Iterable[str | os.PathLike[str]], skip: Callable[[str], object], columns: Collection[str] | None = None
) -> pd.DataFrame:
    """The rows of files and folders. A folder's unreadable files are reported to `skip`; a named one is an error.

    Text that was not recorded is empty, and a number is missing. `file` says where each row came from.
    """
    kinds = {name: kind for name, kind in COLUMNS.items() if columns is None or name in (*columns, "settings")}
    tables = [table for path in paths for table in _tables(Path(path), skip, kinds)]
    frame = {}
    for name, kind in (kinds | {"file": str}).items():
        values = np.concatenate([table.pop(name) for table in tables])
        frame[name] = pd.to_datetime(values, utc=True) if name == "timestamp" else pd.array(values, _DTYPES[kind])
    results = pd.DataFrame(frame, copy=False)
    for name, pattern in _WITHIN_SETTINGS.items():
        found = {text: " ".join(re.findall(f"(?:^| ){pattern}", text)) for text in results["settings"].unique()}
        results[name] = results["settings"].map(found)
    return results


def _tables(path: Path, skip: Callable[[str], object], kinds: dict[str, type]) -> list[Table]:
    if not path.is_dir():
        return [_read(path, kinds)]
    tables = []
    for file in sorted(path.rglob("*.[cC][sS][vV]")):
        try:
            tables.append(_read(file, kinds))
        except UsageError as error:
            skip(str(error))
    if not tables:
        raise UsageError(f"{path} holds no readable results file (*.csv)")
    return tables


def _read(path: Path, kinds: dict[str, type]) -> Table:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            sheet = _Sheet(path, *_from_header(path, file))
    except UnicodeDecodeError:
        raise UsageError(f'{path}: this is not UTF-8 text; save it as "CSV UTF-8"') from None
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    sheet.converted("format_version", _version, f"a format that this release reads (up to {FORMAT_VERSION})")
    table = {name: sheet.column(name, kind) for name, kind in kinds.items()}
    table["file"] = np.array([str(path)] * len(sheet.lines), object)
    if "run_id" in table:
        table["run_id"][table["run_id"] == ""] = str(path)
    return table


def _from_header(path: Path, file: Any) -> tuple[Iterator[str], int, str]:
    """The lines from the header on, the count of those above it, and the separator."""
    for above in range(_HEADER_WITHIN):
        line = file.readline(_HEADER_LENGTH)
        if "\0" in line:
            raise UsageError(f'{path}: this is not UTF-8 text; save it as "CSV UTF-8"')
        if re.search(r"format[_ ]version", line, re.IGNORECASE):
            return itertools.chain([line], file), above, max(",;\t|", key=line.count)
    raise UsageError(f"{path}: not a results file: no header with {', '.join(_REQUIRED)} near its top")


class _Sheet:
    """The cells of one file by column, with the line that each row ends on."""

    def __init__(self, path: Path, text: Iterator[str], above: int, separator: str) -> None:
        self._path, self._separator = path, separator
        self.lines: list[int] = []
        csv.field_size_limit(2**31 - 1)  # a problem's raw samples are one cell
        reader, rows = csv.reader(text, delimiter=separator, skipinitialspace=True), []
        header = next(reader)
        names = [name.strip().lower().replace(" ", "_") for name in header]
        for name in {*_REQUIRED, *names} - {""}:
            if names.count(name) != 1:
                raise UsageError(f"{path}:{above + 1}: expected one column {name}, found {names.count(name)}")
        width = max(index for index, name in enumerate(names) if name) + 1
        for row in reader:
            if not any(map(str.strip, row)) or row == header:  # files joined by cat repeat the header
                continue
            if len(row) < width or any(row[len(header) :]):
                raise UsageError(
                    f"{path}:{above + reader.line_num}: {len(row)} cells under a header of {width};"
                    " the row was cut short or edited, so mend or delete it"
                )
            rows.append(row)
            self.lines.append(above + reader.line_num)
        if not rows:
            raise UsageError(f"{path}: there are no results under the header")
        self._cells = dict(zip(names, zip(*rows, strict=False), strict=False))
        # Where commas are decimal, a point would group thousands.
        self._has_decimal_comma = separator != "," and any(
            "," in "".join(self._cells.get(name, ())) for name, kind in COLUMNS.items() if kind is float
        )

    def column(self, name: str, kind: type) -> Any:
        if name == "timestamp":
            return self._timestamps()
        if name == "status":
            return self.converted(name, lambda cell: _STATUSES[cell.strip().upper()], "a status", object)
        if name == "problem":
            return self.converted(name, _problem, "a problem", object)
        if kind is str:
            return self.converted(name, lambda cell: sys.intern(unguarded(cell)), "text", object)
        if kind is bool:
            return self.converted(name, lambda cell: _TRUTHS[cell.strip().lower()], "True or False")
        mark = "comma" if self._has_decimal_comma else "point"
        if kind is int:
            return self.converted(name, self._whole_number, "a whole number without thousands separators")
        return self.converted(name, self._number, f"a number with a decimal {mark} and no thousands separators")

    def converted(self, name: str, convert: Callable[[str], Any], expected: str, dtype: type = float) -> Any:
        cells: Sequence[str] = self._cells.get(name) or [""] * len(self.lines)
        values = dict.fromkeys(cells)  # most columns hold few different values
        for cell in values:
            try:
                values[cell] = convert(cell)
            except (KeyError, ValueError):
                raise self._error(name, cells.index(cell), expected) from None
        return np.fromiter(map(values.__getitem__, cells), dtype, len(cells))

    def _number(self, cell: str) -> float:
        if self._has_decimal_comma:
            cell = cell.replace(".", "?").replace(",", ".")
        return float(cell.strip() or "nan")

    def _whole_number(self, cell: str) -> float:
        number = self._number(cell)
        if number % 1 > 0 or abs(number) >= 2**63 or re.fullmatch(r"[0-9]+[.,]000", cell):
            raise ValueError
        return number

    def _timestamps(self) -> Any:
        cells = self.converted("timestamp", str.strip, "text", object)
        times = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
        if len(unread := np.flatnonzero(times.isna() & (cells != ""))):
            raise self._error("timestamp", unread[0], "an ISO 8601 time, such as 2025-01-31T02:00:00+00:00")
        return times.tz_localize(None).to_numpy("datetime64[us]")

    def _error(self, name: str, row: int, expected: str) -> UsageError:
        return UsageError(f"{self._path}:{self.lines[row]}: {name} {self._cells[name][row][:80]!r} is not {expected}")


def _version(cell: str) -> float:
    version = float(cell.replace(",", "."))
    if not 1 <= version <= FORMAT_VERSION:
        raise ValueError
    return version


def _problem(cell: str) -> str:
    if not cell.strip():
        raise ValueError
    return sys.intern(unguarded(cell).strip())
