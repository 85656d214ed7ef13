import csv

import pytest

from benchdnn_py.report.store import Store, unguarded


@pytest.mark.parametrize("text", ["=1+1", "-x", "@a", "'quoted", 'a,"b"', "é", "plain"])
def test_text_stays_text(tmp_path, text):
    cell = written(tmp_path, name=text)["name"]
    assert cell[0] not in "=-@"
    assert unguarded(cell) == text


def test_a_row_is_one_line(tmp_path):
    row = written(tmp_path, reason="two\r\nlines\0", name="\udcff", errors=0, noisy=False, share=1.0, total=1)
    assert (tmp_path / "out.csv").read_bytes().count(b"\n") == 2
    assert [row[key] for key in ("errors", "noisy", "share", "total", "min_ms")] == ["0", "False", "1", "1", ""]


def written(folder, **row):
    store = Store(folder / "out.csv")
    store.keep(0)
    store.add([row])
    store.close()
    with open(store.path, newline="", encoding="utf-8") as file:
        return next(csv.DictReader(file))
