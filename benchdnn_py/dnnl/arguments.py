"""Tensor names as DNNL_ARG_* numbers."""

import re
from functools import cache

_NUMBERS = {
    **{"src": 1, "src1": 2, "src2": 3, "dst": 17, "wei": 33, "bia": 41},
    **{
        "src_layer": 1,
        "src_iter": 2,
        "src_iter_c": 3,
        "attention": 4,
        "dst_layer": 17,
        "dst_iter": 18,
        "dst_iter_c": 19,
    },
    **{"wei_layer": 33, "wei_iter": 34, "wei_peephole": 35, "wei_projection": 36},
    **{"mean": 49, "variance": 50, "scale": 51, "shift": 52, "workspace": 64, "scratchpad": 80},
    **{"diff_scale": 255, "diff_shift": 256},
    **{"scales": 4096, "zero_points": 8192, "dw": 16384, "precomputed_reductions": 512},
    **{
        "dropout_offset": 507,
        "rounding_seed": 508,
        "dropout_mask": 509,
        "dropout_probability": 510,
        "dropout_seed": 511,
    },
}
_DIFF = 128


@cache
def argument_number(name: str) -> int:
    """Parts joined by colons combine: scales:dw:wei is the scale of the fused depthwise weights."""
    head, _, rest = name.partition(":")
    if rest:
        return argument_number(head) | argument_number(rest)
    if name in _NUMBERS:
        return _NUMBERS[name]
    if found := re.fullmatch(r"(msrc|post_op)([0-9]+)", name):
        return 1024 + int(found[2]) if found[1] == "msrc" else 32768 * (int(found[2]) + 1)
    return _DIFF + _NUMBERS[name.removeprefix("diff_")]
