"""One layer of each kind of recurrent cell, by the formulas of oneDNN's documentation.

Arrays are (directions, rows, channels), with the gates side by side along the channels. Intermediates are rounded
where the kernels store them: states, the gates kept for training, and the gates' gradients.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from benchdnn_py.core.dtypes import INT8
from benchdnn_py.reference.stepwise import F32, Storage, Value, Weights, joined, leaky, logistic, outer_sum, tanh, total

RELU_SLOPE = 0.9
State = tuple[Value, ...]  # h, and an LSTM's c
# From the gradient of a step's new state to those of its gates, its old state and its attention.
Pullback = Callable[[State], tuple[Value, State, Value]]


class Network(NamedTuple):
    alg: str
    direction: str
    activation: str
    data: Storage
    cell_state: Storage
    linear: tuple[float, ...]  # factors that replace each gate's function, and then the tanh of an LSTM's c


class Layer:
    def __init__(self, network: Network, weights: Mapping[str, Value], width: int) -> None:
        self.network, self.weights, self.width, self.keep = network, weights, width, network.data.keep
        self._matrices: dict[tuple[str, int, int], Weights] = {}
        self._terms: dict[str, dict[int, list[tuple[Value, Value]]]] = defaultdict(lambda: defaultdict(list))

    def step(self, gates: Value, state: State, attention: Value) -> tuple[State, Pullback]:
        """`gates` holds the share of the layer's input and of the bias."""
        raise NotImplementedError

    def gate(self, x: Value, first: int, count: int = 1) -> Value:
        return x[..., first * self.width : (first + count) * self.width]

    def times(self, x: Value, name: str, first: int = 0, count: int = 0, *, back: bool = False) -> Value:
        """`x` times a matrix of weights, or only some of its gates. Going back, it is transposed."""
        key = name, first, count
        if key not in self._matrices:
            matrices = self.gate(self.weights[name], first, count) if count else self.weights[name]
            self._matrices[key] = Weights(matrices, is_quantized=self.network.data.dt in INT8)
        return self._matrices[key].after(x, back=back)

    def activated(self, function: Callable[[Value], Value], x: Value, index: int) -> Value:
        return x * self.network.linear[index] if self.network.linear else function(x)

    def logistic_slope(self, y: Value) -> Value:
        return self._slope(1 - y, y)

    def tanh_slope(self, y: Value) -> Value:
        return self._slope(1 - y, 1 + y)

    def _slope(self, left: Value, right: Value) -> Value:
        """With linear gates, oneDNN keeps these formulas, and evaluates them in the type of the data."""
        return self.keep(self.keep(left) * right) if self.network.linear else left * right

    def add_gradient(self, name: str, source: Value, diff: Value, first: int = 0) -> None:
        """A term of the gradient of `name` from gate `first` on: `source` transposed (or ones, for None) by `diff`."""
        self._terms[name][first].append((source, diff))

    def gradients(self) -> dict[str, Value]:
        def summed(terms: list[tuple[Value, Value]]) -> Value:
            sources, diffs = zip(*terms, strict=True)
            diff = joined(diffs, 1)
            return total(diff, 1) if sources[0] is None else outer_sum(joined(sources, 1), diff)

        return {
            name: joined([summed(parts[first]) for first in sorted(parts)], 2) for name, parts in self._terms.items()
        }


class Vanilla(Layer):
    def step(self, gates: Value, state: State, attention: Value) -> tuple[State, Pullback]:
        activation, linear = self.network.activation, self.network.linear
        function = {"TANH": tanh, "LOGISTIC": logistic}.get(activation, lambda x: leaky(x, x, RELU_SLOPE))
        h = self.keep(self.activated(function, gates + self.times(state[0], "wei_iter"), 0))

        def pullback(diff: State) -> tuple[Value, State, Value]:
            if linear:
                diff_gate = self.keep(diff[0] * (h * linear[0]))
            elif activation == "RELU":
                diff_gate = self.keep(leaky(diff[0], h, RELU_SLOPE))
            else:
                diff_gate = self.keep(diff[0] * (self.tanh_slope if activation == "TANH" else self.logistic_slope)(h))
            self.add_gradient("wei_iter", state[0], diff_gate)
            return diff_gate, (self.times(diff_gate, "wei_iter", back=True),), None

        return (h,), pullback


