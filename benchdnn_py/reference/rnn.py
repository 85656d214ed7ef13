"""A stack of recurrent layers over time. Each direction is a stack of its own, and they meet only at the top."""

from collections.abc import Callable, Collection, Mapping
from functools import cache, partial

import numpy as np

from benchdnn_py.core.plan import Array, Dims
from benchdnn_py.reference.cells import Gru, Layer, Lstm, Network, Pullback, Vanilla
from benchdnn_py.reference.eltwise import POLYNOMIAL
from benchdnn_py.reference.estimate import UNIT, Estimate
from benchdnn_py.reference.stepwise import Value, joined, moved, sum_rounding

Values = dict[str, Value]
Tape = list[tuple[Layer, list[tuple[Value, Pullback]]]]  # each layer, with the input and pullback of each step
_ORDERS = {"left2right": (1,), "right2left": (-1,), "concat": (1, -1), "sum": (1, -1)}


def estimates(compute: Callable[[Values], Values], inputs: Mapping[str, Array]) -> dict[str, Estimate]:
    """The outputs of `compute`. It runs again, carrying error bounds, only if one of those is asked for."""
    values = compute(dict(inputs))
    bounded = cache(lambda: compute({name: Estimate(array) for name, array in inputs.items()}))
    steps, mb, _ = inputs["src_layer"].shape

    def error(name: str) -> Array:
        return bounded()[name].error + np.abs(bounded()[name].value - values[name])

    def least_error(name: str) -> Array:
        """One activation and one sum, at the scale of the row."""
        terms = steps * mb if name.startswith(("diff_wei", "diff_bia")) else 1
        size = np.maximum(values[name].max(-1, keepdims=True), -values[name].min(-1, keepdims=True))
        return (POLYNOMIAL * UNIT + sum_rounding(terms)) * size

    return {name: Estimate(value, partial(error, name), least_error(name)) for name, value in values.items()}


def forward(network: Network, inputs: Values, tape: Tape | None = None) -> Values:
    layers, _, _, gates, width = _shape(inputs["wei_layer"])
    orders, attention = _ORDERS[network.direction], inputs.get("attention")
    kind = {1: Vanilla, 3: Gru, 4: Lstm}[gates]
    sequence, last_states = _as_steps([inputs["src_layer"]] * len(orders), orders), []
    for level in range(layers):
        layer = kind(network, _weights(inputs, level), width)
        bias = layer.gate(layer.weights["bia"], 0, gates)
        state = (layer.keep(inputs["src_iter"][level]), *_levels(inputs, level, "src_iter_c"))
        steps = []
        for t, x in enumerate(sequence):
            heeded = None if attention is None else attention[t : t + 1]
            state, pullback = layer.step(layer.times(x, "wei_layer") + bias, state, heeded)
            sequence[t] = state[0]
            if tape is not None:
                steps.append((x, pullback))
        if tape is not None:
            tape.append((layer, steps))
        last_states.append(state)
    tops = _as_sequences(sequence, orders)
    dst_layer = tops[0] + tops[1] if network.direction == "sum" else joined(tops, 2)
    return {"dst_layer": dst_layer} | _stacked(("dst_iter", "dst_iter_c"), last_states)


def quantized_forward(
    network: Network, stored: Mapping[str, Array], scales: Mapping[str, tuple[float, ...]], integers: Collection[str]
) -> dict[str, Estimate]:
    """`scales` are those of the weights' columns. `integers` names the sequences and states that are quantized."""
    data, inputs = network.data, dict(stored)
    for name, factors in scales.items():
        columns = stored[name].reshape(-1, len(factors))
        inputs[name] = (columns / np.array(factors, np.float32)).reshape(stored[name].shape)
    inputs |= {name: data.decode(stored[name]) for name in integers if name in stored}
    # Two directions are added as they are stored, each with its shift, and the sum saturates.
    top = data._replace(shift=2 * data.shift) if network.direction == "sum" else data

    def compute(values: Values) -> Values:
        found = forward(network, values)
        found["dst_layer"] = top.keep(found["dst_layer"])
        storage = {"dst_layer": top, "dst_iter": data}
        return found | {name: storage[name].encode(found[name]) for name in integers if name in found}

    return estimates(compute, inputs)


def backward(network: Network, inputs: Values) -> Values:
    """Gradients of the weights are added to those among the inputs."""
    tape: Tape = []
    forward(network, inputs, tape)
    orders, top, dic = _ORDERS[network.direction], inputs["diff_dst_layer"], _shape(inputs["diff_dst_iter"])[-1]
    halves = [top[..., :dic], top[..., dic:]] if network.direction == "concat" else [top] * len(orders)
    sequence, first_states, gradients, attention = _as_steps(halves, orders), [], [], []
    while tape:
        layer, steps = tape.pop()
        diff = _levels(inputs, len(tape), "diff_dst_iter", "diff_dst_iter_c")
        for t in reversed(range(len(steps))):
            x, pullback = steps.pop()
            diff_gates, diff, diff_attention = pullback((diff[0] + sequence[t], *diff[1:]))
            layer.add_gradient("wei_layer", x, diff_gates)
            layer.add_gradient("bia", None, diff_gates)
            sequence[t] = layer.times(diff_gates, "wei_layer", back=True)
            attention.append(diff_attention)
        first_states.append(diff)
        gradients.append(layer.gradients())
    bottoms = _as_sequences(sequence, orders)
    found = {"diff_attention": joined(attention[::-1], 0)} if "attention" in inputs else {}
    found["diff_src_layer"] = sum(bottoms[1:], bottoms[0])
    for name in gradients[0]:
        gradient = _reshaped(joined([each[name] for each in reversed(gradients)], 0), _shape(inputs[name]))
        if f"diff_{name}" in inputs:
            gradient += inputs[f"diff_{name}"]
        found[f"diff_{name}"] = gradient
    return found | _stacked(("diff_src_iter", "diff_src_iter_c"), first_states[::-1])


def _shape(x: Value) -> Dims:
    return (x.value if isinstance(x, Estimate) else x).shape


def _reshaped(x: Value, shape: Dims) -> Value:
    return moved(x, lambda values: values.reshape(shape))


def _weights(inputs: Values, level: int) -> Values:
    """One layer's, as (directions, rows, columns). The bias and the peepholes have one row."""
    found: Values = {}
    for name in ("wei_layer", "wei_iter", "wei_projection", "wei_peephole", "bia"):
        if name in inputs:
            _, directions, rows, *_ = _shape(inputs[name])
            found[name] = _reshaped(
                inputs[name][level], (directions, 1 if name in ("wei_peephole", "bia") else rows, -1)
            )
    return found


def _levels(inputs: Values, level: int, *names: str) -> tuple[Value, ...]:
    return tuple([inputs[name][level] for name in names if name in inputs])


def _stacked(names: tuple[str, ...], states: list[tuple[Value, ...]]) -> Values:
    by_name = zip(names, zip(*states, strict=True), strict=False)
    return {name: joined([level[None] for level in levels], 0) for name, levels in by_name}


def _as_steps(sequences: list[Value], orders: Dims) -> list[Value]:
    """(steps, mb, channels) for each direction, as (directions, mb, channels) for each step of the evaluation."""
    stacked = joined([x[::order, None] for x, order in zip(sequences, orders, strict=True)], 1)
    return [stacked[t] for t in range(_shape(stacked)[0])]


def _as_sequences(steps: list[Value], orders: Dims) -> list[Value]:
    stacked = joined([step[None] for step in steps], 0)
    return [stacked[::order, index] for index, order in enumerate(orders)]
