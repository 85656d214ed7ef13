"""The options of a recurrent network, and the primitive that they describe."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from benchdnn_py.core.dtypes import DTYPES, INT8
from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Block, Call, Const, Plan, Tensor
from benchdnn_py.drivers.common import prop_kind
from benchdnn_py.drivers.rnn import operands
from benchdnn_py.drivers.rnn.operands import CENTRED, CONFIGURATIONS, GRADIENT, QUANTIZED, weight_scales
from benchdnn_py.reference import rnn
from benchdnn_py.reference.cells import RELU_SLOPE, Network
from benchdnn_py.reference.estimate import Estimate
from benchdnn_py.reference.stepwise import Storage
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.problem import Problem
from benchdnn_py.syntax.sequences import SEQUENCE, SequenceShape
from benchdnn_py.syntax.values import BOOL, MAX_NUMBER, TAG, choice, integer, joined

_CELLS = {  # the constructor and the number of gates
    **{"VANILLA_RNN": ("vanilla_rnn", 1), "VANILLA_LSTM": ("lstm", 4), "VANILLA_GRU": ("gru", 3)},
    **{"LBR_GRU": ("lbr_gru", 3), "VANILLA_AUGRU": ("augru", 3), "LBR_AUGRU": ("lbr_augru", 3)},
}
_DIRECTIONS = {
    **{name: Const(f"unidirectional_{name}") for name in ("left2right", "right2left")},
    **{name: Const(f"bidirectional_{name}") for name in ("concat", "sum")},
}
# By the number of gates, and small enough for the states to stay bounded. The fifth is for an LSTM's cell state.
_LINEAR_GATES = {1: (0.75,), 3: (0.25, 0.5, 0.375), 4: (0.5, 0.125, 0.625, 0.375, 0.75)}
_SET_LINEAR_GATES = "_Z35dnnl_primitive_attr_set_rnn_tparamsP19dnnl_primitive_attrblPKff"
_POLICY = choice("common", "per_oc")


@dataclass(frozen=True, kw_only=True)
class Rnn(Problem):
    """Recurrent networks of vanilla, LSTM, GRU and AUGRU cells, in any number of layers and either direction."""

    driver = "rnn"
    descriptor = SEQUENCE
    examples = (
        "--activation=TANH --direction=sum l2t3mb4sic16",
        "--alg=VANILLA_LSTM --with-peephole=true --with-projection=true --trivial-strides=false l2t3mb3sic12dhc20dic12",
        "--cfg=u8u8u8f32 --alg=VANILLA_LSTM --scaling=per_oc --direction=concat l2t4mb3sic17",
        "--prop=FWD_D --cfg=bf16 --alg=LBR_AUGRU t5mb3sic16slc24",
        "--alg=VANILLA_GRU --skip-nonlinear=true --tag=ntc:ldigo:ntc --direction=right2left l2t3sic16",
        "--prop=BWD_DW --alg=VANILLA_LSTM --with-peephole=true --direction=concat l2t3mb3sic16",
        "--prop=BWD_DW --cfg=bf16f32 --alg=LBR_GRU --flags=O l2t3mb4sic20",
        "--alg=VANILLA_AUGRU t3mb4sic16",
    )

    shape: SequenceShape
    prop: str = option(choice("FWD_I", "FWD_D", "BWD_DW"), "FWD_I", "forward for inference or training, or backward")
    cfg: str = option(
        choice(*CONFIGURATIONS),
        "f32",
        "data types. Four are for src_iter, src_layer, dst_iter and dst_layer; of two, the second is for bias and c",
    )
    tag: tuple[str, str, str] = option(joined(TAG, 3, "TAG|SRC:WEI:DST"), "any", "layouts of the layer's tensors")
    alg: str = option(choice(*_CELLS), "VANILLA_RNN", "the cell")
    with_peephole: bool = option(BOOL, "false", "lets an LSTM's gates see its cell state")
    with_projection: bool = option(BOOL, "false", "projects an LSTM's output from dhc to dic channels")
    scaling: str = option(_POLICY, "common", "scales of int8 weights")
    scaling_proj: str = option(_POLICY, "common", "scales of int8 projection weights")
    direction: str = option(choice(*_DIRECTIONS), "left2right", "the order of the steps, or how both orders combine")
    activation: str = option(choice("RELU", "TANH", "LOGISTIC", "UNDEF"), "RELU", "the function of VANILLA_RNN")
    skip_nonlinear: bool = option(BOOL, "false", "replaces the gates' functions by factors, through a test hook")
    trivial_strides: bool = option(BOOL, "true", "false leaves gaps in the memory of the sequences and states")
    flags: str | None = option(choice("O"), None, "O overwrites the weights' gradients, which otherwise accumulate")
    layers: int = option(integer(0, MAX_NUMBER), "0", "replaces the descriptor's layers, unless 0", name="l")
    steps: int = option(integer(0, MAX_NUMBER), "0", "replaces the descriptor's time steps, unless 0", name="t")

    def __post_init__(self) -> None:
        """--l and --t move into the descriptor, so that a problem has one text."""
        if self.layers or self.steps:
            shape = self.shape._replace(l=self.layers or self.shape.l, t=self.steps or self.shape.t)
            vars(self).update(shape=shape, layers=0, steps=0)

    def plan(self) -> Plan:
        self._require_meaning()
        (function, gates), shape = _CELLS[self.alg], self.shape
        sources, weights, results = self._tensors()
        head: tuple[Any, ...] = (_DIRECTIONS[self.direction],)
        tail: tuple[Any, ...] = (int(bool(self.flags)),)
        if self.alg == "VANILLA_RNN":
            head, tail = (Const(f"eltwise_{self.activation.lower()}"), *head), (*tail, RELU_SLOPE, 0)
        cells = shape.l * shape.t * (2 if self.direction in ("concat", "sum") else 1)
        flops = 2 * cells * shape.mb * shape.dhc * (gates * (shape.sic + shape.slc) + self.with_projection * shape.dic)
        needs = ("diff_weights_overwrite",) if self.flags else ()
        plan = partial(Plan, attr=self.attr, setters=self._setters(), needs=needs, gap=self._gap())
        reads, writes = (*filter(None, (*sources, *weights)),), tuple(results)
        arguments = (*head, *sources, *weights, *results)
        call = Call(f"{function}_forward", (prop_kind(self.prop), *arguments, *tail))
        forward = plan(call, reads, writes, self._forward_reference, flops=flops)
        if self.prop != "BWD_DW":
            return forward

        def diff(tensor: Tensor | None, **changes: Any) -> Any:
            return tensor and tensor.diff._replace(dt="f32", strides=None, **changes)

        diff_sources = [diff(tensor, tag=self.tag[0] if tensor is sources[0] else "any") for tensor in sources]
        diff_weights = [diff(tensor, fill=CENTRED) for tensor in weights]
        diff_weights[:2] = [tensor._replace(tag=self.tag[1]) for tensor in diff_weights[:2]]
        diff_results = [diff(each, fill=GRADIENT, tag=self.tag[2] if each is results[0] else "any") for each in results]
        diffs = (*diff_sources, *diff_weights, *diff_results)
        return plan(
            Call(f"{function}_backward", (Const("backward"), *arguments, *diffs, *tail, forward)),
            (*reads, *writes, *diff_results, *filter(None, () if self.flags else diff_weights)),
            (*filter(None, (*diff_sources, *diff_weights)),),
            lambda block: rnn.estimates(partial(rnn.backward, self._network()), block),
            flops=2 * flops,
            forward=forward,
            kept_bytes=24 * cells * shape.mb * shape.dhc * gates,  # gates, states and gradients, with their bounds
        )

    def _require_meaning(self) -> None:
        shape, alg, data = self.shape, self.alg, CONFIGURATIONS[self.cfg].data
        if (self.with_peephole or self.with_projection) and alg != "VANILLA_LSTM":
            raise Skip("only an LSTM has peepholes or a projection")
        if shape.dic != shape.dhc and not self.with_projection:
            raise Skip("dic can differ from dhc only with a projection")
        if shape.l > 1 and shape.slc != shape.dic:
            raise Skip("a layer feeds the next, so slc must equal dic")
        if (shape.t > 1 or "GRU" in alg) and shape.sic != shape.dic:
            raise Skip("a cell's output takes the place of its state, so sic must equal dic")
        if "AUGRU" in alg and (shape.l > 1 or self.direction != "left2right"):
            raise Skip("an AUGRU has one layer, and runs left to right")
        if alg == "VANILLA_RNN" and self.activation == "UNDEF":
            raise Skip("VANILLA_RNN needs an activation")
        if self.attr.irmode == "down" and data in INT8:
            raise Skip("irmode=down: oneDNN 3.x rounds the states only to nearest")
        # Some releases accept these two, and compute nonsense.
        if self.with_projection and data in ("bf16", "f16"):
            raise Skip(f"oneDNN documents the projection as unsupported in {data}")
        if data == "s8" and alg != "VANILLA_LSTM":
            raise Skip("oneDNN documents s8 data only for an LSTM")

    def _gap(self) -> str | None:
        types, attr = CONFIGURATIONS[self.cfg], self.attr
        if attr.scales or attr.zero_points or attr.post_ops or attr.oscale:
            return "a recurrent network takes no scales, zero points or post-ops"
        if types.data in INT8:
            if self.prop != "FWD_I" or self.alg not in ("VANILLA_LSTM", "VANILLA_GRU") or self.with_peephole:
                return "oneDNN has int8 only for inference with VANILLA_GRU, or VANILLA_LSTM with no peepholes"
            if not self.trivial_strides or self.tag[1] != "any" or {*self.tag} - {"any", "abc", "abx"}:
                return "oneDNN has int8 only for dense tnc sequences and weights in its own layout"
            if types.data == "s8":
                return "oneDNN has s8 data only on a CPU with AMX"
        elif types.data == "f16":
            return "oneDNN documents f16 recurrent networks as unsupported on CPU"
        if self.prop == "BWD_DW" and self.tag[1] != "any":
            return "on CPU, the backward pass chooses the layout of the weights"
        return None

    def _tensors(self) -> tuple[list[Any], list[Any], list[Tensor]]:
        """Sources, weights and results in the order of the C arguments. None is an argument that is left out."""
        (layers, steps, mb, sic, slc, dhc, dic), types, gates = (
            self.shape,
            CONFIGURATIONS[self.cfg],
            _CELLS[self.alg][1],
        )
        stack = layers, 2 if self.direction in ("concat", "sum") else 1
        sources = [
            Tensor("src_layer", (steps, mb, slc), types.data, self.tag[0], operands.data_fill(types.data)),
            Tensor("src_iter", (*stack, mb, sic), types.state, "abx", operands.data_fill(types.state)),
        ]
        results = [
            Tensor("dst_layer", (steps, mb, 2 * dic if self.direction == "concat" else dic), types.dst, self.tag[2]),
            Tensor("dst_iter", (*stack, mb, dic), types.state, "abx"),
        ]
        tag = "any" if self.prop == "BWD_DW" else self.tag[1]  # the two passes want different layouts
        weights: list[Tensor | None] = [
            operands.weights(name, (*stack, rows, gates, dhc), types.wei, tag, self.scaling)
            for name, rows in (("wei_layer", slc), ("wei_iter", sic))
        ]
        if self.alg == "VANILLA_LSTM":
            sources.append(Tensor("src_iter_c", (*stack, mb, dhc), types.other, "abx", CENTRED))
            results.append(Tensor("dst_iter_c", (*stack, mb, dhc), types.other, "abx"))
            peephole = Tensor("wei_peephole", (*stack, 3, dhc), "f32", "abx", operands.PEEPHOLE)
            projection = operands.weights("wei_projection", (*stack, dhc, dic), types.wei, "any", self.scaling_proj)
            weights += [peephole if self.with_peephole else None, projection if self.with_projection else None]
        bias = operands.LINEAR_BIAS if self.skip_nonlinear else CENTRED
        weights.append(Tensor("bia", (*stack, gates + self.alg.startswith("LBR"), dhc), types.other, "any", bias))
        if not self.trivial_strides:
            sources, results = ([operands.with_gaps(tensor) for tensor in group] for group in (sources, results))
        if "AUGRU" in self.alg:
            sources.append(Tensor("attention", (steps, mb, 1), types.data, "abx", operands.ATTENTION))
        return sources, weights, results

    def _scales(self) -> dict[str, tuple[float, ...]]:
        """Those of the int8 weights, by name."""
        if CONFIGURATIONS[self.cfg].data not in INT8:
            return {}
        scales = weight_scales(self.scaling, _CELLS[self.alg][1] * self.shape.dhc)
        projection = {"wei_projection": weight_scales(self.scaling_proj, self.shape.dic)}
        return {"wei_layer": scales, "wei_iter": scales} | (projection if self.with_projection else {})

    def _setters(self) -> tuple[Call, ...]:
        gates, setters = _CELLS[self.alg][1], []
        if self.skip_nonlinear:
            factors = _LINEAR_GATES[gates]
            setters.append(Call(_SET_LINEAR_GATES, (True, gates, factors[:gates], factors[-1])))
        if scales := self._scales():
            data = QUANTIZED[CONFIGURATIONS[self.cfg].data]
            setters.append(Call("dnnl_primitive_attr_set_rnn_data_qparams", (data.scale, data.shift)))
            for name, kind, policy, mask in (
                ("wei_layer", "weights", self.scaling, 0b11000),
                ("wei_projection", "weights_projection", self.scaling_proj, 0b1000),
            ):
                if name in scales:
                    arguments = len(scales[name]), mask if policy == "per_oc" else 0, scales[name]
                    setters.append(Call(f"dnnl_primitive_attr_set_rnn_{kind}_qparams", arguments))
        return tuple(setters)

    def _network(self) -> Network:
        types, mode = CONFIGURATIONS[self.cfg], self.attr.fpmath.partition(":")[0]
        slack = 0 if mode == "strict" else 2.0 ** -DTYPES["f16" if mode in ("f16", "tf32") else "bf16"].digits
        data = QUANTIZED.get(types.data) or Storage(types.data, slack=slack)
        linear = _LINEAR_GATES[_CELLS[self.alg][1]] if self.skip_nonlinear else ()
        return Network(self.alg, self.direction, self.activation, data, Storage(types.other), linear)

    def _forward_reference(self, block: Block) -> dict[str, Estimate]:
        types = CONFIGURATIONS[self.cfg]
        if types.data not in INT8:
            return rnn.estimates(partial(rnn.forward, self._network()), block)
        by_name = {"src_layer": types.data, "src_iter": types.state, "dst_layer": types.dst, "dst_iter": types.state}
        integers = [name for name, dt in by_name.items() if dt in INT8]
        return rnn.quantized_forward(self._network(), block, self._scales(), integers)
