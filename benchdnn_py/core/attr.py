"""Primitive attributes, as the user wrote them."""

from typing import NamedTuple

SINGLE_VALUED = ("common", "host_scalar")
DYNAMIC = ("mx", "dynamic_fp")  # scales that the primitive computes and writes
_POLICY_MASKS = (
    {"per_oc": 2, "per_ocic": 3} | dict.fromkeys(SINGLE_VALUED, 0) | dict.fromkeys(("per_tensor", *DYNAMIC), 0xFFF)
)


def policy_mask(policy: str) -> int:
    """The dimensions that an operand varies along, one bit each. A policy may be the mask itself."""
    if policy.isdigit():
        return int(policy)
    if policy.startswith("per_dim_"):
        return sum(1 << int(digit) for digit in policy.removeprefix("per_dim_"))
    return _POLICY_MASKS[policy]


class Quant(NamedTuple):
    """The scale or zero point of one argument. Only a single-valued policy has a value; others are generated."""

    arg: str
    policy: str
    value: float | None = None
    dt: str | None = None  # f32 for scales, else s32
    groups: tuple[int, ...] = ()  # how many elements of the last two dimensions share a value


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
    strides: tuple[int, ...] | None = None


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


class Dropout(NamedTuple):
    probability: float
    seed: int = 0
    tag: str = "any"  # of the mask; undef asks for none
    offset: int = 0
    host_scalars: bool = False

    @property
    def is_extended(self) -> bool:
        return bool(self.offset) or self.host_scalars or self.tag == "undef" or not -(2**31) <= self.seed < 2**31


class Stochastic(NamedTuple):
    """Stochastic rounding of one output."""

    arg: str
    seed: int = 0


class Attr(NamedTuple):
    """Fields stand in the order that they print and multiply in."""

    irmode: str = "nearest"
    oscale: OutputScale | None = None
    scales: tuple[Quant, ...] = ()
    zero_points: tuple[Quant, ...] = ()
    precomputed_reductions: tuple[Quant, ...] = ()
    post_ops: tuple[PostOp, ...] = ()
    scratchpad: str = "library"
    fpmath: str = "strict"  # with :true behind it if it applies to integers too
    acc_mode: str = "strict"
    deterministic: bool = False
    dropout: Dropout | None = None
    rounding_mode: tuple[Stochastic, ...] = ()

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
BINARY_ALGS = ("add", "mul", "max", "min", "div", "sub", "ge", "gt", "le", "lt", "eq", "ne", "select")
