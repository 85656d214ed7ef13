"""The graph driver's options in other releases."""

import re

from benchdnn_py.syntax.dialect import NEWEST, UNKNOWN, Dialect


def modernise(name: str, value: str, dialect: Dialect) -> list[tuple[str, str]] | None:
    if name == "attr-fpmath":  # a graph's file has a mode of its own, which even strict overrides
        return [(name, value), ("file-fpmath", "false" if value else "true")]
    if name == "in-shapes":
        # benchdnn reads an id up to its first other character, so its batches hold slips: 2*abc:3x8, 0:0:2x7 and
        # a space missing before --op-attrs.
        shapes, _, attributes = re.sub(r"(^|[+,])([0-9]+)(\*[a-z]+|:\2):", r"\1\2:", value).partition("--op-attrs=")
        return [(name, shapes), *[("op-attrs", attributes)] * bool(attributes)]
    if name == "op-attrs":  # likewise it drops the fractions of sizes
        return [(name, re.sub(r"sizes:[0-9.x]+", lambda found: re.sub(r"\.[0-9]*", "", found[0]), value))]
    return None


def defaults(dialect: Dialect) -> dict[str, str]:
    if dialect <= (3, 2):
        return {"keep-layouts": "true"}
    return {"expected-n-partitions": "1"} if NEWEST <= dialect < UNKNOWN else {}
