"""Input ranges that keep a sum of products exact in f32, whatever order a kernel adds in."""

import math
from functools import lru_cache

from benchdnn_py.core.attr import Attr, Eltwise, Quant
from benchdnn_py.core.dtypes import DTYPES, INT8, is_integer
from benchdnn_py.core.plan import Fill

_EXACT_UP_TO = 2**23  # one bit under f32's significand leaves room for the bias
_SCALE_SPAN = 16  # the largest generated scale over the smallest
_SCALE_FREE = ("relu", "relu_dst", "abs", "linear")
_BYTE_SPREAD = 40.0  # three deviations fit a signed byte
_CURVE_SPREAD = 3.0  # activations bend within a few units of zero


@lru_cache(maxsize=4096)
def product_fills(left_dt: str, right_dt: str, out_dt: str, terms: int, attr: Attr) -> tuple[Fill, Fill, Fill]:
    """Fills for both factors and the bias, where each output adds up to `terms` products.

    Past 2^23 terms the worst case no longer fits, but signs are random, so partial sums grow only as the root.
    """
    terms = max(terms, 1)
    # A scale that varies along the sum spreads its terms over more bits.
    budget = _EXACT_UP_TO // terms // _SCALE_SPAN ** sum(_may_vary_along_sum(quant) for quant in attr.scales)
    is_curved = any(isinstance(op, Eltwise) and op.alg not in _SCALE_FREE for op in attr.post_ops)
    is_narrow = DTYPES[out_dt].highest < 2**17 or attr.irmode == "down"
    spread = (
        _CURVE_SPREAD if is_curved else min(_BYTE_SPREAD, DTYPES[out_dt].highest / 3) * min(1.0, _scale(attr, "dst"))
    )
    spread /= _scale(attr, "src") * _scale(attr, "wei") * (attr.oscale.value or 1 if attr.oscale else 1)
    if DTYPES[left_dt].bits <= 8 or is_integer(left_dt):
        # Products of one sign add up in a line, and not as the root.
        growth = terms if DTYPES[left_dt].lowest == DTYPES[right_dt].lowest == 0 else math.sqrt(terms)
        left, right = _integer_fills(
            left_dt, terms, budget, spread / growth if is_curved or is_narrow else None, spread > 16
        )
        return left, right, Fill.within(2 if is_curved else 8)
    # More than 8 bits in an f32 factor show a kernel that drops to bf16 unasked.
    widest = 511 if left_dt == "f32" and attr.fpmath.startswith("strict") else 16
    right_limit = max(1, min(8, int(DTYPES[right_dt].highest), math.isqrt(budget)))
    left_limit = max(1, min(widest, budget // right_limit))
    exponent = round(math.log2(spread / (math.sqrt(terms) * _rms(left_limit) * _rms(right_limit))))
    exponent = max(-20, min(exponent, 0))
    right_exponent = 0 if DTYPES[right_dt].bits <= 8 else exponent // 2
    left, right = (
        Fill.within(left_limit, 2.0 ** (exponent - right_exponent)),
        Fill.within(right_limit, 2.0**right_exponent),
    )
    return left, right, Fill.within(16, 1 if out_dt in INT8 and not is_curved else 0.125)


def _integer_fills(
    left_dt: str, terms: int, budget: int, product_rms: float | None, is_roomy: bool
) -> tuple[Fill, Fill]:
    # Without VNNI the library halves the weights of an s8 source, so only even ones survive.
    step = 2 if left_dt == "s8" else 1
    # Levels above 127 show an unsigned byte that is read as signed.
    widest = max(1, min(160 if left_dt == "u8" else 100, int(DTYPES[left_dt].highest), budget // (4 * step)))
    if product_rms is None:
        return Fill.within(widest), Fill.within(4, step)
    right_limit = 4 if is_roomy else 2
    left_rms = product_rms / (_rms(right_limit) * step)
    left_limit = max(2, min(widest, int(left_rms * math.sqrt(3))))
    density = min(1.0, max((left_rms / _rms(left_limit)) ** 2, 4 / terms))
    return Fill.within(left_limit, density=2.0 ** round(math.log2(density))), Fill.within(right_limit, step)


def _may_vary_along_sum(quant: Quant) -> bool:
    return quant.value is None and quant.arg in ("src", "wei") and (quant.arg, quant.policy) != ("wei", "per_oc")


def _rms(limit: int) -> float:
    return math.sqrt((limit + 1) * (2 * limit + 1) / 6)


def _scale(attr: Attr, arg: str) -> float:
    return next((abs(quant.value) for quant in attr.scales if quant.arg == arg and quant.value), 1.0)
