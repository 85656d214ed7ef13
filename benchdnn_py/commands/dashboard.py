"""The dashboard command."""

from collections.abc import Sequence
from pathlib import Path

from benchdnn_py.analysis.compare import THRESHOLD
from benchdnn_py.analysis.history import history
from benchdnn_py.analysis.load import load
from benchdnn_py.commands import common
from benchdnn_py.dashboard.build import COLUMNS, build


def main(arguments: Sequence[str]) -> int:
    parser = common.parser_for("dashboard", "Turns runs into a static site, which works offline and on GitHub Pages.")
    add = parser.add_argument
    add("runs", metavar="RUNS", nargs="*", default=["results"], help="folders or results files (results)")
    add("--output", metavar="FOLDER", type=Path, default="site", help="where the site goes (%(default)s)")
    add("--title", default="oneDNN performance", help="the page's heading (%(default)s)")
    add("--threshold", type=common.percent, default=THRESHOLD, help="the least step, in per cent (%(default)g)")
    add("--any-host", action="store_true", help="take hosts that differ only in name for one machine")
    options = parser.parse_intermixed_args(arguments)
    faults = []

    def skip(fault: str) -> None:
        common.skipped(fault)
        faults.append(fault)

    table = history(load(options.runs, skip, COLUMNS), threshold=options.threshold, any_host=options.any_host)
    build(table, options.output, title=options.title, threshold=options.threshold, skipped=faults)
    print(f"{options.output / 'index.html'} (runs: {table['run'].nunique()}, series: {table['series'].nunique()})")
    return 0
