"""From an imported file to a graph of problems: sizes are bound, then the passes run until nothing changes."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from benchdnn_py.core.errors import Skip, UsageError, advice
from benchdnn_py.model import fuse, simplify
from benchdnn_py.model.backward import differentiate
from benchdnn_py.model.graph import Graph, LayerError, Source
from benchdnn_py.model.lower import Lowerer, lower_graph
from benchdnn_py.model.operator import Spec
from benchdnn_py.model.patterns import join_patterns

Changes = dict[str, list[str]]  # the nodes that each pass changed
Pass = Callable[[Graph], Iterator[str]]

_MOST_ROUNDS = 100


class Variant(NamedTuple):
    """All that decides the graph, but for the file."""

    batch: int = 0
    sizes: tuple[tuple[str, int], ...] = ()
    dt: str = "f32"
    training: bool = False
    skipped: tuple[str, ...] = ()


class Lowered(NamedTuple):
    graph: Graph
    changes: Changes


def lowered(source: Source, variant: Variant) -> Lowered:
    """Raises UsageError if the nodes do not fit their inputs, and Skip if the graph cannot run."""
    graph = _bind(source, variant.batch, dict(variant.sizes))
    return Lowered(graph, _optimise(graph, source, variant))


def _bind(source: Source, batch: int, sizes: Mapping[str, int]) -> Graph:
    """The graph with inputs of definite shapes. The first dimension of the first input is the batch."""
    shapes = [dims for dims, _ in source.inputs.values()]
    named = list(dict.fromkeys(size for dims in shapes for size in dims if isinstance(size, str)))
    for name in sizes.keys() - named:
        hint = advice(name, named) if named else "it has none"
        raise UsageError(f"--dims: the model has no dynamic dimension {name!r}; {hint}")
    first = next((dims[0] for dims in shapes if dims), None)
    if batch and first is None:
        raise UsageError("--mb: no input of the model has a dimension")
    leading = {first, *(f"{name}.0" for name in source.inputs)}
    values = dict.fromkeys(leading.intersection(named), 1) | dict(sizes)
    values |= dict.fromkeys(leading.intersection(named), batch) if batch else {}
    if unbound := [str(name) for name in named if name not in values]:
        raise UsageError(
            f"give the sizes of its dynamic dimensions, as in --dims={'+'.join(f'{n}:8' for n in unbound)}"
        )
    graph = source.graph.copy()
    for name, (dims, dtype) in source.inputs.items():
        bound = [values[size] if isinstance(size, str) else size for size in dims]
        graph.specs[name] = Spec((batch, *bound[1:]) if batch and dims[:1] == (first,) else tuple(bound), dtype)
    return graph


def _optimise(graph: Graph, source: Source, variant: Variant) -> Changes:
    lowerer, changes = Lowerer(graph, variant.dt, source.opset, training=variant.training), Changes()

    def settle(passes: dict[str, Pass]) -> None:
        for _ in range(_MOST_ROUNDS):
            found = {name: list(each(graph)) for name, each in passes.items() if name not in variant.skipped}
            if not any(found.values()):
                return
            for name, nodes in found.items():
                changes.setdefault(name, []).extend(nodes)
        raise UsageError(f"the passes still change the graph after {_MOST_ROUNDS} rounds")

    tidy: dict[str, Pass] = {"constants": simplify.fold_constants, "dead": simplify.remove_dead}
    try:
        settle({"dead": simplify.remove_dead})
        if missing := [f"{op} ({why})" for op, why in source.missing.items() if any(n.op == op for n in graph.nodes)]:
            raise Skip(f"nothing can run {'; '.join(missing)}")
        settle({"shapes": simplify.infer_shapes, **tidy, "identities": simplify.remove_identities})
        settle({"patterns": partial(join_patterns, lowerer=lowerer), **tidy})
        lower_graph(graph, lowerer)
        if variant.training:  # gradients are those of the file's own weights, so batch norms stay
            settle({"bias": fuse.fuse_biases, "post-ops": fuse.pool_before_relu})
            differentiate(graph, lowerer)
        else:
            settle(
                {**tidy, "bias": fuse.fuse_biases, "bnorm": fuse.fold_batch_norms, "post-ops": fuse.pool_before_relu}
            )
        settle({**tidy, "post-ops": fuse.fuse_post_ops})
    except LayerError as error:
        raise UsageError(str(error)) from None
    return changes
