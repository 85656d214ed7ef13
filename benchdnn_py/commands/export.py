"""The export command."""

from collections.abc import Sequence

from benchdnn_py.analysis.export import google_benchmark, junit
from benchdnn_py.analysis.load import load
from benchdnn_py.commands.common import parser_for, skipped

_FORMATS = {"gbench": google_benchmark, "junit": junit}
_ALIASES = {"json": "gbench", "google-benchmark": "gbench", "googlecpp": "gbench", "xml": "junit"}


def main(arguments: Sequence[str]) -> int:
    parser = parser_for("export", "Prints a run as Google Benchmark JSON (gbench) or JUnit XML (junit).")
    parser.add_argument("runs", metavar="RUN", nargs="+", help="a results file, or the shards of one run")
    parser.add_argument(
        "--format", choices=_FORMATS, required=True, type=lambda text: _ALIASES.get(text.lower(), text.lower())
    )
    options = parser.parse_intermixed_args(arguments)
    print(_FORMATS[options.format](load(options.runs, skipped)))
    return 0
