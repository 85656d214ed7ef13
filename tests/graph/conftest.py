"""Writes small graphs. Only inputs get shapes, since the driver infers the rest."""

import itertools
import json

import pytest


class Sketch:
    def __init__(self, path):
        self.path, self.ops, self._ids = path, [], itertools.count()

    def input(self, *dims, dt="f32", **more):
        return {"id": next(self._ids), "dtype": dt, "shape": list(dims), **more}

    def op(self, kind, *inputs, dt="f32", outputs=1, **attributes):
        made = [self.input(-1, dt=dt if not place else "f32") for place in range(outputs)]
        attrs = {name: {"value": value} for name, value in attributes.items()}
        self.ops.append({"id": len(self.ops), "kind": kind, "attrs": attrs, "inputs": inputs, "outputs": made})
        return made[0] if made else None

    def line(self, options=""):
        self.path.write_text(json.dumps({"graph": self.ops}, indent=1))
        return f"--graph {options} --case={self.path}"


@pytest.fixture
def g(tmp_path):
    return Sketch(tmp_path / "graph.json")
