"""Runs problems. The library is only ever opened by workers, so a crash costs the caller nothing."""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchdnn_py.api.stored import load
from benchdnn_py.core.errors import Skip, UsageError, advice
from benchdnn_py.core.operands import operands
from benchdnn_py.core.plan import Array, Plan, Tensor
from benchdnn_py.core.result import Result
from benchdnn_py.drivers import DRIVERS
from benchdnn_py.session import Session
from benchdnn_py.syntax.request import Job, Request

Words = str | Iterable[str]


def run(*arguments: Words, progress: bool = True, **options: Any) -> pd.DataFrame:
    """Run a command line, keywords, or both, and return a row for each problem, as load() does.

    >>> run("--conv --mode=P --batch=conv_alexnet")
    >>> run("conv", ["ic64ih56oc64kh1", "ic64ih56oc64kh3ph1"], dt=["f32", "u8:s8:u8"], mode="P")

    A string is split as a shell would, and a list is taken word for word. A keyword is the option of that name, with
    dashes for underscores. No file is kept unless `csv` names one. Bad input raises UsageError; a problem that fails
    is a row, whose `details` list the worst elements.
    """
    words = [word for word in _command_line(arguments, options) if not word.startswith("--no-csv")]
    with TemporaryDirectory() as scratch:
        # Going through the file gives exactly what load() would.
        request = Request([f"--csv={Path(scratch, 'run.csv')}", *words], DRIVERS)
        with Session(request) as session:
            outcomes = _with_progress(session, request.size) if progress else session
            details = {job.number: result.details for job, result in outcomes if result.details}
        results = load(str(request.options.csv))
    is_kept = not str(request.options.csv).startswith(scratch)
    found = [details.get(number, "") for number in results["index"]]
    return results.assign(details=found, file=results["file"] if is_kept else "")


def verify(*arguments: Words, arrays: Mapping[str, ArrayLike], **options: Any) -> Result:
    """Check one problem on your own inputs. Those that `arrays` leaves out are generated.

    >>> verify("matmul", "64x256:256x32", arrays={"src": activations, "wei": weights}).status

    Each array has its tensor's logical dims, whatever the layout, and is rounded to the tensor's type.
    """
    request = _WithArrays(["--no-csv", *_command_line(arguments, options)], arrays)
    with Session(request) as session:
        ((_, result),) = session
    return result


class _WithArrays(Request):
    _given: dict[str, Array] | None = None

    def __init__(self, arguments: list[str], arrays: Mapping[str, ArrayLike]) -> None:
        super().__init__(arguments, DRIVERS)
        if self.size != 1:
            raise UsageError(f"verify() takes one problem, and these arguments give {self.size}")
        job = next(self.jobs())
        if job.settings.mode != "C":
            raise UsageError(f"verify() checks, so it cannot take --mode={job.settings.mode}")
        try:
            inputs = _inputs(job.problem.plan())
        except Skip as skip:
            raise UsageError(f"{job.problem.key} cannot run: {skip}") from None
        except NotImplementedError:
            raise UsageError(f"verify() takes a single primitive, not the {job.problem.driver} driver") from None
        self._given = {name: _fitted(name, values, inputs) for name, values in arrays.items()}

    def jobs(self) -> Iterator[Job]:
        return (job._replace(given=self._given) for job in super().jobs())


def _inputs(plan: Plan) -> dict[str, Tensor]:
    own = {tensor.name: tensor for tensor in (*plan.reads, *operands(plan))}
    return (_inputs(plan.forward) if plan.forward else {}) | own


def _fitted(name: str, values: ArrayLike, inputs: Mapping[str, Tensor]) -> Array:
    if name not in inputs:
        raise UsageError(f"this problem has no input {name!r}; {advice(name, inputs)}")
    try:
        array, dims = np.asarray(values, np.float32), inputs[name].dims
    except (TypeError, ValueError) as error:
        raise UsageError(f"{name} is not an array of numbers: {error}") from None
    # Only axes of size 1 may differ: any other reshaping would hide a transposed array.
    if [size for size in array.shape if size != 1] != [size for size in dims if size != 1]:
        raise UsageError(f"{name} has the shape {array.shape}, and this problem needs {dims}")
    return array.reshape(dims)


class Peaks(NamedTuple):
    gflops: Mapping[str, float]  # by the source's data type
    gbps: float


def peaks(dt: Iterable[str] = ("f32",), **options: Any) -> Peaks:
    """This machine's ceilings, from the library's best large matmul of each type and a copy that misses the caches.

    `options` such as lib, isa and threads apply to both. A type that has no kernel here is left out.
    """
    common: dict[str, Any] = {"mode": "P", "max_ms_per_prb": 300, "progress": False, **options}
    types = [{"u8": "u8:s8:u8", "s8": "s8:s8:s8"}.get(each, each) for each in ([dt] if isinstance(dt, str) else dt)]
    products = run("matmul", ["768x768:768x768", "1536x1024:1024x1536"], dt=types, **common).dropna(subset="gflops")
    copies = run("reorder", "64x1024x1024", **common)
    if copies["min_ms"].isna().all():
        raise UsageError(f"the memory's speed could not be measured: {copies['reason'].iloc[0]}")
    gflops = (products["ops"] / products["min_ms"] / 1e6).groupby(products["dt"].str.split(":").str[0])
    return Peaks(gflops.max().to_dict(), float((copies["bytes"] / copies["min_ms"] / 1e6).max()))


def _command_line(arguments: Iterable[Words], options: Mapping[str, Any]) -> list[str]:
    """Options first, since they apply to the problems after them, and batches last."""
    try:
        words = [str(word) for each in arguments for word in (shlex.split(each) if isinstance(each, str) else each)]
    except ValueError as error:
        raise UsageError(f"cannot split the command line: {error}") from None
    given = {name.replace("_", "-"): _items(value) for name, value in options.items() if value is not None}
    batches = [f"--batch={batch}" for batch in given.pop("batch", ())]
    return [*(f"--{name}={','.join(items)}" for name, items in given.items()), *words, *batches]


def _items(value: Any) -> list[str]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | os.PathLike)
    items = value if is_list else [value]
    return [str(item).lower() if isinstance(item, bool) else "" if item is None else str(item) for item in items]


def _with_progress(outcomes: Iterable[tuple[Job, Result]], total: int) -> Iterator[tuple[Job, Result]]:
    """Drawn between problems: a refreshing thread would disturb the timing."""
    if "ipykernel" not in sys.modules:
        from rich import console, progress

        terminal = console.Console(stderr=True)
        yield from progress.track(
            outcomes, "", total, auto_refresh=False, console=terminal, transient=True, disable=not terminal.is_terminal
        )
        return
    from IPython.display import display

    def bar(done: int) -> dict[str, str]:
        count = f"{done} of {total} problems"
        return {"text/plain": count, "text/html": f'<progress value="{done}" max="{total}"></progress> {count}'}

    handle = display(bar(0), raw=True, display_id=True)  # type: ignore[no-untyped-call, unused-ignore]
    for done, outcome in enumerate(outcomes, 1):
        if handle and (done % (1 + total // 200) == 0 or done == total):
            handle.update(bar(done), raw=True)
        yield outcome
