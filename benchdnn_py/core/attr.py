"""Primitive attributes, as the user wrote them."""

from typing import NamedTuple

_POLICY_MASKS = {"common": 0, "per_oc": 2, "per_tensor": 0xFFF}


def policy_mask(policy: str) -> int:
    """The dimensions that an operand varies along, one bit each. A policy may be the mask itself."""
    if policy.isdigit():
        return int(policy)
    if policy.startswith("per_dim_"):
        return sum(1 << int(digit) for digit in policy.removeprefix("per_dim_"))
    return _POLICY_MASKS[policy]


class Quant(NamedTuple):
    """The scale or zero point of one argument. Only the common policy has a value; others are generated."""

    arg: str
    policy: str
    value: float | None = None


class OutputScale(NamedTuple):
    """Up to oneDNN 2.7: multiplies accumulator plus bias, before post-ops."""

    policy: str
    value: float

    def per_channel(self, channels: int) -> list[float]:
        """Even channels halve from `value`, odd ones double from half of it, and both wrap inside [1/32, 32]."""
        scales, falling, rising = [], self.value, self.value / 2
        for _ in range(0, channels, 2):
            scales += [falling, rising]
            falling = falling / 2 if falling / 2 >= 1 / 32 else falling * 512
            rising = rising * 2 if rising * 2 <= 32 else rising / 512
        return scales[:channels]


class Sum(NamedTuple):
    scale: float = 1.0
    zero_point: int = 0
    dt: str | None = None


class Eltwise(NamedTuple):
    alg: str
    alpha: float = 0.0
    beta: float = 0.0

    @property
    def enumerator(self) -> str:
        return "eltwise_" + self.alg.replace("_dst", "_use_dst_for_bwd")


class Binary(NamedTuple):
    alg: str
    dt: str
    policy: str = "common"
    tag: str = "any"


class Prelu(NamedTuple):
    policy: str = "common"


class Depthwise(NamedTuple):
    kernel: int
    stride: int
    padding: int
    dt: str = "f32"
    inline_scales: tuple[Quant, ...] = ()  # only while parsing

    def output_dims(self, dims: tuple[int, ...]) -> tuple[int, ...]:
        return (*dims[:2], *(-(-size // self.stride) for size in dims[2:]))


PostOp = Sum | Eltwise | Binary | Prelu | Depthwise


class Attr(NamedTuple):
    """Fields stand in the order that they print and multiply in."""

    irmode: str = "nearest"
    oscale: OutputScale | None = None
    scales: tuple[Quant, ...] = ()
    zero_points: tuple[Quant, ...] = ()
    post_ops: tuple[PostOp, ...] = ()
    scratchpad: str = "library"
    fpmath: str = "strict"

    @property
    def sum(self) -> Sum | None:
        return next((op for op in self.post_ops if isinstance(op, Sum)), None)

    @property
    def depthwise_index(self) -> int:
        """Where the fused depthwise convolution stands among the post-ops, or -1."""
        return next((index for index, op in enumerate(self.post_ops) if isinstance(op, Depthwise)), -1)


NO_ATTR = Attr()

ELTWISE_ALGS = (
    *("relu", "tanh", "elu", "square", "abs", "sqrt", "linear", "soft_relu", "hardsigmoid", "logistic", "exp"),
    *("gelu_tanh", "swish", "log", "clip", "clip_v2", "pow", "gelu_erf", "round", "mish", "hardswish"),
    *("relu_dst", "tanh_dst", "elu_dst", "sqrt_dst", "logistic_dst", "exp_dst", "clip_v2_dst"),
)
BINARY_ALGS = ("add", "mul", "max", "min", "div", "sub", "ge", "gt", "le", "lt", "eq", "ne")
