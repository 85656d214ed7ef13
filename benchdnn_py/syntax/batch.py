"""Command lines and batch files as one stream of words that remember where they stood."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.resources import BATCHES

MAX_DEPTH = 32
MAX_FILE_BYTES = 256 << 20
MAX_INCLUDES = 100_000
MAX_WORD = 16_384
SEARCH_PATH_VARIABLE = "BENCHDNN_PY_PATH"


class Token(NamedTuple):
    text: str
    file: str = ""  # empty on the command line
    line: int = 0

    def error(self, cause: object) -> UsageError:
        text = self.text if len(self.text) <= 200 else self.text[:200] + "..."
        return UsageError(f"{f'{self.file}:{self.line}' if self.file else 'command line'}: {text}: {cause}")


def is_include(word: str) -> bool:
    return word[:8].lower() == "--batch="


class Source:
    """The words of a command line with its batches in place. It can be read many times, in constant memory."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.arguments = [word for argument in arguments if (word := argument.strip())]
        self._folders: dict[Path, None] = {}
        self._pipes: dict[Path, list[str]] = {}
        self._includes = self._bytes = 0

    def __iter__(self) -> Iterator[Token]:
        self._folders, self._includes, self._bytes = {}, 0, 0
        return self._expand(map(Token, self.arguments), ())

    def _expand(self, tokens: Iterator[Token], open_files: tuple[Path, ...]) -> Iterator[Token]:
        for token in tokens:
            if len(token.text) > MAX_WORD:
                raise token.error(f"a word of more than {MAX_WORD} characters; is this a batch file?")
            if not is_include(token.text):
                yield token
                continue
            try:
                path = self._find(token)
                identity = path.resolve()
                self._admit(token, path, identity, open_files)
                yield from self._expand(self._words(path), (*open_files, identity))
            except (OSError, ValueError) as error:
                raise token.error(f"cannot read the batch: {getattr(error, 'strerror', error)}") from None

    def _admit(self, token: Token, path: Path, identity: Path, open_files: tuple[Path, ...]) -> None:
        self._includes += 1
        self._bytes += path.stat().st_size
        if identity in open_files:
            cycle = [file.name for file in open_files[open_files.index(identity) :]]
            raise token.error(f"the batch includes itself: {' -> '.join([*cycle, identity.name])}")
        if len(open_files) >= MAX_DEPTH:
            raise token.error(f"batches are nested more than {MAX_DEPTH} deep")
        if self._includes > MAX_INCLUDES:
            raise token.error(f"more than {MAX_INCLUDES} batches are included in all")
        if self._bytes > MAX_FILE_BYTES:
            raise token.error(f"the batches are larger than the limit of {MAX_FILE_BYTES >> 20} MiB in all")

    def _find(self, token: Token) -> Path:
        name = token.text.partition("=")[2].strip("\"'")
        if not name:
            raise token.error("the name of a batch file is missing")
        beside = [Path(token.file).parent] if token.file else []
        search_path = map(Path, filter(None, os.environ.get(SEARCH_PATH_VARIABLE, "").split(os.pathsep)))
        folders = dict.fromkeys([*beside, Path(), *self._folders, *search_path])
        for path in _candidates(name, list(folders)):
            if path.exists() and not path.is_dir():
                self._folders[path.parent] = None
                return path
        places = ", ".join(str(folder.resolve()) for folder in folders)
        raise token.error(f"no such batch file in {places} or the bundled batches ({BATCHES})")

    def _lines(self, path: Path) -> Iterator[str]:
        if path in self._pipes:
            yield from self._pipes[path]
            return
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            if path.is_file():
                yield from file
                return
            # A pipe, such as /dev/stdin, can be read only once.
            text = file.read(MAX_FILE_BYTES + 1)
            if len(text) > MAX_FILE_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
            self._pipes[path] = text.splitlines()
            yield from self._pipes[path]

    def _words(self, path: Path) -> Iterator[Token]:
        """A trailing backslash, attached or alone, glues the next word to the one before it."""
        held: Token | None = None
        file, gluing = str(path), False
        for number, line in enumerate(self._lines(path), 1):
            if "\0" in line:
                raise UsageError(f"{file}:{number}: this is not UTF-8 text; if it is UTF-16, save it as UTF-8")
            for word in line.split():
                if word.startswith("#"):
                    break
                text = word.removesuffix("\\")
                if held and (gluing or not text) and len(held.text) <= MAX_WORD:
                    held = held._replace(text=held.text + text)
                elif text:
                    if held:
                        yield held
                    held = Token(text, file, number)
                gluing = text != word
        if held:
            yield held


def _candidates(name: str, folders: list[Path]) -> Iterator[Path]:
    yield from (folder / name for folder in folders)
    bundled = name.removeprefix("inputs/")
    yield from (folder / bundled for folder in (BATCHES, *sorted(BATCHES.iterdir())))
