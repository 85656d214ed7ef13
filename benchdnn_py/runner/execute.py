"""One job from plan to result, inside a worker."""

import dataclasses
import time

from benchdnn_py.check.bitwise import check_bitwise
from benchdnn_py.check.verdict import check, load
from benchdnn_py.core.attr import NO_ATTR
from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.plan import Plan
from benchdnn_py.core.result import Result
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.library import Library, LibraryError
from benchdnn_py.dnnl.primitive import Descriptor, Primitive
from benchdnn_py.runner import conditions, memory
from benchdnn_py.runner.messages import budget_of
from benchdnn_py.runner.refusal import explain
from benchdnn_py.syntax.request import Job
from benchdnn_py.syntax.settings import Settings
from benchdnn_py.timing.sample import Timer
from benchdnn_py.timing.stopwatch import CallFailed


def execute(library: Library, job: Job, memory_limit: int, timer: Timer | None = None) -> Result:
    timer, flops = timer or Timer(budget_of(job.settings)), 0.0
    try:
        if hasattr(job.problem, "run"):
            return _hand_over(library, job, memory_limit, timer)
        plan = job.problem.plan()
        flops = plan.flops
        plan.validate()
        result = _execute(library, job, plan, memory_limit, timer)
    except Skip as skip:
        result = Result("SKIPPED", str(skip))
    except UsageError as error:
        result = Result("INVALID_ARGUMENTS", str(error))
    except LibraryError as error:
        # Once a kernel has failed to assemble, the assembler's error sticks to the thread and fails every later one.
        result = Result("FAILED", str(error), spoils_worker=True)
    except CallFailed as error:
        result = Result("FAILED", str(LibraryError("primitive_execute", library.name_of("status", error.args[0]))))
        result.spoils_worker = True
    except MemoryError:
        result = Result("FAILED", "out of memory", spoils_worker=True)
    result.flops = flops
    return result


def _hand_over(library: Library, job: Job, memory_limit: int, timer: Timer) -> Result:
    """A whole model is many primitives, and runs them itself."""
    if job.settings.mode == "B" or (job.settings.times and job.settings.cold_cache.arguments != "none"):
        raise Skip(f"--mode=B and --cold-cache apply to single primitives, not to --{job.problem.driver}")
    library.set_threads(job.threads or library.default_threads)
    return job.problem.run(library, job, memory_limit, timer)  # type: ignore[attr-defined]


def _execute(library: Library, job: Job, plan: Plan, memory_limit: int, timer: Timer) -> Result:
    problem, settings = job.problem, job.settings
    library.set_threads(problem.ctx_init or job.target.threads or library.default_threads)
    start = time.perf_counter()
    try:
        descriptor = Descriptor(library, plan, *settings.impl_filter)
    except LibraryError as error:
        return explain(library, problem, plan, error)
    describe_ms = (time.perf_counter() - start) * 1e3
    primitive = Primitive(descriptor)
    memory.require(_needed_bytes(plan, primitive, settings), memory_limit)
    primitive.create()
    library.set_threads(job.threads or library.default_threads)
    result = Result("INITIALIZED") if settings.mode == "I" else _run(job, plan, primitive, timer)
    result.impl, result.layouts = descriptor.impl, primitive.layouts
    result.note = "; ".join(filter(None, (descriptor.lowering.note, result.note)))
    result.create_ms, result.describe_ms = describe_ms + primitive.create_ms, describe_ms
    result.read_bytes, result.written_bytes = primitive.traffic
    if result.status != "FAILED" and (fault := _wrong_kernel(library, job, result)):
        result.status, result.reason = "FAILED", fault
    return result


def _needed_bytes(plan: Plan, primitive: Primitive, settings: Settings) -> int:
    needed = primitive.nbytes
    if settings.mode != "I":
        needed += memory.input_bytes(plan) + (plan.forward.nbytes if plan.forward else 0)
    if settings.checks:
        needed += memory.reference_bytes(plan)
    if settings.mode == "B":
        needed += 2 * (memory.input_bytes(plan) + sum(tensor.nbytes for tensor in plan.writes))
    if settings.times:
        needed += conditions.extra_bytes(primitive, settings.cold_cache)
    return needed


def _run(job: Job, plan: Plan, primitive: Primitive, timer: Timer) -> Result:
    settings, execution = job.settings, Execution(primitive)
    if settings.checks:
        result = check(plan, execution, job.given)
    elif settings.mode == "B":
        result = check_bitwise(plan, execution)
    else:
        result = Result("EXECUTED")
    if settings.mode == "R":
        load(plan, execution)
        execution.run()
    elif settings.times and result.status != "FAILED":
        conditions.load_ordinary(plan, execution)
        _time(settings, primitive, execution, timer, result)
    if result.status != "PASSED" or settings.mode != "C":  # else the check has just looked
        result.spoils_worker = not all(buffer.guards_hold for buffer in execution.buffers.values())
        if result.spoils_worker and result.status != "FAILED":
            result.status, result.reason = "FAILED", execution.damage()
    return result


def _time(settings: Settings, primitive: Primitive, execution: Execution, timer: Timer, result: Result) -> None:
    cold_cache = settings.cold_cache
    if cold_cache.arguments == "wei" and not conditions.cold_arguments(primitive, cold_cache):
        result.note = "there are no weights to keep cold"
    before = None if settings.mode == "S" else conditions.preparation(primitive, execution, cold_cache)
    result.timing = timer.measure_foreign(execution.bind, execution.bind_idle, before=before)


def _wrong_kernel(library: Library, job: Job, result: Result) -> str:
    settings, problem = job.settings, job.problem
    if settings.check_ref_impl and result.is_reference_kernel:
        return f"{result.impl} is a reference kernel"
    if settings.attr_same_pd_check and problem.attr != NO_ATTR:
        plain = Descriptor(library, dataclasses.replace(problem, attr=NO_ATTR).plan(), *settings.impl_filter).impl
        if plain != result.impl:
            return f"the attributes change the kernel from {plain}"
    return ""
