"""Writes a results file, so that it holds only whole rows however the run ends."""

import csv
import fcntl
import io
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from benchdnn_py.core.errors import UsageError
from benchdnn_py.report.schema import COLUMNS

# A spreadsheet evaluates a cell that starts like a formula. An apostrophe stops it, and is itself escaped likewise.
_NEEDS_GUARD = re.compile(r"['=+\-@\t\r]")
_ONE_LINE = str.maketrans("\r\n\0", "   ")  # so that a line end is a row's end


def guarded(text: str) -> str:
    return "'" + text if _NEEDS_GUARD.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text[:1] == "'" and _NEEDS_GUARD.match(text, 1) else text


def cell(value: Any) -> str:
    """The text that stands for a value in the file."""
    if isinstance(value, str):
        return guarded(value.translate(_ONE_LINE)).encode(errors="backslashreplace").decode()
    return "" if value is None else f"{value:.9g}" if isinstance(value, float) else str(value)


@lru_cache(maxsize=128, typed=True)
def _field(value: Any) -> str:
    """Most values recur from row to row."""
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow([cell(value), None])
    return text.getvalue()[:-1]


class Store:
    """Holds the file's lock while it is open. Only with `resume` may the file exist."""

    def __init__(self, path: Path, *, resume: bool = False) -> None:
        self.path, self._size = path, 0
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            is_stream = path.is_char_device() or path.is_fifo()
            if is_stream and resume:
                raise UsageError(f"cannot resume {path}: it is not a file")
            self._file = path.open("ab" if resume or is_stream else "xb", buffering=0)
        except OSError as error:
            hint = "; choose another --csv, or continue it with --resume" if path.is_file() and not resume else ""
            raise UsageError(f"cannot write {path}: {error.strerror}{hint}") from None
        try:
            if not is_stream:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise UsageError(f"another run is writing {path}") from None
        except OSError:
            pass  # some network file systems have no locks

    def keep(self, size: int) -> None:
        """Cuts the file to its first `size` bytes, and starts it with the header if that leaves nothing."""
        self._size = size
        if os.fstat(self._file.fileno()).st_size > size:
            self._file.truncate(size)
        if not size:
            self._write(",".join(COLUMNS) + "\n")

    def add(self, rows: Iterable[Mapping[str, Any]]) -> None:
        self._write("".join([",".join(map(_field, map(row.get, COLUMNS))) + "\n" for row in rows]))

    def _write(self, text: str) -> None:
        data, written = text.encode(), 0
        try:
            while written < len(data):
                written += self._file.write(data[written:])
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(self._size)
            raise UsageError(f"cannot write {self.path}: {error.strerror}; --resume continues the run") from None
        self._size += written

    def close(self) -> None:
        self._file.close()
