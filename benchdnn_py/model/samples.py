"""Reproducible inputs for a whole model."""

import zlib

import numpy as np

from benchdnn_py.core.plan import Array
from benchdnn_py.model.graph import Graph


def sample_inputs(graph: Graph) -> dict[str, Array]:
    """Seeded by name: normal numbers, any valid index where an input indexes a table, and otherwise ones."""
    rows: dict[str, int] = {}
    for node in graph.nodes:
        if node.op == "Gather" and (table := graph.spec(node.input(0)).dims):
            count = table[node.attributes.get("axis", 0)]
            rows[node.input(1)] = min(count, rows.get(node.input(1), count))
    inputs = {}
    for name in graph.inputs:
        dims, dtype, random = graph.dims(name), graph.spec(name).dtype, np.random.default_rng(zlib.crc32(name.encode()))
        assert dtype is not None
        if dtype.kind in "iu" and rows.get(name):
            inputs[name] = random.integers(min(rows[name], np.iinfo(dtype).max), size=dims).astype(dtype)
        elif dtype.kind in "iub":
            inputs[name] = np.ones(dims, dtype)
        else:
            inputs[name] = random.standard_normal(dims, np.float32).astype(dtype, copy=False)
    return inputs
