"""What users are told of a model: before it runs as lines of text, and afterwards as one result a layer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchdnn_py.core.result import Part, Result
from benchdnn_py.model.graph import Graph, Node, View
from benchdnn_py.model.operator import Operator
from benchdnn_py.model.pipeline import Changes
from benchdnn_py.model.profile import Profile
from benchdnn_py.model.schedule import Step

_SHOWN = 4
_GRAVITY = ("EXECUTED", "PASSED", "MISTRUSTED", "FAILED")


def _side(node: Node) -> str:
    if isinstance(node.kernel, View):
        return "a view"
    if node.driver:
        return f"on oneDNN as {node.driver}"
    return "by a plug-in" if isinstance(node.kernel, Operator) else f"on NumPy: {node.reason}"


def _some(names: Sequence[str], every: bool) -> str:
    shown = names if every else names[:_SHOWN]
    return ", ".join(shown) + (f" and {len(names) - len(shown)} more" if len(shown) < len(names) else "")


def conversions(graph: Graph, verbose: int) -> Iterator[str]:
    """Which nodes convert, and why the others do not."""
    counts = Counter(node.driver for node in graph.nodes if node.driver)
    yield f"on oneDNN: {', '.join(f'{count} {driver}' for driver, count in counts.most_common()) or 'nothing'}"
    others: dict[str, list[str]] = {}
    for node in graph.nodes:
        if not node.driver and not isinstance(node.kernel, View):
            others.setdefault(f"{node.op} {_side(node)}", []).append(node.name)
    yield from (f"{len(names)} {what} ({_some(names, verbose > 1)})" for what, names in others.items())


def pass_changes(changes: Changes, verbose: int) -> Iterator[str]:
    return (
        f"pass {name} changed {len(nodes)}: {_some(nodes, verbose > 1)}" for name, nodes in changes.items() if nodes
    )


def batch_lines(graph: Graph) -> Iterator[str]:
    for node in graph.nodes:
        if node.driver:
            problem = replace(node.problem, name=node.name)
            yield f"--{node.driver} --reset {problem.text()}{problem.name_suffix}"
        else:
            yield f"# {node.name}: {node.op}, {_side(node)}"


def worst(verdicts: Sequence[Result]) -> Result:
    """One layer's verdict over all pieces of the batch."""
    result = max(verdicts, key=lambda each: _GRAVITY.index(each.status))
    if result.total is not None:
        result.errors, result.total = sum(v.errors or 0 for v in verdicts), sum(v.total or 0 for v in verdicts)
    result.reference_s = sum(each.reference_s for each in verdicts)
    return result


def whole_verdict(steps: Sequence[Step], layers: Sequence[Result]) -> Result:
    checked = [(step.node, result) for step, result in zip(steps, layers, strict=True) if result.total is not None]
    whole = Result("PASSED", reference_s=sum(each.reference_s for each in layers))
    whole.total, whole.errors = sum(each.total or 0 for _, each in checked), 0
    failed = [(step.node, result) for step, result in zip(steps, layers, strict=True) if result.status == "FAILED"]
    if failed:
        node, first = failed[0]
        whole.status, whole.reason = (
            "FAILED",
            f"the first layer that diverges is {node.name} ({node.op}): {first.reason}",
        )
        whole.errors = sum(each.errors or 0 for _, each in failed)
        repro = [f"alone: --{node.problem.key}"] if node.driver else []
        whole.details = "\n".join([whole.reason, *first.details.splitlines(), *repro])
    elif not checked:
        whole.status, whole.reason = "MISTRUSTED", "every layer runs on NumPy, so there is nothing to hold against it"
    elif checked[-1][1].status == "MISTRUSTED":
        whole.status, whole.reason = "MISTRUSTED", f"in the last layer, {checked[-1][0].name}, {checked[-1][1].reason}"
    return whole


def parts(steps: Sequence[Step], layers: Sequence[Result], pieces: int, profile: Profile | None) -> Iterator[Part]:
    total_ms = sum(timing.median_ms for timing in profile.inside) if profile else 0
    for index, (step, result) in enumerate(zip(steps, layers, strict=True)):
        node, primitive = step.node, step.primitive
        columns: dict[str, float] = {"threads": step.threads}
        result.impl, result.note = "plug-in" if step.runs_operator else "numpy", node.reason
        if step.runs_operator and step.overwritten:
            result.note = "in place"
        sides = ("src", step.reads), ("dst", step.writes)
        result.layouts = " ".join(f"{side}{arg}:{p.tag}" for side, placed in sides for arg, p in placed.items())
        if primitive:
            result.impl, result.layouts, result.note = primitive.descriptor.impl, primitive.layouts, node.op
            result.read_bytes, result.written_bytes = (pieces * each for each in primitive.traffic)
            result.create_ms = primitive.create_ms
        result.flops = pieces * node.problem.plan().flops if node.driver else 0
        if profile:
            result.timing = profile.inside[index]
            columns |= {"share": result.timing.median_ms / total_ms, "alone_ms": profile.alone_ms[index]}
        yield Part(node.name, node.problem.key if node.driver else f"model {node.op}", result, columns)
