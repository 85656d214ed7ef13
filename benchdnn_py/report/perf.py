"""benchdnn's perf lines."""

from typing import Any

from benchdnn_py.core.result import Result
from benchdnn_py.syntax.options import options_of
from benchdnn_py.syntax.problem import show_attr
from benchdnn_py.syntax.request import Job
from benchdnn_py.syntax.templates import NUMBERS, Field, parse_template, preset

_STAND_INS = {"sdt": "dt", "cfg": "dt", "dt": "sdt", "tag": "stag"}  # tokens whose option other drivers spell otherwise


def template_of(job: Job) -> str:
    return preset(job.settings.perf_template, job.problem.driver, list(options_of(type(job.problem))))


def perf_line(job: Job, result: Result) -> str:
    parts = parse_template(template_of(job), job.problem.driver)
    return "".join(
        part
        if isinstance(part, str)
        else f"{_number(part, result):g}"
        if part.name in NUMBERS
        else _text(part.name, job, result)
        for part in parts
    )


def _number(field: Field, result: Result) -> float:
    timing = result.timing
    ms = {"-": timing.min_ms, "0": timing.mean_ms, "+": timing.max_ms}[field.statistic] if timing else 0
    per_second = 1e3 / ms if ms else 0
    if field.name in ("freq", "clocks"):
        import psutil

        hertz = getattr(psutil.cpu_freq(), "current", 0) * 1e6  # some systems do not tell
        return (hertz if field.name == "freq" else hertz * ms / 1e3) / field.unit
    moved = result.read_bytes + result.written_bytes
    create_ms, describe_ms = result.create_ms or 0, result.describe_ms or 0
    numbers = {
        **{"ctime": create_ms, "cpdtime": describe_ms, "cptime": create_ms - describe_ms},
        **{"time": ms, "ops": result.flops, "flops": result.flops * per_second},
        **{"ibytes": result.read_bytes, "obytes": result.written_bytes, "iobytes": moved, "bw": moved * per_second},
    }
    return numbers[field.name] / field.unit


def _text(name: str, job: Job, result: Result) -> str:
    problem = job.problem
    options = options_of(type(problem))
    if entry := options.get(name) or options.get(_STAND_INS.get(name, "")):
        value = getattr(problem, entry.field)
        return "" if value is None else entry.codec.show(value)
    sizes, attr = problem.descriptor.columns(problem.shape), show_attr(problem.attr)
    texts: dict[str, Any] = {
        "prb": job.repro,
        "desc": problem.descriptor.show(problem.shape, job.settings.canonical) + problem.name_suffix,
        "DESC": ",".join(map(str, sizes.values())),
        "attr": attr and attr + " ",
        **{"name": problem.name, "driver": problem.driver, "engine": "cpu", "impl": result.impl},
        **{"idx": job.number, "mb": sizes.get("mb", "")},
    }
    return str(texts.get(name, ""))
