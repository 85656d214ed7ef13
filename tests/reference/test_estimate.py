"""A bound must hold the true result, and be no wider than its arithmetic calls for."""

import operator

import numpy as np
import pytest

from benchdnn_py.check.compare import Tally
from benchdnn_py.core.plan import Tensor
from benchdnn_py.reference import eltwise
from benchdnn_py.reference.estimate import UNIT, Estimate, choose, select

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
OPERATIONS = [operator.add, operator.sub, operator.mul, operator.truediv]


def draws(seed, count=5000):
    return np.random.default_rng(seed).normal(0, 3, count).astype(np.float32)


@pytest.mark.parametrize("first", OPERATIONS)
@pytest.mark.parametrize("second", OPERATIONS)
def test_bound_holds_the_true_result(first, second):
    a, b, c = map(draws, range(3))
    found = second(c, first(Estimate(a), b))
    true = second(c, first(a.astype(float), b))
    assert (np.abs(found.value - true) <= found.error).all()
    assert np.median(found.error / np.abs(true)) < 8 * UNIT


def test_exact_steps_have_no_error():
    x = Estimate(np.arange(-500, 500))
    assert ((x * 3 - 0.25) / 8).error == 0
    assert eltwise.relu(x, 0.5).error == 0


def test_a_sum_on_a_grid_is_exact_until_it_outgrows_f32():
    rows = np.ones((3, 1000), np.float32)
    rows[1, 0], rows[2, 0] = 2**24, 0.1
    assert (Estimate(rows).sum(1).error.ravel() > 0).tolist() == [False, True, True]


def test_bound_of_a_sum_holds():
    values = draws(0, 200_000).reshape(-1, 4) + 5
    total = Estimate(values).sum(0)
    assert (np.abs(total.value - values.sum(0, float)) <= total.error).all()


def test_either_branch_is_right_only_within_the_error():
    branched = select(np.greater, Estimate([0.05, 0.5, -0.5], 0.1), 0, 1, 0)
    assert branched.error.tolist() == [1, 0, 0]


def test_nan_is_determined_only_if_the_whole_interval_gives_it():
    root = eltwise.sqrt(Estimate([-1, 0.05], 0.1))
    assert np.isfinite(root.error).tolist() == [True, False]
    assert not np.isfinite(eltwise.sqrt(root).error[1])


@pytest.mark.parametrize("count", [100, 5000])
def test_choose_is_where(count):
    a, b = draws(0, count), draws(1, count)
    a[::7], b[::5] = np.nan, -np.inf
    np.testing.assert_array_equal(choose(b > 0, a, b), np.where(b > 0, a, b))
    np.testing.assert_array_equal(choose(b > 0, 1, a[:2, None]), np.where(b > 0, 1, a[:2, None]))


def tally_of(dt, got, expected):
    got = np.float32(got)
    tally = Tally(Tensor("dst", got.shape, dt))
    tally.add(got, expected, tuple(slice(0, size) for size in got.shape))
    return tally


@pytest.mark.parametrize(
    ("dt", "got", "value", "error", "errors"),
    [
        ("f32", 1 + 2**-23, 1, 0.0, 1),
        ("f32", 1.09, 1, 0.1, 0),
        ("f32", 1.11, 1, 0.1, 1),
        ("f32", np.nan, 1, 0.1, 1),
        ("f32", 1, np.nan, 0.0, 1),
        ("f32", np.nan, np.nan, 0.0, 0),
        ("s8", 3, 2.5, 0.0, 1),
        ("s8", 3, 2.5, 1e-6, 0),
        ("s8", 3, 2.4, 1e-6, 1),
        ("bf16", 1 + 2**-7, 1, 1e-6, 1),
        ("bf16", 0, 1e-38, 0.0, 0),
        ("bf16", 0, 1e-37, 0.0, 1),
        ("f8_e4m3", 1, 1.0626, 0.0, 0),  # f16 makes it a tie
        ("f8_e4m3", 1, 1.07, 0.0, 1),
    ],
)
def test_what_the_comparison_admits(dt, got, value, error, errors):
    assert tally_of(dt, [got], Estimate([value], error)).errors == errors


def test_the_full_bound_waits_until_the_least_is_exceeded():
    asked = []
    expected = Estimate([1], lambda: asked.append(True) or 0.1, least_error=0.01)
    assert (tally_of("f32", [1.005], expected).errors, asked) == (0, [])
    assert (tally_of("f32", [1.05], expected).errors, asked) == (0, [True])


@pytest.mark.parametrize(("error", "is_informative"), [(0.1, True), (2.0, False)])
def test_a_bound_wider_than_the_value_tells_nothing(error, is_informative):
    assert tally_of("f32", np.full(100, 1.01), Estimate(np.ones(100), error)).is_informative == is_informative
