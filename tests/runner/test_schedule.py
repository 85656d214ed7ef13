"""Which problems are checked side by side."""

import pytest

from benchdnn_py.runner.schedule import _Sharing

MIB = 1 << 20
LIGHT, BUSY, HUGE = (1e8, 8 * MIB), (4e9, 16 * MIB), (4e9, 100 * MIB)


@pytest.mark.parametrize(
    ("problems", "width", "is_asked_for", "shared"),
    [
        ([LIGHT, BUSY, BUSY], 2, False, [True, False, False]),
        ([HUGE, BUSY, HUGE], 2, False, [False, True, False]),
        ([BUSY], 8, False, [True]),
        ([BUSY, HUGE, (4e9, 900 * MIB)], 2, True, [True, True, False]),
    ],
)
def test_a_problem_runs_alone_if_it_fills_the_cores_and_two_would_raise_the_peak(problems, width, is_asked_for, shared):
    sharing = _Sharing(width, 16_000 * MIB, is_asked_for=is_asked_for)
    assert [sharing.admits(*problem) for problem in problems] == shared
