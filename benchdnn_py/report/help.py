"""Help, generated from the declarations of options and drivers."""

import textwrap
from collections.abc import Iterable, Mapping

from benchdnn_py.core.attr import BINARY_ALGS, ELTWISE_ALGS
from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.syntax.options import Option, options_of
from benchdnn_py.syntax.problem import Problem, driver_options
from benchdnn_py.syntax.settings import RunOptions, Settings, Target

PROGRAM = "python -m benchdnn_py"
VALUES = {
    "DT": ", ".join(DTYPES),
    "TAG": "any; a meta tag (abx, axb, aBx16b); letters (acdb); or a name (nhwc, nChw16c)",
    "ARG": "src, src1, wei, dst, msrcN, attr_post_op_dw_wei, attr_post_op_dw_dst",
    "POLICY": "common, per_oc, per_tensor, per_dim_0, per_dim_01 and the like, or a bit mask of dimensions",
    "POST_OP": "sum[:SCALE[:ZERO_POINT[:DT]]]; ELTWISE[:ALPHA[:BETA]]; BINARY:DT[:POLICY[:TAG]];"
    " prelu[:POLICY]; dw:kKsSpP[:DT]",
    "ELTWISE": ", ".join(ELTWISE_ALGS),
    "BINARY": ", ".join(BINARY_ALGS),
}


def general_help(drivers: Iterable[str], commands: Mapping[str, str]) -> str:
    language = {
        "--batch=FILE": "read options and problems from a file; inputs/DRIVER_all is bundled",
        "--self": "check the installation: run every driver's examples",
        "--reset": "put the driver's options back to their defaults",
        "--dialect=RELEASE": "whose meaning holds for text that changed, such as 0.18, 2.7 or 3.2",
    }
    return "\n\n".join((
        f"usage: {PROGRAM} [OPTION...] --DRIVER [OPTION... PROBLEM...]...\n       {PROGRAM} COMMAND --help",
        f"Checks oneDNN primitives against NumPy, and times them. For example:\n"
        f"  {PROGRAM} --conv --batch=inputs/conv_all\n  {PROGRAM} --mode=P --matmul --dt=f32,u8:s8:u8 64x512:512x256",
        _section("Drivers (--DRIVER --help describes one)", {"": " ".join(drivers)}),
        _section("Commands", commands),
        _section("Options for the problems after them", language | _described(options_of(Settings).values())),
        _section("Where those problems run; each takes a comma list", _described(options_of(Target).values())),
        _section("Options for the whole run", _described(options_of(RunOptions).values())),
        "Exit status: 0 if nothing failed, 1 if something did, 2 for bad input.",
    ))  # fmt: skip


def driver_help(driver: type[Problem]) -> str:
    return "\n\n".join((
        f"usage: {PROGRAM} --{driver.driver} [OPTION... PROBLEM...]...\n\n{textwrap.fill(driver.__doc__ or '', 110)}",
        _section("Problem", {"": driver.descriptor.grammar}),
        _section("Options; comma lists multiply", _described(driver_options(driver).values())),
        _section("Values", VALUES),
        "Examples:\n" + "\n".join(f"  {PROGRAM} --{driver.driver} {example}" for example in driver.examples),
    ))  # fmt: skip


def _described(options: Iterable[Option]) -> dict[str, str]:
    described = {}
    for entry in options:
        default = entry.show(entry.default).partition("=")[2]
        described[f"--{entry.name}={entry.codec.grammar}"] = entry.help + (f" (default: {default})" if default else "")
    return described


def _section(title: str, entries: Mapping[str, str]) -> str:
    lines = [f"{title}:"]
    for head, text in entries.items():
        indent = " " * (34 if head else 2)
        if len(head) > 30:
            lines.append(f"  {head}")
        lines.append(
            textwrap.fill(
                text,
                110,
                initial_indent=indent if len(head) > 30 else f"  {head}".ljust(len(indent)),
                subsequent_indent=indent,
            )
        )
    return "\n".join(lines)
