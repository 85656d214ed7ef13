"""The gate's error rates, by seeded simulation. Student's t with 3 degrees of freedom supplies the heavy tails."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchdnn_py.analysis.ratios import Effect, Level, interleaved, judge, separate

PROBLEMS, TRIALS = 50, 100


def interleaved_verdicts(random, rounds, noise, slowdown=0.0):
    """The first problem is slowed. The machine wanders by 10% a round, which both sides share."""
    wander = 0.1 * random.standard_normal((PROBLEMS, rounds)).cumsum(1)
    old, new = wander + noise * random.standard_t(3, (2, PROBLEMS, rounds))
    new[0] += np.log1p(slowdown)
    return judge(pd.DataFrame(map(interleaved, new - old)), 0.03)


def level(times):
    runs, problems = times.shape
    variance = times.var(0, ddof=1) if runs > 1 else np.zeros(problems)
    return Level(np.median(times, 0), np.full(problems, runs), variance, np.zeros(problems))


def separate_verdicts(random, noise, slowdown=0.0, runs=1, drift=0.015):
    """Each run shifts as a whole by about `drift`. Each problem has its own `noise`."""
    times = noise * random.standard_t(3, (runs + 1, PROBLEMS)) + random.normal(0, drift, (runs + 1, 1))
    effect = separate(level(times[1:]), level(times[:1] + np.log1p(slowdown)), np.log(1.05))
    return judge(pd.DataFrame(effect._asdict()), 0.03)


def alarms(trials):
    return np.mean([(verdicts["verdict"] == "slower").any() for verdicts in trials])


def first_is_caught(trials):
    return np.mean([verdicts["verdict"][0] == "slower" for verdicts in trials])


def coverage(trials):
    rows = pd.concat(trials)
    return ((rows["ratio_low"] <= 1) & (rows["ratio_high"] >= 1)).mean()


@pytest.mark.parametrize(("rounds", "noise"), [(6, 0.01), (6, 0.1), (10, 0.1), (20, 0.1)])
def test_interleaved_equals_seldom_raise_an_alarm(rounds, noise):
    random = np.random.default_rng(rounds)
    trials = [interleaved_verdicts(random, rounds, noise) for _ in range(TRIALS)]
    assert alarms(trials) <= 0.05
    assert coverage(trials) >= 0.93


@pytest.mark.parametrize(("rounds", "noise"), [(6, 0.002), (12, 0.01), (20, 0.015)])
def test_interleaving_catches_five_per_cent_in_one_problem_of_fifty(rounds, noise):
    random = np.random.default_rng(rounds)
    assert first_is_caught([interleaved_verdicts(random, rounds, noise, 0.05) for _ in range(TRIALS)]) >= 0.9


def test_the_trimmed_error_is_yuens():
    differences = np.random.default_rng(0).standard_t(3, 15)
    effect, peer = interleaved(differences), stats.ttest_ind(differences, np.zeros(15), trim=0.2, equal_var=False)
    assert (effect.value / effect.error, effect.freedom) == pytest.approx((peer.statistic, peer.df), rel=1e-4)


def test_one_disturbed_round_hides_nothing():
    differences = np.log([1.05, 1.052, 1.048, 1.051, 0.6, 1.049, 1.05, 1.053])
    assert judge(pd.DataFrame([interleaved(differences)]), 0.03)["verdict"][0] == "slower"


@pytest.mark.parametrize("runs", [1, 5])
@pytest.mark.parametrize("noise", [0.003, 0.01, 0.08, np.geomspace(0.001, 0.02, PROBLEMS)], ids=list("abcd"))
def test_separate_runs_of_equals_seldom_raise_an_alarm(noise, runs):
    random = np.random.default_rng(1)
    trials = [separate_verdicts(random, noise, runs=runs) for _ in range(2 * TRIALS)]
    assert alarms(trials) <= 0.05
    assert coverage(trials) >= 0.93


@pytest.mark.parametrize(
    ("slowdown", "runs"),
    [
        (0.3 * (np.arange(PROBLEMS) < 1), 1),
        (0.3 * (np.arange(PROBLEMS) < 1), 5),
        (0.25 * (np.arange(PROBLEMS) < 25), 1),
        (0.15, 1),
    ],
)
def test_separate_runs_show_large_slowdowns_of_one_problem_half_or_all(slowdown, runs):
    random = np.random.default_rng(2)
    assert first_is_caught([separate_verdicts(random, 0.005, slowdown, runs) for _ in range(TRIALS)]) >= 0.9


@pytest.mark.parametrize(
    ("effect", "verdict"),
    [
        (Effect(0.02, 0.001, 9), "unchanged"),  # sure, but small
        (Effect(0.0, 0.05, 9), "noisy"),
        (Effect(0.1, 0.1, 9), "noisy"),
        (Effect(0.04, 0.001, 9, drift=0.04), "noisy"),
        (Effect(-0.04, 0.001, 9), "faster"),
    ],
)
def test_a_verdict_needs_both_size_and_certainty(effect, verdict):
    assert judge(pd.DataFrame([effect]), 0.03)["verdict"][0] == verdict
