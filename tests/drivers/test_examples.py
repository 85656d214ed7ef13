"""What must hold for every driver, tried on the examples in its help."""

import numpy as np
import pytest
from support import jobs, library, result_of

from benchdnn_py.check.verdict import check
from benchdnn_py.core.dtypes import DTYPES
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.primitive import Descriptor, Primitive
from benchdnn_py.drivers import BUILT_IN, DRIVERS
from benchdnn_py.report.help import driver_help

# Models and graphs run themselves, and have tests of their own.
PRIMITIVES = {name: DRIVERS[name] for name in BUILT_IN if not hasattr(DRIVERS[name], "run")}
EXAMPLES = [f"--{name} {example}" for name, driver in PRIMITIVES.items() for example in driver.examples]
every_example = pytest.mark.parametrize("line", EXAMPLES)


def prepared(line):
    if (result := result_of(line)).status == "SKIPPED":
        pytest.skip(result.reason)
    plan = jobs(line)[0].problem.plan()
    return plan, Execution(Primitive(Descriptor(library(), plan)))


def spoiled(plan, execution, name, change):
    """The verdict when the largest finite element of one output is changed after the run."""
    run = execution.run

    def run_and_spoil():
        run()
        values = execution.read(name).astype(np.float32)
        is_inside = np.abs(values) < min(DTYPES[plan.tensors[name].dt].highest, 2**30)
        place = np.unravel_index(np.argmax(np.where(is_inside, np.abs(values), -1)), values.shape)
        values[place] = change(values[place])
        execution.buffers[name].write(values)

    execution.run = run_and_spoil
    try:
        return check(plan, execution)
    finally:
        execution.run = run


@every_example
def test_passes_or_says_why_not(line):
    result = result_of(line)
    assert result.status == "PASSED" or (result.status == "SKIPPED" and result.reason), result


@every_example
@pytest.mark.parametrize("canonical", ["false", "true"])
def test_repro_line_reads_back(line, canonical):
    (job,) = jobs(f"--canonical={canonical} {line}")
    assert [again.problem for again in jobs(job.repro)] == [job.problem]


@every_example
def test_one_element_off_by_two_percent_fails(line):
    plan, execution = prepared(line)
    for tensor in plan.writes:
        # Where 2% is less than the type can show, the change is two of its steps.
        kind = DTYPES[tensor.dt]
        share, least = (0.02, 2) if kind.is_integer else (max(0.02, 2.0 ** (2 - kind.digits)), 0)
        result = spoiled(plan, execution, tensor.name, lambda v, s=share, m=least: v - np.sign(v) * max(abs(v) * s, m))
        assert (result.status, result.errors) == ("FAILED", 1), tensor.name
        assert result.details.startswith(f"{tensor.name}[")


@every_example
def test_one_nan_fails(line):
    plan, execution = prepared(line)
    floating = [tensor for tensor in plan.writes if not DTYPES[tensor.dt].is_integer]
    if not floating:
        pytest.skip("integers have no NaN")
    for tensor in floating:
        result = spoiled(plan, execution, tensor.name, lambda _: np.nan)
        assert (result.status, result.errors) == ("FAILED", 1), tensor.name


@every_example
def test_a_kernel_that_writes_nothing_fails(line):
    plan, execution = prepared(line)
    assert check(plan, execution).status == "PASSED"
    execution.run = lambda: None
    assert check(plan, execution).status == "FAILED"


@pytest.mark.parametrize(("name", "driver"), PRIMITIVES.items())
def test_help_has_grammar_and_examples(name, driver):
    text = driver_help(driver)
    assert f"--{name} {driver.examples[0]}" in text
    assert driver.descriptor.grammar.split()[0] in text