class Lstm(Layer):
    def step(self, gates: Value, state: State, attention: Value) -> tuple[State, Pullback]:
        (h, c), keep = state, self.keep
        peephole, projects = self.weights.get("wei_peephole"), "wei_projection" in self.weights

        def peeping(x: Value, seen: Value, index: int) -> Value:
            return x if peephole is None else x + seen * self.gate(peephole, index)

        gates = gates + self.times(h, "wei_iter")
        admit = self.activated(logistic, peeping(self.gate(gates, 0), c, 0), 0)
        forget = self.activated(logistic, peeping(self.gate(gates, 1), c, 1), 1)
        candidate = self.activated(tanh, self.gate(gates, 2), 2)
        exact_c = forget * c + admit * candidate
        emit = self.activated(logistic, peeping(self.gate(gates, 3), exact_c, 2), 3)
        new_c, hidden = self.network.cell_state.keep(exact_c), keep(emit * self.activated(tanh, exact_c, 4))

        def pullback(diff: State) -> tuple[Value, State, Value]:
            diff_h, diff_c = diff
            if projects:
                self.add_gradient("wei_projection", hidden, diff_h)
                diff_h = self.times(diff_h, "wei_projection", back=True)
            i, f, g, o, squashed = *map(keep, (admit, forget, candidate, emit)), self.activated(tanh, new_c, 4)
            diff_o = squashed * diff_h * self.logistic_slope(o)
            diff_c = peeping(diff_c + (1 - squashed * squashed) * o * diff_h, diff_o, 2)
            diff_i, diff_f = g * diff_c * self.logistic_slope(i), c * diff_c * self.logistic_slope(f)
            diff_gates = keep(joined([diff_i, diff_f, i * diff_c * self.tanh_slope(g), diff_o], 2))
            self.add_gradient("wei_iter", h, diff_gates)
            if peephole is not None:
                seen = [self.gate(diff_gates, index) * x for index, x in ((0, c), (1, c), (3, new_c))]
                self.add_gradient("wei_peephole", None, joined(seen, 2))
            diff_old_c = F32.keep(peeping(peeping(diff_c * f, diff_f, 1), diff_i, 0))
            return diff_gates, (self.times(diff_gates, "wei_iter", back=True), diff_old_c), None

        return (keep(self.times(hidden, "wei_projection")) if projects else hidden, new_c), pullback


class Gru(Layer):
    """With attention it is an AUGRU. Linear before reset, it resets the state's product and not the state."""

    def step(self, gates: Value, state: State, attention: Value) -> tuple[State, Pullback]:
        (h,), keep, resets_product = state, self.keep, self.network.alg.startswith("LBR")
        both = self.gate(gates, 0, 2) + self.times(h, "wei_iter", 0, 2)
        update, reset = (self.activated(logistic, self.gate(both, index), index) for index in (0, 1))
        if resets_product:
            product = self.times(h, "wei_iter", 2, 1) + self.gate(self.weights["bia"], 3)
            recurrent = reset * product
        else:
            recurrent = self.times(keep(reset * h), "wei_iter", 2, 1)
        candidate = self.activated(tanh, self.gate(gates, 2) + recurrent, 2)
        attended = update if attention is None else (1 - attention) * update

        def pullback(diff: State) -> tuple[Value, State, Value]:
            (diff_h,), (u, r, c) = diff, map(keep, (update, reset, candidate))
            carried, diff_carried = u if attention is None else (1 - attention) * u, (h - c) * diff_h
            diff_u, diff_c = diff_carried * self.logistic_slope(u), (1 - carried) * diff_h * self.tanh_slope(c)
            diff_attention = None
            if attention is not None:
                diff_attention, diff_u = F32.keep(-total(diff_carried * u, 2)), diff_u * (1 - attention)
            if resets_product:
                diff_product = keep(diff_c * r)
                diff_r = keep(product) * diff_c * self.logistic_slope(r)
                diff_old = self.times(diff_product, "wei_iter", 2, 1, back=True)
                self.add_gradient("wei_iter", h, diff_product, 2)
                self.add_gradient("bia", None, diff_product, 3)
            else:
                diff_reset_h = self.times(keep(diff_c), "wei_iter", 2, 1, back=True)
                diff_r, diff_old = diff_reset_h * h * ((1 - r) * r), diff_reset_h * r
                self.add_gradient("wei_iter", keep(r * h), keep(diff_c), 2)
            diff_gates = keep(joined([diff_u, diff_r, diff_c], 2))
            diff_both = self.gate(diff_gates, 0, 2)
            self.add_gradient("wei_iter", h, diff_both)
            diff_old = diff_h * carried + diff_old + self.times(diff_both, "wei_iter", 0, 2, back=True)
            return diff_gates, (F32.keep(diff_old),), diff_attention

        return (keep(attended * h + (1 - attended) * candidate),), pullback
