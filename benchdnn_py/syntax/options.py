"""Options are dataclass fields, so parsing, defaults, printing and help all follow from one declaration."""

import dataclasses
from typing import Any, NamedTuple

from benchdnn_py.core.memo import memoised
from benchdnn_py.syntax.values import Codec


class Option(NamedTuple):
    codec: Codec
    default: Any
    help: str
    name: str = ""  # as typed, without the dashes
    field: str = ""
    late: bool = False  # varies faster than the attributes in a product of lists
    is_list: bool = True
    only_with: str = ""  # a field: this list multiplies only where that one is not at its default

    def parse(self, text: str) -> tuple[Any, ...]:
        """The values of a comma list. An empty item is the default."""
        items = text.split(",") if self.is_list else [text]
        return tuple(self.codec.parse(item) if item else self.default for item in items)

    def show(self, value: Any) -> str:
        return f"--{self.name}={'' if value is None else self.codec.show(value)}"


def option(codec: Codec, default: str | None, help: str, **traits: Any) -> Any:
    """A dataclass field that is an option. It is typed as the field's name with dashes, unless it has a `name`."""
    value = None if default is None else codec.parse(default)
    return dataclasses.field(default=value, metadata={"option": Option(codec, value, help, **traits)})


@memoised
def options_of(owner: Any) -> dict[str, Option]:
    found = []
    for field in dataclasses.fields(owner):
        if declared := field.metadata.get("option"):
            found.append(declared._replace(name=declared.name or field.name.replace("_", "-"), field=field.name))
    return {entry.name: entry for entry in found}
