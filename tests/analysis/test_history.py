import numpy as np
import pytest
from made_up import row, write

import benchdnn_py
from benchdnn_py.analysis.steps import Step, find_steps, lasting

LEAST = np.log(1.03)


def noise(seed, runs=365, scale=0.01):
    return scale * np.random.default_rng(seed).standard_t(3, runs)


@pytest.mark.parametrize("scale", [0.002, 0.01, 0.05])
def test_a_year_of_noise_seldom_holds_a_step(scale):
    years = [find_steps(noise(seed, scale=scale), LEAST) for seed in range(200)]
    assert np.mean([any(step.position < 364 for step in steps) for steps in years]) <= 0.02


def test_a_step_is_placed_and_sized():
    found = [find_steps(noise(seed) + 0.08 * (np.arange(365) >= 200), LEAST) for seed in range(100)]
    assert np.mean([[step.position for step in steps] == [200] for steps in found]) >= 0.85
    assert np.median([steps[0].change for steps in found if steps]) == pytest.approx(0.08, abs=0.005)


@pytest.mark.parametrize(
    ("times", "positions"),
    [
        ([1], []),
        ([1, 1.05], []),
        ([1, 1.3], [1]),
        ([1, 1.3, 1.3], [1]),
        ([1, 1, 1, 2, 1, 1, 1], []),
        ([1] * 30 + [1.2], [30]),
        ([1] * 30 + [1.02] * 30, []),
        ([1] * 100 + [1.2] * 4 + [1] * 100, [100, 104]),
        ([1] * 9 + [1.2] * 5 + [1.5] * 9, [9, 14]),
    ],
)
def test_steps(times, positions):
    assert [step.position for step in find_steps(np.log(times), LEAST)] == positions


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([0.2, 0.1], (0, 0.3)),
        ([0.2, -0.1], (0, 0.1)),
        ([0.2, -0.2], None),
        ([-0.2, 0.2], (1, 0.2)),
        ([-0.2], (0, -0.2)),
    ],
)
def test_what_lasts(changes, expected):
    assert lasting([Step(*each) for each in enumerate(changes)], LEAST) == (expected and pytest.approx(expected))


def test_series_follow_time_and_never_mix_machines_or_settings(tmp_path):
    others = [{"host": "two"}, {"threads": 1}, {"mode": "F"}, {"settings": "skip-impl=jit"}, {"governor": "powersave"}]
    for day in range(6):
        own = row(0, 1 + (day > 2), impl="new" if day > 2 else "old", lib=f"build{day}.so")
        write(tmp_path / f"{9 - day}.csv", [own, *(row(0, 5, lib=own["lib"], **other) for other in others)], day)
    history = benchdnn_py.history(tmp_path)
    assert history["series"].value_counts().tolist() == [6] * 6
    (step,) = history.dropna(subset="step").itertuples()
    assert (step.label, step.run, step.step, step.kernel_changed) == ("build3", 3, pytest.approx(2), True)
    assert history["kernel_changed"].sum() == 1
    assert benchdnn_py.history(tmp_path, any_host=True)["series"].nunique() == 5


def test_libraries_that_one_run_compares_have_a_series_each(tmp_path):
    history = benchdnn_py.history(write(tmp_path / "run.csv", [row(), row(lib="b.so"), row(0, None, status="FAILED")]))
    assert history[["variant", "status"]].to_numpy().tolist() == [["a.so", "FAILED"], ["b.so", "EXECUTED"]]
