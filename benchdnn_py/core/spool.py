"""A sequence of any length in constant memory."""

import pickle
import weakref
from collections.abc import Iterator
from typing import IO, Generic, TypeVar

from benchdnn_py.core.errors import UsageError

T = TypeVar("T")
_HELD = 4096  # items; earlier ones wait in a temporary file


class Spool(Generic[T]):
    """Filled once, and then read any number of times."""

    def __init__(self) -> None:
        self._held: list[T] = []
        self._starts: list[int] = []
        self._file: IO[bytes]

    def append(self, item: T) -> None:
        self._held.append(item)
        if len(self._held) == _HELD:
            try:
                self._put_away()
            except OSError as error:
                raise UsageError(f"a long input needs a temporary file; set TMPDIR: {error.strerror}") from None

    def _put_away(self) -> None:
        if not self._starts:
            import tempfile

            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        self._starts.append(self._file.tell())
        pickle.dump(self._held, self._file, pickle.HIGHEST_PROTOCOL)
        self._file.flush()
        self._held = []

    def __iter__(self) -> Iterator[T]:
        for start in self._starts:
            self._file.seek(start)
            yield from pickle.load(self._file)
        yield from self._held
