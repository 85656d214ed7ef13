"""The fastest that this machine computes and copies, for roofline plots."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from benchdnn_py.api.running import run
from benchdnn_py.core.errors import UsageError


class Peaks(NamedTuple):
    gflops: Mapping[str, float]  # by the source's data type
    gbps: float


def peaks(dt: Iterable[str] = ("f32",), **options: Any) -> Peaks:
    """This machine's ceilings, from the library's best large matmul of each type and a copy that misses the caches.

    `options` such as lib, isa and threads apply to both. A type that has no kernel here is left out.
    """
    common: dict[str, Any] = {"mode": "P", "max_ms_per_prb": 300, "progress": False, **options}
    types = [{"u8": "u8:s8:u8", "s8": "s8:s8:s8"}.get(each, each) for each in ([dt] if isinstance(dt, str) else dt)]
    products = run("matmul", ["768x768:768x768", "1536x1024:1024x1536"], dt=types, **common).dropna(subset="gflops")
    copies = run("reorder", "64x1024x1024", **common)
    if copies["min_ms"].isna().all():
        raise UsageError(f"the memory's speed could not be measured: {copies['reason'].iloc[0]}")
    gflops = (products["ops"] / products["min_ms"] / 1e6).groupby(products["dt"].str.split(":").str[0])
    return Peaks(gflops.max().to_dict(), float((copies["bytes"] / copies["min_ms"] / 1e6).max()))
