"""The timer on a clock that only the calls move."""

import itertools

import numpy as np
import pytest
from scipy import stats

from benchdnn_py.timing import sample, stopwatch
from benchdnn_py.timing.interval import median_interval
from benchdnn_py.timing.machine import affinity
from benchdnn_py.timing.sample import Timer
from benchdnn_py.timing.stop import Budget
from benchdnn_py.timing.stopwatch import CallFailed, binder


@pytest.fixture
def taking(monkeypatch):
    now = [0]
    for module in (sample, stopwatch):
        monkeypatch.setattr(module, "perf_counter_ns", lambda: now[0])
    monkeypatch.setattr(sample, "core_waits_ns", dict)
    monkeypatch.setattr(sample, "page_faults", int)

    def call_taking(durations_ms):
        durations = itertools.cycle(durations_ms)

        def call():
            now[0] += round(next(durations) * 1e6)

        return call

    return call_taking


def test_a_steady_kernel_stops_early_and_reads_true(taking):
    kernel, idle = binder(taking([0.0023])), binder(taking([0.0003]))
    timing = Timer(Budget(3000)).measure_foreign(kernel, idle, before=taking([0.01]))
    assert timing[:4] == pytest.approx([0.002] * 4)
    assert (timing.stop_reason, timing.noisy) == ("precision", False)
    assert timing.samples * 0.0123 < 160


def test_the_first_run_is_not_counted(taking):
    assert Timer(Budget(3000, runs=9)).measure(taking([500] + [1] * 100))[:5] == (1, 1, 1, 1, 9)


@pytest.mark.parametrize(
    ("first_ms", "counted"), [(100.1, (100.1, 100)), (100.5, (100.5, 100, 101)), (110, (100, 101, 99))]
)
def test_a_long_first_run_counts_if_it_is_as_fast_and_two_that_agree_suffice(taking, first_ms, counted):
    timing = Timer(Budget(250, keeps_samples=True)).measure(taking([first_ms, 100, 101, 99]))
    assert timing.raw_samples_ms == counted


@pytest.mark.parametrize(("second_ms", "runs"), [(501.5, 2), (505, 3)])
def test_past_the_time_limit_only_noise_earns_a_third_run(taking, second_ms, runs):
    assert Timer(Budget(250)).measure(taking([500, second_ms, 501])).samples == runs


def test_two_runs_also_suffice_after_a_slow_first_one(taking):
    timing = Timer(Budget(250, keeps_samples=True)).measure(taking([560, 500, 501, 502]))
    assert timing.raw_samples_ms == (500, 501)


@pytest.mark.parametrize(("faulting_runs", "reads_ms"), [(30, 6), (10**6, 7)])
def test_warming_up_outlasts_page_faults_that_end(taking, monkeypatch, faulting_runs, reads_ms):
    slow, fast, faults = taking([7]), taking([6]), []
    monkeypatch.setattr(sample, "page_faults", lambda: sum(faults))

    def call():
        faults.append(180 * (len(faults) < faulting_runs))
        (slow if faults[-1] else fast)()

    assert Timer(Budget(3000)).measure(call)[:4] == (reads_ms,) * 4
    assert len(faults) < 50


def test_the_cost_of_calling_is_measured_in_the_kernels_wake(taking):
    kernel, hot_call, cold_call, after_kernel = taking([0.002]), taking([0.0003]), taking([0.0005]), [False]

    def idle():
        (cold_call if after_kernel[0] else hot_call)()
        after_kernel[0] = False

    def call():
        idle()
        kernel()
        after_kernel[0] = True

    assert Timer(Budget(3000)).measure_foreign(binder(call), binder(idle)).median_ms == pytest.approx(0.002)


def test_the_way_back_from_a_foreign_call_is_not_timed(taking):
    kernel, way_back = taking([0.002]), taking([0.0002])

    def bind(then):
        def call():
            kernel()
            end = then(0)
            way_back()
            return end

        return call

    assert Timer(Budget(3000)).measure_foreign(bind, binder(taking([0]))).median_ms == pytest.approx(0.002)


def test_calls_that_start_to_fail_spoil_the_timing(taking):
    kernel, statuses = taking([1]), itertools.chain([0] * 20, itertools.repeat(5))
    with pytest.raises(CallFailed, match="5"):
        Timer(Budget(3000)).measure(lambda: kernel() or next(statuses))


def test_a_drifting_kernel_is_given_up_on_and_flagged(taking):
    timing = Timer(Budget(3000)).measure(taking(np.linspace(1, 30, 1000)))
    assert (timing.stop_reason, timing.noisy) == ("settled", True)


def test_no_precision_uses_all_the_time(taking):
    timing = Timer(Budget(500, precision=0, keeps_samples=True)).measure(taking([2]))
    assert (timing.stop_reason, timing.raw_samples_ms) == ("time", (2,) * 250)


def test_too_few_runs_give_no_interval(taking):
    timing = Timer(Budget(10, runs=1)).measure(taking([100]))
    assert (timing.samples, timing.ci_low_ms, timing.noisy) == (1, None, True)


def test_only_a_long_kernel_makes_do_with_three_runs(taking):
    assert Timer(Budget(10)).measure(taking([15])).samples == 6
    timing = Timer(Budget(10)).measure(taking([100, 101, 103]))
    expected = np.exp(stats.ttest_1samp(np.log([100, 101, 103]), 0).confidence_interval(0.95))
    assert (timing.samples, timing.median_ms) == (3, 101)
    assert (timing.ci_low_ms, timing.ci_high_ms) == pytest.approx(tuple(expected))


def test_a_steady_kernel_that_waits_for_its_core_is_flagged(taking, monkeypatch):
    monkeypatch.setattr(sample, "core_waits_ns", lambda: {"1": sample.perf_counter_ns() // 2})
    timing = Timer(Budget(3000)).measure(taking([8]))
    assert (timing.noisy, timing.starved) == (True, True)


@pytest.mark.parametrize(("run_ms", "samples", "count"), [(0.01, 4000, 14), (0.2, 200, 8), (1, 40, 4)])
def test_a_round_gives_way_between_turns_of_25_runs_within_3_to_10_ms(taking, run_ms, samples, count):
    turns = []
    timing = Timer(Budget(40), lambda: turns.append(sample.perf_counter_ns())).measure(taking([run_ms]))
    assert timing.samples == samples
    assert len(turns) == count


@pytest.mark.parametrize("count", range(6, 24))
def test_the_interval_is_the_sign_tests(count):
    values = np.random.default_rng(count).random(count)
    low, centre, high = median_interval(values)
    assert (low, high) == tuple(stats.quantile_test(values).confidence_interval(0.95))
    assert centre == np.median(values)


def test_the_interval_holds_when_neighbouring_samples_are_alike():
    random = np.random.default_rng(0)
    series = [np.convolve(random.normal(size=2000), np.ones(30), "valid") + 100 for _ in range(400)]
    assert np.mean([low <= 100 <= high for low, _, high in map(median_interval, series)]) > 0.93


def test_affinity_is_written_in_runs():
    assert affinity({8, 0, 1, 2, 10, 11}) == "cpu0-2 cpu8 cpu10-11"
