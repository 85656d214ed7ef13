"""oneDNN's data types."""

from typing import NamedTuple


class DType(NamedTuple):
    bits: int
    digits: int  # of the significand; an integer type holds every whole number in its range
    lowest: float
    highest: float
    numpy_name: str
    is_integer: bool = False


def _floating(bits: int, digits: int, highest: float, numpy_name: str) -> DType:
    return DType(bits, digits, -highest, highest, numpy_name)


def _integer(bits: int, *, signed: bool) -> DType:
    digits = bits - signed
    return DType(bits, digits, -(2**digits) * signed, 2**digits - 1, f"{'int' if signed else 'uint'}{bits}", True)


DTYPES = {
    "f32": _floating(32, 24, 3.4028234663852886e38, "float32"),
    "f64": _floating(64, 53, 1.7976931348623157e308, "float64"),
    "bf16": _floating(16, 8, 3.3895313892515355e38, "bfloat16"),
    "f16": _floating(16, 11, 65504.0, "float16"),
    "f8_e5m2": _floating(8, 3, 57344.0, "float8_e5m2"),
    "f8_e4m3": _floating(8, 4, 448.0, "float8_e4m3fn"),
    "f4_e2m1": _floating(4, 2, 6.0, "float4_e2m1fn"),
    "f4_e3m0": _floating(4, 1, 16.0, ""),
    "e8m0": DType(8, 1, 2.0**-127, 2.0**127, "float8_e8m0fnu"),
    "s64": _integer(64, signed=True),
    "s32": _integer(32, signed=True),
    "s16": _integer(16, signed=True),
    "s8": _integer(8, signed=True),
    "u8": _integer(8, signed=False),
    "s4": _integer(4, signed=True),
    "u4": _integer(4, signed=False),
}
INT8 = frozenset({"s8", "u8"})


def is_integer(dt: str) -> bool:
    return DTYPES[dt].is_integer
