import pytest
from made_up import row, write

import benchdnn_py
from benchdnn_py import Peaks, UsageError, plot


@pytest.fixture
def results(tmp_path):
    rows = [
        row(number, ms / threads, threads=threads, name="$x^$" * number, ops=1e6, bytes=10**4, gflops=threads / ms)
        for number, ms in enumerate((4.0, 1.0))
        for threads in (1, 2)
    ]
    return benchdnn_py.load(write(tmp_path / "run.csv", rows))


def drawn(figure):
    assert figure._repr_png_().startswith(b"\x89PNG")
    return figure.axes[0]


def test_bars_are_ranked_and_names_stay_text(results):
    axes = drawn(plot.bars(results))
    assert [bar.get_width() for bar in axes.patches] == [0.5, 1, 2, 4]
    assert axes.get_yticklabels()[0].get_text() == "ic2ih8oc8oh8kh1ph0 $x^$ threads=2"


def test_speedups(results):
    axes = drawn(plot.speedups(benchdnn_py.compare(results, by="threads")))
    assert [bar.get_x() + bar.get_width() for bar in axes.patches] == pytest.approx([2, 2])


def test_scaling(results):
    assert [line.get_xydata().tolist() for line in drawn(plot.scaling(results)).lines] == [[[1, 1], [2, 2]]] * 3


def test_history(tmp_path):
    for day in range(8):
        write(tmp_path / f"{day}.csv", [row(0, 1 + (day > 3) / 2)], day)
    axes = drawn(plot.history(benchdnn_py.history(tmp_path)))
    assert [(text.get_text(), text.xy) for text in axes.texts] == [("+50%", (4, 1.5))]


def test_roofline(results):
    points, roof = drawn(plot.roofline(results, Peaks({"f32": 100}, 10))).lines
    assert set(points.get_xdata()) == {100}
    assert roof.get_xydata()[1].tolist() == [10, 100]


def test_peaks_are_measured():
    peaks = benchdnn_py.peaks(["f32", "u8"], fix_times_per_prb=1)
    assert set(peaks.gflops) == {"f32", "u8"}
    assert min(peaks.gbps, *peaks.gflops.values()) > 0


def test_untimed_results_are_refused(tmp_path):
    with pytest.raises(UsageError, match='mode="P"'):
        plot.bars(benchdnn_py.load(write(tmp_path / "run.csv", [row(0, None)])))
