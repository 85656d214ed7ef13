"""The compare command: ratios, and the regression gate."""

import argparse
import sys
from collections.abc import Sequence

from benchdnn_py.analysis import tables
from benchdnn_py.analysis.compare import DRIFT, REGRESSIONS, THRESHOLD, UNDECIDED, compare
from benchdnn_py.analysis.load import load
from benchdnn_py.commands.common import parser_for, percent, skipped, warn
from benchdnn_py.report.store import guarded


def _parser() -> argparse.ArgumentParser:
    parser = parser_for(
        "compare",
        "Compares two runs, or the variants within one. Exits 1 if a problem is surely slower, or passed before and"
        " now fails or is missing.",
    )
    add = parser.add_argument
    add("old", metavar="OLD", help="a results file, or a folder of runs of the same build")
    add("new", metavar="NEW", nargs="?", help="likewise; leave it out with --by")
    add("--by", metavar="COLUMN", help="compare each value of lib, isa, threads, dt, driver... with the first")
    add("--threshold", type=percent, default=THRESHOLD, help="the least change that counts, in per cent (%(default)g)")
    add("--drift", type=percent, default=DRIFT, help="how far a whole run may shift by itself, likewise (%(default)g)")
    add("--strict", action="store_true", help="also exit 1 if a problem is too noisy to tell")
    add("--any-host", action="store_true", help="take hosts that differ only in name for one machine")
    add("--allow-unlike", action="store_true", help="compare across machines and settings")
    add("--format", choices=("text", "markdown", "csv"), default="text", type=str.lower)
    return parser


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    table = compare(
        load([options.old], skipped),
        load([options.new], skipped) if options.new else None,
        **{name: getattr(options, name) for name in ("by", "threshold", "drift", "any_host", "allow_unlike")},
    )
    if options.format == "csv":
        table.map(lambda cell: guarded(cell) if isinstance(cell, str) else cell).to_csv(sys.stdout, index=False)
    elif options.format == "markdown":
        print(tables.markdown(table))
    else:
        tables.print_text(table)
    if ((table["verdict"] == "noisy") & (table["rounds"] == 0)).any():
        warn("timings that were not interleaved show only large changes; --lib=OLD,NEW in one run shows small ones")
    return int(table["verdict"].isin(REGRESSIONS + UNDECIDED * options.strict).any())
