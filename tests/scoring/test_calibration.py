import numpy as np
import pytest

from spkver.scoring.calibration import Calibration


@pytest.fixture
def trials(rng):
    """Gaussian scores that part as the root of the test's length, so the true ratio is known."""
    labels, tests, models = rng.random(60_000) < 0.1, np.exp(rng.uniform(0, 3, 60_000)), rng.uniform(20, 90, 60_000)
    distance = np.sqrt(tests)
    scores = rng.normal(size=60_000) + labels * distance
    return 7 * scores - 3, labels, tests, models, distance * scores - distance**2 / 2


def test_it_finds_the_true_ratios_at_every_length(trials):
    scores, labels, tests, models, true = trials
    found = Calibration.learn(scores, labels, tests, models)(scores, tests, models)
    assert np.abs(found - true)[np.abs(true) < 4].mean() < 0.15


def test_a_threshold_keeps_to_its_false_alarm_rate(trials):
    scores, labels, tests, models, _ = trials
    calibration = Calibration.learn(scores[:6000], labels[:6000], tests[:6000], models[:6000])
    nontargets = calibration(scores, tests, models)[6000:][~labels[6000:]]
    for rate in (0.1, 0.01, 0.001):
        assert rate / 10 < (nontargets > calibration.threshold(rate)).mean() < 1.2 * rate
    assert calibration.threshold(1e-9) == pytest.approx(calibration.threshold(1e-8) + np.log(10))


def test_it_carries_over_to_rescaled_scores(trials):
    scores, labels, tests, models, _ = trials
    calibration = Calibration.learn(scores, labels, tests, models)
    carried = calibration.carried_over(scores, scores / 5 + 2)
    np.testing.assert_allclose(carried(scores / 5 + 2, tests, models), calibration(scores, tests, models), atol=1e-6)
