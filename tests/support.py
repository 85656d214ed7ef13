"""Shortcuts that many tests share."""

import shlex
import subprocess
import sys
from functools import cache

import numpy as np

from benchdnn_py.check.expected import Expected
from benchdnn_py.check.fill import generate
from benchdnn_py.dnnl.library import Library
from benchdnn_py.drivers import DRIVERS
from benchdnn_py.runner.execute import execute
from benchdnn_py.syntax.request import Request

COMMAND = [sys.executable, "-m", "benchdnn_py"]


@cache
def library():
    """The wheel's library, in the test's own process."""
    return Library()


def cli(line, cwd, **keywords):
    """The real command in a subprocess."""
    arguments = shlex.split(line) if isinstance(line, str) else line
    return subprocess.run([*COMMAND, *arguments], cwd=cwd, capture_output=True, text=True, timeout=300, **keywords)


def jobs(line):
    return list(Request(line.split(), DRIVERS).jobs())


def plan_of(line):
    (job,) = jobs(line)
    return job.problem.plan()


def result_of(line):
    (job,) = jobs(line)
    return execute(library(), job, memory_limit=8 << 30)


def assert_passes(line, also=()):
    """Every problem of `line` passes on the real library, or has one of the statuses in `also`."""
    for job in jobs(line):
        result = execute(library(), job, memory_limit=8 << 30)
        assert result.status in ("PASSED", *also), f"{result.status} {job.repro}\n{result.reason}\n{result.details}"


def reference_of(plan, given=None):
    """A plan's inputs and its unrounded reference outputs by name, put together block by block."""
    inputs = generate(plan, given)
    expected = Expected(plan, inputs)
    outputs = {tensor.name: np.zeros(tensor.shape or tensor.dims) for tensor in plan.writes}
    with np.errstate(all="ignore"):
        for region in expected.regions:
            block = expected.block(region)
            for tensor in plan.writes:
                earlier = outputs[tensor.name] if tensor.whole else 0
                outputs[tensor.name][expected.part(tensor, region)] = earlier + block[tensor.name].value
    return inputs, {tensor.name: outputs[tensor.name].reshape(tensor.dims) for tensor in plan.writes}


def assert_gradients(forward_line, backward_line, step=2**-6, tolerance=2e-2):
    """Each diff_X of the backward reference matches a central difference of the forward one, in a random direction."""
    forward, backward = plan_of(forward_line), plan_of(backward_line)
    random = np.random.default_rng(0)
    point = generate(forward)
    outputs = reference_of(forward, point)[1]
    inputs, gradients = reference_of(backward, point | outputs)
    seeds = {name: inputs[f"diff_{name}"].astype(float) for name in outputs if f"diff_{name}" in inputs}
    assert seeds
    assert gradients
    for diff_name, gradient in gradients.items():
        name = diff_name.removeprefix("diff_")
        direction = random.choice([-1.0, 1.0], gradient.shape) * step
        ahead, behind = (reference_of(forward, point | {name: point[name] + sign * direction})[1] for sign in (1, -1))
        numeric = sum(((ahead[output] - behind[output]) * seed).sum() for output, seed in seeds.items()) / 2
        scale = np.sqrt(np.square(gradient * direction).sum())
        assert scale > 0
        assert abs(numeric - (gradient * direction).sum()) <= tolerance * scale, diff_name
