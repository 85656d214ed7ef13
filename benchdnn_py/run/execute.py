"""One job from plan to result, inside a worker."""

import dataclasses

from benchdnn_py.check.verdict import check, load
from benchdnn_py.core.attr import NO_ATTR
from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.plan import Plan
from benchdnn_py.core.result import Result
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.library import Library, LibraryError
from benchdnn_py.dnnl.primitive import Descriptor, Primitive
from benchdnn_py.run.refusal import explain
from benchdnn_py.syntax.request import Job
from benchdnn_py.timing.sample import Timer
from benchdnn_py.timing.stop import Budget


def execute(library: Library, job: Job, memory_limit: int) -> Result:
    try:
        return _execute(library, job, memory_limit)
    except Skip as skip:
        return Result("SKIPPED", str(skip))
    except UsageError as error:
        return Result("INVALID_ARGUMENTS", str(error))
    except LibraryError as error:
        return Result("FAILED", str(error))
    except MemoryError:
        return Result("FAILED", "out of memory")


def _execute(library: Library, job: Job, memory_limit: int) -> Result:
    problem, settings = job.problem, job.settings
    plan = problem.plan()
    threads = job.target.threads or library.default_threads
    library.set_threads(problem.ctx_init or threads)
    try:
        descriptor = Descriptor(library, plan, *settings.impl_filter)
    except LibraryError as error:
        return explain(library, problem, plan, error)
    primitive = Primitive(descriptor)
    _require_memory(primitive.nbytes + _reference_bytes(plan) * (settings.mode != "I"), memory_limit)
    primitive.create()
    library.set_threads(problem.ctx_exe or threads)
    result = Result("INITIALIZED") if settings.mode == "I" else _run(job, plan, Execution(primitive))
    if settings.attr_same_pd_check and plan.attr != NO_ATTR and result.status != "FAILED":
        plain = Descriptor(library, dataclasses.replace(problem, attr=NO_ATTR).plan(), settings.skip_impl).impl
        if plain != descriptor.impl:
            result.status, result.reason = "FAILED", f"the attributes change the kernel from {plain}"
    result.impl, result.layouts, result.note = descriptor.impl, primitive.layouts, descriptor.lowering.note
    result.flops, result.create_ms = plan.flops, primitive.create_ms
    result.read_bytes = sum(tensor.nbytes for tensor in primitive.inputs)
    result.written_bytes = sum(tensor.nbytes for tensor in plan.writes)
    return result


def _run(job: Job, plan: Plan, execution: Execution) -> Result:
    settings = job.settings
    if settings.checks:
        result = check(plan, execution)
    else:
        result = Result("EXECUTED")
        load(plan, execution)
        execution.run()
    if settings.times and result.status != "FAILED":
        result.timing = Timer(Budget(settings.time_limit_ms, runs=settings.fix_times_per_prb)).measure(execution.call)
    return result


def _reference_bytes(plan: Plan) -> int:
    """The f32 copies of the inputs, and of the outputs with their temporaries where they cannot be cut into blocks."""
    outputs = 0 if plan.split else 4 * sum(tensor.size for tensor in plan.writes)
    return 4 * (sum(tensor.size for tensor in plan.reads) + outputs)


def _require_memory(needed: int, limit: int) -> None:
    if needed > limit:
        raise Skip(f"needs {needed / 2**20:,.0f} MiB of memory, and the limit is {limit / 2**20:,.0f} MiB")
