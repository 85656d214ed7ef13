"""Files as people save them, and files that are no graph."""

import contextlib
import json
import random

import pytest
from support import cli

from benchdnn_py.core.errors import Skip, UsageError
from benchdnn_py.core.resources import BATCHES
from benchdnn_py.graph import file
from benchdnn_py.graph.operators import OPERATORS
from benchdnn_py.graph.rewrite import Changes, lowered

GRAPHS = sorted((BATCHES / "graph").glob("*.json"))
TEXT = (BATCHES / "graph" / "mlp.json").read_text()


def read(tmp_path, data):
    (path := tmp_path / "case.json").write_bytes(data if isinstance(data, bytes) else data.encode())
    return file.read(path)


@pytest.mark.parametrize(
    "data",
    [TEXT.encode("utf-8-sig"), TEXT.encode("utf-16"), TEXT.replace("\n", "\r\n\t"), TEXT.replace("MatMul", "matmul")],
    ids=["bom", "utf-16", "crlf", "case"],
)
def test_other_ways_to_save_it_read_the_same(tmp_path, data):
    assert read(tmp_path, data) == read(tmp_path, TEXT)


def test_operators_in_any_order(tmp_path):
    content = json.loads(TEXT)
    content["graph"].reverse()
    assert read(tmp_path, json.dumps(content)).ops == read(tmp_path, TEXT).ops


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "truncated"),
        (TEXT[:500], "truncated"),
        (b"\x08\x07\x12\xff\xfe", "not UTF-8"),
        ("mb1ic3", "not JSON at line 1, column 1"),
        ("[" * 100_000, "nested too deeply|truncated"),
        ('{"graph": []}', "not a oneDNN graph"),
        ("[1]", "not a oneDNN graph"),
        (TEXT.replace('"GELU"', '"GELUU"'), "operator 2 of 5: .* did you mean GELU"),
        (TEXT.replace('"f32", "shape"', '"f33", "shape"'), "operator 1 of 5: tensor 0: 'f33'"),
        (TEXT.replace('"id": 1, "name"', '"id": 0, "name"'), "two operators have the id 0"),
        (TEXT.replace('{"id": 1,', '{"id": 7,'), "form a cycle"),
        (TEXT.replace('{"id": 10,', '{"id": 7,'), "tensor 7 is written twice"),
    ],
    ids=lambda each: str(each)[:12],
)
def test_what_is_no_graph_says_why(tmp_path, data, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, data)


def test_the_command_names_the_batch_the_line_and_the_file(tmp_path):
    (tmp_path / "cut.json").write_text(TEXT[:500])
    (tmp_path / "nightly").write_text("\n--case=cut.json\n")
    done = cli("--graph --batch=nightly", tmp_path)
    assert done.returncode == 2
    assert "nightly:2: --case=cut.json: not JSON at line" in done.stderr


def test_any_damage_is_read_or_refused(tmp_path):
    def places(node):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    draw, refused = random.Random(0), 0
    junk = [None, -1, 0, 1, 3, 2**39, 10**400, 0.5, "", "x", [], [0], [1, 1], [-1, 5, 0], {}, {"value": []}]
    for _ in range(1500):
        content = json.loads(draw.choice(GRAPHS).read_text())
        if draw.random() < 0.5:
            draw.choice(content["graph"])["kind"] = draw.choice(list(OPERATORS))
        node, key = draw.choice(list(places(content)))
        node[key] = draw.choice(junk)
        refused += 1
        with contextlib.suppress(UsageError, Skip):
            lowered(read(tmp_path, json.dumps(content)), Changes((), (), (), (), "undef", 2, None, False))
            refused -= 1
    assert 0 < refused < 1500
