"""The import-log command."""

import sys
from collections.abc import Mapping, Sequence

from benchdnn_py.commands.common import parser_for, warn
from benchdnn_py.core.errors import UsageError
from benchdnn_py.replay.batch import Batch
from benchdnn_py.replay.log import Log, Usage

_REASONS_SHOWN = 12


def main(arguments: Sequence[str]) -> int:
    parser = parser_for("import-log", "Prints a batch that repeats what an application ran with ONEDNN_VERBOSE=1.")
    parser.add_argument("logs", metavar="LOG", nargs="+", help="the application's output, or - for standard input")
    paths = parser.parse_args(arguments).logs
    log = _read(paths)
    batch = Batch(log)
    if batch.entries:
        sys.stdout.writelines(f"{line}\n" for line in batch.lines())
        warn(
            f"{len(batch.entries)} problems stand for {batch.replayed.calls} of {batch.logged.calls} calls, "
            f"and {batch.share(batch.replayed)} of the logged time"
        )
    _explain("left out", batch.left_out, batch)
    _explain("approximated", batch.approximated, batch)
    if log.garbled:
        warn(f"left out {_count(log.garbled, 'line')} cut short, or mixed with other output before the time")
    if log.other_interfaces:
        warn(f"left out {_count(log.other_interfaces, 'call')} of the graph or ukernel API")
    if batch.entries:
        return 0
    names = ", ".join(paths)
    if batch.logged.calls or log.garbled or log.other_interfaces:
        raise UsageError(f"{names}: none of its calls can be replayed")
    raise UsageError(
        f"{names}: no line holds a oneDNN execution. Run the application with ONEDNN_VERBOSE=1 (DNNL_VERBOSE or "
        "MKLDNN_VERBOSE for old releases) and keep its standard output as UTF-8 text, not UTF-16 or compressed"
    )


def _read(paths: Sequence[str]) -> Log:
    log = Log()
    for path in paths:
        try:
            with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
                log.read(file)
        except OSError as error:
            raise UsageError(f"{path}: cannot read the log: {error.strerror}") from None
    return log


def _explain(verb: str, reasons: Mapping[str, Usage], batch: Batch) -> None:
    ranked = sorted(reasons.items(), key=lambda item: -item[1].total_ms)
    rest = Usage()
    for _, usage in ranked[_REASONS_SHOWN:]:
        rest.add(usage)
    others = [(f"{len(ranked) - _REASONS_SHOWN} lighter causes", rest)] if rest.calls else []
    for reason, usage in [*ranked[:_REASONS_SHOWN], *others]:
        warn(f"{verb} {_count(usage.calls, 'call')} ({batch.share(usage)} of the time): {reason}")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
