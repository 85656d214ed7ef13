"""Finds out why the library has no kernel for a problem."""

import dataclasses
import os
import re
import tempfile
from collections.abc import Iterator

from benchdnn_py.core.attr import NO_ATTR, Sum
from benchdnn_py.core.dtypes import DTYPES, is_integer
from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.plan import Plan
from benchdnn_py.core.result import Result
from benchdnn_py.dnnl.features import missing_type
from benchdnn_py.dnnl.library import Library, LibraryError
from benchdnn_py.dnnl.primitive import Descriptor
from benchdnn_py.syntax.attributes import ATTRIBUTES
from benchdnn_py.syntax.options import options_of
from benchdnn_py.syntax.problem import Problem

# After the primitive's kind, a dispatch line has the engine, the kind again, the kernel and five fields of the problem.
_MESSAGE = re.compile(
    r"create:(?:check|dispatch),\w+,(?:cpu,\w+,([^,]*),(?:[^,]*,){5})?(.*),[^,]+:[0-9]+$", re.MULTILINE
)
_MOST_MESSAGES = 3


def explain(library: Library, problem: Problem, plan: Plan, error: LibraryError) -> Result:
    """A refusal with a documented cause is a skip. Any other is a failure, and names the options that provoke it."""
    if reason := missing_type(library, plan) or plan.gap or _sum_limit(plan):
        return Result("SKIPPED", reason)
    culprits = [text for text, simpler in _without_one_option(problem) if _is_accepted(library, simpler)]
    cause = (
        f"it accepts the problem without {' or without '.join(culprits)}"
        if culprits
        else "no single option is the cause"
    )
    if error.status == "unimplemented":
        return Result("UNIMPLEMENTED", f"oneDNN {library.version_text} has no kernel; {cause}")
    if error.status == "invalid_arguments":
        return Result("INVALID_ARGUMENTS", f"{error}; {cause}")
    return Result("FAILED", f"{error}; {cause}", spoils_worker=True)


def library_messages(library: Library, problem: Problem) -> str:
    """Why the library says it refuses the problem, in a process where ONEDNN_VERBOSE asks for that."""
    with tempfile.TemporaryFile() as capture:
        os.dup2(capture.fileno(), 1)  # it prints from C
        _is_accepted(library, problem)
        capture.seek(0)
        found = _MESSAGE.findall(capture.read().decode(errors="replace"))
    # Every kernel gives its own reason. The reference ones take the most, so theirs is the one that matters.
    found = [each for each in found if "ref" in each[0]] or found
    kernels = {message: kernel for kernel, message in reversed(found)}
    messages = list(dict.fromkeys(message for _, message in found))[:_MOST_MESSAGES]
    return "; ".join(f"{message} ({kernels[message]})" if kernels[message] else message for message in messages)


def _sum_limit(plan: Plan) -> str | None:
    dst_dt = plan.writes[0].dt
    sums = [op for op in plan.attr.post_ops if isinstance(op, Sum)]
    types = {op.dt or dst_dt for op in sums}
    if len(types) > 1:
        return "all sum post-ops must read the same type"
    if any(DTYPES[dt].bits != DTYPES[dst_dt].bits for dt in types):
        return f"a sum post-op must read a type of the size of {dst_dt}"
    if any(op.zero_point for op in sums) and not all(map(is_integer, (*types, plan.reads[0].dt))):
        return "a sum post-op takes a zero point only with integer types"
    return None


def _without_one_option(problem: Problem) -> Iterator[tuple[str, Problem]]:
    for entry in options_of(type(problem)).values():
        if (value := getattr(problem, entry.field)) != entry.default:
            yield entry.show(value), dataclasses.replace(problem, **{entry.field: entry.default})
    for entry, value in zip(ATTRIBUTES, problem.attr, strict=True):
        if value != entry.default:
            attr = problem.attr._replace(**{entry.field: getattr(NO_ATTR, entry.field)})
            yield entry.show(value), dataclasses.replace(problem, attr=attr)


def _is_accepted(library: Library, problem: Problem) -> bool:
    try:
        Descriptor(library, problem.plan())
    except (LibraryError, Skip, UsageError):
        return False
    return True
